"""Has an old release write a store, and records what it answers about it.

    python -m tests.upgrade.make_old_store 9f0b8ba

Both files are committed, so run this only to put something more into them. Release a5046d1 needs `rapidfuzz`.
"""

import json
import lzma
import re
import sqlite3
import sys
import tempfile
from contextlib import closing
from pathlib import Path

from tests.support.daemon import Daemon, awmd
from tests.support.model_server import ModelServer
from tests.support.old_release import FIRST_RELEASE, python_path, unpack
from tests.support.runs import add_product, cancel_order, confirmed, create_coupon, run, step, with_pages

# So that the canary is still out when a test opens the store.
CANARY_SECONDS = 10 * 365 * 86_400
OWN_GOAL = "Open quillfeather and archive it"
ANNS_WORDING = "Be a dear and cancel order {}"
COPIES = ("nothing", "disable-own", "disable-shared", "off-own", "off-shared", "pin-own", "edit-own")


def files_of(release):
    """Its store, and its answers."""
    folder = Path(__file__).with_name(release)
    return folder / "store.db.xz", folder / "answers.json.xz"


def delete_customer(name, **fields):
    steps = [
        step("click", "link", "Customers", "/"),
        step("fill", "searchbox", "Find a customer", "/customers", name),
        step("click", "button", "Delete customer", "/customers"),
    ]
    return run(f"delete-{name}", f"Delete the customer {name}", steps, **fields)


def track_parcel(code, **fields):
    """Ends on a host that is not the shop's."""
    steps = [
        step("click", "link", "Parcels", "/"),
        step("fill", "textbox", "Parcel number", "/parcels", code),
        step("click", "button", "Track", "/parcels") | {"url": "https://carrier.example/track"},
    ]
    return run(f"track-{code}", f"Track the parcel {code}", steps, **fields)


def archive_notes(id, **fields):
    """Its words are those of one user."""
    steps = [
        step("click", "link", "quillfeather notes", "/"),
        step("click", "button", "Archive", "/quillfeather"),
    ]
    return run(id, OWN_GOAL, steps, **fields)


def in_anns_words(number, user="ann"):
    return cancel_order(number, user=user) | {"goal": ANNS_WORDING.format(number)}


def on(site, *runs):
    return [with_pages(one | {"site": site, "id": f"{site}-{one['id']}"}) for one in runs]


class OldRelease:
    def __init__(self, daemon, settings):
        self.daemon, self._settings = daemon, settings

    def command(self, *arguments, input=None, **settings):
        done = awmd(*arguments, input=input, **self._settings, **settings)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def learn(self, runs, **settings):
        self.command("learn", "-", input="\n".join(map(json.dumps, runs)), **settings)

    def call(self, method, path, **body):
        return self.daemon.http.request(method, path, json=body).raise_for_status().json()

    def served(self, site, control):
        version = self.daemon.get(f"/v1/sites/{site}")["version"]
        workflows = self.daemon.get("/v1/memory", site=site, version=version)["workflows"]
        (workflow,) = [one for one in workflows if control in str(one["steps"])]
        return workflow


def curate_a_site(old):
    """`shop` has an edit, a block by `disable`, a block by rollback, and a held workflow."""
    orders = [cancel_order(1040 + number, user=f"u-{number}") for number in range(4)]
    old.learn(on("shop", *orders, add_product("Lamp"), add_product("Desk"), create_coupon("SPRING1")))
    product, coupon = old.served("shop", "Save product"), old.served("shop", "Issue coupon")
    edited = product | {"description": "Adds one product, in an operator's words: größer, 新しい."}
    old.call("PUT", f"/v1/sites/shop/workflows/{product['id']}", workflow=edited, reason="clearer")
    before = old.call("POST", f"/v1/sites/shop/workflows/{coupon['id']}/disable", reason="no coupons")
    old.learn(on("shop", delete_customer("Ada"), delete_customer("Bo")))
    old.call("POST", "/v1/sites/shop/rollback", to=before["version"], reason="too dangerous")
    unjudged, failed = cancel_order(1050, success=None), cancel_order(1051, success=False)
    old.learn(on("shop", track_parcel("PX17"), unjudged, failed, cancel_order(1052, user="u-gone")))
    old.call("POST", "/v1/forget", user="u-gone")
    old.call("POST", "/v1/runs/shop-cancel-1060/outcome", success=False)
    old.call("PUT", "/v1/aliases/*.shop.example", site="shop")


def start_a_canary(old):
    old.learn(on("trying", cancel_order(2001), cancel_order(2002)))
    old.call("PATCH", "/v1/sites/trying/policy", release="canary", canary_share=0.5)
    old.learn(on("trying", add_product("Shelf")))


def open_a_finding(old):
    runs = on("changed", add_product("Stool"), *(cancel_order(3000 + number) for number in range(8)))
    for number in range(3100, 3108):
        stuck = with_pages(cancel_order(number, site="changed", success=False), without=["Cancel order"])
        stuck["final"]["url"] = stuck["steps"].pop()["url"]
        runs.append(stuck)
    old.learn(runs)


def switch_replay(old):
    """On `replaying`, one task runs alone, one is switched off, one is pinned, and one is Ann's own."""
    tasks = [
        task(value, user=f"u-{value}")
        for task, values in (
            (cancel_order, (4001, 4002, 4003, 4004)),
            (add_product, ("Lamp", "Desk", "Sofa", "Stool")),
            (create_coupon, ("SPRING1", "SUMMER2")),
        )
        for value in values
    ]
    for site in ("replaying", "by-hand"):
        old.learn(map(confirmed, on(site, *tasks, archive_notes("notes", user="ann"))))
        (best, *_) = old.daemon.get("/v1/memory", site=site, goal="Cancel order 77")["workflows"]
        assert best["replayable"], best["why_not"]
    product, coupon = old.served("replaying", "Save product"), old.served("replaying", "Issue coupon")
    old.call("POST", "/v1/sites/replaying/replay", on=False, workflow=product["id"], reason="needs a look")
    old.call("POST", f"/v1/sites/replaying/workflows/{coupon['id']}/pin", reason="it is right")
    old.call("POST", "/v1/sites/by-hand/replay", on=False, reason="an audit")


def decide_on_copies(old):
    """Ann has her own copy of one workflow on each site. The site's name says what was decided on which."""
    for site in COPIES:
        decision, _, whose = site.partition("-")
        orders = [cancel_order(7000 + number, user=f"u-{number}") for number in range(4)]
        old.learn(map(confirmed, on(site, *orders, in_anns_words(7010), in_anns_words(7011))))
        served = old.daemon.get("/v1/memory", site=site, user="ann")["workflows"]
        shared, own = sorted(served, key=lambda one: len(one["id"]))
        workflow = own if whose == "own" else shared
        path = f"/v1/sites/{site}/workflows/{workflow['id']}"
        if decision == "off":
            old.call("POST", f"/v1/sites/{site}/replay", on=False, workflow=workflow["id"])
        elif decision == "edit":
            old.call("PUT", path, workflow=workflow | {"description": "In an operator's words."})
        elif decision != "nothing":
            old.call("POST", f"{path}/{decision}")


def ask_a_model(old):
    """On `written`, a model has reworded a workflow, and written a part of it as one of its own."""
    finding = [
        {"action": "click", "role": "link", "name": "Orders", "value": None},
        {"action": "fill", "role": "searchbox", "name": "Find an order", "value": "{number}"},
    ]

    def respond(request):
        ids = re.findall(r"(?m)^# Workflow (\S+)", request.text)[:1]
        whole = {"ids": ids, "name": "void_order", "description": "Voids one order, in a model's words."}
        part = {"ids": [], "name": "find_order", "description": "Finds one order.", "steps": finding}
        part["wordings"] = ["{_} order {number}"]
        return {"changes": [{"change": "write"} | one for one in (whole, part)]}

    with ModelServer(respond) as model:
        orders = [cancel_order(6000 + number, user=f"u-{number}") for number in range(3)]
        old.learn(on("written", *orders), **model.environment)


def answers_of(daemon, release):
    """All that can be read, by path."""
    answers = {}

    def ask(path):
        answers[path] = daemon.http.get(path).raise_for_status().json()
        return answers[path]

    ask("/v1/events?limit=500"), ask("/v1/aliases")
    for site in [one["site"] for one in ask("/v1/sites")["sites"]]:
        for part in ("", "/blocks", "/held", "/trials"):
            ask(f"/v1/sites/{site}{part}")
        ask(f"/v1/memory?site={site}")
        if release != FIRST_RELEASE:
            ask(f"/v1/sites/{site}/replay"), ask(f"/v1/memory?site={site}&user=ann")
        for one in ask(f"/v1/sites/{site}/runs?limit=100")["runs"]:
            ask(f"/v1/runs/{one['id']}")
        for version in [one["version"] for one in ask(f"/v1/sites/{site}/versions")["versions"]]:
            ask(f"/v1/sites/{site}/diff?before={version - 1}&after={version}")
            for workflow in ask(f"/v1/memory?site={site}&version={version}")["workflows"]:
                ask(f"/v1/sites/{site}/workflows/{workflow['id']}")
    return answers


def main(release):
    scenes = [curate_a_site, start_a_canary, open_a_finding]
    if release != FIRST_RELEASE:
        scenes += [switch_replay, decide_on_copies, ask_a_model]
    with tempfile.TemporaryDirectory() as folder:
        store = Path(folder, "store.db")
        unpack(release, folder)
        settings = {"PYTHONPATH": python_path(folder), "store": store, "canary_seconds": CANARY_SECONDS}
        with Daemon("serve", "api", **settings) as daemon:
            old = OldRelease(daemon, settings)
            for furnish in scenes:
                furnish(old)
        # It opens nothing but this store.
        token = old.command("token", "create", "tester", "--scope", "read,send,vouch,operate").strip()
        tokens = json.loads(old.command("token", "list", "--json"))
        with Daemon("serve", "api", **settings) as daemon:
            daemon.http.headers["authorization"] = f"Bearer {token}"
            recorded = {"token": token, "tokens": tokens, "answers": answers_of(daemon, release)}
        with closing(sqlite3.connect(store)) as database:
            database.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        store_file, answers_file = files_of(release)
        store_file.parent.mkdir(exist_ok=True)
        store_file.write_bytes(lzma.compress(store.read_bytes()))
        answers_file.write_bytes(lzma.compress(json.dumps(recorded, indent=1).encode()))


if __name__ == "__main__":
    main(sys.argv[1])
