"""Runs Helm on the chart."""

import json
import os
import subprocess

import yaml

from tests.deploy.programs import CHART, program

REQUIRED = {
    "image": {"repository": "awmd"},
    "store": {"existingSecret": "store"},
    "kafka": {"bootstrapServers": "kafka:9092"},
    "tokens": {"existingSecret": "tokens"},
}
PROMETHEUS = {"namespaceSelector": {"matchLabels": {"kubernetes.io/metadata.name": "monitoring"}}}
EVERYTHING = REQUIRED | {
    "prober": {
        "enabled": True,
        "image": {"repository": "awmd-prober"},
        "seccompProfile": {"type": "Localhost", "localhostProfile": "chromium.json"},
        "logins": [{"site": "Shop.example:8443", "secret": "logins", "key": "state.json"}],
    },
    "judge": {"autoscaling": {"enabled": True}, "tolerations": [{"key": "spot", "operator": "Exists"}]},
    "inducer": {"autoscaling": {"enabled": True}, "nodeSelector": {"kubernetes.io/os": "linux"}},
    "keda": {"prometheusUrl": "http://prometheus:9090", "authenticationRef": "reader", "authModes": "bearer"},
    "imagePullSecrets": [{"name": "pull"}],
    "podLabels": {"team": "agents"},
    "podAnnotations": {"example.com/owner": "agents"},
    "ingress": {"enabled": True, "className": "traefik", "host": "awmd.example", "tlsSecret": "certificate"},
    "networkPolicy": {"enabled": True, "metricsFrom": [PROMETHEUS], "egress": [{"ports": [{"port": 5432}]}]},
    "monitoring": {
        "labels": {"release": "prometheus"},
        "serviceMonitor": {"enabled": True},
        "prometheusRule": {"enabled": True},
        "dashboards": {"enabled": True},
    },
}


def helm_environment(kubeconfig=os.devnull):
    """Nothing else is passed on, so that no test can find a developer's cluster."""
    return {"KUBECONFIG": str(kubeconfig), "HOME": os.environ["XDG_STATE_HOME"]}


def helm(*arguments, values=None, kubeconfig=os.devnull):
    return subprocess.run(
        [program("helm"), *arguments, *(["--values", "-"] if values is not None else [])],
        input=json.dumps(values),
        env=helm_environment(kubeconfig),
        capture_output=True,
        text=True,
    )


def render(values, release="awmd"):
    """By kind and name, as in `Deployment/awmd-api`."""
    result = helm("template", release, CHART, "--namespace", "fleet", values=values)
    assert result.returncode == 0, result.stderr
    documents = filter(None, yaml.safe_load_all(result.stdout))
    return {f"{document['kind']}/{document['metadata']['name']}": document for document in documents}
