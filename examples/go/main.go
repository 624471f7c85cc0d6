package main

import (
	"example.com/pulumi-flagd/sdk/go/flagd"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		isPro := map[string]any{"==": []any{map[string]any{"var": "plan"}, "pro"}}
		checkout, err := flagd.NewFlagSet(ctx, "checkout", &flagd.FlagSetArgs{
			Flags: flagd.FlagMap{
				"express-checkout": flagd.FlagArgs{
					Variants:       pulumi.Map{"on": pulumi.Bool(true), "off": pulumi.Bool(false)},
					DefaultVariant: pulumi.String("off"),
					Targeting:      pulumi.Any(map[string]any{"if": []any{isPro, "on", nil}}),
				},
			},
			Tests: flagd.FlagTestArray{
				flagd.FlagTestArgs{
					Flag:    pulumi.String("express-checkout"),
					Context: pulumi.Map{"plan": pulumi.String("pro")},
					Variant: pulumi.String("on"),
				},
			},
		})
		if err != nil {
			return err
		}

		deployment, err := flagd.NewFlagdDeployment(ctx, "feature-flags", &flagd.FlagdDeploymentArgs{
			Replicas:       pulumi.Int(2),
			Resources:      corev1.ResourceRequirementsArgs{Limits: pulumi.StringMap{"memory": pulumi.String("256Mi")}},
			PodAnnotations: map[string]pulumi.StringInput{"prometheus.io/scrape": pulumi.String("true")},
			Flags:          flagd.FlagMap{"dark-mode": flagd.FlagArgs{Value: pulumi.Bool(false)}},
			Sources: []flagd.SourceArgs{
				{ConfigMap: &flagd.ConfigMapSourceArgs{Name: checkout.Name, Key: checkout.Key}},
			},
			GatewayApiRoutes: &flagd.GatewayApiRoutesArgs{
				Enabled:    pulumi.BoolRef(true),
				Hosts:      pulumi.ToStringArray([]string{"flags.example.com"}),
				ParentRefs: flagd.ParentRefArray{flagd.ParentRefArgs{Name: pulumi.String("my-gateway")}},
				Endpoints:  []flagd.Endpoint{flagd.EndpointEvaluation, flagd.EndpointOfrep},
			},
		})
		if err != nil {
			return err
		}

		ctx.Export("urls", deployment.ExternalUrls)
		ctx.Export("clientEnv", deployment.RpcEnv)
		return nil
	})
}
