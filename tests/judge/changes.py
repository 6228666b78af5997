"""A scripted model's answers about workflows."""

import re


def describe(id, **fields):
    return {"change": "describe", "id": id, "name": "void_order", "description": "Voids one order."} | fields


def answer(*changes):
    return {"changes": list(changes)}


def ids_in(request):
    return re.findall(r"(?m)^# Workflow (\S+)", request.text)


def rewording(request):
    return answer(*map(describe, ids_in(request)))


async def induce(app):
    return await app.parts.model_induction(app.inducer).run_to_completion()


async def changed(server, app, **fields):
    """Has the model make this change to the first workflow of each call. Gives what it was told back."""
    server.respond = lambda request: (
        answer() if "Refused" in request.text else answer(describe(ids_in(request)[0], **fields))
    )
    await induce(app)
    return server.requests[-1].text.partition("Refused: ")[2]


def served(app, **query):
    return {workflow["name"]: workflow for workflow in app.memory(**query)["workflows"]}


def names(workflow):
    return [one["target"]["name"] for one in workflow["steps"] if "target" in one]
