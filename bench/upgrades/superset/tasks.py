"""Superset's goals, values and checks."""

from bench.upgrades.application import kind, listed
from bench.upgrades.superset import old

CHARTS = listed(
    """Weekly Revenue, Refund Rate, Basket Size, Late Deliveries, New Customers, Stock Cover, Top Products,
    Support Backlog, Margin Trend"""
)
DASHBOARDS = listed(
    """Sales Overview, Warehouse Health, Marketing Funnel, Board Pack, Customer Care, Finance Close,
    Store Traffic, Supplier Scores, Hiring Plan"""
)
_TITLES = listed(
    """Morning Briefing, Depot Status, Campaign Results, Quarterly Review, Service Levels, Month End,
    Footfall Report, Vendor Ranking, Team Growth"""
)
_DESCRIPTIONS = listed(
    """Net of returns, Counts paid orders only, Updated every night, Leaves out test accounts,
    Agreed with finance, Shown in euros, Covers the northern stores, Based on the order date,
    Used in the board pack"""
)
_LAYERS = listed(
    """Public Holidays, Price Changes, Site Outages, Mail Campaigns, Store Openings, Product Launches,
    Rail Strikes, Tax Deadlines, Stock Counts"""
)
_LAYER_NOTES = listed(
    """Days when shops are shut, From the pricing team, Longer than ten minutes, Sent to all subscribers,
    First day of trading, As announced to the press, Days with no deliveries, Set by the tax office,
    When the depot was closed"""
)

KINDS = (
    kind(
        old.describe_chart,
        ('Set the description of the chart "{name}" to "{text}"', 'Describe the "{name}" chart as "{text}"'),
        "SELECT description = :text FROM slices WHERE slice_name = :name",
        name=CHARTS,
        text=_DESCRIPTIONS,
    ),
    kind(
        old.delete_chart,
        ('Delete the chart "{name}"', 'Get rid of the "{name}" chart'),
        "SELECT count(*) = 0 FROM slices WHERE slice_name = :name",
        name=CHARTS[::-1],
    ),
    kind(
        old.rename_dashboard,
        (
            'Rename the dashboard "{title}" to "{new_title}"',
            'Change the title of the "{title}" dashboard to "{new_title}"',
        ),
        "SELECT sum(dashboard_title = :new_title) = 1 AND sum(dashboard_title = :title) = 0 FROM dashboards",
        title=DASHBOARDS,
        new_title=_TITLES,
    ),
    kind(
        old.publish_dashboard,
        ('Publish the dashboard "{title}"', 'Take the "{title}" dashboard out of draft'),
        "SELECT published FROM dashboards WHERE dashboard_title = :title",
        title=DASHBOARDS[::-1],
    ),
    kind(
        old.star_dashboard,
        ('Add the dashboard "{title}" to my favorites', 'Star the "{title}" dashboard'),
        """SELECT count(*) = 1 FROM favstar JOIN dashboards ON dashboards.id = obj_id
        WHERE class_name = 'Dashboard' AND dashboard_title = :title""",
        title=DASHBOARDS[4:] + DASHBOARDS[:4],
    ),
    kind(
        old.add_annotation_layer,
        (
            'Add an annotation layer named "{name}" with the description "{text}"',
            'Create the annotation layer "{name}" and describe it as "{text}"',
        ),
        "SELECT count(*) = 1 FROM annotation_layer WHERE name = :name AND descr = :text",
        name=_LAYERS,
        text=_LAYER_NOTES,
    ),
)
