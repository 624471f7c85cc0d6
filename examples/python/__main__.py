import pulumi
import pulumi_flagd as flagd

checkout = flagd.FlagSet(
    "checkout",
    flags={
        "express-checkout": {
            "variants": {"on": True, "off": False},
            "default_variant": "off",
            "targeting": {"if": [{"==": [{"var": "plan"}, "pro"]}, "on", None]},
        },
    },
    tests=[{"flag": "express-checkout", "context": {"plan": "pro"}, "variant": "on"}],
)

deployment = flagd.FlagdDeployment(
    "feature-flags",
    replicas=2,
    resources={"limits": {"memory": "256Mi"}},
    pod_annotations={"prometheus.io/scrape": "true"},
    flags={"dark-mode": {"value": False}},
    sources=[{"config_map": {"name": checkout.name, "key": checkout.key}}],
    gateway_api_routes={
        "enabled": True,
        "hosts": ["flags.example.com"],
        "parent_refs": [{"name": "my-gateway"}],
        "endpoints": [flagd.Endpoint.EVALUATION, flagd.Endpoint.OFREP],
    },
)

pulumi.export("urls", deployment.external_urls)
pulumi.export("clientEnv", deployment.rpc_env)
