"""Is the memory helping? Every API replica reports the same figures, so queries take `max` before `sum`."""

from collections.abc import Callable

from grafana_foundation_sdk.models.dashboard import Dashboard

from deploy.dashboards.frame import NAMESPACES, SITES, frame
from deploy.dashboards.panels import Panel, bars, lines, listing, number, steps

SITE = "{{awmd_namespace}}/{{site}}"
DECIDED = 'verdict=~"success|failure"'
SUCCEEDED = 'verdict="success"'
NO_MODEL = 'model="none"'
EITHER = 'model!=""'
REFUSED = 'reason="refused"'


def dashboard() -> Dashboard:
    rows = {
        "Whole namespaces": _namespaces(),
        "Replay": _replay(),
        "Sites": _sites(),
        "Success and lift": _success(),
        "Versions, drift and rollbacks": _changes(),
    }
    return frame("memory", "Replay, success, lift, versions, drift, canaries and rollbacks.", rows)


def _namespaces() -> list[Panel]:
    def in_range(kinds: str) -> str:
        series = f'awmd_namespace_events_total{{{NAMESPACES}, kind=~"{kinds}"}}[$__range]'
        by = "by (awmd_namespace, kind)"
        return f"sum(max {by} (max_over_time({series})) - min {by} (min_over_time({series})))"

    def runs(by: str, verdicts: str = 'verdict!=""') -> str:
        series = f"awmd_namespace_runs{{{NAMESPACES}, {verdicts}}}"
        return f"sum by ({by}) ({_added(series, 'awmd_namespace, verdict')})"

    unrepaired = f'max by (awmd_namespace, site) (awmd_site_trouble{{{NAMESPACES}, concern="drift"}})'
    success = f"{runs('awmd_namespace', SUCCEEDED)} / ({runs('awmd_namespace', DECIDED)} > 0)"
    events = _added(f"awmd_namespace_events_total{{{NAMESPACES}}}", "awmd_namespace, kind")
    return [
        number("Sites", "Sites that have been heard of.", "short", _total("sites")),
        number("Canaries", "Sites that serve a candidate to a share of runs.", "short", _total("canaries")),
        number(
            "Unrepaired sites",
            "Sites that have a broken workflow now.",
            "short",
            f"sum({unrepaired}) or 0 * {_total('sites')}",
            bad_from=1,
        ),
        number("Drift findings", "In the time range.", "short", in_range("drift")),
        number("Repairs", "In the time range.", "short", in_range("repaired")),
        number("Automatic rollbacks", "In the time range.", "short", in_range("auto_rollback"), bad_from=1),
        lines(
            "Success by namespace",
            "Successes among the runs that succeeded or failed, on all sites.",
            "percentunit",
            {"{{awmd_namespace}}": success},
        )
        .interval("5m")
        .max(1),
        bars("Runs by verdict", "Runs on all sites, each counted once.", {"{{verdict}}": runs("verdict")}),
        bars(
            "Events", "What happened to memory on all sites.", {"{{kind}}": f"sum by (kind) ({events}) > 0"}
        ),
    ]


def _replay() -> list[Panel]:
    def share(runs: Callable[[str], str]) -> str:
        return f"{runs(NO_MODEL)} / ({runs(EITHER)} > 0)"

    def so_far(models: str) -> str:
        series = f"awmd_namespace_model_use_runs_total{{{NAMESPACES}, {models}}}"
        return f"sum(max by (awmd_namespace, model) ({series}))"

    def of_late(models: str) -> str:
        series = f"awmd_site_model_use_runs_total{{{SITES}, {models}}}"
        return f"sum by (awmd_namespace, site) ({_added(series, 'awmd_namespace, site, model')})"

    def by_site(name: str, matchers: str = SITES) -> dict[str, str]:
        return {SITE: _added(f"awmd_site_{name}{{{matchers}}}", "awmd_namespace, site") + " > 0"}

    stops = _added(f"awmd_namespace_stops_total{{{NAMESPACES}}}", "awmd_namespace, reason")
    against = "So far, by runs with no model, against the same tasks' earlier runs."
    numbers = [
        number("Runs with no model", "So far, on all sites.", "percentunit", share(so_far)),
        number("Tokens saved", against, "short", _total("saved_tokens")),
        number("Time saved", against, "s", _total("saved_seconds")),
        number(
            "Healed replays",
            "So far: runs that an executor did through a control that no way had.",
            "short",
            _total("healed_runs_total"),
        ),
        number(
            "Refused writes",
            "So far: writes that did not fit their task's contract, and were not sent.",
            "short",
            _total("stops_total", f"{NAMESPACES}, {REFUSED}"),
        ),
        number(
            "Failed replays",
            "So far: replays that made no stop, and that a check then failed.",
            "short",
            _total("failed_replays"),
            bad_from=1,
        ),
    ]
    return [
        *numbers,
        lines(
            "No model, by site",
            "The share of runs that a replay did from start to end.",
            "percentunit",
            {SITE: share(of_late)},
        )
        .interval("5m")
        .max(1),
        bars(
            "Stops by reason",
            "Where an executor handed the page back, on all sites.",
            {"{{reason}}": f"sum by (reason) ({stops}) > 0"},
        ).no_value("None in this time range"),
        steps(
            "Failed replays by site", "So far.", "short", {SITE: f"{_each('failed_replays')} > 0"}
        ).no_value("None"),
        bars("Heals by site", "A page has changed, and its write has not.", by_site("healed_runs_total"))
        .no_value("None in this time range")
        .span(12),
        bars(
            "Refused writes by site",
            "If they go on, a write has changed. The task's page in the console names the field.",
            by_site("stops_total", f"{SITES}, {REFUSED}"),
        )
        .no_value("None in this time range")
        .span(12),
    ]


def _sites() -> list[Panel]:
    trouble = f"max by (awmd_namespace, site, concern) (awmd_site_trouble{{{SITES}}})"
    return [
        listing(
            "Busiest and troubled sites",
            "Only these have series of their own. `awmd sites` and the console list them all.",
            {
                "Success": (_each("success_ratio"), "percentunit"),
                "Lift": (_lift("success", "estimate"), "percentunit"),
                "Version": (_each("version"), "none"),
                "Workflows": (_each("workflows"), "short"),
                "Broken": (_each("broken_workflows"), "short"),
                "Held": (_each("held_workflows"), "short"),
            },
        ).span(16),
        listing(
            "In trouble",
            "What an operator should look at. `/others` counts the sites that are too many to name.",
            {"Sites": (trouble, "short")},
        )
        .span(8)
        .no_value("No site is in trouble"),
    ]


def _success() -> list[Panel]:
    no_holdout = "Set a holdout share to measure lift"
    bounds = {f"{SITE} {bound}": _lift("success", bound) for bound in ("estimate", "low", "high")}
    return [
        lines(
            "Success by site",
            "Successes among each site's latest 100 runs, of those that succeeded or failed.",
            "percentunit",
            {SITE: _each("success_ratio")},
        )
        .max(1)
        .span(12),
        lines(
            "Lift in success",
            "With memory minus without, and its interval. Memory helps once `low` is above zero.",
            "percentunit",
            bounds,
        )
        .no_value(no_holdout)
        .span(12),
        *(
            lines(
                f"Lift in {measure}",
                f"{measure.capitalize()} a run, with memory minus without. Below zero is a saving.",
                "short",
                {SITE: _lift(measure, "estimate")},
            )
            .no_value(no_holdout)
            .span(12)
            for measure in ("steps", "tokens")
        ),
    ]


def _changes() -> list[Panel]:
    def events(kinds: str) -> dict[str, str]:
        series = f'awmd_site_events_total{{{SITES}, kind=~"{kinds}"}}'
        return {f"{SITE} {{{{kind}}}}": f"{_added(series, 'awmd_namespace, site, kind')} > 0"}

    panels = [
        steps("Stable version", "The version that is served.", "none", {SITE: _each("version")}),
        steps("Workflows", "Workflows in service.", "short", {SITE: _each("workflows")}),
        steps(
            "Canary version",
            "The candidate that a share of runs is served, while one is out.",
            "none",
            {SITE: f"{_each('canary_version')} > 0"},
        ),
        steps(
            "Broken workflows",
            "Workflows with a drift finding and no repair yet.",
            "short",
            {SITE: f"{_each('broken_workflows')} > 0"},
        ),
        bars(
            "Drift and repairs",
            "Findings, and what came of them.",
            events("drift|retired|repaired|patched|recovered"),
        ),
        bars(
            "Canaries and rollbacks",
            "How releases began and ended. `promote` and `rollback` are an operator's.",
            events("canary|promoted?|inconclusive|could_not_measure|.*roll_?back|block_lapsed"),
        ),
    ]
    return [panel.no_value("None in this time range") for panel in panels]


def _total(name: str, matchers: str = NAMESPACES) -> str:
    return f"sum(max by (awmd_namespace) (awmd_namespace_{name}{{{matchers}}}))"


def _each(name: str, matchers: str = SITES) -> str:
    return f"max by (awmd_namespace, site) (awmd_site_{name}{{{matchers}}})"


def _lift(measure: str, bound: str) -> str:
    return _each("lift", f'{SITES}, measure="{measure}", bound="{bound}"')


def _added(series: str, by: str) -> str:
    """`increase` would follow each replica apart, and lose what happened as one replaced another."""
    return f"clamp_min(max by ({by}) ({series}) - max by ({by}) ({series} offset $__interval), 0)"
