"""Workflows as a daemon serves them."""

NOTE_CLICKS = "<script>clicks = []; onclick = event => clicks.push(event.target.textContent)</script>"


def step(action, role, name, value=None, context=None, **fields):
    target = {"role": role, "name": name, "context": context}
    return {"action": action, "target": target, "value": value, **fields}


def click(name, context=None, **fields):
    return step("click", "button", name, context=context, **fields)


def workflow(*steps, name="routine", **fields):
    return [{"id": "w1", "name": name, "steps": list(steps), **fields}]


def replayable(*steps, slots=(), contract=(), **fields):
    """Its contract is a `POST /save` of these slots, if a step sends it, and then the line "Kept"."""
    path = [
        {"name": name, "sources": [{"kind": "same", "text": text}]}
        for name, text in (("//", ""), ("/0", "save"))
    ]
    body = [{"name": slot, "sources": [{"kind": "text", "text": f"{{{slot}}}"}]} for slot in slots]
    save = {"method": "POST", "fields": path + body, "statuses": [200]}
    contract = {"writes": [save] * any(one.get("sends") for one in steps), "end": ["Kept"], **dict(contract)}
    return workflow(*steps, replayable=True, contract=contract, **fields)


def unchecked(*steps, **fields):
    """Its runs recorded no requests, so it has no contract, and can only be called."""
    return workflow(*steps, **{"end": shows("Kept"), **fields})


def shows(*lines):
    return {"shows": lines}


def agree(workflow, step):
    return True
