"""Each route says which scope it needs by the type of its `caller`."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated

from fastapi import Depends, HTTPException, Query, Request
from pydantic import TypeAdapter, ValidationError

from awmd.core.model.errors import Invalid
from awmd.core.model.hosts import through_aliases
from awmd.core.model.runs import DEFAULT_NAMESPACE, Name, explain, parse_json
from awmd.core.model.tokens import Scope, Token
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause, Snapshot
from awmd.core.text.redaction import redact_text
from awmd.pipeline.editing import Edit
from awmd.pipeline.operator_edits import operator_edit
from awmd.store.sites import SiteRow
from awmd.web.gate import bearer_of
from awmd.web.services import Services

_NAME = TypeAdapter[str](Name)


@dataclass(frozen=True)
class Caller:
    """Who asks, and in which namespace. It has been checked for the route's scope."""

    services: Services
    token: Token
    namespace: str

    def cause(self, kind: str, reason: str) -> Cause:
        reason = redact_text(reason, self.services.redact_patterns)
        return Cause(kind, reason, datetime.now(UTC), actor=self.token.name)

    def site(self, name: str) -> SiteRow:
        return self.services.store.sites.get(self.namespace, self._through_aliases(name))

    def may_see(self, workflow: Workflow) -> bool:
        """One user's own workflow is for operators. That user gets it from `/v1/memory`."""
        return not workflow.is_personal or self.token.grants("operate")

    def shown(self, workflow: Workflow) -> Workflow:
        """Everyone's workflow may have cases that are one user's own."""
        return workflow if self.token.grants("operate") else workflow.for_readers()

    def snapshot(self, site: SiteRow, version: int, known: Iterable[Workflow] = ()) -> Snapshot:
        """As much of a version as this caller may see."""
        whole = self.services.store.versions.snapshot(site.id, version, known).workflows
        return Snapshot(version, {id: self.shown(one) for id, one in whole.items() if self.may_see(one)})

    @contextmanager
    def edit(self, name: str, *, create: bool = False) -> Iterator[Edit]:
        with operator_edit(
            self.services.editor, self.namespace, self._through_aliases(name), create=create
        ) as edit:
            yield edit

    def _through_aliases(self, name: str) -> str:
        """A site that was stored before its host got an alias can still be reached."""
        store = self.services.store
        if store.sites.find(self.namespace, name):
            return name
        return through_aliases(name, store.aliases.of(self.namespace))


def authorise(token: Token, scope: Scope, namespace: str | None) -> None:
    if not token.grants(scope):
        raise HTTPException(403, f"the token {token.name!r} lacks the scope {scope!r}")
    if namespace is not None and not token.covers(namespace):
        raise HTTPException(403, f"the token {token.name!r} has no access to the namespace {namespace!r}")


class Requires:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    async def __call__(
        self,
        request: Request,
        namespace: Annotated[Name | None, Query(description="`default` unless given.")] = None,
    ) -> Caller:
        services: Services = request.app.state.services
        token = services.gate.admit(bearer_of(request.headers.get("authorization")))
        if self.scope == "send":
            # Each run may name its own namespace, so the route checks them one by one.
            authorise(token, self.scope, namespace)
            return Caller(services, token, namespace or DEFAULT_NAMESPACE)
        authorise(token, self.scope, None)
        named = {namespace, await _namespace_in_body(request)} - {None}
        if len(named) > 1:
            raise Invalid("namespace: the query and the body name different ones")
        chosen = next(iter(named), None) or DEFAULT_NAMESPACE
        authorise(token, self.scope, chosen)
        return Caller(services, token, chosen)


async def _namespace_in_body(request: Request) -> str | None:
    if request.method == "GET" or not (raw := await request.body()):
        return None
    body = parse_json(raw)
    if not isinstance(body, dict) or body.get("namespace") is None:
        return None
    try:
        return _NAME.validate_python(body["namespace"])
    except ValidationError as error:
        raise Invalid(explain(error).replace("the value", "namespace")) from None


Reader = Annotated[Caller, Depends(Requires("read"))]
Sender = Annotated[Caller, Depends(Requires("send"))]
Voucher = Annotated[Caller, Depends(Requires("vouch"))]
Operator = Annotated[Caller, Depends(Requires("operate"))]
