"""What both dashboards share: variables, annotations, links and layout."""

from collections.abc import Mapping, Sequence
from itertools import count

from grafana_foundation_sdk.builders import dashboard
from grafana_foundation_sdk.models import dashboard as models

from deploy.dashboards.panels import SOURCE, Panel

INSTALL = 'job="$job"'
NAMESPACES = f'{INSTALL}, awmd_namespace=~"$namespace"'
SITES = f'{NAMESPACES}, site=~"$site"'


def frame(name: str, description: str, rows: Mapping[str, Sequence[Panel]]) -> models.Dashboard:
    other = dashboard.DashboardLink("awmd").type(models.DashboardLinkType.DASHBOARDS).tags(["awmd"])
    board = (
        dashboard.Dashboard(f"awmd / {name.capitalize()}")
        .uid(f"awmd-{name}")
        .description(description)
        .tags(["awmd"])
        .time("now-6h", "now")
        .refresh("1m")
        .tooltip(models.DashboardCursorSync.CROSSHAIR)
        .link(other.include_vars(True).keep_time(True))
        .with_variable(dashboard.DatasourceVariable("datasource").label("Data source").type("prometheus"))
        .with_variable(_variable("job", "Install", "label_values(awmd_runs_received_total, job)"))
        .with_variable(
            _several(
                "namespace", "Namespace", f"label_values(awmd_namespace_sites{{{INSTALL}}}, awmd_namespace)"
            )
        )
        .with_variable(_several("site", "Site", f"label_values(awmd_site_version{{{NAMESPACES}}}, site)"))
        .annotation(_annotation("Releases", "blue", "repaired|patched|canary|promoted|promote"))
        .annotation(_annotation("Rollbacks", "red", "rollback|auto_rollback"))
        .annotation(_annotation("Drift", "orange", "drift"))
        # A fleet learns all day, so these would hide the rest until one site is chosen.
        .annotation(_annotation("Learned versions", "green", "learned").enable(False))
    )
    ids = count(1)
    for title, panels in rows.items():
        board.with_row(dashboard.Row(title).id(next(ids)))
        for panel in panels:
            board.with_panel(panel.id(next(ids)))
    built = board.build()
    # The SDK's default would tuck these away in a menu.
    for control in (*(built.links or ()), *(built.annotations.list_val or ())):
        control.placement = None
    return built


def _variable(name: str, label: str, query: str) -> dashboard.QueryVariable:
    return (
        dashboard.QueryVariable(name)
        .label(label)
        .datasource(SOURCE)
        .query(query)
        .refresh(models.VariableRefresh.ON_TIME_RANGE_CHANGED)
        .sort(models.VariableSort.ALPHABETICAL_ASC)
    )


def _several(name: str, label: str, query: str) -> dashboard.QueryVariable:
    everything = models.VariableOption(text="All", value="$__all")
    return _variable(name, label, query).multi(True).include_all(True).all_value(".+").current(everything)


def _annotation(name: str, colour: str, kinds: str) -> dashboard.AnnotationQuery:
    latest = f'awmd_site_last_event_timestamp_seconds{{{SITES}, kind=~"{kinds}"}}'
    return (
        dashboard.AnnotationQuery()
        .name(name)
        .datasource(SOURCE)
        .icon_color(colour)
        .expr(f"1000 * max by (awmd_namespace, site, kind) ({latest}) > $__from")
        .use_value_for_time(True)
        .step("1m")
        .title_format("{{kind}}")
        .text_format("{{awmd_namespace}}/{{site}}")
        .tag_keys("site,kind")
    )
