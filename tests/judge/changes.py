"""A scripted model's changes to workflows."""

import re


def said(action, role, name, value=None, **fields):
    return {"action": action, "role": role, "name": name, "value": value, **fields}


def write(ids, **fields):
    return {"change": "write", "ids": ids, "name": "void_order", "description": "Voids one order."} | fields


def answer(*changes):
    return {"changes": list(changes)}


def ids_in(request):
    return re.findall(r"(?m)^# Workflow (\S+)", request.text)


def rewording(request):
    return answer(*(write([id]) for id in ids_in(request)))


async def induce(app):
    return await app.parts.model_induction().run_to_completion()


def served(app, **query):
    return {workflow["name"]: workflow for workflow in app.memory(**query)["workflows"]}


FINDING = [said("click", "link", "Orders"), said("fill", "searchbox", "Find an order", "{number}")]
CANCELLING = [*FINDING, said("click", "button", "Search"), said("click", "button", "Cancel order")]
FIND_ORDER = write([], name="find_order", wordings=["{_} order {number}"], steps=FINDING)
