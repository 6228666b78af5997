"""Does a kubelet's part for one container: its environment, its files and its command."""

import os
import re
import sys
from pathlib import Path

from tests.deploy import image
from tests.support.daemon import free_port

TARGETS = {"awmd": "daemon", "awmd-prober": "prober"}


class Pod:
    """`secrets` holds each Secret's text by name and key. Volumes are made under `root`."""

    def __init__(self, workload, secrets, root, containers="containers"):
        self.spec = workload["spec"]["template"]["spec"]
        (self.container,) = self.spec[containers]
        self._target = TARGETS[self.container["image"].partition(":")[0]]
        self.command = image.entrypoint(self._target) + self.container["args"]
        self.environment = image.variables(self._target)
        for variable in self.container["env"]:
            if source := variable.get("valueFrom", {}).get("secretKeyRef"):
                self.environment[variable["name"]] = secrets[source["name"]][source["key"]]
            else:
                self.environment[variable["name"]] = variable["value"].replace("$$", "$")
        self._mount(secrets, root)
        self.port = free_port()
        self.url = f"http://127.0.0.1:{self.port}"

    @property
    def local_environment(self):
        """Only where it listens and where programs are differ from the cluster."""
        programs = f"{Path(sys.executable).parent}{os.pathsep}{os.defpath}"
        python = {name: value for name, value in os.environ.items() if name.startswith("PYTHON")}
        here = {"AWMD_HOST": "127.0.0.1", "AWMD_PORT": str(self.port), "PATH": programs}
        return self.environment | python | here

    def probe(self, kind):
        request = self.container[f"{kind}Probe"]["httpGet"]
        ports = {port["name"]: port["containerPort"] for port in self.container["ports"]}
        assert ports[request["port"]] == int(self.environment["AWMD_PORT"])
        return self.url + request["path"]

    def _mount(self, secrets, root):
        volumes = {volume["name"]: volume for volume in self.spec["volumes"]}
        paths = "|".join(mount["mountPath"] for mount in self.container["volumeMounts"])
        for mount in self.container["volumeMounts"]:
            folder = root / mount["mountPath"].lstrip("/")
            folder.mkdir(parents=True, exist_ok=True)
            for source in volumes[mount["name"]].get("projected", {}).get("sources", []):
                for item in source["secret"]["items"]:
                    (folder / item["path"]).parent.mkdir(parents=True, exist_ok=True)
                    (folder / item["path"]).write_text(secrets[source["secret"]["name"]][item["key"]])
        for name, value in self.environment.items():
            if re.match(f"({paths}|/data)(/|$)", value):
                self.environment[name] = f"{root}{value}"
