"""Patterns that map hosts to sites."""

from dataclasses import replace

from fastapi import APIRouter
from pydantic import BaseModel

from awmd.core.model.runs import Name
from awmd.web.access import Caller, Operator
from awmd.web.api.common import Order

router = APIRouter(tags=["aliases"])


class AliasList(BaseModel):
    aliases: dict[str, str]


class AliasOrder(Order):
    site: Name


@router.get("/v1/aliases")
def list_aliases(caller: Operator) -> AliasList:
    return AliasList(aliases=caller.services.store.aliases.of(caller.namespace))


@router.put("/v1/aliases/{pattern}")
def set_alias(caller: Operator, pattern: Name, order: AliasOrder) -> AliasList:
    """`*` and `?` are wildcards, and the most specific pattern wins. It applies to runs from now on."""
    return _change(caller, pattern, order.site, order.reason or f"{pattern} is {order.site}")


@router.delete("/v1/aliases/{pattern}")
def remove_alias(caller: Operator, pattern: Name) -> AliasList:
    return _change(caller, pattern, None, f"removed {pattern}")


def _change(caller: Caller, pattern: str, site: str | None, reason: str) -> AliasList:
    cause = replace(caller.cause("alias", reason), details={"pattern": pattern, "site": site})
    caller.services.store.aliases.set(pattern, site, cause.event(caller.namespace))
    caller.services.serving.invalidate()
    return list_aliases(caller)
