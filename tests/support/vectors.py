"""Inputs and results that the daemon and the client's own copies must agree on."""

import json
from pathlib import Path

import pytest


def vectors(name):
    rows = json.loads((Path(__file__).parents[1] / "vectors" / f"{name}.json").read_text("utf-8"))
    return pytest.mark.parametrize("vector", rows)
