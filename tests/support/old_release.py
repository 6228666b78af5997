"""The code of earlier releases, from this repository's history."""

import os
import subprocess
from functools import cache
from pathlib import Path

import pytest

from tests.support.corpus import ROOT

RELEASES = FIRST_RELEASE, LAST_RELEASE = ("a5046d1", "9f0b8ba")


def unpack(release, folder):
    command = ["git", "archive", release, "daemon", "client", "helm"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)


def python_path(folder):
    """Under which `awmd` and `awmd_client` are those of the release in this folder."""
    return os.pathsep.join(str(Path(folder, part)) for part in ("daemon", "client"))


@pytest.fixture(scope="session")
def checkout_of(tmp_path_factory):
    """Gives a release's folder."""

    @cache
    def checkout(release):
        folder = tmp_path_factory.mktemp(release)
        try:
            unpack(release, folder)
        except (FileNotFoundError, subprocess.CalledProcessError):
            pytest.skip(f"git cannot give release {release}: this checkout lacks its history")
        return folder

    return checkout
