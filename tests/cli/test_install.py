"""The wheel, installed outside the checkout with only the dependencies that it declares."""

import re
import shlex
import subprocess
import sys
import tarfile
import zipfile
from pathlib import Path

from tests.support.daemon import Daemon, environment, eventually
from tests.support.kafka import options_for
from tests.support.runs import cancel_order

ROOT = Path(__file__).parents[2]


def built(target, source, folder):
    command = [sys.executable, "-m", "hatchling", "build", "--target", target, "--directory", folder]
    subprocess.run(command, cwd=source, check=True, capture_output=True)
    (archive,) = folder.iterdir()
    return archive


def files_of(wheel):
    with zipfile.ZipFile(wheel) as archive:
        return set(archive.namelist())


def test_a_wheel_has_what_the_daemon_shares_with_the_client_also_when_it_is_built_from_the_sdist(tmp_path):
    with tarfile.open(built("sdist", ROOT, tmp_path / "sdist")) as archive:
        archive.extractall(tmp_path / "source", filter="data")
    (source,) = (tmp_path / "source").iterdir()

    files = files_of(built("wheel", source, tmp_path / "rebuilt"))

    assert {"awmd/core/shared/contracts.py", "awmd_client/_shared/contracts.py"} <= files
    assert files == files_of(built("wheel", ROOT, tmp_path / "wheel"))


def test_an_installed_wheel_runs_every_role(kafka, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    wheel = built("wheel", ROOT, tmp_path / "wheel")
    making = [sys.executable, "-m", "uv", "venv", "--python", sys.executable, tmp_path / "env"]
    subprocess.run(making, cwd=ROOT, check=True, capture_output=True)
    install = ["pip", "install", "--python", "env", "--constraint", ROOT / "constraints.txt"]
    subprocess.run([sys.executable, "-m", "uv", *install, wheel], check=True)

    prefix = options_for(kafka).topic_prefix
    with Daemon("up", command=["env/bin/awmd"], dir=tmp_path, kafka=kafka, topic_prefix=prefix) as daemon:
        daemon.send([cancel_order(1)])
        assert eventually(lambda: daemon.get("/v1/memory", site="shop")["workflows"])
        assert "shop" in daemon.http.get("/", follow_redirects=True).raise_for_status().text

        # What it suggests at its start works with no clone.
        send, memory = map(shlex.split, re.findall(r"^  awmd (.*)", daemon.log, re.MULTILINE))

        def printed(words):
            settings = environment(url=daemon.url, namespace="first")
            return subprocess.run(
                ["env/bin/awmd", *words], env=settings, capture_output=True, text=True
            ).stdout

        assert "Sent 8 runs." in printed(send)
        assert eventually(lambda: 'order="77"' in printed(memory))
