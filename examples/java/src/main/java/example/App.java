package example;

import com.pulumi.Pulumi;
import com.pulumi.kubernetes.core.v1.inputs.ResourceRequirementsArgs;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import pulumiflagd.flagd.FlagSet;
import pulumiflagd.flagd.FlagSetArgs;
import pulumiflagd.flagd.FlagdDeployment;
import pulumiflagd.flagd.FlagdDeploymentArgs;
import pulumiflagd.flagd.enums.Endpoint;
import pulumiflagd.flagd.inputs.ConfigMapSourceArgs;
import pulumiflagd.flagd.inputs.FlagArgs;
import pulumiflagd.flagd.inputs.FlagTestArgs;
import pulumiflagd.flagd.inputs.GatewayApiRoutesArgs;
import pulumiflagd.flagd.inputs.ParentRefArgs;
import pulumiflagd.flagd.inputs.SourceArgs;

public class App {
    public static void main(String[] args) {
        Pulumi.run(ctx -> {
            var isPro = Map.of("==", List.of(Map.of("var", "plan"), "pro"));
            var checkout = new FlagSet("checkout", FlagSetArgs.builder()
                .flags(Map.of("express-checkout", FlagArgs.builder()
                    .variants(Map.of("on", true, "off", false))
                    .defaultVariant("off")
                    .targeting(Map.of("if", Arrays.asList(isPro, "on", null)))
                    .build()))
                .tests(FlagTestArgs.builder().flag("express-checkout").context(Map.of("plan", "pro")).variant("on").build())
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
