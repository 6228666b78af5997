"""Holds what was promised against what remains. It shares no code with awmd."""

import json
from collections import Counter
from collections.abc import Callable, Iterator

from bench.faults.journal import Journal
from bench.faults.remains import Remains

Check = Callable[[Journal, Remains], Iterator[str]]


def counted_once(journal: Journal, remains: Remains) -> Iterator[str]:
    set_aside = {_id_in(raw) for raw, reason in remains.dead_letters.items() if reason}
    for id, run in journal.accepted.items():
        verdict = remains.sites[run.site].verdicts.get(id) if run.site in remains.sites else None
        if verdict is None and id not in set_aside:
            yield f"the run {id} is lost"
        elif verdict not in (None, run.verdict):
            yield f"the run {id} is a {run.verdict}, and was recorded as {verdict}"
    for name, site in remains.sites.items():
        if site.counted != len(site.verdicts):
            yield f"{name} counts {site.counted} runs, and has {len(site.verdicts)}"
        for id in site.verdicts.keys() - journal.accepted.keys():
            yield f"the run {id} was counted, and never accepted"
    for raw in journal.malformed:
        if not remains.dead_letters.get(raw):
            yield f"the message {raw[:60]!r} is no dead letter with a reason"


def unbroken_chains(journal: Journal, remains: Remains) -> Iterator[str]:
    for name, site in remains.sites.items():
        if sorted(site.versions) != list(range(1, site.stable + 1)):
            yield f"{name} serves version {site.stable}, and has the versions {sorted(site.versions)}"
        for number, version in site.versions.items():
            members = site.members(number)
            if version["parent"] != number - 1:
                yield f"{name} {number} has the parent {version['parent']}"
            if not version["workflows"] == len(members) == len({span.workflow for span in members}):
                yield f"{name} {number} should have {version['workflows']} workflows, and has {len(members)}"
        for revision in {span.revision for span in site.spans} - site.revisions:
            yield f"{name} lacks the revision {revision}"


def whole_versions(journal: Journal, remains: Remains) -> Iterator[str]:
    for reader, readings in journal.readings.items():
        newest = Counter[str]()
        for reading in readings:
            site, where = remains.sites.get(reading.site), f"{reading.site} {reading.version}"
            members = site.members(reading.version) if site else []
            pitfalls = {span.workflow for span in members} & reading.pitfalls
            revisions = {span.revision for span in members if span.workflow not in pitfalls}
            if (reading.revisions, reading.pitfalls) != (revisions, pitfalls):
                yield f"{reader} served {where} with other workflows than that version has"
            if reading.version > (site.stable if site else 0):
                yield f"{reader} served {where}, which the store does not have"
            if reading.version < newest[reading.site]:
                yield f"{reader} served {where} after {newest[reading.site]}"
            newest[reading.site] = reading.version


def events_published(journal: Journal, remains: Remains) -> Iterator[str]:
    for name, site in remains.sites.items():
        for number, version in site.versions.items():
            if version["kind"] not in remains.published.get((name, number), ()):
                yield f"{name} {number} has no event"
    for name, number in remains.published:
        if number and (name not in remains.sites or number not in remains.sites[name].versions):
            yield f"{name} {number} has an event, and does not exist"


def rollbacks_hold(journal: Journal, remains: Remains) -> Iterator[str]:
    """A site is rolled back once, so nothing may bring back what that removed."""
    for rollback in journal.rollbacks:
        site, where = remains.sites[rollback.site], f"{rollback.site} {rollback.version}"
        restored = site.revisions_at(rollback.to)
        if site.versions.get(rollback.version, {}).get("kind") != "rollback":
            yield f"{where} was acknowledged as a rollback, and is none"
        if site.revisions_at(rollback.version) != restored:
            yield f"{where} does not hold the workflows of version {rollback.to}"
        removed = site.revisions_at(rollback.version - 1) - restored
        for span in site.spans:
            if span.revision in removed and span.until > rollback.version:
                yield f"{where} removed {span.revision}, which version {span.since} brought back"


def kept_consuming(journal: Journal, remains: Remains) -> Iterator[str]:
    yield from journal.stuck


def kept_serving(journal: Journal, remains: Remains) -> Iterator[str]:
    yield from journal.unserved


PROMISES: dict[str, Check] = {
    "every accepted run is counted once, or is a dead letter": counted_once,
    "every history is one unbroken chain": unbroken_chains,
    "no reader saw half a version, or went back": whole_versions,
    "every version's event was published": events_published,
    "no acknowledged rollback was undone": rollbacks_hold,
    "no process stayed alive without consuming": kept_consuming,
    "a running API never refused memory that it had served": kept_serving,
}


def check(journal: Journal, remains: Remains) -> dict[str, list[str]]:
    """The violations, by promise."""
    return {promise: list(violations(journal, remains)) for promise, violations in PROMISES.items()}


def _id_in(raw: bytes) -> object:
    try:
        return json.loads(raw)["id"]
    except (ValueError, TypeError, KeyError, RecursionError):
        return None
