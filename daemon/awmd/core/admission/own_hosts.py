"""Which hosts belong to a site, and where a workflow leads off them."""

import re
from collections.abc import Mapping, Set
from itertools import pairwise

from awmd.core.matching.steps import align
from awmd.core.model.evidence import JudgedRun, Value
from awmd.core.model.hosts import matches, through_aliases
from awmd.core.model.workflows import Workflow
from awmd.core.shared.urls import host_of
from awmd.core.site import state
from awmd.core.site.site import Site

_CHECKED_STARTS = 3
_MAX_HOSTS = 200
_TYPING = ("fill", "select", "press", "check")
_SCHEME = re.compile(r"([a-z][a-z0-9+.-]*):(?!\d)", re.IGNORECASE)
_BARE_HOST = re.compile(r"[^/?#\s]+[.:][^/?#\s]+")


class Starts(Value):
    """How many checked successes began on each host. The site's first host starts out trusted."""

    counts: dict[str, int] = {}  # noqa: RUF012


class OwnHosts:
    """A page can lure an agent away, but cannot choose where runs begin: so those hosts are the site's."""

    def __init__(self, site: Site, aliases: Mapping[str, str]) -> None:
        self._site = site
        self._aliases = aliases
        self._ledger = site.ledger(state.HOSTS, Starts)

    @property
    def noted(self) -> set[str]:
        """The hosts that runs began on, trusted or not yet."""
        return set(self._counts())

    def erase(self, hosts: Set[str]) -> None:
        """If no trusted host is left, the next run's is the first again."""
        if hosts:
            kept = {host: count for host, count in self._counts().items() if host not in hosts}
            self._ledger["starts"] = Starts(counts=kept)

    def note_start(self, run: JudgedRun) -> bool:
        """Gives whether a further host became the site's own."""
        host = next(filter(None, _hosts_by_step(run)), None)
        counts = self._counts()
        if not host or counts.get(host, 0) >= _CHECKED_STARTS or len(counts) >= _MAX_HOSTS:
            return False
        trusted = [_hostname(known) for known, count in counts.items() if count >= _CHECKED_STARTS]
        if not trusted or _hostname(host) in trusted:
            count = _CHECKED_STARTS
        elif run.succeeded and run.verdict.basis == "check" and host_of(run.steps[0].url or "") == host:
            count = counts.get(host, 0) + 1
        else:
            return False
        self._ledger["starts"] = Starts(counts=counts | {host: count})
        return count >= _CHECKED_STARTS

    def allows(self, host: str) -> bool:
        policy = self._site.policy
        own = [self._site.name, *(known for known, n in self._counts().items() if n >= _CHECKED_STARTS)]
        return (
            host in own
            or any("." in known and f".{host}".endswith(f".{known.removeprefix('www.')}") for known in own)
            or any(matches(host, _as_pattern(listed)) for listed in (*policy.hosts, *policy.sign_on_hosts))
            or through_aliases(host, self._aliases) == self._site.name
        )

    def left_by(self, workflow: Workflow, run: JudgedRun) -> list[str]:
        """The foreign hosts that this run was on, or came to, in the workflow's steps."""
        hosts = [*_hosts_by_step(run), host_of(run.final_url or "")]
        foreign = {host for host in set(hosts) if host and not self.allows(host)}
        if not foreign:
            return []
        around = list(pairwise(hosts))
        taken = [index for index in align(workflow.steps, run) if index is not None]
        return sorted(foreign.intersection(host for index in taken for host in around[index]))

    def _counts(self) -> dict[str, int]:
        return self._ledger.get("starts", Starts()).counts


def hosts_visited(run: JudgedRun) -> set[str]:
    addresses = [run.final_url, *(address for step in run.steps for address in (step.url, step.value))]
    sent_to = (_destination(step.value) for step in run.steps if step.value and step.action == "goto")
    return set(filter(None, (*map(host_of, filter(None, addresses)), *sent_to)))


def destinations(workflow: Workflow) -> set[str]:
    """The hosts, and schemes such as javascript:, that a workflow's own text sends an agent to."""
    ways = [way for case in workflow.cases for way in case.ways]
    steps = [*workflow.steps, *(step for way in ways for step in way.steps)]
    addresses = (workflow.start_url, *(way.start_url for way in ways), *(step.url for step in steps))
    found = {host_of(url) for url in addresses if url}
    for step in steps:
        if step.value and step.action == "goto":
            found.add(_destination(step.value))
        elif step.value and step.action not in _TYPING:
            found.add(host_of(step.value))
    return {place for place in found if place}


def _destination(address: str) -> str | None:
    """Reads an address as leniently as a browser's address bar does."""
    address = "".join(address.replace("\\", "/").split())
    if address.startswith("//"):
        address = f"https://{address.lstrip('/')}"
    elif scheme := _SCHEME.match(address):
        return None if address == "about:blank" else host_of(address) or f"{scheme[1].lower()}:"
    elif _BARE_HOST.match(address) and not address.startswith("."):
        address = f"https://{address}"
    return host_of(address)


def _hosts_by_step(run: JudgedRun) -> list[str | None]:
    return [
        host_of(step.url or "") or (host_of(step.value or "") if step.action == "goto" else None)
        for step in run.steps
    ]


def _hostname(host: str) -> str:
    return re.sub(r":\d+$", "", host)


def _as_pattern(listed: str) -> str:
    return host_of(listed) or listed.lower()
