"""Runs as the recorder reports them, with each step's writes. Only these teach a contract."""

from urllib.parse import parse_qsl, urlsplit

from tests.support import runs
from tests.support.runs import HOME, confirmed, run, step


def field(name, value, kind="entry", seen=(), names=()):
    return {"name": name, "value": value, "kind": kind, "seen": list(seen), "names": list(names)}


def loaded(name, value, kind="entry"):
    """One that the form held when it was loaded. A box that is not ticked has the value None."""
    return field(name, value, kind, ["loaded", "markup"])


def write(address, *fields, status=200):
    url = urlsplit(address)
    path = [field(f"/{at}", part, "") for at, part in enumerate(filter(None, url.path.split("/")))]
    query = [field(f"?{name}", value, "", ["address"]) for name, value in parse_qsl(url.query)]
    host = field("//", f"{url.scheme}://{url.netloc}" if url.netloc not in ("", "shop.example") else "", "")
    return {"method": "POST", "fields": [host, *path, *query, *fields], "status": status}


def sending(step, *writes):
    said = [["message", "Your change was kept"]]
    return step | {"changes_data": True, "evidence": {"writes": list(writes), "said": said}}


def recorded(run, *form):
    """Each step that `changes_data`, or else the last, posts what was entered on its page, and its own name.

    `form` are further fields, which an entry of the same name replaces. A step with evidence keeps that.
    """
    steps, entered = [], []
    is_marked = any(one.get("changes_data") for one in run["steps"])
    for at, one in enumerate(run["steps"], 1):
        target, evidence = one.get("target") or {}, {}
        if entry := _entry(one):
            entered.append((one.get("url"), entry))
            evidence["field"] = entry["name"]
            one = one | ({"checked": True} if entry["kind"] == "tick" else {})
        if (target.get("context") or "").startswith("row: "):
            evidence["row"] = [[one.get("column") or "", target["context"].removeprefix("row: ")]]
        if "evidence" not in one and (one.get("changes_data") if is_marked else at == len(run["steps"])):
            own = [entry for url, entry in entered if url == one.get("url")]
            rest = [other for other in form if all(other["name"] != entry["name"] for entry in own)]
            button = field("do", target.get("name", "").split(" ")[0].lower(), "button")
            one, entered = sending(one, write(one.get("url") or "/", *own, *rest, button)), []
        steps.append({"changes_data": False} | one | {"evidence": evidence | one.get("evidence", {})})
    return run | {"steps": steps}


def _entry(step):
    target = step.get("target") or {}
    name = " ".join(filter(None, [(target.get("context") or "").partition(": ")[2], target.get("name")]))
    if target.get("role") == "radio":
        return field("choice", name.lower(), "tick", names=[("label", name)])
    if target.get("role") == "checkbox":
        return field(name.lower(), "on", "tick", names=[("label", name)])
    is_entry = step["action"] in ("fill", "select") and target.get("role") != "searchbox"
    return field(name.lower().replace(" ", "_"), step["value"]) if is_entry else None


def cancel_order(number, *form, **fields):
    return recorded(confirmed(runs.cancel_order(number, **fields)), *form)


def cancel_by_address(number, home=HOME, **fields):
    """The same write, by another way."""
    steps = [
        {"action": "goto", "value": f"{home}/orders/{number}", "url": f"{HOME}/"},
        step("click", "button", "Cancel order", f"/orders/{number}"),
    ]
    return recorded(confirmed(run(f"cancel-{number}", f"Cancel order {number}", steps, **fields)))


def add_product(name, *form, **fields):
    return recorded(confirmed(runs.add_product(name, **fields)), *form)
