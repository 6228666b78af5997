import json
import re
import tomllib

import pytest
import trustme
import yaml

from awmd.browser.logins import login_file
from awmd.cli import process
from awmd.cli.settings import Settings
from awmd.stream.connection import Connection
from awmd.stream.topics import Topics
from tests.deploy import image
from tests.deploy.chart import EVERYTHING, REQUIRED, helm, render
from tests.deploy.pods import Pod
from tests.deploy.programs import CHART, ROOT, output_of, program

AUTHORITY = trustme.CA()
CLIENT = AUTHORITY.issue_cert("awmd")
SECRETS = {
    "store": {"uri": "postgresql://awmd@store/awmd"},
    "tokens": {"admin-token": "a" * 16, "metrics-token": "m" * 16},
    "logins": {"state.json": "{}"},
    "model": {"api-key": "key"},
    "kafka": {
        "password": "secret",
        "ca.crt": AUTHORITY.cert_pem.bytes().decode(),
        "tls.crt": CLIENT.cert_chain_pems[0].bytes().decode(),
        "tls.key": CLIENT.private_key_pem.bytes().decode(),
    },
}


@pytest.fixture(scope="module")
def everything():
    return render(EVERYTHING)


@pytest.fixture
def settings_of(tmp_path):
    """What the program makes of a workload's environment."""

    def read(workload, secrets=SECRETS):
        environment = Pod(workload, secrets, tmp_path).environment
        ours = {name.removeprefix("AWMD_").lower() for name in environment if name.startswith("AWMD_")}
        assert ours <= set(Settings.model_fields)
        with pytest.MonkeyPatch.context() as patch:
            for name, value in environment.items():
                patch.setenv(name, value)
            return Settings.read()

    return read


def example(name):
    return list(yaml.safe_load_all((CHART / "examples" / name).read_text()))


@pytest.mark.parametrize("values", [REQUIRED, EVERYTHING], ids=["required", "everything"])
def test_it_passes_helm_lint(values):
    result = helm("lint", "--strict", CHART, values=values)
    assert result.returncode == 0, result.stdout


def test_it_names_the_programs_version():
    version = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    assert yaml.safe_load((CHART / "Chart.yaml").read_text())["appVersion"] == version


def test_by_default_it_needs_no_operator():
    kinds = {name.partition("/")[0] for name in render(REQUIRED)}
    assert kinds == {"Deployment", "Job", "Service", "ServiceAccount", "PodDisruptionBudget"}


@pytest.mark.parametrize(
    ("values", "job", "inducer"),
    [
        ({}, ["migrate", "--dry-run"], [["migrate"]]),
        ({"inducer": {"replicas": 0}}, ["migrate"], [["migrate"]]),
        ({"migration": {"enabled": False}}, None, []),
    ],
)
def test_the_inducers_migrate_unless_there_are_none_or_it_is_switched_off(values, job, inducer):
    pods = {name: each.get("spec", {}).get("template") for name, each in render(REQUIRED | values).items()}
    hook = pods.get("Job/awmd-migration")
    assert (hook and hook["spec"]["containers"][0]["args"]) == job
    assert [
        one["args"] for one in pods["Deployment/awmd-inducer"]["spec"].get("initContainers", ())
    ] == inducer


def test_each_template_makes_one_resource(everything):
    assert len(everything) == len(list((CHART / "templates").glob("*.yaml")))


def test_a_long_release_name_still_gives_valid_and_distinct_names(everything):
    names = [name.partition("/")[2] for name in render(EVERYTHING, "r" * 53)]
    assert len(names) == len(everything)
    assert max(map(len, names)) <= 63


@pytest.mark.parametrize(
    ("values", "cause"),
    [
        ({"store": {}}, "existingSecret"),
        ({"image": {}}, "repository"),
        ({"api": {"replica": 3}}, "replica"),
        ({"settings": {"AWMD_PORT": 9000}}, "AWMD_PORT"),
        ({"kafka": {"bootstrapServers": "k:1", "sasl": {"mechanism": "PLAIN"}}}, "username"),
        ({"prober": {"enabled": True}}, "prober.image.repository"),
        ({"prober": {"enabled": True, "image": {"repository": "awmd-prober"}}}, "prober.needsSandbox"),
        ({"ingress": {"enabled": True}}, "ingress.host"),
        ({"keda": {}}, "keda.prometheusUrl"),
        ({"monitoring": {}}, "serviceMonitor.enabled"),
        ({"judge": {"autoscaling": {"enabled": True, "maxReplicas": 7}}}, "kafka.partitions"),
        ({"judge": {"replicas": 0, "autoscaling": {"enabled": True}}}, "judge.replicas"),
        ({"networkPolicy": {"enabled": True}}, "metricsFrom"),
    ],
)
def test_values_that_cannot_work_are_refused_by_name(values, cause):
    result = helm("template", "awmd", CHART, values=EVERYTHING | values)
    assert result.returncode
    assert cause in result.stderr


def test_selectors_pick_their_own_role(everything):
    pods = {
        name.partition("/")[2]: each["spec"]["template"]["metadata"]["labels"]
        for name, each in everything.items()
        if each["kind"] == "Deployment"
    }

    def picked(labels):
        return {name for name, own in pods.items() if labels.items() <= own.items()}

    for name in ("awmd-api", "awmd-judge", "awmd-inducer"):
        assert picked(everything[f"PodDisruptionBudget/{name}"]["spec"]["selector"]["matchLabels"]) == {name}
    assert picked(everything["Service/awmd-api"]["spec"]["selector"]) == {"awmd-api"}
    assert picked(everything["NetworkPolicy/awmd-api"]["spec"]["podSelector"]["matchLabels"]) == {"awmd-api"}
    assert picked(everything["Service/awmd-metrics"]["spec"]["selector"]) == set(pods)
    wanted = everything["ServiceMonitor/awmd-metrics"]["spec"]["selector"]["matchLabels"].items()
    services = {name: each for name, each in everything.items() if each["kind"] == "Service"}
    scraped = [name for name, each in services.items() if wanted <= each["metadata"]["labels"].items()]
    assert scraped == ["Service/awmd-metrics"]


def test_a_scaled_role_leaves_its_replicas_to_keda(everything):
    assert everything["ScaledObject/awmd-judge"]["spec"]["scaleTargetRef"] == {"name": "awmd-judge"}
    assert "replicas" not in everything["Deployment/awmd-judge"]["spec"]
    assert everything["Deployment/awmd-api"]["spec"]["replicas"] == 2


def test_the_grace_period_follows_the_drain(settings_of):
    api = render(REQUIRED | {"kafka": {"bootstrapServers": "k:1", "drainSeconds": 300}})[
        "Deployment/awmd-api"
    ]
    spec = api["spec"]["template"]["spec"]
    pause = int(spec["containers"][0]["lifecycle"]["preStop"]["exec"]["command"][-1])
    assert settings_of(api).kafka_drain_seconds == 300
    assert spec["terminationGracePeriodSeconds"] > pause + 300 + process._HTTP_DRAIN_SECONDS


def test_pods_run_as_the_images_user(everything):
    for role, target in (("api", "daemon"), ("prober", "prober")):
        context = everything[f"Deployment/awmd-{role}"]["spec"]["template"]["spec"]["securityContext"]
        assert image.last(target, "USER") == f"{context['runAsUser']}:{context['runAsGroup']}"


def test_settings_reach_the_program_as_they_were_written(settings_of):
    written = {
        "AWMD_MODEL_DAILY_TOKENS": 50_000_000,
        "AWMD_JUDGE_AUDIT_SHARE": 0,
        "AWMD_JUDGE_SCREENSHOTS": True,
        "AWMD_REDACT_PATTERNS": [r"^\d{8}$", r"\$$(?P<amount>1)"],
        "AWMD_LOG_FORMAT": "text",
    }
    extra = [{"name": "AWMD_TOPIC_PREFIX", "value": "own"}]
    judge = render(REQUIRED | {"settings": written, "extraEnv": extra})["Deployment/awmd-judge"]
    settings = settings_of(judge)
    assert (settings.model_daily_tokens, settings.judge_audit_share) == (50_000_000, 0)
    assert (settings.judge_screenshots, settings.log_format, settings.topic_prefix) == (True, "text", "own")
    assert [pattern.pattern for pattern in settings.redact_patterns] == written["AWMD_REDACT_PATTERNS"]
    names = [variable["name"] for variable in judge["spec"]["template"]["spec"]["containers"][0]["env"]]
    assert len(names) == len(set(names))


def test_the_prober_has_a_sandbox_unless_the_operator_does_without(settings_of):
    def profile(rendered, role):
        return rendered[f"Deployment/awmd-{role}"]["spec"]["template"]["spec"]["securityContext"][
            "seccompProfile"
        ]

    prober = {"enabled": True, "image": {"repository": "awmd-prober"}}
    sandboxed = render(REQUIRED | {"prober": prober | {"seccompProfile": {"type": "Unconfined"}}})
    assert settings_of(sandboxed["Deployment/awmd-prober"]).probe_needs_sandbox
    assert [profile(sandboxed, role)["type"] for role in ("prober", "api")] == [
        "Unconfined",
        "RuntimeDefault",
    ]
    without = render(REQUIRED | {"prober": prober | {"needsSandbox": False}})
    assert not settings_of(without["Deployment/awmd-prober"]).probe_needs_sandbox
    assert profile(without, "prober") == {"type": "RuntimeDefault"}


def test_each_role_holds_only_the_secrets_it_uses(settings_of):
    sasl = {"mechanism": "OAUTHBEARER", "username": "awmd", "existingSecret": "kafka"}
    kafka = {
        "bootstrapServers": "kafka:9093",
        "tls": {"caSecret": "kafka", "clientSecret": "kafka"},
        "sasl": sasl | {"oauthTokenUrl": "https://login.example/token"},
    }
    rendered = render(EVERYTHING | {"kafka": kafka, "model": {"name": "m", "existingSecret": "model"}})

    def read(workload, *secrets):
        return settings_of(rendered[workload], {name: SECRETS[name] for name in secrets})

    assert read("Job/awmd-migration", "store").store_location == SECRETS["store"]["uri"]
    logins = read("Deployment/awmd-prober", "store", "logins").probe_logins
    assert login_file(logins, "default", "shop.example:8443").read_text() == "{}"
    judge = read("Deployment/awmd-judge", "store", "kafka", "model")
    assert Connection(judge).arguments["security_protocol"] == "SASL_SSL"
    assert judge.kafka_key_file.read_text() == SECRETS["kafka"]["tls.key"]
    api = read("Deployment/awmd-api", "store", "kafka", "model", "tokens")
    assert (api.host, api.allowed_hosts, api.auto_migrate) == ("0.0.0.0", ("awmd.example",), False)


@pytest.mark.parametrize(("tls", "protocol"), [({}, "SASL_SSL"), ({"enabled": False}, "SASL_PLAINTEXT")])
def test_a_plain_password_turns_tls_on_unless_that_is_switched_off(settings_of, tls, protocol):
    sasl = {"mechanism": "PLAIN", "username": "awmd", "existingSecret": "kafka"}
    rendered = render(REQUIRED | {"kafka": REQUIRED["kafka"] | {"tls": tls, "sasl": sasl}})
    judge = settings_of(rendered["Deployment/awmd-judge"])
    assert Connection(judge).arguments["security_protocol"] == protocol


def test_the_examples_fit_together(settings_of):
    (values,), (store,) = example("values.yaml"), example("cloudnativepg.yaml")
    _, kafka, user = example("strimzi.yaml")
    cluster, (listener,) = kafka["metadata"]["name"], kafka["spec"]["kafka"]["listeners"]
    made_by_operators = {
        f"{store['metadata']['name']}-app": SECRETS["store"],
        f"{cluster}-cluster-ca-cert": {"ca.crt": SECRETS["kafka"]["ca.crt"]},
        user["metadata"]["name"]: {"password": "secret"},
    }
    judge = render(values | {"image": REQUIRED["image"]})["Deployment/awmd-judge"]
    settings = settings_of(judge, made_by_operators)
    assert settings.kafka == f"{cluster}-kafka-bootstrap:{listener['port']}"
    assert settings.kafka_sasl_mechanism.lower() == listener["authentication"]["type"]
    assert settings.kafka_username == user["metadata"]["name"]
    assert Connection(settings).arguments["security_protocol"] == "SASL_SSL"
    allowed = {
        acl["resource"]["type"]: acl["resource"]["name"] for acl in user["spec"]["authorization"]["acls"]
    }
    for stage in Topics.of(settings).stages.values():
        assert stage.topic.name.startswith(allowed["topic"])
        assert stage.group.startswith(allowed["group"])


def test_the_rules_watch_their_own_release_alone(tmp_path):
    wanted = {"enabled": True, "runbookUrl": "https://wiki.example/awmd", "disabled": ["AwmdBudgetSpent"]}
    rendered = render(
        REQUIRED | {"monitoring": {"prometheusRule": wanted, "serviceMonitor": {"enabled": True}}}
    )
    spec = rendered["PrometheusRule/awmd-alerts"]["spec"]
    (tmp_path / "rules.json").write_text(json.dumps(spec))
    assert "10 rules found" in output_of([program("promtool"), "check", "rules", tmp_path / "rules.json"])
    job = rendered["ServiceMonitor/awmd-metrics"]["spec"]["endpoints"][0]["relabelings"][0]["replacement"]
    for rule in spec["groups"][0]["rules"]:
        assert set(re.findall(r"awmd_\w+\{(job[^,}]*)?", rule["expr"])) == {f'job="{job}"'}
        assert rule["annotations"]["runbook_url"] == f"https://wiki.example/awmd#{rule['alert'].lower()}"


def test_the_config_maps_hold_the_dashboards(everything):
    for name in ("memory", "pipeline"):
        held = everything[f"ConfigMap/awmd-{name}"]["data"][f"awmd-{name}.json"]
        assert json.loads(held) == json.loads((CHART / "files" / "dashboards" / f"{name}.json").read_text())
