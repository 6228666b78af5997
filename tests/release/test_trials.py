from datetime import timedelta

import pytest

from awmd.core.admission.blocks import blocks_of
from awmd.core.model.policy import Policy
from awmd.core.model.runs import Target
from bench.simulation import quiet_site, runs_until_rollback
from bench.simulation_site import Fleet, World

KINDS = ("cancel", "coupon")


def settled(runs=80, harmed=0.1, **policy):
    fleet = Fleet(guided=0.9, unguided=0.9, effect=lambda one: harmed if "hasty" in one.name else None)
    world = World(fleet=fleet)
    world.play(runs, *KINDS)
    world.site.policy = Policy(**policy)
    world.now += timedelta(days=8)
    world.learner.tick(world.now)
    world.commit()
    world.events.clear()
    return world


def revise(world, kind="cancel", **changes):
    workflow = world.served_for(kind).revised(origin="operator", **changes)
    world.release(workflow)
    return workflow


def endings(world, workflow):
    kinds = ("promoted", "auto_rollback", "would_roll_back", "inconclusive", "could_not_measure")
    return [event.kind for event in world.logged(*kinds) if event.details.get("workflow") == workflow.id]


@pytest.mark.parametrize("release", ["immediate", "canary"])
def test_only_the_harmful_revision_is_rolled_back_and_blocked(release):
    world = settled(release=release, canary_share=0.5)
    good = world.served_for("cancel")
    harmful, harmless = revise(world, name="hasty"), revise(world, "coupon", description="Better words.")
    world.play(160, *KINDS)

    assert (endings(world, harmful), endings(world, harmless)) == (["auto_rollback"], ["promoted"])
    assert (world.served_for("cancel"), world.served_for("coupon")) == (good, harmless)
    assert world.site.canary is None
    assert [(key, block.automatic) for key, block in blocks_of(world.site).items()] == [
        (harmful.revision, True)
    ]
    evidence = world.logged("auto_rollback")[0].details
    assert evidence["success_rate"] < 0.4 < 0.7 < evidence["expected_rate"]
    assert evidence["log_likelihood_ratio"] >= evidence["threshold"]
    assert not world.logged("drift")


@pytest.mark.parametrize(("seed", "release"), [(34, "immediate"), (15, "canary")], ids=["lucky", "new task"])
def test_harm_is_rolled_back_after_a_lucky_start_and_on_a_task_that_is_new(seed, release):
    assert runs_until_rollback(seed, release)


def test_a_canary_reaches_only_its_share_of_the_runs():
    world = settled(release="canary")
    harmful = revise(world, name="hasty")
    runs = world.play(40, "cancel")
    assert 0 < world.servings[harmful.revision] <= sum(run.memory.arm == "canary" for run in runs) < 16
    assert harmful not in world.site.stable.workflows.values()


def test_of_two_changed_workflows_that_are_served_together_the_followed_one_is_blamed():
    world = settled()
    world.play(20, "refund")
    bystander, harmful = revise(world, "refund", description="Other words."), revise(world, name="hasty")
    for _ in range(40):
        run = world.attempt("cancel")
        both = run.memory.model_copy(update={"workflows": (harmful.id, bystander.id)})
        world.send(run.model_copy(update={"memory": both}))
    assert [event.details["workflow"] for event in world.logged("auto_rollback")] == [harmful.id]


def test_harm_is_found_though_the_workflow_is_reworded_every_few_runs():
    world = settled(harmed=0.3)
    good = world.served_for("cancel")
    for turn in range(20):
        if not world.logged("auto_rollback"):
            revise(world, name="hasty", description=f"Wording {turn}.")
            world.play(6, *KINDS)
    assert world.served_for("cancel") == good


@pytest.mark.parametrize(("runs", "ending"), [(0, "could_not_measure"), (6, "inconclusive")])
def test_a_quiet_sites_canary_goes_to_everyone_when_its_time_is_up(runs, ending):
    world = settled(release="canary", canary_share=0.5)
    revise(world, description="First.")
    world.play(runs, "cancel")
    world.now += timedelta(minutes=40)
    newest = (
        revise(world, description="Second.")
        if not runs
        else world.site.canary.workflows[world.served_for("cancel").id]
    )
    world.now += timedelta(minutes=21)
    world.learner.tick(world.now)
    world.commit()
    assert endings(world, newest) == [ending]
    assert (world.served_for("cancel"), world.site.canary) == (newest, None)


def test_what_is_learned_under_a_canary_policy_gets_through():
    world = settled(release="canary", canary_share=0.5)
    world.play(3, "invite")
    assert world.served_for("invite") is None
    world.play(100, "invite")
    assert world.served_for("invite")


@pytest.mark.parametrize("hold", ["dry_run", "frozen", "pinned"])
def test_a_rollback_that_may_not_be_made_is_reported_once(hold):
    world = settled()
    harmful = revise(world, name="hasty", pinned=hold == "pinned")
    world.site.policy = Policy() if hold == "pinned" else Policy(**{hold: True})
    world.play(100, *KINDS)
    assert endings(world, harmful) == ["would_roll_back"]
    assert world.served_for("cancel") == harmful
    assert not blocks_of(world.site)
    assert not world.logged("drift", "retired")


@pytest.mark.parametrize("release", ["immediate", "canary"])
@pytest.mark.parametrize("hold", ["dry_run", "frozen"])
def test_a_rollback_that_was_held_back_is_made_once_it_may_be(hold, release):
    world = settled(release=release, canary_share=0.5)
    good = world.served_for("cancel")
    harmful = revise(world, name="hasty")
    world.site.policy = Policy(release=release, canary_share=0.5, **{hold: True})
    world.play(60, *KINDS)
    for policy in (world.site.policy, Policy(release=release)):
        world.site.policy, world.now = policy, world.now + timedelta(hours=2)
        world.learner.tick(world.now)
        world.commit()
    assert endings(world, harmful)[0] == "would_roll_back"
    assert endings(world, harmful)[-1] == "auto_rollback"
    assert (world.served_for("cancel"), world.site.canary) == (good, None)


@pytest.mark.parametrize("release", ["immediate", "canary"])
def test_a_redesign_is_no_bad_version_and_its_repair_is_not_rolled_back(release):
    world = settled(release=release, canary_share=0.5)
    revised = revise(world, description="Just before the redesign.")
    world.change("Void", name="Strike out")
    world.fleet = Fleet(guided=0.4, unguided=0.1)
    world.play(200, "cancel")
    assert not world.logged("auto_rollback")
    assert endings(world, revised)[0] == "could_not_measure"
    assert world.served_for("cancel").id == revised.id


def test_a_revision_after_a_repair_is_not_compared_with_the_site_as_it_was():
    world = settled(runs=160)
    world.change("Void", name="Strike out")
    world.fleet = Fleet(guided=0.4, unguided=0.4)
    while not world.logged("repaired"):
        world.play(2, *KINDS)
        world.fleet.effect = lambda one: 0.9 if "coupon" in one.name else None
    revise(world, description="Just after the repair.")
    world.play(120, *KINDS)
    assert not world.logged("auto_rollback")


def test_a_fall_that_the_drift_test_sees_first_is_still_the_revisions_fault():
    world = settled(runs=40)
    good, harmful = world.served_for("cancel"), revise(world, name="hasty")
    for success in [True] * 8 + [False] * 12:
        world.fleet.effect = lambda one, success=success: success if "hasty" in one.name else None
        world.play(2, *KINDS)
    assert endings(world, harmful) == ["auto_rollback"]
    assert world.served_for("cancel") == good
    assert not world.logged("drift")


def test_a_revision_whose_target_never_existed_is_rolled_back_and_is_no_drift():
    world = settled()
    good = world.served_for("cancel")
    wrong = good.steps[-1].model_copy(update={"target": Target(role="button", name="Vodi")})
    revise(world, steps=(*good.steps[:-1], wrong), cases=())
    world.play(12, "cancel")
    assert world.site.stable.workflows[good.id].steps == good.steps
    assert [event.kind for event in world.logged("drift", "auto_rollback")] == ["auto_rollback"]


def shortcut(world):
    """Learning finds a shorter way, which does harm when it is served."""
    long, id = dict(world.tasks), world.served_for("cancel").id
    world.tasks["cancel"] = world.tasks["cancel"].__class__("Cancel order {}", long["cancel"].moves[1:])
    # Where the same agents changed their way, that would be drift.
    world.fleet = Fleet(pages=False, model="another")
    assert any(world.play(1, "cancel") and len(world.site.stable.workflows[id].steps) == 3 for _ in range(20))
    short, world.tasks = dict(world.tasks), long
    return short


def test_a_block_holds_then_lapses_on_strong_evidence_and_takes_twice_as_much_the_next_time():
    world = settled()
    good, long = world.served_for("cancel"), dict(world.tasks)
    short = shortcut(world)
    waits = []
    for strike in (1, 2):
        world.tasks = long
        world.fleet = Fleet(
            pages=False, effect=lambda one: 0.1 if one.id == good.id and len(one.steps) == 3 else None
        )
        world.play(60, *KINDS)
        assert len(world.logged("auto_rollback")) == strike
        assert world.site.stable.workflows[good.id].steps == good.steps

        world.tasks, world.fleet = short, Fleet(pages=False, model="another")
        waits.append(next(n for n in range(1, 99) if world.play(1, "cancel") and not blocks_of(world.site)))
        assert len(world.logged("block_lapsed")) == strike
        assert len(world.site.stable.workflows[good.id].steps) == 3
    assert 10 < waits[0] < 0.6 * waits[1]


def test_a_new_workflow_that_misleads_another_task_is_taken_out():
    world = settled()
    new = world.served_for("cancel").revised(id="new", name="hasty", origin="import", cases=())
    world.edit(
        new.revised(
            steps=(
                *new.steps[:2],
                new.steps[0].model_copy(update={"target": Target(role="link", name="Help")}),
            )
        )
    )
    world.play(40, *KINDS)
    assert "new" not in world.site.stable.workflows
    assert [event.details["workflow"] for event in world.logged("auto_rollback")] == ["new"]


def test_a_site_that_never_changes_has_no_finding_and_no_rollback():
    events = quiet_site(0, 1500, "immediate")
    assert events["versions"] > 100 and events["promoted"] > 20
    assert (events["drift"], events["auto_rollback"]) == (0, 0)


def test_a_drop_from_80_to_50_percent_is_rolled_back_within_a_median_of_60_runs():
    delays = sorted(runs_until_rollback(seed, "immediate") or 1000 for seed in range(3))
    assert delays[1] <= 60
