"""What an operator sets for one site, at run time."""

from collections.abc import Mapping
from typing import Annotated, Literal
from urllib.parse import urlsplit

from pydantic import AfterValidator, Field

from awmd.core.model.evidence import Value
from awmd.core.model.runs import Label
from awmd.core.shared.urls import host_of


def _origin(text: str) -> str:
    url = text if "://" in text else f"https://{text}"
    if not host_of(url) or "*" in url or "@" in url or urlsplit(url).path.strip("/"):
        raise ValueError("should be an origin, such as https://shop.example")
    return text


_Origin = Annotated[Label, AfterValidator(_origin)]
_Share = Annotated[float, Field(ge=0, le=0.5)]
_Labels = Annotated[tuple[Label, ...], Field(max_length=100)]


class Policy(Value):
    frozen: bool = Field(False, description="Hold the served memory still. Learning goes on behind it.")
    off: bool = Field(False, description="Keep learning, but serve nothing.")
    approval: bool = Field(False, description="Hold everything that is learned until it is approved.")
    hosts: _Labels = Field((), description="The site's own hosts, beyond those that it is known by.")
    sign_on_hosts: _Labels = Field((), description="Other hosts that a workflow may lead to.")
    shared: bool = Field(False, description="What any run teaches is everyone's, its goal's words too.")
    constants: _Labels = Field((), description="Typed texts that may be served, though no goal gives them.")
    release: Literal["immediate", "canary"] = Field("immediate", description="How new versions go out.")
    canary_share: _Share = Field(0.2, description="A canary's share of the runs that are not held out.")
    holdout_share: _Share = Field(0.0, description="The share of runs served no memory, to measure lift.")
    dry_run: bool = Field(False, description="Report automatic rollbacks, but do not make them.")
    probe_origins: tuple[_Origin, ...] = Field(
        (), max_length=100, description="Where the prober may go. With none, it is off."
    )
    test_copy: bool = Field(False, description="The prober may submit forms here.")


def setting(changes: Mapping[str, object]) -> str:
    """The reason that an event gives for them. A text or a list may be someone's data, and is left out."""
    told = (f"{name}={str(new).lower()}" if isinstance(new, bool) else name for name, new in changes.items())
    return f"set {', '.join(told)}"
