package main

import (
	"example.com/pulumi-flagd/sdk/go/flagd"
	corev1 "github.com/pulumi/pulumi-kubernetes/sdk/v4/go/kubernetes/core/v1"
	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
)

func main() {
	pulumi.Run(func(ctx *pulumi.Context) error {
		checkout, err := flagd.NewFlagSet(ctx, "checkout", &flagd.FlagSetArgs{
			Conditions: flagd.ConditionMap{
				"paying": flagd.ConditionArgs{Attribute: pulumi.String("plan"), OneOf: pulumi.ToArray([]any{"pro", "team"})},
			},
			Flags: flagd.FlagMap{
				"express-checkout": flagd.FlagArgs{
					Value: pulumi.Bool(false),
					Rules: flagd.FlagRuleArray{
						flagd.FlagRuleArgs{
							When:  flagd.ConditionArgs{Not: flagd.ConditionArgs{Evaluator: pulumi.String("paying")}},
							Serve: pulumi.String("off"),
						},
						flagd.FlagRuleArgs{
							When:  flagd.ConditionArgs{Attribute: pulumi.String("beta"), Equals: pulumi.Bool(true)},
							Serve: pulumi.String("on"),
						},
					},
					Split: flagd.SplitArgs{
						Percent: pulumi.Float64(20),
						Variants: flagd.SplitVariantArray{
							flagd.SplitVariantArgs{Variant: pulumi.String("on"), Weight: pulumi.Float64(1)},
							flagd.SplitVariantArgs{Variant: pulumi.String("off"), Weight: pulumi.Float64(1)},
						},
					},
				},
			},
			Tests: flagd.FlagTestArray{
				flagd.FlagTestArgs{
					Flag:    pulumi.String("express-checkout"),
					Context: pulumi.Map{"plan": pulumi.String("pro"), "beta": pulumi.Bool(true)},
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
