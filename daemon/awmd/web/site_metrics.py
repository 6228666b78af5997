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
from awmd.core.release.savings import STOP_REASONS, Savings
from awmd.store.overview import Glance, Overview
from awmd.store.store import Store
from awmd.web.site_savings import SavingsBySite, SiteSavings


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
    MODEL_USE := Family(
        "awmd_site_model_use_runs_total",
        (*_SITE, "model"),
        "Runs so far: `none` where a replay did all of it, else `used`.",
        "counter",
    ),
    STOPS := Family(
        "awmd_site_stops_total",
        (*_SITE, "reason"),
        "An executor's stops. `refused` is a write that did not fit. An unknown reason is `other`.",
        "counter",
    ),
    HEALED := Family(
        "awmd_site_healed_runs_total",
        _SITE,
        "Runs that an executor did through a control that no way had.",
        "counter",
    ),
    FAILED := Family(
        "awmd_site_failed_replays", _SITE, "Replays that made no stop, and that a check failed."
    ),
    TOKENS := Family(
        "awmd_site_saved_tokens", _SITE, "Saved by runs with no model, against their tasks' earlier runs."
    ),
    SECONDS := Family("awmd_site_saved_seconds", _SITE, "The same, in time."),
    ALL_MODEL_USE := Family(
        "awmd_namespace_model_use_runs_total",
        (*_NAMESPACE, "model"),
        "Runs on all sites, with a model or with none.",
        "counter",
    ),
    ALL_STOPS := Family(
        "awmd_namespace_stops_total", (*_NAMESPACE, "reason"), "Stops on all sites.", "counter"
    ),
    ALL_HEALED := Family(
        "awmd_namespace_healed_runs_total", _NAMESPACE, "Healed runs on all sites.", "counter"
    ),
    ALL_FAILED := Family("awmd_namespace_failed_replays", _NAMESPACE, "Failed replays on all sites."),
    ALL_TOKENS := Family("awmd_namespace_saved_tokens", _NAMESPACE, "Tokens saved on all sites."),
    ALL_SECONDS := Family("awmd_namespace_saved_seconds", _NAMESPACE, "Time saved on all sites."),
    ALL_SITES := Family("awmd_namespace_sites", _NAMESPACE, "Sites, with series of their own or not."),
    ALL_CANARIES := Family("awmd_namespace_canaries", _NAMESPACE, "Sites that have a canary out."),
    ALL_RUNS := Family("awmd_namespace_runs", (*_NAMESPACE, "verdict"), "Runs so far on all sites."),
    ALL_EVENTS := Family(
        "awmd_namespace_events_total", (*_NAMESPACE, "kind"), "Events so far on all sites.", "counter"
    ),
)

EVENT_KINDS = (
    *("learned", "drift", "retired", "repaired", "patched", "recovered"),
    *("canary", "promoted", "promote", "inconclusive", "could_not_measure"),
    *("rollback", "auto_rollback", "would_roll_back", "block_lapsed"),
    *("replay_withdrawn", "replay_off", "replay_on"),
)
# No name can hold a slash, so this is nobody's.
OTHERS = "/others"
MOST_NAMESPACES = 100

_VERDICTS: tuple[VerdictKind, ...] = get_args(VerdictKind)
_NAMED_IN_TROUBLE_FACTOR = 10
_NEWS_URGENCY = 8
_NEWS_FOR = timedelta(hours=1)

Sample = tuple[Family, tuple[str, ...], float]

_overviews: WeakKeyDictionary[Store, tuple[Overview, SiteSavings]] = WeakKeyDictionary()


class SiteMetrics(Collector):
    """The `most_sites` busiest sites get every series, and so do as many again that are in trouble."""

    def __init__(self, store: Store, token: Token, most_sites: int) -> None:
        self._overview, self._savings = _overviews.setdefault(
            store, (Overview(store.database), SiteSavings(store.database))
        )
        self._token = token
        self._most_sites = most_sites

    def collect(self) -> Iterator[Metric]:
        try:
            everything = self._overview.read()
            savings = self._savings.read(everything)
        except Transient:
            return  # The process's own metrics matter most when the store is away.
        sites = [site for site in everything if self._token.covers(site.namespace)]
        metrics = {
            family: Metric(family.name.removesuffix("_total"), family.description, family.type)
            for family in FAMILIES
        }
        for family, labels, value in _samples(sites, savings, self._most_sites, datetime.now(UTC)):
            metrics[family].add_sample(family.name, dict(zip(family.labels, labels, strict=True)), value)
        yield from metrics.values()


def _samples(sites: Sequence[Glance], savings: SavingsBySite, most: int, now: datetime) -> Iterator[Sample]:
    # The oldest and not the busiest, so that no total jumps when a namespace changes sides.
    own_totals = set(list(dict.fromkeys(site.namespace for site in sites))[:MOST_NAMESPACES])

    def total_of(site: Glance) -> str:
        return site.namespace if site.namespace in own_totals else OTHERS

    groups: dict[str, list[Glance]] = defaultdict(list)
    for site in sites:
        groups[total_of(site)].append(site)
    for namespace, group in groups.items():
        yield from _totals(namespace, group)
        counted = [one for site in group if (one := savings.get((site.namespace, site.name)))]
        families = (ALL_MODEL_USE, ALL_STOPS, ALL_HEALED, ALL_FAILED, ALL_TOKENS, ALL_SECONDS)
        yield from _replay(families, (namespace,), counted)

    troubled = [(site, concerns) for site in sites if (concerns := _concerns(site, savings, now))]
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
        if own := savings.get((site.namespace, site.name)):
            yield from _replay(
                (MODEL_USE, STOPS, HEALED, FAILED, TOKENS, SECONDS), (site.namespace, site.name), [own]
            )


def _concerns(site: Glance, savings: SavingsBySite, now: datetime) -> dict[str, int]:
    own = savings.get((site.namespace, site.name))
    news = {
        "rolled back": site.summary.latest.get("auto_rollback"),
        "replay failed": own.last_failed_at if own and own.failed_replays else None,
    }
    return site.concerns | {what: _NEWS_URGENCY for what, at in news.items() if at and now - at < _NEWS_FOR}


def _replay(families: Sequence[Family], place: tuple[str, ...], sites: Sequence[Savings]) -> Iterator[Sample]:
    model_use, stops, healed, failed, tokens, seconds = families
    yield model_use, (*place, "none"), sum(one.without_model for one in sites)
    yield model_use, (*place, "used"), sum(one.runs - one.without_model for one in sites)
    for reason in STOP_REASONS:
        yield stops, (*place, reason), sum(one.stops.get(reason, 0) for one in sites)
    yield healed, place, sum(one.healed for one in sites)
    yield failed, place, sum(one.failed_replays for one in sites)
    yield tokens, place, sum(one.tokens_saved for one in sites)
    yield seconds, place, sum(one.seconds_saved for one in sites)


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
