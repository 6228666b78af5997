"""Workflows as a daemon serves them."""

NOTE_CLICKS = "<script>clicks = []; onclick = event => clicks.push(event.target.textContent)</script>"


def step(action, role, name, value=None, context=None, **fields):
    target = {"role": role, "name": name, "context": context}
    return {"action": action, "target": target, "value": value, **fields}


def click(name, context=None, **fields):
    return step("click", "button", name, context=context, **fields)


def workflow(*steps, name="routine", **fields):
    return [{"id": "w1", "name": name, "steps": list(steps), **fields}]


def replayable(*steps, **fields):
    return workflow(*steps, **{"replayable": True, "end": shows("Kept"), **fields})


def shows(*lines):
    return {"shows": lines}


def agree(workflow, step):
    return True
