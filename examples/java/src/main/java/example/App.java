package example;

import com.pulumi.Pulumi;
import com.pulumi.kubernetes.core.v1.inputs.ResourceRequirementsArgs;
import java.util.Map;
import pulumiflagd.flagd.FlagSet;
import pulumiflagd.flagd.FlagSetArgs;
import pulumiflagd.flagd.FlagdDeployment;
import pulumiflagd.flagd.FlagdDeploymentArgs;
import pulumiflagd.flagd.enums.Endpoint;
import pulumiflagd.flagd.inputs.ConditionArgs;
import pulumiflagd.flagd.inputs.ConfigMapSourceArgs;
import pulumiflagd.flagd.inputs.FlagArgs;
import pulumiflagd.flagd.inputs.FlagRuleArgs;
import pulumiflagd.flagd.inputs.FlagTestArgs;
import pulumiflagd.flagd.inputs.GatewayApiRoutesArgs;
import pulumiflagd.flagd.inputs.ParentRefArgs;
import pulumiflagd.flagd.inputs.SourceArgs;
import pulumiflagd.flagd.inputs.SplitArgs;
import pulumiflagd.flagd.inputs.SplitVariantArgs;

public class App {
    public static void main(String[] args) {
        Pulumi.run(ctx -> {
            var notPaying = ConditionArgs.builder().not(ConditionArgs.builder().evaluator("paying").build()).build();
            var inBeta = ConditionArgs.builder().attribute("beta").equals_(true).build();
            var checkout = new FlagSet("checkout", FlagSetArgs.builder()
                .conditions(Map.of("paying", ConditionArgs.builder().attribute("plan").oneOf("pro", "team").build()))
                .flags(Map.of("express-checkout", FlagArgs.builder()
                    .value(false)
                    .rules(
                        FlagRuleArgs.builder().when(notPaying).serve("off").build(),
                        FlagRuleArgs.builder().when(inBeta).serve("on").build())
                    .split(SplitArgs.builder()
                        .percent(20.0)
                        .variants(
                            SplitVariantArgs.builder().variant("on").weight(1.0).build(),
                            SplitVariantArgs.builder().variant("off").weight(1.0).build())
                        .build())
                    .build()))
                .tests(FlagTestArgs.builder()
                    .flag("express-checkout")
                    .context(Map.of("plan", "pro", "beta", true))
                    .variant("on")
                    .build())
                .build());

            var deployment = new FlagdDeployment("feature-flags", FlagdDeploymentArgs.builder()
                .replicas(2)
                .resources(ResourceRequirementsArgs.builder().limits(Map.of("memory", "256Mi")).build())
                .podAnnotations(Map.of("prometheus.io/scrape", "true"))
                .flags(Map.of("dark-mode", FlagArgs.builder().value(false).build()))
                .sources(SourceArgs.builder()
                    .configMap(ConfigMapSourceArgs.builder().name(checkout.name()).key(checkout.key()).build())
                    .build())
                .gatewayApiRoutes(GatewayApiRoutesArgs.builder()
                    .enabled(true)
                    .hosts("flags.example.com")
                    .parentRefs(ParentRefArgs.builder().name("my-gateway").build())
                    .endpoints(Endpoint.Evaluation, Endpoint.Ofrep)
                    .build())
                .build());

            ctx.export("urls", deployment.externalUrls());
            ctx.export("clientEnv", deployment.rpcEnv());
        });
    }
}
