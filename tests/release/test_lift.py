import random

from awmd.core.model.evidence import Verdict
from awmd.core.model.policy import Policy
from awmd.core.model.runs import MemoryEcho
from awmd.core.release import lift
from awmd.core.site.site import Site
from bench.simulation_site import Fleet, World

RUN = World().attempt("cancel")


def run(arm, success, weight=1):
    verdict = Verdict(kind="success" if success else "failure", basis="model", reason="", weight=weight)
    return RUN.model_copy(update={"memory": MemoryEcho(arm=arm), "verdict": verdict})


def site(share=0.5):
    return Site("default", "shop", policy=Policy(holdout_share=share))


def test_the_intervals_hold_what_memory_does_for_success_steps_and_tokens():
    world = World(fleet=Fleet(guided=0.9, unguided=0.5), policy=Policy(holdout_share=0.3))
    world.play(400, "cancel")
    found = world.site.summary.lift
    assert found.runs_with + found.runs_without == 400 and 90 < found.runs_without < 150
    assert 0 < found.success.low < 0.4 < found.success.high
    assert found.steps.low < 0.6 < found.steps.high
    assert found.tokens.low < -2000 < found.tokens.high < 0


def test_looking_after_every_run_seldom_shows_an_effect_that_is_not_there():
    runs = {(arm, success): run(arm, success) for arm in ("stable", "holdout") for success in (True, False)}
    misled = 0
    for seed in range(30):
        chance, one = random.Random(seed), site()
        bounds = []
        for _ in range(200):
            lift.count(one, runs[chance.choice(["stable", "holdout"]), chance.random() < 0.8])
            bounds.append(one.summary.lift.success)
        misled += any(found and not found.low <= 0 <= found.high for found in bounds)
    assert misled <= 2


def test_a_sampled_verdict_stands_for_the_runs_that_were_left_out():
    one = site()
    for _ in range(20):
        for sent in (
            run("stable", True, weight=9),
            run("stable", False),
            run("holdout", True),
            run("holdout", False),
        ):
            lift.count(one, sent)
    assert one.summary.lift.success.estimate == 0.4


def test_harm_is_a_concern_and_late_outcomes_can_end_it():
    one = site()
    for _ in range(30):
        lift.count(one, run("stable", False))
        lift.count(one, run("holdout", True))
    assert "negative lift" in one.summary.concerns
    for _ in range(30):
        lift.count(one, run("stable", True), old=run("stable", False))
    assert (one.summary.lift.runs_with, one.summary.lift.success.estimate) == (30, 0)


def test_with_no_holdout_there_is_no_figure_and_a_new_share_begins_anew():
    one = site(0)
    lift.count(one, run("stable", True))
    assert one.summary.lift is None
    for share in (0.1, 0.1, 0.2):
        one.policy = Policy(holdout_share=share)
        lift.count(one, run("stable", True))
    assert one.summary.lift.runs_with == 1
