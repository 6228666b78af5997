"""Parameters that several routes take."""

from typing import Annotated, Self

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field

from awmd.core.model.runs import Name
from awmd.pipeline.editing import Edit

_MAX_INT = 2**31 - 1

Limit = Annotated[int, Query(ge=1, le=1000)]
OptionalLimit = Annotated[int | None, Query(ge=1, le=_MAX_INT, description="All, unless given.")]
Offset = Annotated[int, Query(ge=0, le=_MAX_INT)]
Search = Annotated[str, Query(max_length=200, pattern=r"^[^\x00]*$")]
VersionNumber = Annotated[int, Field(ge=0, le=_MAX_INT)]


class Order(BaseModel):
    """The body of a request that changes something. An unknown field is refused: it is likely misspelt."""

    model_config = ConfigDict(extra="forbid")

    reason: str = Field("", max_length=1000, description="For the audit log.")
    namespace: Name | None = Field(None, description="May stand here instead of in the query.")


class Changed(BaseModel):
    site: str
    version: int = Field(description="The stable version afterwards.")
    effect: str = Field(description="What it has done, in words for people.")

    @classmethod
    def of(cls, edit: Edit, *effects: str, **fields: object) -> Self:
        effect = " ".join(filter(None, effects))
        return cls(site=edit.site.name, version=edit.site.stable.version, effect=effect, **fields)
