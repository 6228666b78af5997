"""What the tests of workflows with a contract share."""

from tests.support.runs import confirmed, run, step
from tests.support.writes import cancel_order, recorded

GOAL = "Cancel order 77"
SITE = "/v1/sites/shop"
MARK = "zanzibar"
VERBS = {"on": "Enable", "off": "Disable"}


def first(app, goal=GOAL, **query):
    return app.memory(goal=goal, **query)["workflows"][0]


def stored(app, id):
    return app.get(f"{SITE}/workflows/{id}")["workflow"]


def act(app, id, action):
    return app.post(f"{SITE}/workflows/{id}/{action}")


def put(app, id, workflow, **order):
    return app.http.put(f"{SITE}/workflows/{id}", json={"workflow": workflow, **order})


def edit(app, id, **changes):
    return put(app, id, stored(app, id) | changes).raise_for_status().json()


def controls(served):
    """Of all its ways."""
    steps = [*served["steps"], *(one for way in served["other_ways"] for one in way["steps"])]
    return {one["target"]["name"] for one in steps if "target" in one}


def fields(served):
    return {one["name"]: one for write in served["contract"]["writes"] for one in write["fields"]}


def reworded(number, wording, **more):
    return cancel_order(number, **more) | {"goal": wording.format(number)}


def by_way_of(menu, number, *form, **more):
    """It cancels an order from a list that this menu leads to."""
    steps = [step("click", "link", menu, "/"), step("click", "link", str(number), "/")]
    steps.append(step("click", "button", "Cancel order", f"/orders/{number}"))
    return recorded(confirmed(run(f"cancel-{number}", f"Cancel order {number}", steps, **more)), *form)


def switch(name, state):
    """One task with two cases, which send different values."""
    steps = [step("click", "link", name, "/"), step("click", "button", state.title(), f"/flags/{name}")]
    return recorded(confirmed(run(name, f"{VERBS[state]} {name}", steps, task="switch")))
