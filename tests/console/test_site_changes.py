"""What the console says while a site changes, and while an operator freezes it or rolls it back."""

import re
from datetime import UTC, datetime, timedelta
from itertools import count, takewhile

import pytest

from tests.support import runs
from tests.support.forms import press, said, words
from tests.support.runs import confirmed
from tests.support.writes import loaded, recorded

SITE, API = "/sites/shop", "/v1/sites/shop"
TASKS = (runs.cancel_order, runs.add_product, runs.create_coupon)
FORM, NEW_FORM = (loaded("shop", "main", "hidden"),), (loaded("branch", "main", "hidden"),)


class Shop:
    """Its agents replay where they may, and report as the client does."""

    def __init__(self, app):
        self.app, self._numbers = app, count(100)

    def work(self, times=1, *, task=TASKS[0], button=None, form=FORM, success=True, **fields):
        """`button` is the name that the task's last control now has."""
        for _ in range(times):
            number = next(self._numbers)
            run = recorded(task(str(number), success=success, user="*", **fields), *form)
            last = run["steps"][-1]
            last["target"] = last["target"] | {"name": button or last["target"]["name"]}
            run = confirmed(run)
            run["memory"] = self._echo(run, form)
            if not success:
                run |= {"steps": run["steps"][:-1]}
            self.app.learn(run)

    def served(self, task=TASKS[0]):
        (workflow,) = self.app.memory(goal=task("7")["goal"])["workflows"][:1] or [None]
        return workflow

    @property
    def version(self):
        return self.app.get(API)["version"]

    def events(self, kind):
        return self.app.get("/v1/events", kind=kind)["events"]

    def page(self, path="", **query):
        return self.app.http.get(SITE + path, params=query).raise_for_status()

    def _echo(self, run, form):
        memory = self.app.memory(goal=run["goal"])
        echo = {"version": memory["version"], "workflows": [one["id"] for one in memory["workflows"]]}
        if not (memory["workflows"] and (workflow := memory["workflows"][0])["replayable"]):
            return echo
        id, ways = workflow["id"], [workflow | {"id": workflow["way"]}, *workflow["other_ways"]]
        echo |= {"replayed": id, "followed": [id]}
        stop, button = {"workflow": id, "step": len(workflow["steps"]) - 1}, run["steps"][-1]["target"]
        contracts = [way["contract"] for way in ways if way["contract"]]
        if form[0]["name"] not in {one["name"] for each in contracts for one in each["writes"][0]["fields"]}:
            return echo | {"stops": [stop | {"reason": "refused", "field": form[0]["name"]}]}
        missed = [*takewhile(lambda way: way["steps"][-1]["target"] != button, ways)]
        if not run["outcome"]["success"]:
            return echo | {"stops": [stop]}
        misses = [stop | {"way": way["id"]} for way in missed]
        return echo | {"finished": [id], "misses": misses, "healed": [id] * (missed == ways)}


@pytest.fixture
def shop(app):
    shop = Shop(app)
    shop.work(5)
    assert shop.served()["replayable"]
    shop.id = shop.served()["id"]
    return shop


@pytest.mark.parametrize("change", [{"button": "Annul"}, {"form": NEW_FORM}], ids=["control", "write"])
def test_a_change_is_dated_by_the_first_run_that_met_it_however_many_came_after_a_pause(shop, change):
    first = datetime.now(UTC) - timedelta(minutes=20)
    shop.work(success=False, started_at=first.isoformat(), **change)
    shop.work(8, success=False, **change)
    finding = shop.app.get(f"{API}/workflows/{shop.id}")["track_record"]["finding"]
    assert datetime.fromisoformat(finding["first_met_at"]) == first
    assert "First met 20 min ago" in words(shop.page(f"/workflows/{shop.id}"))

    shop.work(3, **change)
    (found,) = shop.app.get(f"{API}/changes")["changes"]
    (touched,) = found["workflows"]
    assert datetime.fromisoformat(found["at"]) == first
    assert (touched["recovery_seconds"] // 60, touched["recovery_runs"] >= 9) == (20, True)
    assert f"20 min, {touched['recovery_runs']} runs {first:%Y-%m-%d %H:%M:%S}" in words(
        shop.page("/changes")
    )


@pytest.mark.parametrize(("meanwhile", "afterwards"), [(8, 2), (25, 6)])
@pytest.mark.parametrize("change", [{"button": "Annul"}, {"form": NEW_FORM}], ids=["control", "write"])
def test_a_thaw_releases_nothing_for_a_design_that_came_and_went(shop, change, meanwhile, afterwards):
    before = shop.served()
    shop.app.policy(frozen=True)
    shop.work(meanwhile, **change)
    assert shop.app.get(API)["broken"] == 1
    shop.work(afterwards)
    press(shop.app.http, shop.page(), "Unfreeze")
    after = shop.served()
    assert (after["steps"], after["contract"]) == (before["steps"], before["contract"])
    assert after["replayable"] and not shop.events("repaired") and not shop.app.get(API)["broken"]

    assert not re.search("Annul|branch", str(after))

    shop.work(8, **change)
    assert re.search("Annul|branch", str(shop.served()))


@pytest.mark.parametrize("change", [{"button": "Annul"}, {"form": NEW_FORM}], ids=["control", "write"])
def test_a_thaw_releases_the_repair_for_a_design_that_has_stayed(shop, change):
    before = shop.served()
    shop.app.policy(frozen=True)
    shop.work(8, **change)
    press(shop.app.http, shop.page(), "Unfreeze")
    after = shop.served()
    assert (after["steps"], after["contract"]) != (before["steps"], before["contract"])
    assert after["replayable"] and len(shop.events("repaired")) == 1 and not shop.app.get(API)["broken"]


@pytest.mark.parametrize("to", ["nothing", "the first version", "before the findings"])
@pytest.mark.parametrize("change", [{"button": "Go"}, {"form": NEW_FORM}], ids=["control", "write"])
def test_findings_outlast_a_rollback_and_its_undo(shop, change, to):
    for task in TASKS[1:]:
        shop.work(5, task=task)
    target = {"nothing": 0, "the first version": 1, "before the findings": shop.version - 1}[to]
    for task in TASKS * 9:
        shop.work(task=task, success=False, **change)

    def shown():
        listed = words(shop.page()).partition("Drift that awaits repair")[2].partition("Replay")[0]
        return shop.app.get(API)["broken"], listed, shop.app.memory()["workflows"]

    before = shown()
    assert before[0] == 3 and before[1].count("out of service") == (3 if "button" in change else 0)
    done = shop.app.post(f"{API}/rollback", to=target)
    assert shop.app.get(API)["broken"] == 3
    shop.app.post(f"{API}/rollback", to=done["undo"])
    assert shown() == before
    assert "drift" in words(shop.app.http.get("/")) and not shop.events("repaired") + shop.events("recovered")


@pytest.mark.parametrize(
    ("change", "warning"),
    [
        ({"button": "Annul"}, "cancel_order is known not to fit the site at step 2"),
        ({"form": NEW_FORM}, "cancel_order has a contract that is known to refuse the site's write"),
    ],
    ids=["control", "write"],
)
def test_a_rollback_past_a_repair_warns_and_is_no_longer_shown_as_repaired(shop, change, warning):
    app, old = shop.app, shop.version
    shop.work(6, **change)
    assert "repaired" in words(app.http.get("/")) and "undone" not in words(shop.page("/changes"))

    preview = shop.page("/rollback", to=old)
    assert warning in words(preview)
    repaired = shop.version
    assert warning in said(press(app.http, preview, "Roll back", reason="A mistake"))
    assert "repaired" not in words(app.http.get("/")) and app.get(API)["repaired_at"] is None
    assert "undone" in words(shop.page("/changes"))
    assert app.get(API)["broken"] == ("button" in change)

    assert "is known" not in words(shop.page("/rollback", to=repaired))
    assert "is known" not in app.post(f"{API}/rollback", to=repaired)["effect"]
    assert "undone" not in words(shop.page("/changes")) and not app.get(API)["broken"]


@pytest.mark.parametrize("change", [{"button": "Annul"}, {"form": NEW_FORM}], ids=["control", "write"])
def test_a_repair_after_a_rollback_has_its_own_dates_and_leaves_those_of_the_first(shop, change):
    app, old, first = shop.app, shop.version, datetime.now(UTC) - timedelta(minutes=20)
    shop.work(success=False, started_at=first.isoformat(), **change)
    shop.work(16, **change)
    (before,) = app.get(f"{API}/changes")["changes"][0]["workflows"]

    rolled_back_at = datetime.now(UTC)
    app.post(f"{API}/rollback", to=old)
    shop.work(6, **change)
    assert "undone" in words(shop.page("/changes"))
    app.post(f"{API}/unblock")
    shop.work(2, **change)

    (found,) = app.get(f"{API}/changes")["changes"]
    again, earlier = found["workflows"]
    assert datetime.fromisoformat(found["at"]) == first and earlier == before | {"is_undone": True}
    assert datetime.fromisoformat(again["first_met_at"]) >= rolled_back_at and not again["is_undone"]
    assert again["recovery_seconds"] < 600 and again["recovery_runs"] <= 8
    assert "again from" in words(shop.page("/changes"))


def by_way_of(*menus):
    """The coupon's form is reached through these links, or with none, the run begins on it."""

    def task(code, **fields):
        run = runs.create_coupon(code, **fields)
        return run | {"steps": [*(runs.step("click", "link", one, "/") for one in menus), *run["steps"][1:]]}

    return task


@pytest.mark.parametrize("menus", [(), ("Section B",), ("Section B", "Section C")], ids=len)
@pytest.mark.parametrize("change", [{"button": "Issue now"}, {"form": NEW_FORM}], ids=["control", "write"])
def test_steps_that_still_fit_are_not_blamed_when_the_repair_came_by_another_route(app, change, menus):
    shop = Shop(app)
    shop.work(5, task=by_way_of("Section A"))
    shop.work(9, task=by_way_of("Section A"), success=False, **change)
    shop.work(3, task=by_way_of(*menus), **change)

    changes = app.get(f"{API}/changes")["changes"]
    names = [one["target"]["name"] for found in changes for one in (*found["before"], *found["after"])]
    assert names == ["Issue coupon", "Issue now"] * ("button" in change)
    (event,) = shop.events("repaired")
    assert len(event["details"]["changes"]) == ("button" in change)


def test_a_rollback_to_the_design_that_has_come_back_has_no_warning(shop):
    old = shop.version
    shop.work(6, button="Annul")
    shop.app.policy(frozen=True)
    shop.work(3)
    assert "is known" not in words(shop.page("/rollback", to=old))


def test_a_tasks_page_has_its_contract_its_ways_and_its_refused_writes(shop):
    shop.work(button="Annul")
    shop.work(form=NEW_FORM, success=False)
    page = shop.page(f"/workflows/{shop.id}")
    text = words(page)
    assert "POST /orders/ {order}" in text and "shop is “main”, as it was loaded do is “cancel”" in text
    assert "The server answers 200" in text
    rows = re.findall(r'<tr class="way.*?</tr>', page.text, re.S)
    ways = [
        (re.findall("<q>([A-Z][^<]*)</q>", row), dict(re.findall(r'label="([a-z ]+)">(\d+)<', row)))
        for row in rows
    ]
    assert (ways[0][0], ways[0][1]["given up"]) == (["Cancel order"], "2")
    successes = {names[-1]: record["successes"] for names, record in ways if "Orders" in names}
    assert successes == {"Cancel order": "5", "Annul": "1"}
    assert "Healed 1 run" in text and "Refused writes 1 so far" in text and "branch just now" in text
    assert 'href="/run?id=cancel-106"' in page.text
    assert "Healed 1 run" in words(shop.page())


WIDER_FORM = (loaded("tier", "basic", "hidden"), *FORM)


def test_a_write_that_changes_while_a_controls_finding_is_open_is_found_and_shown(shop):
    shop.app.policy(frozen=True)
    shop.work(8, button="Annul")
    shop.work(2, button="Annul", form=WIDER_FORM)
    (found,) = [one["details"] for one in shop.events("drift") if one["details"]["signal"] == "write"]
    assert "tier" in found["found"]

    press(shop.app.http, shop.page(), "Unfreeze")

    text = words(shop.page("/changes"))
    assert "Annul" in text and "tier, if sent, is “basic”, as it was loaded" in text
    assert not shop.app.get(API)["broken"]


def test_recovery_counts_the_tasks_own_runs_until_it_ran_alone(shop):
    for _ in range(8):
        shop.work(button="Annul")
        shop.work(task=TASKS[1])
    (touched,) = shop.app.get(f"{API}/changes")["changes"][0]["workflows"]
    assert (touched["recovery_runs"], touched["recovery_seconds"]) == (1, 0)


def test_recovery_leaves_out_the_runs_of_other_tasks(shop):
    for _ in range(3):
        shop.work(form=NEW_FORM, success=False)
        shop.work(task=TASKS[1])
    shop.work(2, form=NEW_FORM)
    (touched,) = shop.app.get(f"{API}/changes")["changes"][0]["workflows"]
    assert touched["recovery_runs"] == 5


def test_a_rollback_brings_back_the_finding_as_it_was_and_its_undo_the_steps_counts(shop):
    def record():
        return shop.app.get(f"{API}/workflows/{shop.id}")["track_record"]

    old, first = shop.version, datetime.now(UTC) - timedelta(minutes=20)
    shop.work(success=False, started_at=first.isoformat(), button="Annul")
    shop.work(16, button="Annul")
    (event,), steps = shop.events("drift"), record()["steps"]
    assert steps[-1]["followed"]

    done = shop.app.post(f"{API}/rollback", to=old)
    finding = record()["finding"]
    assert (finding["found"], datetime.fromisoformat(finding["first_met_at"])) == (
        event["details"]["found"],
        first,
    )

    shop.app.post(f"{API}/rollback", to=done["undo"])
    assert record()["steps"] == steps


def coupon(number, menu, button):
    run = by_way_of(menu)(f"CODE{number}", user="*")
    run["steps"][-1]["target"]["name"] = button
    return recorded(confirmed(run))


def product(number, menu):
    run = runs.add_product(f"Lamp {number}", user="*")
    run["steps"].insert(0, runs.step("click", "link", menu, "/"))
    return recorded(confirmed(run))


@pytest.fixture
def patched(app):
    """Two tasks had one menu, and only the runs of one have met its new name."""
    for number in range(3):
        app.learn(coupon(number, "Office", "Issue coupon"), product(number, "Office"))
    app.learn(*(product(number, "Desk") for number in range(10, 20)))
    return Shop(app)


def test_a_finding_names_no_replacement_from_another_tasks_run(patched):
    found = {one["details"]["name"]: one["details"]["found"] for one in patched.events("drift")}
    assert found["create_coupon"].startswith('the page "Shop"'), found


def test_a_patch_is_not_called_untried_once_runs_have_taken_its_step_in_a_later_way(patched):
    assert "no run has taken it yet" in words(patched.page("/changes"))

    patched.app.learn(*(coupon(number, "Desk", "Issue now") for number in range(20, 30)))

    assert "no run has taken it yet" not in words(patched.page("/changes"))
