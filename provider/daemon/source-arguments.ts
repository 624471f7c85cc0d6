import type { Input } from "@pulumi/pulumi";
import type { Integer } from "../core/arguments";
import type { Settled } from "../core/values";

/** Somewhere that flagd reads flags from. It names exactly one kind. */
export interface SourceArgs {
  /** A key of an existing ConfigMap, such as a FlagSet's. */
  configMap?: ConfigMapSourceArgs;
  /** A FeatureFlag resource. The deployment gets a Role in its namespace. */
  featureFlag?: FeatureFlagSourceArgs;
  /** A URL that flagd polls. */
  http?: HttpSourceArgs;
  /** A sync service, such as another flagd's sync port. */
  grpc?: GrpcSourceArgs;
  /** An object in S3, Google Cloud Storage or Azure Blob Storage that flagd polls. */
  bucket?: BucketSourceArgs;
}

/** A key of a ConfigMap, mounted at `/etc/flagd-sources/<name>/<key>`. */
export interface ConfigMapSourceArgs {
  /** The ConfigMap's name. */
  name: Input<string>;
  /**
   * The key that holds the flags. It ends in `.json`, `.yaml` or `.yml`.
   * @default "flags.json"
   */
  key?: Input<string>;
  /** The ConfigMap's namespace. Any but the deployment's is an error: pods cannot mount it. */
  namespace?: Input<string>;
}

/** A FeatureFlag resource. */
export interface FeatureFlagSourceArgs {
  /** The resource's name. */
  name: Input<string>;
  /**
   * The resource's namespace.
   * @default the deployment's
   */
  namespace?: Input<string>;
}

/** A key of an existing Secret in the deployment's namespace. */
export interface SecretKeyRefArgs {
  /** The Secret's name. */
  name: Input<string>;
  /** The key. */
  key: Input<string>;
}

/** OAuth 2.0 client credentials. Needs flagd v0.13.0. */
export interface OauthArgs {
  /** The client's id. */
  clientId: Input<string>;
  /**
   * The client's secret. It is stored in a Secret.
   * @secret
   */
  clientSecret: Input<string>;
  /** The URL of the token endpoint. */
  tokenUrl: Input<string>;
}

/** A URL that flagd polls. It takes at most one of `authHeader`, `authSecretRef` and `oauth`. */
export interface HttpSourceArgs {
  /** The `http://` or `https://` URL. flagd logs it, so it may hold no credentials. */
  url: Input<string>;
  /**
   * The time between polls, at most 86,400.
   * @default 5
   */
  intervalSeconds?: Input<Integer>;
  /**
   * The whole value of the Authorization header, such as `Bearer abc`. It is stored in a Secret.
   * @secret
   */
  authHeader?: Input<string>;
  /** An existing Secret that holds the whole value of the Authorization header, with no line break, `"` or `\`. */
  authSecretRef?: Input<SecretKeyRefArgs>;
  /**
   * More request headers. Their values are stored in a Secret. Needs flagd v0.15.6.
   * @secret
   */
  headers?: Input<Record<string, Input<string>>>;
  /** OAuth 2.0 client credentials. */
  oauth?: Input<OauthArgs>;
}

/** A sync service. */
export interface GrpcSourceArgs {
  /** `host:port`, or a gRPC target such as `dns:///flags.example.com:443`. */
  target: Input<string>;
  /**
   * Whether to connect with TLS.
   * @default false
   */
  tls?: Input<boolean>;
  /**
   * The file of the CA to trust, mounted with `volumes` and `volumeMounts`. Needs `tls`.
   * @default the system's CAs
   */
  certPath?: Input<string>;
  /** Which flags to ask for, such as `flagSetId=checkout`: a FlagSet's `selector`. */
  selector?: Input<string | undefined>;
  /** The name by which flagd makes itself known to the server. */
  providerId?: Input<string>;
  /**
   * The largest message to accept, in bytes. One message holds all the selected flags. Needs flagd v0.11.2.
   * @default 4194304
   */
  maxMsgSize?: Input<Integer>;
}

/** An object in a bucket. Credentials come from workload identity, `env` or `envFrom`. */
export interface BucketSourceArgs {
  /** `s3://bucket/flags.json`, `gs://bucket/flags.json` or `azblob://container/flags.json`. */
  url: Input<string>;
  /**
   * The time between polls, at most 86,400.
   * @default 5
   */
  intervalSeconds?: Input<Integer>;
}

export type Source = Settled<SourceArgs>;
