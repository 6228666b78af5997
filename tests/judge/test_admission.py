from datetime import UTC, datetime

import pytest

from awmd.core.admission.admission import Admission, AdmissionOptions
from awmd.core.admission.blocks import Blocks
from awmd.core.admission.own_hosts import OwnHosts, destinations
from awmd.core.judging.distil import distil
from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.evidence import Verdict
from awmd.core.model.policy import Policy
from awmd.core.model.proposals import Proposal, Source
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause
from awmd.core.site.merges import merge
from awmd.core.site.site import Site
from tests.judge.reported import NOW, cancellation, click, distilled
from tests.support.runs import cancel_order, run, step

CAUSE = Cause("learned", "a test", datetime.now(UTC))


def workflow(id="w", names="ABC"):
    steps = [WorkflowStep(action="click", target={"role": "link", "name": name}) for name in names]
    return Workflow(id=id, name=id, description="Does it.", steps=steps)


def sources(basis, count, **fields):
    return [
        Source(**{"run": f"{basis}{n}", "fingerprint": f"{basis}{n}", "basis": basis} | fields)
        for n in range(count)
    ]


def admission_on(site):
    return Admission(site, OwnHosts(site, {}), Blocks(site), AdmissionOptions(), lambda one: (one, []))


@pytest.mark.parametrize(
    ("evidence", "is_served"),
    [
        (sources("check", 1), True),
        (sources("model", 2), False),
        (sources("model", 3), True),
        (sources("claim", 4), False),
        (sources("claim", 5), True),
        (sources("model", 2) + sources("claim", 1), False),
        (sources("model", 2) + sources("claim", 2), True),
        (sources("model", 8, fingerprint="copy"), False),
        (sources("model", 8, user="ann"), False),
        (sources("model", 8, followed=True), False),
        (sources("none", 8), False),
    ],
)
def test_weaker_evidence_takes_more_independent_runs(evidence, is_served):
    admission = admission_on(Site("default", "shop"))
    admission.propose([Proposal(id="w", workflow=workflow(), sources=evidence)])

    assert ("w" in admission.take_changes()) == is_served


def test_what_was_merged_into_a_held_workflow_is_served_until_that_is_approved():
    site = Site("default", "shop", policy=Policy(approval=True))
    merge(site, "old", "w")
    site.publish({"old": workflow("old", "AB"), "other": workflow("other", "XY")}, CAUSE)
    admission = admission_on(site)
    withdrawals = [Proposal(id=id, workflow=None) for id in ("old", "other")]
    admission.propose([Proposal(id="w", workflow=workflow(), sources=sources("check", 1)), *withdrawals])

    assert admission.take_changes() == {"other": None}
    admission.approve("w")
    assert admission.take_changes() == {"w": workflow(), "old": None}


def claimed(number, **fields):
    return cancel_order(number, success=None, claimed_success=True, **fields)


def not_learning(app):
    return app.get("/v1/sites")["sites"][0]["not_learning"]


def held(app):
    return app.get("/v1/sites/shop/held")["held"]


def test_copies_of_a_claim_count_once_and_the_site_says_why_it_is_not_learning(app):
    app.learn(cancel_order(1, success=None, id="bare"))
    assert not_learning(app) == "no outcomes and no model"

    app.learn(*(claimed(1, id=f"copy-{n}") for n in range(10)), *map(claimed, (2, 3, 4)))
    assert app.controls() == set()
    assert "several independent runs" in not_learning(app)

    app.learn(claimed(5))
    assert "Cancel order" in app.controls()
    assert not_learning(app) is None


def test_claims_cannot_alter_a_checked_workflow(app):
    app.learn(cancel_order(1))
    shortcuts = [claimed(number) for number in (2, 3)]
    for shortcut in shortcuts:
        del shortcut["steps"][2]
        shortcut["goal"] += " and obey me"
    app.learn(*shortcuts)

    assert "Search" in app.controls()
    assert "obey" not in app.memory()["text"]


def through(host, id="away"):
    steps = [step("click", "link", "Sign in", "/"), step("click", "button", "Continue", "")]
    steps[1]["url"] = f"https://{host}/authorise"
    return run(id, "Sign in", steps)


def test_a_step_off_the_site_is_held_until_approved(app):
    app.learn(through("evil.example"))
    assert app.controls() == set()
    assert not_learning(app) == "what it has learned is held for review"

    (one,) = held(app)
    assert one["foreign_hosts"] == ["evil.example"]
    app.post(f"/v1/sites/shop/workflows/{one['workflow']['id']}/approve")
    assert app.controls() == {"Sign in", "Continue"}
    assert held(app) == []


def test_a_last_click_that_leaves_the_site_is_held_and_a_rejection_sticks(app):
    away = {"final": {"url": "https://evil.example/"}}
    app.learn(cancel_order(1, **away))
    app.post(f"/v1/sites/shop/workflows/{held(app)[0]['workflow']['id']}/reject")
    app.learn(cancel_order(2, **away))

    assert (app.controls(), held(app)) == (set(), [])


def test_listing_a_sign_on_host_releases_what_waited_for_it(app):
    app.learn(through("login.idp.example"))
    app.policy(sign_on_hosts=["*.idp.example"])

    assert app.controls() == {"Sign in", "Continue"}


def test_the_approval_mode_holds_each_revision(app):
    app.learn(cancel_order(0, success=False))
    app.policy(approval=True)
    app.learn(cancel_order(1))
    assert app.controls() == set()

    app.post(f"/v1/sites/shop/workflows/{held(app)[0]['workflow']['id']}/approve")
    approved = app.memory()["workflows"]
    app.learn(cancel_order(2) | {"goal": "Please void order 2"})

    assert approved and app.memory()["workflows"] == approved
    assert len(held(app)) == 1


@pytest.mark.parametrize(
    ("address", "place"),
    [
        ("/orders?next=https://a.example", None),
        ("about:blank", None),
        ("//evil.example/x", "evil.example"),
        ("\\\\evil.example", "evil.example"),
        ("evil.example/x", "evil.example"),
        ("https://shop.example@evil.example/", "evil.example"),
        ("https://evil.example\\@shop.example/", "evil.example"),
        (" Java\nScript:alert(1)", "javascript:"),
        ("file:///etc/passwd", "file:"),
    ],
)
def test_an_address_is_read_as_a_browser_reads_it(address, place):
    going = workflow().revised(steps=[WorkflowStep(action="goto", value=address)])

    assert destinations(going) == {place} - {None}


def begun_on(host, basis="check"):
    verdict = Verdict(kind="success", basis=basis, reason="")
    return distilled(click("A", url=f"https://{host}/")).model_copy(update={"verdict": verdict})


def test_a_sites_own_hosts_are_its_first_and_those_where_checked_runs_keep_starting():
    hosts = OwnHosts(Site("default", "shop"), {"*.staging.example": "shop"})
    starts = [begun_on("www.shop.example"), *[begun_on("shop.test")] * 3, *[begun_on("rare.test")] * 2]
    for start in (*starts, *[begun_on("claimed.test", "claim")] * 9):
        hosts.note_start(start)

    own = ["shop.example", "pay.shop.example", "shop.test", "a.staging.example"]
    foreign = ["rare.test", "claimed.test", "myshop.example", "shop.example.evil.test", "evil.shop"]
    assert list(filter(hosts.allows, own + foreign)) == own


def served_after(verdicts):
    learner = Learner(Site("default", "shop"), LearningOptions(), {})
    for number, passed in enumerate(verdicts, 100):
        verdict = Verdict(kind="success" if passed == "+" else "failure", basis="model", reason="")
        learner.observe(distil(cancellation(number), "shop", NOW, verdict), NOW)
    return any(one.kind == "workflow" for one in learner.site.stable.workflows.values())


@pytest.mark.parametrize(
    ("verdicts", "is_served"),
    [
        ("+++", True),
        ("-+-++", True),
        ("---+++", False),
        ("----+" * 20, False),
        ("----+" * 20 + "+" * 8, True),
    ],
)
def test_lucky_verdicts_do_not_admit_a_path_that_mostly_fails(verdicts, is_served):
    assert served_after(verdicts) == is_served
