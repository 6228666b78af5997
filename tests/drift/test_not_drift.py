"""What looks like drift and is not. Nothing here may raise a finding, or take anything out of service."""

from dataclasses import replace

import pytest

from awmd.core.model.evidence import PageDigest, Verdict
from awmd.core.model.runs import Stop
from bench.simulation_site import Fleet, Move, Task, World

FAILED = Verdict(kind="failure", basis="check", reason="checked")
BLOCKED = Verdict(kind="blocked", basis="rule", reason="a wall")
PAGES = {
    "outage": PageDigest(title="503 Service Unavailable", wall="outage"),
    "bot wall": PageDigest(title="Just a moment", controls=(("checkbox", "I am human"),), wall="captcha"),
    "login wall": PageDigest(title="Sign in", controls=(("textbox", "Password"),), wall="login"),
    "outage in words that the judge does not know": PageDigest(
        title="Wartung", controls=(("link", "Hilfe"),)
    ),
    "error inside the site's frame": PageDigest(title="Something went wrong", controls=(("link", "Orders"),)),
}


@pytest.fixture
def world():
    """Every workflow has a record, and is on trial for a harmless change."""
    world = World(fleet=Fleet(guided=0.9, unguided=0.9))
    world.play(90, "cancel", "product", "coupon")
    for kind in ("cancel", "coupon"):
        world.edit(world.served_for(kind).revised(description="Reworded.", origin="operator"))
    before = set(world.site.stable.workflows)
    yield world
    world.fleet = Fleet()
    world.play(15, "cancel", "product", "coupon")
    assert world.logged("drift", "retired", "auto_rollback") == []
    assert before <= set(world.site.stable.workflows)


def attempts(world, count=90):
    return (world.attempt(("cancel", "product", "coupon")[turn % 3]) for turn in range(count))


def stopped(run, step):
    return run.memory.model_copy(update={"stops": (Stop(workflow=run.memory.workflows[0], step=step),)})


@pytest.mark.parametrize("page", PAGES)
@pytest.mark.parametrize("steps_taken", [0, 1])
def test_a_page_that_stands_in_front_of_the_site(world, page, steps_taken):
    for run in attempts(world):
        changes = {
            "steps": run.steps[:steps_taken],
            "pages": (*run.pages[:steps_taken], PAGES[page]),
            "final_page": steps_taken,
            "final_url": run.steps[min(steps_taken, len(run.steps) - 1)].url,
            "memory": stopped(run, steps_taken),
            "verdict": FAILED,
        }
        world.send(run.model_copy(update=changes))


@pytest.mark.parametrize("verdict", [FAILED, BLOCKED], ids=["failed", "blocked"])
def test_an_outage_that_shows_only_as_stops_and_failures(world, verdict):
    for run in attempts(world, 150):
        changes = {"steps": (), "pages": (), "memory": stopped(run, 0), "verdict": verdict}
        world.send(run.model_copy(update=changes))


@pytest.mark.parametrize("model", ["second", "first"], ids=["named", "under the old name"])
def test_a_weaker_agent_model(world, model):
    world.fleet = Fleet(model=model, guided=0.25, unguided=0.25)
    world.play(240, "cancel", "product", "coupon")


def test_a_new_agent_model_with_ways_of_its_own(world):
    world.fleet = Fleet(model="second", pages=False)
    tasks = dict(world.tasks)
    world.change("Look up", action="press")
    world.play(30, "cancel")
    world.tasks = tasks


def test_a_judge_outage_in_which_only_rejections_get_through():
    world = World(options=World().options.model_copy(update={"model": "judge", "model_induction": "off"}))
    world.play(3, "cancel")
    for verdict in [Verdict(kind="success", basis="model", reason="")] * 40 + [
        Verdict(kind="failure", basis="rule", reason="gave up")
    ] * 40:
        world.send(world.attempt("cancel").model_copy(update={"verdict": verdict}))
    assert world.logged("drift") == []


def test_runs_with_no_verdict(world):
    for run in attempts(world):
        world.send(run.model_copy(update={"verdict": Verdict(kind="unknown", basis="none", reason="")}))


def test_a_mix_that_turns_to_a_hard_task_which_is_served_the_same_workflows(world):
    find = world.tasks["cancel"].moves[:3]
    world.tasks["trace"] = Task(
        "Trace order {}", (*find, Move("click", "link", "Parcel", "/orders/found")), False
    )
    runs = world.play(80, "trace")
    assert world.served_for("cancel").id in runs[0].memory.workflows


def test_a_mix_that_turns_from_a_task_to_one_that_goes_on_from_the_same_steps(world):
    world.tasks["find"] = Task("Show order {}", world.tasks["cancel"].moves[:3])
    world.play(20, "find")
    world.play(20, "cancel")


def test_a_judge_that_sees_every_failure_and_few_successes(world):
    world.fleet = Fleet(guided=0.8, unguided=0.8)
    for run in attempts(world, 600):
        is_seen = not run.succeeded or set(world.site.summary.doubted) & set(run.memory.workflows)
        if is_seen or world.random.random() < 0.05:
            verdict = run.verdict.model_copy(update={"basis": "model", "weight": 1 if is_seen else 20})
        else:
            verdict = Verdict(kind="unknown", basis="sample", reason="")
        world.send(run.model_copy(update={"verdict": verdict}))


def test_old_runs_that_arrive_late(world):
    tasks = dict(world.tasks)
    world.change("Void", name="Annul")
    for _ in range(30):
        run = world.attempt("cancel")
        world.send(run.model_copy(update={"started_at": run.received_at.replace(year=2025)}))
    world.tasks = tasks


def test_a_count_in_a_controls_name(world):
    world.tasks["mail"] = Task(
        "Read mail from {}", (Move("click", "link", "Inbox (3)", "/"), *world.tasks["cancel"].moves[1:3])
    )
    world.play(10, "mail")
    mail = world.tasks["mail"]
    world.tasks["mail"] = replace(mail, moves=(replace(mail.moves[0], name="Inbox (4)"), *mail.moves[1:]))
    world.play(20, "mail")
