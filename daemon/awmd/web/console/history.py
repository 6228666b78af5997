"""Versions and events as their lists show them. A search looks through the same words."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from pydantic import JsonValue

from awmd.core.site.history import Event, Version
from awmd.store.sites import SiteRow
from awmd.web.console import kinds
from awmd.web.console.visit import Visit

# What the lines below add to what is stored.
OWN_WORDS = "added revised removed stable ends the canary automatic freeze thaw before after yes no none"


@dataclass(frozen=True)
class VersionLine:
    version: Version
    reason: str
    # The names of the workflows that it changed, by id.
    workflows: dict[str, str]
    labels: list[str]
    # Of the run that taught it, while that is stored.
    goal: str | None

    @property
    def counts(self) -> dict[str, int]:
        counts = {
            "added": self.version.added,
            "revised": self.version.revised,
            "removed": self.version.removed,
        }
        return {change: count for change, count in counts.items() if count}

    @property
    def ended_canary(self) -> int | None:
        return ended_canary(self.version)

    @property
    def words(self) -> str:
        one, counts = self.version, [f"{count} {change}" for change, count in self.counts.items()]
        counts += [f"ends the canary v{self.ended_canary}"] * bool(self.ended_canary)
        reason = self.reason.replace(f"run {one.runs[-1]}", self.goal) if self.goal else self.reason
        why = f"{kinds.label(one.kind)} {reason}\n{self.reason}\n{self.goal or ''}"
        ids = [*self.workflows, *one.runs]
        return "\n".join(
            [f"v{one.version}", *self.labels, why, *counts, *self.workflows.values(), one.actor, *ids]
        )


@dataclass(frozen=True)
class EventLine:
    event: Event
    reason: str
    # The names of the workflows that it is about, by id.
    workflows: dict[str, str]

    @property
    def details(self) -> list[tuple[str, str]]:
        return [row for name, value in self.event.details.items() for row in _in_words(name, value)]

    @property
    def kind(self) -> str:
        frozen = self.event.details.get("frozen") if self.event.kind == "policy" else None
        return self.event.kind if frozen is None else "freeze" if frozen else "thaw"

    @property
    def settings(self) -> str:
        """What a change of policy has set, which its reason need not say."""
        shown = self.details if self.event.kind == "policy" else []
        return ", ".join(f"{kinds.label(name)}: {text}" for name, text in shown)

    @property
    def words(self) -> str:
        one = self.event
        details = [f"{kinds.label(name)} {self.workflows.get(text, text)}" for name, text in self.details]
        shown = [f"{one.at:%Y-%m-%d %H:%M:%S}", one.site or "", f"{kinds.label(self.kind)} {self.reason}"]
        shown.append(self.settings)
        shown += [f"v{one.version}" if one.version else "", one.actor, *self.workflows.values(), *details]
        return "\n".join([*shown, one.id, one.kind, *self.workflows, str(one.details.get("workflow", ""))])


def ended_canary(version: Version) -> int | None:
    """The canary that it ended, if it did nothing else. Against its parent, its diff would be empty."""
    is_same = not (version.added or version.revised or version.removed)
    return version.version - 1 if is_same and version.parent < version.version - 1 else None


def version_lines(visit: Visit, site: SiteRow, versions: Sequence[Version]) -> list[VersionLine]:
    store = visit.services.store
    touched = store.versions.touched(site.id, versions)
    visit.names.read(site.name, set().union(*touched.values()))
    taught = {one.version: one.runs[-1] for one in versions if one.kind in ("learned", "canary") and one.runs}
    goals = store.runs.goals(visit.namespace, set(taught.values())) if visit.operates else {}
    return [
        VersionLine(
            one,
            _reason(visit, site.name, one),
            _named(visit, site.name, touched[one.version]),
            ["stable"] * (one.version == site.stable) + ["canary"] * (one.version == site.canary),
            goals.get(taught.get(one.version, "")),
        )
        for one in versions
    ]


def event_lines(visit: Visit, events: Sequence[Event], *, of_one_site: bool) -> list[EventLine]:
    """Across sites, ordinary learning names no workflows: a search would have to ask after every site."""
    by_site, about = defaultdict[str, list[Event]](list), dict[str, dict[str, str]]()
    for event in events:
        if event.site and (of_one_site or event.kind != "learned"):
            by_site[event.site].append(event)
    for site, own in by_site.items():
        ids = {one.id: [str(one.details["workflow"])] for one in own if "workflow" in one.details}
        ids |= _changed_by(visit, site, [one for one in own if one.id not in ids])
        visit.names.read(site, set().union(*ids.values()))
        about |= {event: _named(visit, site, listed) for event, listed in ids.items()}
    return [EventLine(one, _reason(visit, one.site, one), about.get(one.id, {})) for one in events]


def _changed_by(visit: Visit, site: str, events: Sequence[Event]) -> dict[str, list[str]]:
    """By event, the ids of the workflows in the version that it made."""
    if not events or not (row := visit.names.site(site)):
        return {}
    versions = visit.services.store.versions
    made = versions.numbered(row.id, {one.version for one in events if one.version})
    touched = versions.touched(row.id, made)
    by_cause = {(one.version, one.kind, one.at): touched[one.version] for one in made}
    return {one.id: by_cause.get((one.version or 0, one.kind, one.at), []) for one in events}


def _reason(visit: Visit, site: str | None, happening: Version | Event) -> str:
    """Most reasons begin with their kind, which the badge says already."""
    return visit.names.within(site, happening.reason.removeprefix(f"{happening.kind} "))


def _named(visit: Visit, site: str, ids: Sequence[str]) -> dict[str, str]:
    return {id: name for id in ids if (name := visit.names.of(site, id))}


def _in_words(name: str, value: JsonValue) -> Iterator[tuple[str, str]]:
    if name == "changes" and isinstance(value, list):
        for change in value:
            if isinstance(change, dict):
                yield from (("before", _text(change.get("was"))), ("after", _text(change.get("is"))))
    elif name == "step" and isinstance(value, int):
        yield name, str(value + 1)  # Programs count from 0, and every page from 1.
    else:
        yield name, _text(value)


def _text(value: JsonValue) -> str:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, list):
        return ", ".join(map(_text, value)) or "none"
    if isinstance(value, dict):
        return ", ".join(f"{name}: {_text(part)}" for name, part in value.items())
    return "none" if value is None else str(value)
