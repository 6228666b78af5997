"""One task that is learned as two, in other words and by other ways, until a run shows that they are one."""

from itertools import count

from tests.support.runs import HOME, confirmed, run, step
from tests.support.writes import recorded

# Only the runs by address record their writes, so only that half can run alone.
HALVES = MENU, ADDRESS = "Retire product {}", "Withdraw article {} from sale"
_numbers = count(7000)


def retirement(half, user=None, wording=None):
    number = next(_numbers)
    by_menu = [
        step("click", "link", "Products", "/"),
        step("fill", "searchbox", "Find a product", "/products", str(number)),
    ]
    by_address = [{"action": "goto", "value": f"{HOME}/products/{number}", "url": f"{HOME}/"}]
    steps = [
        *(by_menu if half == MENU else by_address),
        step("click", "button", "Retire", f"/products/{number}"),
    ]
    document = confirmed(run(f"retire-{number}", (wording or half).format(number), steps, user=user))
    return document if half == MENU else recorded(document)


def merging_run(user=None):
    """In the words of one half, with the write of the other."""
    return recorded(retirement(MENU, user))


def asked_for(app, wording, user=None, site="shop"):
    """The workflow that this goal gives arguments to."""
    found = app.memory(site, goal=wording.format(77), user=user)["workflows"][:1]
    return next((one for one in found if "77" in one["arguments"].values()), None)


def teach_apart(app, halves=HALVES):
    """Gives each half's id. The first is the older."""
    app.learn(*(retirement(half, user) for half in halves for user in ("ann", "bob")))
    ids = {half: asked_for(app, half)["id"] for half in halves}
    assert len(set(ids.values())) == 2 and asked_for(app, ADDRESS)["replayable"]
    return ids
