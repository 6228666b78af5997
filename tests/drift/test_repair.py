from dataclasses import replace

import pytest

from awmd.core.learner import LearningOptions
from awmd.core.model.policy import Policy
from bench.simulation_site import Fleet, Move, World, shop

MORE = Move("click", "menuitem", "More", "/orders/found")
VOID = Move("click", "button", "Void", "/orders/found")
CONFIRM = Move("click", "button", "Yes, go on", "/orders/sure")
CHANGES = {
    "rename": lambda world: world.change("Void", name="Strike out"),
    "new role": lambda world: world.change("Void", role="link"),
    "added step": lambda world: world.change("Void", MORE, VOID),
    "added last step": lambda world: world.change("Void", VOID, CONFIRM),
    "removed step": lambda world: world.change("Look up"),
    "moved page": lambda world: world.change("Void", path="/sales/hit", only="cancel"),
}


def settled(runs=30, **fields):
    world = World(**fields)
    world.play(runs)
    return world


def about(events):
    return {event.details["workflow"] for event in events}


def names(workflow):
    return [step.target.name for step in workflow.steps]


FLEETS = {
    "pages": Fleet(),
    "pages with no echo": Fleet(echo=False),
    "stops": Fleet(pages=False, stops=True),
    "steps alone": Fleet(pages=False),
}
# With no pages, these cannot be told from a better way that mining has found, and are served as one.
LEARNED_AS_USUAL = {
    ("added last step", "stops"),
    ("added last step", "steps alone"),
    ("removed step", "steps alone"),
}


@pytest.mark.parametrize(("change", "fleet"), sorted(LEARNED_AS_USUAL))
def test_a_change_that_looks_like_a_better_way_is_learned_as_one(change, fleet):
    world = settled(fleet=FLEETS[fleet])
    CHANGES[change](world)
    last = world.play(10, "cancel")[-1]
    assert last.memory.workflows[0] == world.served_for("cancel").id


@pytest.mark.parametrize(
    ("change", "fleet"), sorted({(c, f) for c in CHANGES for f in FLEETS} - LEARNED_AS_USUAL)
)
def test_a_change_that_agents_work_around_is_repaired_under_the_same_id(change, fleet):
    world = settled(fleet=FLEETS[fleet])
    old = world.served_for("cancel")
    unaffected = {kind: world.served_for(kind) for kind in ("product", "coupon", "invite")}
    CHANGES[change](world)
    world.play(10, "cancel")

    new = world.served_for("cancel")
    assert (new.id, new.name, new.parameters) == (old.id, old.name, old.parameters)
    assert new.steps != old.steps
    assert old.id in about(world.logged("drift")) & about(world.logged("repaired"))
    assert {kind: world.served_for(kind) for kind in unaffected} == unaffected
    assert (
        sum(
            one.goals[:1] == old.goals[:1] and len(one.steps) > 3
            for one in world.site.stable.workflows.values()
        )
        <= 1
    )
    world.play(40)
    assert not world.logged("auto_rollback")
    assert world.site.summary.broken == 0


def test_an_agents_search_for_a_menu_that_has_moved_goes_once_a_run_does_without_it():
    world = settled()
    old = world.served_for("coupon")
    world.change("Promotions", name="Offers")
    direct = world.tasks["menu"] = world.tasks["coupon"]
    search = (*world.tasks["product"].moves[:3], replace(direct.moves[0], path="/catalogue/new"))
    world.tasks["coupon"] = replace(direct, moves=(*search, *direct.moves[1:]))
    while not world.logged("repaired") and world.runs < 50:
        world.play(1, "coupon")
    world.tasks["coupon"] = direct
    world.play(8, "coupon")
    repaired = world.site.stable.workflows[old.id]
    assert (names(repaired), repaired.start_url) == (["Offers", "Code", "Save"], "/")
    assert [one for one in world.site.stable.workflows.values() if "Code" in names(one)] == [repaired]


def test_a_finding_names_the_step_what_was_expected_and_what_is_there():
    world = settled()
    CHANGES["rename"](world)
    world.play(10, "cancel")
    (finding,) = world.logged("drift")
    assert finding.details["step"] == 3
    assert finding.details["expected"] == 'button "Void" on /orders/found'
    assert finding.details["found"].startswith('button "Strike out"')
    assert world.logged("repaired")[0].details["changes"] == [
        {"was": ['button "Void"'], "is": ['button "Strike out"']}
    ]


@pytest.mark.parametrize("fleet", [Fleet(), Fleet(pages=False, stops=True)], ids=["pages", "stops"])
@pytest.mark.parametrize("runs_before", [5, 200])
def test_a_broken_workflow_leaves_service_and_the_next_success_brings_it_back(fleet, runs_before):
    world = settled(runs_before, fleet=fleet)
    old = world.served_for("cancel")
    CHANGES["rename"](world)
    world.fleet = replace(fleet, unguided=0)
    world.play(10, "cancel")
    assert old.id not in world.site.stable.workflows
    assert about(world.logged("retired")) == {old.id}
    assert world.site.summary.broken == 1

    world.fleet = fleet
    world.play(1, "cancel")
    assert world.served_for("cancel").id == old.id
    assert world.site.summary.broken == 0


def test_falling_success_alone_is_enough():
    world = settled(100, fleet=Fleet(pages=False))
    old = world.served_for("cancel")
    CHANGES["rename"](world)
    world.fleet.unguided = 0
    world.play(50)
    (finding,) = world.logged("drift")
    assert (finding.details["signal"], finding.details["step"]) == ("success", 3)
    assert about(world.logged("retired")) == {old.id}


@pytest.mark.parametrize(
    "new",
    [
        [Move("click", "button", "Go", "/orders")],
        [Move("click", "menuitem", "Options", "/orders"), Move("click", "button", "Look up", "/orders")],
        [],
    ],
    ids=["renamed", "added", "removed"],
)
def test_a_control_is_repaired_in_a_workflow_that_no_run_has_tried_since(new):
    world = settled()
    quiet = world.served_for("refund")
    world.change("Look up", *new)
    world.play(10, "cancel")
    assert world.served_for("refund").id == quiet.id
    assert not any(
        names(one)[1:3] == ["Find an order", "Look up"] for one in world.site.stable.workflows.values()
    )


def test_a_renamed_field_keeps_each_workflows_own_slot():
    world = settled()
    quiet = world.served_for("refund")
    world.change("Find an order", name="Reference", role="textbox")
    world.play(10, "cancel")
    assert world.served_for("refund").steps[1].value == quiet.steps[1].value


def test_a_menu_is_repaired_on_whichever_page_it_is_used():
    tasks = shop()
    tasks["invite"] = replace(
        tasks["invite"], moves=(*tasks["invite"].moves, Move("click", "link", "Orders", "/staff/sent"))
    )
    world = settled(tasks=tasks)
    quiet = world.served_for("invite")
    world.change("Orders", name="Sales")
    world.play(10, "cancel")
    assert world.served_for("invite").id == quiet.id


def test_a_control_of_the_same_name_on_another_page_is_left_alone_until_it_is_seen_to_change():
    world = settled()
    coupon = world.served_for("coupon")
    world.change("Save", name="Apply", only="product")
    world.play(10, "product")
    assert world.served_for("coupon") == coupon

    world.change("Save", name="Apply")
    world.play(2, "coupon")
    assert world.served_for("coupon").id == coupon.id


def test_a_feature_that_is_gone_stays_out_and_is_forgotten_after_a_week():
    world = settled()
    old = world.served_for("cancel")
    world.tasks["cancel"] = replace(
        world.tasks["cancel"],
        moves=(*world.tasks["refund"].moves[:3], Move("click", "link", "Help", "/orders/found")),
        is_possible=False,
    )
    world.play(150)
    assert about(world.logged("retired")) == {old.id}
    assert not any("Void" in names(one) for one in world.site.stable.workflows.values())
    assert 'button "Pay back"' in world.logged("drift")[0].details["found"]

    world.now = world.now.replace(day=9)
    world.play(5)
    assert world.site.summary.broken == 0
    assert old.id not in world.site.stable.workflows


@pytest.mark.parametrize("agents_cope", [True, False])
def test_a_site_that_changes_back_gets_its_old_workflow_back(agents_cope):
    world = settled()
    old = world.served_for("cancel")
    CHANGES["rename"](world)
    world.fleet.unguided = agents_cope
    world.play(30, "cancel")
    world.tasks, world.fleet = shop(), Fleet()
    world.play(10, "cancel")
    assert world.served_for("cancel").id == old.id
    assert not any("Strike out" in names(one) for one in world.site.stable.workflows.values())
    assert world.site.summary.broken == 0


@pytest.mark.parametrize("share", [0.2, 0.5, 0.8])
@pytest.mark.parametrize("seed", range(3))
def test_two_designs_at_once_are_both_served_and_nothing_flaps(share, seed):
    world = settled(seed=seed)
    old = shop()
    CHANGES["rename"](world)
    new = world.tasks
    for _ in range(300):
        world.tasks = new if world.random.random() < share else old
        world.play(1, "cancel")
    assert len(world.logged("drift")) <= 3
    for world.tasks in (old, new):
        assert world.served_for("cancel")

    world.play(150, "cancel")
    assert not any("Void" in names(one) for one in world.site.stable.workflows.values())


def test_a_frozen_site_gets_the_finding_and_is_repaired_only_once_it_thaws():
    world = settled()
    old, version = world.served_for("cancel"), world.site.head.version
    world.site.policy = Policy(frozen=True)
    CHANGES["rename"](world)
    world.play(30, "cancel")
    assert len(world.logged("drift")) == 1
    assert (world.site.head.version, world.site.summary.broken) == (version, 1)

    world.site.policy = Policy()
    world.play(1, "cancel")
    assert world.served_for("cancel").id == old.id


def test_a_pinned_workflow_gets_the_finding_and_stays_until_the_site_changes_back():
    world = settled()
    pinned = world.served_for("cancel").revised(pinned=True)
    world.edit(pinned)
    CHANGES["rename"](world)
    world.play(30, "cancel")
    assert about(world.logged("drift")) == {pinned.id}
    assert world.site.stable.workflows[pinned.id] == pinned
    assert not world.learner.detector.records[pinned.id].finding.retired

    world.tasks = shop()
    world.play(3, "cancel")
    assert about(world.logged("recovered")) == {pinned.id}


def test_an_operators_workflow_that_is_not_pinned_is_repaired():
    world = settled()
    own = world.served_for("cancel").revised(origin="operator", description="Cancels.")
    world.edit(own)
    CHANGES["rename"](world)
    world.play(10, "cancel")
    assert world.served_for("cancel").id == own.id


def test_with_drift_off_nothing_is_found_or_taken_out_of_service():
    world = settled(options=LearningOptions(drift=False))
    old = world.served_for("cancel")
    CHANGES["rename"](world)
    world.play(30, "cancel")
    assert world.served_for("cancel").id == old.id
    assert {event.kind for event in world.events} == {"learned"}
