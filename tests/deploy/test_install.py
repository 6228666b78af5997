"""Helm against a real API server. What it stores there is started as local processes."""

import base64
import re
import shlex
import subprocess
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import httpx2
import pytest

from tests.deploy.chart import EVERYTHING, helm
from tests.deploy.cluster import running_cluster
from tests.deploy.pods import Pod
from tests.deploy.programs import CHART, output_of, running
from tests.support.daemon import eventually
from tests.support.model_server import ModelServer
from tests.support.old_release import LAST_RELEASE
from tests.support.runs import add_product, cancel_order

ADMIN, METRICS = "admin-0123456789abcdef", "metrics-0123456789abcdef"
ROLES = ("api", "judge", "inducer", "prober")


class Release:
    def __init__(self, cluster, folder, store):
        self.cluster, self.folder, self.namespace = cluster, folder, f"n{uuid.uuid4().hex[:8]}"
        self.migrations = []
        self.secrets = {
            "store": {"uri": store, "wrong": "mysql://nobody"},
            "tokens": {"admin-token": ADMIN, "metrics-token": METRICS},
            "model": {"api-key": "key-of-the-model"},
            "logins": {"state.json": '{"cookies": [], "origins": []}'},
        }
        restricted = {"labels": {"pod-security.kubernetes.io/enforce": "restricted"}}
        cluster.create("/api/v1/namespaces", self.namespace, metadata=restricted)
        cluster.create(self.path("api/v1", "serviceaccounts"), "default")
        for name, data in self.secrets.items():
            cluster.create(self.path("api/v1", "secrets"), name, stringData=data)

    def path(self, group, resource):
        return f"/{group}/namespaces/{self.namespace}/{resource}"

    def helm(self, verb, *arguments, values=None):
        """Runs the Job that Helm waits for, if it makes one."""
        command = (verb, "awmd", *arguments, "--namespace", self.namespace)
        with ThreadPoolExecutor(1) as thread:
            result = thread.submit(helm, *command, values=values, kubeconfig=self.cluster.kubeconfig)
            eventually(lambda: self._run_jobs() or result.done(), 280)
        return result.result()

    def must(self, *arguments, values=None):
        result = self.helm(*arguments, values=values)
        assert result.returncode == 0, result.stderr
        return result.stdout

    def deployments(self):
        found = self.cluster.get(self.path("apis/apps/v1", "deployments"))["items"]
        return {each["metadata"]["name"].removeprefix("awmd-"): each for each in found}

    def templates(self):
        return {role: each["spec"]["template"] for role, each in self.deployments().items()}

    def pod(self, workload, containers="containers"):
        """The API server first admits it, under the restricted Pod Security Standard."""
        name, template = workload["metadata"]["name"], workload["spec"]["template"]
        self.cluster.create(self.path("api/v1", "pods?dryRun=All"), name, **template)
        stored = self.cluster.get(self.path("api/v1", "secrets"))["items"]
        secrets = {
            each["metadata"]["name"]: {
                key: base64.b64decode(text).decode() for key, text in each["data"].items()
            }
            for each in stored
        }
        return Pod(workload, secrets, self.folder / name, containers)

    def initialise(self):
        """Runs each role's init container. The inducer's goes last, so the others wait for it."""
        pods = {role: self.pod(each, "initContainers") for role, each in self.deployments().items()}
        with ExitStack() as stack:

            def start(pod):
                return stack.enter_context(running(pod.command, env=pod.local_environment))

            waiting = [start(pod) for role, pod in pods.items() if role != "inducer"]
            eventually(lambda: all("waiting" in process.log for process in waiting))
            assert [process.poll() for process in waiting] == [None] * len(waiting)
            for process in (start(pods["inducer"]), *waiting):
                assert process.wait(60) == 0, process.log

    def _run_jobs(self):
        jobs = self.path("apis/batch/v1", "jobs")
        for job in self.cluster.get(jobs)["items"]:
            if not job["status"]:
                pod = self.pod(job)
                ended = subprocess.run(pod.command, env=pod.local_environment, capture_output=True, text=True)
                self.migrations.append(ended)
                self.cluster.finish(f"{jobs}/{job['metadata']['name']}", ended.returncode == 0)


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    with running_cluster(tmp_path_factory.mktemp("cluster")) as cluster:
        cluster.define("monitoring.coreos.com", "v1", "ServiceMonitor")
        cluster.define("monitoring.coreos.com", "v1", "PrometheusRule")
        cluster.define("keda.sh", "v1alpha1", "ScaledObject")
        yield cluster


@pytest.fixture
def release(cluster, postgres, tmp_path):
    return Release(cluster, tmp_path, postgres.new_database())


def test_an_upgrade_is_checked_first_stops_all_but_the_api_and_can_be_rolled_back(release, checkout_of):
    prober = {name: value for name, value in EVERYTHING["prober"].items() if name != "seccompProfile"}
    release.must(
        "install", checkout_of(LAST_RELEASE) / "helm" / "awmd", values=EVERYTHING | {"prober": prober}
    )
    installed = release.templates()
    assert set(installed) == set(ROLES)

    newer = EVERYTHING | {"image": {"repository": "awmd", "tag": "next"}, "settings": {"AWMD_RATE_LIMIT": 9}}
    failed = release.helm(
        "upgrade", CHART, values=newer | {"store": {"existingSecret": "store", "key": "wrong"}}
    )
    assert "pre-upgrade" in failed.stderr
    assert release.templates() == installed

    release.must("upgrade", CHART, values=newer)
    images = {template["spec"]["containers"][0]["image"] for template in release.templates().values()}
    assert images == {"awmd:next", "awmd-prober:next"}
    strategies = {role: each["spec"]["strategy"] for role, each in release.deployments().items()}
    assert strategies.pop("api")["rollingUpdate"]["maxUnavailable"] == 0
    assert strategies == {role: {"type": "Recreate"} for role in ("judge", "inducer", "prober")}

    release.must("rollback", "1")
    assert release.templates() == installed
    assert [ended.returncode == 0 for ended in release.migrations] == [True, False, True]


def test_the_installed_containers_learn_from_runs_and_stop_in_time(release, kafka):
    with ModelServer() as model, ExitStack() as stack:
        values = EVERYTHING | {
            "kafka": {"bootstrapServers": kafka, "topicPrefix": release.namespace},
            "model": {"name": "scripted", "baseUrl": model.url, "existingSecret": "model"},
        }
        notes = release.must("install", CHART, values=values)
        release.initialise()
        pods = {role: release.pod(each) for role, each in release.deployments().items()}
        processes = {
            role: stack.enter_context(running(pod.command, env=pod.local_environment))
            for role, pod in pods.items()
        }
        for role, pod in pods.items():
            for probe in ("startup", "readiness", "liveness"):
                processes[role].wait_for(pod.probe(probe))

        api = pods["api"]
        (token_command,) = re.findall(r"exec deploy/awmd-api -- (awmd token .*)", notes)
        token = output_of(shlex.split(token_command), env=api.local_environment).strip()
        agent = httpx2.Client(base_url=api.url, headers={"Authorization": f"Bearer {token}"}, timeout=60)
        eventually(lambda: agent.get("/v1/sites").is_success)
        assert httpx2.get(f"{api.url}/v1/sites").status_code == 401

        for run in (cancel_order(1), add_product("Lamp", success=None)):
            agent.post("/v1/runs", json=run).raise_for_status()
        eventually(lambda: agent.get("/v1/memory?site=shop").json()["workflows"])
        eventually(lambda: agent.get("/v1/runs/add-Lamp").is_success)
        assert model.requests[0].headers["Authorization"] == "Bearer key-of-the-model"

        monitor = release.cluster.get(release.path("apis/monitoring.coreos.com/v1", "servicemonitors"))
        (endpoint,) = monitor["items"][0]["spec"]["endpoints"]
        source = endpoint["authorization"]["credentials"]
        scraper = {"Authorization": f"Bearer {release.secrets[source['name']][source['key']]}"}
        scraped = {
            role: httpx2.get(pod.url + endpoint["path"], headers=scraper) for role, pod in pods.items()
        }
        assert all(response.is_success for response in scraped.values())
        assert 'site="shop"' in scraped["api"].text

        for process in processes.values():
            process.terminate()
        for role, process in processes.items():
            assert process.wait(pods[role].spec["terminationGracePeriodSeconds"]) == 0, process.log
