"""Metrics for each site and namespace, read from the store at each scrape, so that all replicas agree."""

import heapq
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import Literal, get_args
from weakref import WeakKeyDictionary

from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector

from awmd.core.model.errors import Transient
from awmd.core.model.evidence import VerdictKind
from awmd.core.model.tokens import Token
from awmd.store.overview import Glance, Overview
from awmd.store.store import Store


@dataclass(frozen=True, eq=False)
class Family:
    name: str
    labels: tuple[str, ...]
    description: str
    type: Literal["gauge", "counter"] = "gauge"


# Not `namespace`, which a Prometheus in Kubernetes overwrites with the pod's.
_NAMESPACE = ("awmd_namespace",)
_SITE = (*_NAMESPACE, "site")

FAMILIES = (
    VERSION := Family("awmd_site_version", _SITE, "The stable version."),
    CANARY := Family("awmd_site_canary_version", _SITE, "The version that is out as a canary, or 0."),
    WORKFLOWS := Family("awmd_site_workflows", _SITE, "Workflows in service."),
    BROKEN := Family("awmd_site_broken_workflows", _SITE, "Workflows with a drift finding and no repair."),
    HELD := Family("awmd_site_held_workflows", _SITE, "Workflows held for review."),
    SUCCESS := Family(
        "awmd_site_success_ratio", _SITE, "Successes among the latest 100 runs, of those with either result."
    ),
    # Gauges: a later outcome or `forget` lowers a count, which a counter's reader would take for a restart.
    RUNS := Family("awmd_site_runs", (*_SITE, "verdict"), "Runs so far, by verdict."),
    LIFT := Family(
        "awmd_site_lift",
        (*_SITE, "measure", "bound"),
        "With memory minus without, in success, steps or tokens a run: the estimate, low and high.",
    ),
    EVENTS := Family("awmd_site_events_total", (*_SITE, "kind"), "Events so far, by kind.", "counter"),
    LATEST := Family(
        "awmd_site_last_event_timestamp_seconds", (*_SITE, "kind"), "When each kind of event last happened."
    ),
    TROUBLE := Family(
        "awmd_site_trouble",
        (*_SITE, "concern"),
        "1 for each concern of a site. Sites past ten times `AWMD_METRICS_SITES` add up as `/others`.",
    ),
    ALL_SITES := Family("awmd_namespace_sites", _NAMESPACE, "Sites, with series of their own or not."),
    ALL_CANARIES := Family("awmd_namespace_canaries", _NAMESPACE, "Sites that have a canary out."),
    ALL_RUNS := Family("awmd_namespace_runs", (*_NAMESPACE, "verdict"), "Runs so far on all sites."),
    ALL_EVENTS := Family(
        "awmd_namespace_events_total", (*_NAMESPACE, "kind"), "Events so far on all sites.", "counter"
    ),
)

EVENT_KINDS = (
    *("learned", "drift", "retired", "repaired", "recovered"),
    *("canary", "promoted", "promote", "inconclusive", "could_not_measure"),
    *("rollback", "auto_rollback", "would_roll_back", "block_lapsed"),
)
# No name can hold a slash, so this is nobody's.
OTHERS = "/others"
MOST_NAMESPACES = 100

_VERDICTS: tuple[VerdictKind, ...] = get_args(VerdictKind)
_NAMED_IN_TROUBLE_FACTOR = 10
_ROLLED_BACK = {"rolled back": 8}
_ROLLED_BACK_FOR = timedelta(hours=1)

Sample = tuple[Family, tuple[str, ...], float]

_overviews: WeakKeyDictionary[Store, Overview] = WeakKeyDictionary()


class SiteMetrics(Collector):
    """The `most_sites` busiest sites get every series, and so do as many again that are in trouble."""

    def __init__(self, store: Store, token: Token, most_sites: int) -> None:
        self._overview = _overviews.setdefault(store, Overview(store.database))
        self._token = token
        self._most_sites = most_sites

    def collect(self) -> Iterator[Metric]:
        try:
            sites = [site for site in self._overview.read() if self._token.covers(site.namespace)]
        except Transient:
            return  # The process's own metrics matter most when the store is away.
        metrics = {
            family: Metric(family.name.removesuffix("_total"), family.description, family.type)
            for family in FAMILIES
        }
        for family, labels, value in _samples(sites, self._most_sites, datetime.now(UTC)):
            metrics[family].add_sample(family.name, dict(zip(family.labels, labels, strict=True)), value)
        yield from metrics.values()


def _samples(sites: Sequence[Glance], most: int, now: datetime) -> Iterator[Sample]:
    # The oldest and not the busiest, so that no total jumps when a namespace changes sides.
    own_totals = set(list(dict.fromkeys(site.namespace for site in sites))[:MOST_NAMESPACES])

    def total_of(site: Glance) -> str:
        return site.namespace if site.namespace in own_totals else OTHERS

    groups: dict[str, list[Glance]] = defaultdict(list)
    for site in sites:
        groups[total_of(site)].append(site)
    for namespace, group in groups.items():
        yield from _totals(namespace, group)

    troubled = [(site, concerns) for site in sites if (concerns := _concerns(site, now))]
    troubled.sort(key=lambda pair: (sum(pair[1].values()), pair[0].runs), reverse=True)
    trouble: Counter[tuple[str, ...]] = Counter()
    for rank, (site, concerns) in enumerate(troubled):
        named = rank < most * _NAMED_IN_TROUBLE_FACTOR
        place = (site.namespace, site.name) if named else (total_of(site), OTHERS)
        for concern in concerns:
            trouble[*place, concern] += 1
    yield from ((TROUBLE, labels, count) for labels, count in trouble.items())

    shown = heapq.nlargest(most, sites, key=lambda site: site.runs) + [site for site, _ in troubled[:most]]
    for site in {(site.namespace, site.name): site for site in shown}.values():
        yield from _details(site)


def _concerns(site: Glance, now: datetime) -> dict[str, int]:
    rolled_back = site.summary.latest.get("auto_rollback")
    recently = rolled_back is not None and now - rolled_back < _ROLLED_BACK_FOR
    return site.concerns | _ROLLED_BACK if recently else site.concerns


def _totals(namespace: str, sites: Sequence[Glance]) -> Iterator[Sample]:
    yield ALL_SITES, (namespace,), len(sites)
    yield ALL_CANARIES, (namespace,), sum(site.canary is not None for site in sites)
    verdicts, events = [site.summary.verdicts for site in sites], [site.summary.events for site in sites]
    for verdict in _VERDICTS:
        yield ALL_RUNS, (namespace, verdict), sum(counts.get(verdict, 0) for counts in verdicts)
    for kind in EVENT_KINDS:
        yield ALL_EVENTS, (namespace, kind), sum(counts.get(kind, 0) for counts in events)


def _details(site: Glance) -> Iterator[Sample]:
    place, summary = (site.namespace, site.name), site.summary
    yield VERSION, place, site.stable
    yield CANARY, place, site.canary or 0
    yield WORKFLOWS, place, site.workflows
    yield BROKEN, place, summary.broken
    yield HELD, place, summary.held
    if summary.success_rate is not None:
        yield SUCCESS, place, summary.success_rate
    for verdict in _VERDICTS:
        yield RUNS, (*place, verdict), summary.verdicts.get(verdict, 0)
    for measure in ("success", "steps", "tokens"):
        if interval := getattr(summary.lift, measure, None):
            for bound in ("estimate", "low", "high"):
                yield LIFT, (*place, measure, bound), getattr(interval, bound)
    for kind in EVENT_KINDS:
        yield EVENTS, (*place, kind), summary.events.get(kind, 0)
        if kind in summary.latest:
            yield LATEST, (*place, kind), summary.latest[kind].timestamp()
