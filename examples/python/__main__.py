import pulumi
import pulumi_flagd as flagd

checkout = flagd.FlagSet(
    "checkout",
    conditions={"paying": {"attribute": "plan", "one_of": ["pro", "team"]}},
    flags={
        "express-checkout": {
            "value": False,
            "rules": [
                {"when": {"not_": {"evaluator": "paying"}}, "serve": "off"},
                {"when": {"attribute": "beta", "equals": True}, "serve": "on"},
            ],
            "split": {"percent": 20, "variants": [{"variant": "on", "weight": 1}, {"variant": "off", "weight": 1}]},
        },
    },
    tests=[{"flag": "express-checkout", "context": {"plan": "pro", "beta": True}, "variant": "on"}],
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
