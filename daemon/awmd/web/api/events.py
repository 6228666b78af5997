"""The audit log."""

from typing import Annotated

from fastapi import APIRouter, Query
from pydantic import BaseModel

from awmd.core.model.runs import Label, Moment, Name
from awmd.core.site.history import Event
from awmd.web.access import Operator
from awmd.web.api.common import Limit, Offset, Search

router = APIRouter(tags=["events"])


class EventList(BaseModel):
    events: list[Event]


@router.get("/v1/events")
def list_events(
    caller: Operator,
    site: Name | None = None,
    kind: Annotated[list[Label] | None, Query(max_length=50)] = None,
    since: Moment | None = None,
    search: Search = "",
    limit: Limit = 100,
    offset: Offset = 0,
) -> EventList:
    """Every version, finding, repair, rollback and change by an operator, newest first."""
    events = caller.services.store.events.page(
        caller.namespace, site=site, kinds=kind or (), since=since, search=search, limit=limit, offset=offset
    )
    return EventList(events=events)
