"""Blocks are exact: blocked steps stay out by every path, and nothing else does."""

import tempfile
from contextlib import ExitStack
from itertools import count
from unittest.mock import patch

from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule

from awmd.core.admission.blocks import Block, block
from awmd.core.site.history import Cause
from tests.support.app import running_app
from tests.support.merging import HALVES, asked_for, merging_run, retirement, teach_apart
from tests.support.runs import cancel_order, step, with_pages

SITE = "/v1/sites/shop"
USERS = st.sampled_from([None, "ann", "cleo"])
_numbers = count(100)


def order(verb, button=None, search="Search", **fields):
    """Every task begins with Orders, Find an order and Search."""
    number = next(_numbers)
    document = cancel_order(number, **fields) | {"goal": f"{verb} order {number}"}
    document["steps"][2:] = [
        step("click", "button", search, "/orders"),
        step("click", "button", button or verb, f"/orders/{number}"),
    ]
    return document


def names(workflow):
    return tuple(one["target"]["name"] for one in workflow["steps"] if one.get("target"))


def ends(app):
    return {names(one)[-1]: one for one in app.memory()["workflows"]}


def edit(app, workflow, description):
    draft = {name: workflow[name] for name in ("name", "steps")} | {"description": description}
    return (
        app.http.put(f"{SITE}/workflows/{workflow['id']}", json={"workflow": draft}).raise_for_status().json()
    )


def test_steps_that_were_rolled_back_do_not_return_as_a_revision_of_the_good_workflow(app):
    app.learn(order("Cancel"))
    app.learn(*(order("Cancel", "Delete") for _ in range(12)))
    assert "Delete" in ends(app)
    app.post(f"{SITE}/rollback", to=1)

    app.learn(*(order("Cancel", "Delete") for _ in range(12)))

    assert list(ends(app)) == ["Cancel"]


def test_a_task_that_was_taken_out_does_not_return_under_a_new_id_after_a_redesign(app):
    app.learn(*(with_pages(order(verb)) for verb in ("Cancel", "Delete") * 3))
    app.post(f"{SITE}/rollback", to=0)
    app.learn(*(with_pages(order("Cancel", "Delete")) for _ in range(7)))

    app.learn(*(with_pages(order("Cancel", search="Look up")) for _ in range(4)))

    assert ends(app) == {}


def test_other_tasks_with_the_same_start_are_learned_and_what_is_held_back_is_listed(app):
    app.learn(order("Delete"))
    app.post(f"{SITE}/workflows/{ends(app)['Delete']['id']}/disable")

    app.learn(order("Ship"), order("Print"), order("Erase", "Delete"))

    assert set(ends(app)) == {"Ship", "Print"}
    (blocked,) = app.get(f"{SITE}/blocks")["blocks"]
    assert [names(one)[-1] for one in blocked["holds_back"]] == ["Delete"]


def test_lifting_a_block_does_not_overwrite_what_an_operator_put_into_service(app):
    app.learn(order("Cancel"))
    edit(app, ends(app)["Cancel"], "Older")
    older = app.memory()["version"]
    edit(app, ends(app)["Cancel"], "Current")
    app.post(f"{SITE}/rollback", to=app.post(f"{SITE}/rollback", to=older)["undo"])

    app.post(f"{SITE}/unblock")

    assert ends(app)["Cancel"]["description"] == "Current"


def test_a_policy_change_compares_a_workflow_only_with_the_blocks_that_end_in_one_of_its_steps(app):
    app.learn(order("Delete"), order("Ship"))
    with app.services.editor.edit("default", "shop") as editing:
        one = editing.site.stable.workflows[ends(app)["Delete"]["id"]]
        for word in (f"{a}{b}{c}" for a in "bcdfghj" for b in "aeiouaeiou" for c in "klmnpqrstv"):
            last = one.steps[-1].model_copy(update={"action": f"verb_{word}"})
            blocked = one.revised(id=f"{word}{next(_numbers)}", steps=(*one.steps[:-1], last), cases=())
            block(
                editing.site,
                blocked,
                Cause("disable", "no", editing.site.summary.latest["learned"]),
                whole=True,
            )
    app.post(f"{SITE}/workflows/{one.id}/disable")
    assert len(app.get(f"{SITE}/blocks")["blocks"]) == 701

    with patch.object(Block, "allowed", autospec=True, side_effect=Block.allowed) as compared:
        app.policy(dry_run=True)

    assert 0 < compared.call_count < 10


class Operations(RuleBasedStateMachine):
    """An operator and a fleet take turns on one site, whose Search button may be renamed.

    One more task is learned there as two halves, which may merge.
    """

    def __init__(self):
        super().__init__()
        self.stack = ExitStack()
        folder = self.stack.enter_context(tempfile.TemporaryDirectory())
        self.app = self.stack.enter_context(running_app(f"{folder}/store.db"))
        self.search = "Search"
        self.answers = {}
        self.has_merged, self.switched_off = False, set()
        # What has been asked, as a half, its wording and a user.
        self.asked = {(half, half, None) for half in HALVES}

    def teardown(self):
        self.stack.close()

    def get(self, path, **query):
        """It asks again only once the site has changed."""
        key = self.app.store.sites.get("default", "shop").epoch, path, *query.items()
        if key not in self.answers:
            self.answers[key] = self.app.get(path, **query)
        return self.answers[key]

    def stable(self):
        return self.version(self.get(SITE)["version"])

    def version(self, number):
        return {one["id"]: one for one in self.get("/v1/memory", site="shop", version=number)["workflows"]}

    def in_service(self):
        canary = self.get(SITE)["canary"]
        return [*self.stable().values(), *(self.version(canary).values() if canary else ())]

    def blocks(self):
        return self.get(f"{SITE}/blocks")["blocks"]

    def held(self):
        return [one["workflow"] for one in self.get(f"{SITE}/held")["held"]]

    def without_the_operator(self, *runs):
        """Whatever comes of these runs, no blocked steps enter service, in either design of the site."""

        def ways(workflows):
            return {
                tuple(name for name in names(one) if name not in ("Search", "Look up")) for one in workflows
            }

        before, blocked = (
            ways(self.in_service()),
            ways(one["workflow"] for one in self.blocks() if one["whole"]),
        )
        exact_before = set(map(names, self.in_service()))
        exactly_blocked = {names(one["workflow"]) for one in self.blocks()}
        decided = {one["revision"] for one in self.blocks() if not one["automatic"]}
        self.app.learn(*runs)
        assert decided <= {one["revision"] for one in self.blocks()}
        assert blocked.isdisjoint(ways(self.in_service()) - before)
        assert exactly_blocked.isdisjoint(set(map(names, self.in_service())) - exact_before)

    def task_of(self, half):
        return set(HALVES) if self.has_merged else {half}

    def is_disabled(self, half):
        ids = {self.ids[one] for one in self.task_of(half)}
        return any(one["kind"] == "disable" and one["workflow"]["id"] in ids for one in self.blocks())

    def teach_halves(self, run):
        """What is pinned stays as it is, and only a disabled task leaves service."""
        served = [half for half in HALVES if asked_for(self.app, half)]
        pinned = {id: one["revision"] for id, one in self.stable().items() if self.is_pinned(id)}
        self.without_the_operator(run)
        for half in (one for one in served if not self.is_disabled(one)):
            assert asked_for(self.app, half)
            if self.ids[half] in pinned:
                assert self.stable()[self.ids[half]]["revision"] == pinned[self.ids[half]]

    def is_pinned(self, id):
        return id in self.ids.values() and self.get(f"{SITE}/workflows/{id}")["workflow"]["pinned"]

    @initialize(halves=st.permutations(HALVES))
    def begin(self, halves):
        self.ids = teach_apart(self.app, halves)
        self.app.learn(*(with_pages(order(verb)) for verb in ("Cancel", "Delete") * 3))

    @invariant()
    def decisions_reach_every_wording_and_user(self):
        disabled = set(filter(self.is_disabled, HALVES))
        for half, wording, user in sorted(self.asked, key=str):
            is_off = self.task_of(half) & self.switched_off
            if (half in disabled or is_off) and (served := asked_for(self.app, wording, user)):
                assert half not in disabled and "switched replay off" in served["why_not"]

    @rule(half=st.sampled_from(HALVES), user=USERS, opening=st.sampled_from(["", "Please do this: "]))
    def learn_a_wording(self, half, user, opening):
        self.asked.add((half, opening + half, user))
        self.teach_halves(retirement(half, user, opening + half))

    @rule(user=USERS, decision=st.sampled_from(["pin", "disable", "off"]), half=st.sampled_from(HALVES))
    def decide_and_merge(self, user, decision, half):
        self.decide(decision, half)
        self.has_merged = True
        self.teach_halves(merging_run(user))

    @rule(decision=st.sampled_from(["pin", "unpin", "disable", "off", "on"]), half=st.sampled_from(HALVES))
    def decide(self, decision, half):
        id = self.ids[half]
        if not {self.ids[one] for one in self.task_of(half)} & self.stable().keys():
            return
        if decision in ("off", "on"):
            self.app.post(f"{SITE}/replay", on=decision == "on", workflow=id)
            self.switched_off = (
                self.switched_off - self.task_of(half) if decision == "on" else {half, *self.switched_off}
            )
        else:
            self.app.post(f"{SITE}/workflows/{id}/{decision}")

    @rule(verb=st.sampled_from(["Delete", "Ship", "Print"]))
    def learn(self, verb):
        theirs = {id: one for id, one in self.stable().items() if one["description"].startswith("Edit")}
        self.without_the_operator(with_pages(order(verb, search=self.search)))
        if self.search == "Search":
            assert theirs.items() <= self.stable().items()
            known = [*self.in_service(), *self.held(), *(one["workflow"] for one in self.blocks())]
            assert verb in {names(one)[-1] for one in known}

    @rule()
    def learn_a_wrong_way(self):
        self.without_the_operator(*(with_pages(order("Cancel", "Delete", self.search)) for _ in range(7)))

    @precondition(lambda self: self.search == "Search")
    @rule()
    def drift(self):
        self.search = "Look up"
        served = [id for id, one in self.stable().items() if names(one)[-1] == "Cancel"][:1]
        echo = {"workflows": served, "stops": [{"workflow": id, "step": 2} for id in served]}
        self.without_the_operator(
            *(with_pages(order("Cancel", search=self.search, memory=echo)) for _ in range(4))
        )

    @precondition(lambda self: self.stable())
    @rule(data=st.data(), undo=st.booleans())
    def edit(self, data, undo):
        before, number = self.stable(), self.get(SITE)["version"]
        id = data.draw(st.sampled_from(sorted(before)))
        edit(self.app, before[id], f"Edit {next(_numbers)}")
        now = self.get(SITE)["version"]
        (version,) = [one for one in self.get(f"{SITE}/versions")["versions"] if one["version"] == now]
        assert (version["parent"], version["added"], version["revised"], version["removed"]) == (
            number,
            0,
            1,
            0,
        )
        if undo:
            self.app.post(f"{SITE}/rollback", to=version["parent"])
            assert self.stable() == before

    @precondition(lambda self: self.stable())
    @rule(data=st.data())
    def disable(self, data):
        id = data.draw(st.sampled_from(sorted(self.stable())))
        self.app.post(f"{SITE}/workflows/{id}/disable")
        assert id not in {one["id"] for one in self.in_service()}

    @rule(back=st.integers(0, 4))
    def roll_back(self, back):
        to = max(self.get(SITE)["version"] - back, 0)
        wanted = self.version(to)
        self.app.post(f"{SITE}/rollback", to=to)
        assert self.stable() == wanted

    @rule(canary=st.booleans(), approval=st.booleans())
    def set_policy(self, canary, approval):
        self.app.policy(release="canary" if canary else "immediate", approval=approval)

    @precondition(lambda self: self.get(SITE)["canary"])
    @rule()
    def promote(self):
        wanted = self.version(self.get(SITE)["canary"])
        self.app.post(f"{SITE}/promote")
        assert self.stable() == wanted

    @precondition(lambda self: self.held())
    @rule(approves=st.booleans())
    def review(self, approves):
        workflow = self.held()[0]
        answer = self.app.http.post(
            f"{SITE}/workflows/{workflow['id']}/{'approve' if approves else 'reject'}"
        )
        if approves and answer.is_success:
            assert names(self.stable()[workflow["id"]]) == names(workflow)
        else:
            assert answer.is_success or "blocked" in answer.text

    @precondition(lambda self: self.blocks())
    @rule()
    def unblock(self):
        theirs = {id: one for id, one in self.stable().items() if one["description"].startswith("Edit")}
        self.app.post(f"{SITE}/unblock")
        assert self.blocks() == []
        assert theirs.items() <= self.stable().items()


TestOperations = Operations.TestCase
TestOperations.settings = settings(max_examples=12, stateful_step_count=14)
