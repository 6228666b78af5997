"""Runs as agents report them, for the judge's tests."""

from datetime import UTC, datetime

from awmd.core.judging.distil import distil
from awmd.core.model.evidence import Verdict
from awmd.core.model.runs import Run

NOW = datetime(2026, 12, 25, tzinfo=UTC)
PASSED = Verdict(kind="success", basis="check", reason="checked")


def click(name, role="button", **fields):
    return {"action": "click", "target": {"role": role, "name": name}, **fields}


def fill(name, value, **fields):
    return {"action": "fill", "target": {"role": "textbox", "name": name}, "value": value, **fields}


def reported(*steps, goal="Do the task", **fields):
    return Run.from_document({"site": "shop", "goal": goal, "steps": steps, **fields})


def cancellation(number, **fields):
    steps = click("Orders", "link"), fill("Find an order", str(number)), click("Search"), click("Cancel")
    return reported(*steps, **{"id": f"run-{number}", "goal": f"Cancel order {number}"} | fields)


def distilled(*steps, patterns=(), **fields):
    return distil(reported(*steps, **fields), "shop", NOW, PASSED, patterns)
