"""Each page says which scope it needs by the type of its `visit`, as the API's routes do."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Annotated

from fastapi import Depends, Request, Response
from fastapi.responses import RedirectResponse

from awmd.core.model.runs import DEFAULT_NAMESPACE, Name
from awmd.core.model.tokens import Scope, Token
from awmd.store.sites import SiteRow
from awmd.web.access import Caller, authorise
from awmd.web.console.names import Names
from awmd.web.console.rendering import address, macro_as_text, render
from awmd.web.console.states import states_of
from awmd.web.services import Services


@dataclass(frozen=True)
class Visit(Caller):
    request: Request

    @property
    def operates(self) -> bool:
        return self.token.grants("operate")

    def namespaces(self) -> list[str]:
        known = {*self.services.store.sites.namespaces(), *self.token.namespaces, self.namespace} - {"*"}
        return sorted(filter(self.token.covers, known))

    def link(self, *segments: str, **query: object) -> str:
        """An address in the console that keeps the namespace."""
        is_home = self.namespace == _home_of(self.token) == DEFAULT_NAMESPACE
        return address(segments, {"namespace": None if is_home else self.namespace} | query)

    @cached_property
    def names(self) -> Names:
        return Names(self)

    def page(self, template: str, status: int = 200, **context: object) -> Response:
        """Blocks: it reads the store."""
        site = context.get("site")
        states = states_of(self.services.store, [site])[site.id] if isinstance(site, SiteRow) else []
        shared = self._for_macros | {"namespaces": self.namespaces(), "states": states}
        return render(self.request, template, status, **shared | context)

    def words_in(self, template: str, macro: str) -> Callable[..., str]:
        """For a search: what a macro shows, given its arguments."""
        return macro_as_text(template, macro, self._for_macros)

    @property
    def _for_macros(self) -> dict[str, object]:
        return {"visit": self, "link": self.link, "names": self.names}

    def done(self, notice: str, *segments: str, **query: object) -> Response:
        """Goes on to a page, which then says what happened."""
        self.request.state.session.leave_notice(notice)
        return RedirectResponse(self.link(*segments, **query), 303)


class Visits:
    def __init__(self, scope: Scope) -> None:
        self.scope = scope

    async def __call__(self, request: Request, namespace: Name | None = None) -> Visit:
        services: Services = request.app.state.services
        token = request.state.token = services.gate.admit(request.state.session.secret(services.gate))
        namespace = namespace or _home_of(token)
        authorise(token, self.scope, namespace)
        return Visit(services, token, namespace, request)


def _home_of(token: Token) -> str:
    return DEFAULT_NAMESPACE if token.covers(DEFAULT_NAMESPACE) else min(token.namespaces, default="")


Reading = Annotated[Visit, Depends(Visits("read"))]
Operating = Annotated[Visit, Depends(Visits("operate"))]
