"""The code of the release before this one, from this repository's history."""

import os
import subprocess
from pathlib import Path

import pytest

from tests.support.corpus import ROOT

OLD_RELEASE = "a5046d1"


def unpack(folder):
    """Gives the PYTHONPATH under which `awmd` and `awmd_client` are that release's."""
    command = ["git", "archive", OLD_RELEASE, "daemon", "client"]
    archive = subprocess.run(command, cwd=ROOT, capture_output=True, check=True).stdout
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return os.pathsep.join(str(Path(folder, part)) for part in ("daemon", "client"))


@pytest.fixture(scope="session")
def old_release(tmp_path_factory):
    try:
        return unpack(tmp_path_factory.mktemp("old-release"))
    except (FileNotFoundError, subprocess.CalledProcessError):
        pytest.skip(f"git cannot give release {OLD_RELEASE}: this checkout lacks its history")
