"""Every route, the scope that it needs, and a request that succeeds on the site of `scene.furnish`."""

import re
from dataclasses import dataclass, field
from urllib.parse import urlencode

from fastapi.routing import iter_route_contexts

from tests.support.runs import cancel_order
from tests.support.scene import NEWEST, held_workflow, pinned_workflow, workflow

_DRAFT = {"workflow": {"name": "by_hand", "description": "By hand.", "steps": [{"action": "back"}]}}
_EXPORT = f'{{"workflows": [{workflow("imported", "x").model_dump_json()}]}}'


@dataclass
class Route:
    method: str
    path: str
    # None where anyone may ask.
    scope: str | None
    query: dict = field(default_factory=dict)
    body: dict | None = None
    id: str = "w1"

    def __str__(self):
        return f"{self.method} {self.path}"

    @property
    def is_page(self):
        return self.scope is not None and not self.path.startswith("/v1/")

    @property
    def changes_state(self):
        return self.method != "GET" and self.scope != "read"

    def address(self, **query):
        values = {"site": "shop", "id": self.id, "action": "pin", "pattern": "old.example"}
        path = re.sub(r"\{(\w+)(:path)?\}", lambda found: values[found[1]], self.path)
        return f"{path}?{urlencode(self.query | query)}"

    def send(self, http, headers=None, csrf=None, **query):
        if self.method == "GET":
            body = {}
        else:
            body = {"data": (self.body or {}) | {"csrf": csrf}} if self.is_page else {"json": self.body}
        return http.request(
            self.method, self.address(**query), headers=headers, follow_redirects=False, **body
        )


def edit_form(text):
    form = {"revision": workflow("w1", text).revision, "name": "by_hand", "description": "By hand."}
    return form | {"0.action": "back"}


def routes(text):
    """`text` is what the site was furnished with."""
    w1, kept = workflow("w1", text), pinned_workflow(text)
    unpinning = {"seen": f"{kept.revision}-{kept.revised(pinned=False).revision}"}
    rollback = {"to": 1, "seen": NEWEST, "seen_stable": NEWEST - 1, "reason": "why not"}
    held = {"id": "held", "revision": held_workflow(text).revision, "action": "approve"}
    return [
        Route("GET", "/openapi.json", None),
        Route("GET", "/healthz", None),
        Route("GET", "/readyz", None),
        Route("GET", "/login", None),
        Route("GET", "/v1/memory", "read", {"site": "shop"}),
        Route("POST", "/v1/memory", "read", body={"site": "shop"}),
        Route("POST", "/v1/runs", "send", body=cancel_order(3)),
        Route("POST", "/v1/runs/{id:path}/outcome", "vouch", body={"success": False}, id="r1"),
        Route("GET", "/v1/runs/{id:path}", "read", id="r1"),
        Route("GET", "/v1/sites/{site}/runs", "operate"),
        Route("POST", "/v1/forget", "operate", body={"runs": ["r1"]}),
        Route("GET", "/v1/sites", "read"),
        Route("GET", "/v1/sites/{site}", "read"),
        Route("PATCH", "/v1/sites/{site}/policy", "operate", body={"frozen": True}),
        Route("GET", "/v1/sites/{site}/versions", "read"),
        Route("GET", "/v1/sites/{site}/diff", "read", {"before": 0, "after": 3}),
        Route("GET", "/v1/sites/{site}/changes", "operate"),
        Route("POST", "/v1/sites/{site}/rollback", "operate", body={"to": 1}),
        Route("POST", "/v1/sites/{site}/promote", "operate"),
        Route("POST", "/v1/sites/{site}/relearn", "operate"),
        Route("GET", "/v1/sites/{site}/replay", "operate"),
        Route("POST", "/v1/sites/{site}/replay", "operate", body={"on": False}),
        Route("GET", "/v1/sites/{site}/trials", "operate"),
        Route("GET", "/v1/sites/{site}/blocks", "operate"),
        Route("POST", "/v1/sites/{site}/unblock", "operate"),
        Route("GET", "/v1/sites/{site}/workflows/{id}", "operate"),
        Route("POST", "/v1/sites/{site}/workflows", "operate", body=_DRAFT),
        Route("PUT", "/v1/sites/{site}/workflows/{id}", "operate", body=_DRAFT),
        Route("POST", "/v1/sites/{site}/workflows/{id}/{action}", "operate"),
        Route("GET", "/v1/sites/{site}/held", "operate"),
        Route("GET", "/v1/sites/{site}/export", "read"),
        Route("POST", "/v1/sites/{site}/import", "operate", body={"text": _EXPORT}),
        Route("GET", "/v1/events", "operate"),
        Route("GET", "/v1/aliases", "operate"),
        Route("PUT", "/v1/aliases/{pattern}", "operate", body={"site": "store"}),
        Route("DELETE", "/v1/aliases/{pattern}", "operate"),
        Route("GET", "/v1/dead-letters", "operate"),
        Route("POST", "/v1/dead-letters/replay", "operate"),
        Route("GET", "/v1/dead-letters/{id}", "operate", id="d1"),
        Route("GET", "/", "read"),
        Route("GET", "/sites/{site}", "read"),
        Route("GET", "/sites/{site}/memory", "read"),
        Route("GET", "/sites/{site}/versions", "read"),
        Route("GET", "/sites/{site}/diff", "read", {"before": 0, "after": 4}),
        Route("GET", "/sites/{site}/rollback", "operate", {"to": 3}),
        Route("POST", "/sites/{site}/rollback", "operate", body=rollback),
        Route("GET", "/sites/{site}/promote", "operate"),
        Route("POST", "/sites/{site}/promote", "operate", body={"seen": NEWEST}),
        Route("GET", "/sites/{site}/changes", "operate"),
        Route("GET", "/sites/{site}/workflows", "read"),
        Route("GET", "/sites/{site}/workflows/{id}", "operate"),
        Route(
            "POST",
            "/sites/{site}/workflows/{id}",
            "operate",
            body={"action": "disable", "revision": w1.revision},
        ),
        Route("GET", "/sites/{site}/workflows/{id}/unpin", "operate", id="kept"),
        Route("POST", "/sites/{site}/workflows/{id}/unpin", "operate", body=unpinning, id="kept"),
        Route("GET", "/sites/{site}/workflows/{id}/edit", "operate"),
        Route("POST", "/sites/{site}/workflows/{id}/edit", "operate", body=edit_form(text)),
        Route("GET", "/sites/{site}/held", "operate"),
        Route("POST", "/sites/{site}/held", "operate", body=held),
        Route("GET", "/sites/{site}/blocks", "operate"),
        Route(
            "POST", "/sites/{site}/unblock", "operate", body={"revisions": workflow("gone", text).revision}
        ),
        Route("GET", "/sites/{site}/policy", "operate"),
        Route("POST", "/sites/{site}/policy", "operate", body={"off": "on"}),
        Route("POST", "/sites/{site}/freeze", "operate", body={"frozen": "true"}),
        Route("POST", "/sites/{site}/replay", "operate", body={"on": "false"}),
        Route("GET", "/sites/{site}/runs", "operate"),
        Route("GET", "/run", "operate", {"id": "r1"}),
        Route("POST", "/run", "operate", {"id": "r1"}, {"success": "false"}),
        Route("GET", "/audit", "operate"),
        Route("GET", "/dead-letters", "operate"),
        Route("GET", "/dead-letters/{id}", "operate", id="d1"),
        Route("POST", "/dead-letters", "operate", body={"ids": "d1"}),
    ]


def route_table(app):
    """A mount stands as `* /path`."""
    found = iter_route_contexts(app.asgi.routes)
    return {f"{method} {route.path}" for route in found for method in (route.methods or {"*"}) - {"HEAD"}}
