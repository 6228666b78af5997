"""A daemon in this process with tokens, and a site that has one of everything that a route can show."""

import asyncio
import json
import re
import socket
import sqlite3
import threading
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import UTC, datetime

import uvicorn

from awmd.core.model.dead_letters import DeadLetter
from awmd.core.model.errors import NotFound
from awmd.core.model.proposals import Proposal, Source
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.tokens import Token, digest_of
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause
from awmd.pipeline import curation
from awmd.store.store import Store
from awmd.web import mcp
from tests.support.app import running_app
from tests.support.daemon import eventually
from tests.support.runs import cancel_order

# Each one's secret is its name.
TOKENS = {
    "read": {"scopes": ["read"]},
    "send": {"scopes": ["send"]},
    "vouch": {"scopes": ["vouch"]},
    "operate": {"scopes": ["operate"]},
    "foreign": {"scopes": ["read", "send", "vouch", "operate"], "namespaces": ["other"]},
    "everywhere": {"scopes": ["operate"], "namespaces": ["*"]},
    "revoked": {"scopes": ["operate"], "revoked_at": datetime(2026, 1, 1, tzinfo=UTC)},
}


def add_tokens(location, tokens=TOKENS):
    with closing(Store(str(location))) as store:
        for name, fields in tokens.items():
            store.tokens.add(Token(**{"name": name, "namespaces": ["default"]} | fields), digest_of(name), [])


def bearer(secret):
    return {"authorization": f"Bearer {secret}"} if secret else {}


def csrf_of(page):
    return re.search(r'name="csrf" value="(\w+)"', page.text)[1]


def sign_in(http, secret, **fields):
    form = {"token": secret, "csrf": csrf_of(http.get("/login")), **fields}
    return http.post("/login", data=form, follow_redirects=False)


class Letters:
    """Stands in for the topic, which tests/stream covers on a real broker."""

    def __init__(self, text):
        at = datetime.now(UTC)
        self.letter = DeadLetter(id="d1", namespace="default", stage="judge", reason=text, at=at, size=9)

    async def list(self, namespace, limit, offset):
        return [self.letter][offset : offset + limit] if namespace == self.letter.namespace else []

    async def read(self, namespace, id):
        if (namespace, id) != (self.letter.namespace, self.letter.id):
            raise NotFound("there is no such dead letter")
        return self.letter.reason.encode() + b"\xff"

    async def replay(self, namespace, ids):
        if due := [one for one in await self.list(namespace, 1, 0) if one.id in ids]:
            self.letter = self.letter.model_copy(update={"replayed": True})
        return len(due)


def workflow(id, text, *more_steps):
    target = Target(role="button", name=text, context=text)
    step = WorkflowStep(action="fill", target=target, value=f"{text} {{slot}}", url=text, reasoning=text)
    steps = (step, WorkflowStep(action="click", target=Target(role="link", name=id)), *more_steps)
    return Workflow(id=id, name=f"{id} {text}", description=text, start_url=text, steps=steps, goals=(text,))


def held_workflow(text):
    return workflow("held", text, WorkflowStep(action="goto", value="https://elsewhere.example/"))


def pinned_workflow(text):
    return workflow("kept", text).revised(pinned=True)


# The version of the canary that `furnish` leaves.
NEWEST = 7


def furnish(app, text):
    """Gives the site `shop` a run r1, a canary, and workflows: w1 repaired, one pinned, held and blocked."""
    run = cancel_order(1, id="r1", outcome={"success": True, "reason": text})
    run["steps"].append({"action": "fill", "target": {"name": text}, "value": text, "thought": text})
    run["steps"].append({"action": "click", "url": f"https://shop.example/{text}", "error": text})
    echo = {"version": 1, "workflows": ["w1"], "stops": [{"workflow": "w1", "step": 0}]}
    app.learn(run | {"goal": text, "final": {"answer": text}, "memory": echo}, cancel_order(2))
    editor, cause = app.services.editor, Cause("edit", text, datetime.now(UTC), text, details={text: text})
    with editor.edit("default", "shop") as edit:
        old, new = workflow("w1", "at first"), workflow("w1", text)
        edit.site.publish({"w1": old, "gone": workflow("gone", text), "kept": pinned_workflow(text)}, cause)
        edit.site.publish({"w1": new}, cause)
        repair = {"workflow": "w1", "revision": new.revision, "replaces": old.revision}
        edit.site.log(replace(cause, kind="repaired", details=repair))
        source = Source(run="r1", fingerprint="f", basis="check")
        edit.learner.admission.propose([Proposal(id="held", workflow=held_workflow(text), sources=(source,))])
        edit.learner.release(cause)
    with editor.edit("default", "shop") as edit:
        curation.disable(edit, "gone", cause)
    with app.store.database.write() as connection:
        site = app.store.sites.load(connection, "default", "shop")
        while site.head.version < NEWEST - 1:
            site.restore(site.stable.workflows, cause)
        site.start_canary({"next": workflow("next", text)}, cause)
        site.log(replace(cause, kind="rollback"))
        app.store.sites.save(connection, site)
    app.store.aliases.set("old.example", "shop", cause.event("default"))
    app.services = app.asgi.state.services = replace(app.services, dead_letters=Letters(text))


@contextmanager
def whole_app(location, **settings):
    """With MCP, as the `api` role has it."""
    with running_app(location, **settings) as app:
        server = mcp.mount(app.asgi, app.services.gate)
        with app.http.portal.wrap_async_context_manager(server.session_manager.run()):
            yield app


def call_tool(http, tool, arguments, headers):
    message = {"jsonrpc": "2.0", "id": 1, "method": "tools/call"}
    content = json.dumps(message | {"params": {"name": tool, "arguments": arguments}})
    kinds = {"accept": "application/json, text/event-stream", "content-type": "application/json"}
    return http.post("/mcp", content=content, headers=kinds | headers)


def saved(app):
    """Gives a function that puts the store and the dead letters back as they are now."""
    copy, letters = sqlite3.connect(":memory:"), app.services.dead_letters
    letter = letters.letter
    with closing(sqlite3.connect(app.store.database.name)) as store:
        store.backup(copy)

    def restore():
        # Or a version's number would find another test's workflows in the cache.
        copy.execute("UPDATE sites SET erasures = erasures + 1").connection.commit()
        with closing(sqlite3.connect(app.store.database.name)) as store:
            copy.backup(store)
        letters.letter = letter
        app.services.serving.invalidate()

    return restore


@contextmanager
def listening(app):
    """Gives the address of the app on a real socket."""
    server = uvicorn.Server(uvicorn.Config(app.asgi, lifespan="off", log_config=None, access_log=False))
    with socket.create_server(("127.0.0.1", 0)) as listener:
        thread = threading.Thread(target=lambda: asyncio.run(server.serve([listener])))
        thread.start()
        try:
            eventually(lambda: server.started)
            yield f"http://127.0.0.1:{listener.getsockname()[1]}"
        finally:
            server.should_exit = True
            thread.join()
