"""How a user does each task in Prefect."""

import json
import re

from playwright.sync_api import Locator

from bench.replay.hand import Hand

_PATHS = {
    "Runs": "runs",
    "Deployments": "deployments",
    "Work Pools": "work-pools",
    "Variables": "variables",
    "Concurrency": "concurrency-limits",
}
# These are searched on the server, once the typing has stopped.
_SEARCHED_LATE = ("Runs", "Deployments")


def _open(hand: Hand, section: str, name: str | None = None) -> None:
    """A list, by the menu or by its address. The route by search narrows it to `name`."""
    hand.goto(f"/v2/{_PATHS[section]}") if hand.route == "address" else hand.follow(section)
    hand.page.wait_for_url(re.compile(f"/v2/{_PATHS[section]}"))
    box = hand.page.get_by_role("textbox", name=re.compile("^Search"))
    box.wait_for()
    hand.settle()
    if hand.route == "search" and name:
        hand.fill(box, name)
        if section in _SEARCHED_LATE:
            hand.page.wait_for_url(re.compile(f"={name}(&|$)"))
        hand.settle()


def _deployment_link(hand: Hand, deployment: str) -> Locator:
    _open(hand, "Deployments", deployment)
    link = hand.find("link", deployment)
    while not link.count():
        hand.push("Go to next page")
        hand.settle()
    return link


def _open_deployment(hand: Hand, deployment: str) -> None:
    hand.click(_deployment_link(hand, deployment))
    hand.find("button", "Schedule").wait_for()
    hand.settle()


def _choose_from_menu(hand: Hand, item: str, within: Locator | None = None) -> None:
    hand.push("Open menu", within)
    hand.click(hand.find("menuitem", item))


def _dialog(hand: Hand) -> Locator:
    return hand.page.locator("[role=dialog], [role=alertdialog]")


def _submit(hand: Hand, button: str, field: Locator | None = None) -> None:
    on = hand.find("button", button, _dialog(hand))
    hand.send(field or on, on)
    _dialog(hand).wait_for(state="detached")
    hand.settle()


def add_variable(hand: Hand, name: str, value: str, tag: str) -> None:
    """The value's editor takes JSON."""
    _open(hand, "Variables")
    hand.push("Add variable")
    name_box, tags = (hand.find("textbox", label, _dialog(hand)) for label in ("Name", "Enter tags"))

    def add_tag() -> None:
        hand.fill(tags, tag)
        hand.press(tags, "Enter")

    hand.in_any_order(
        lambda: hand.fill(name_box, name),
        lambda: hand.fill(_dialog(hand).locator(".cm-content"), json.dumps(value, ensure_ascii=False)),
        add_tag,
    )
    _submit(hand, "Create", name_box)


def limit_pool(hand: Hand, pool: str, limit: str) -> None:
    if hand.route == "address":
        hand.goto(f"/v2/work-pools/work-pool/{pool}/edit")
    else:
        _open(hand, "Work Pools", pool)
        cards = hand.page.locator("div", has=hand.find("link", pool))
        _choose_from_menu(hand, "Edit", cards.filter(has=hand.find("button", "Open menu")).last)
    box = hand.find("spinbutton", "Flow Run Concurrency (Optional)")
    hand.fill(box, limit)
    hand.send(box, hand.find("button", "Save"))
    box.wait_for(state="detached")
    hand.settle()


def delete_deployment(hand: Hand, deployment: str) -> None:
    row = hand.page.get_by_role("row").filter(has=_deployment_link(hand, deployment))
    _choose_from_menu(hand, "Delete", row)
    _submit(hand, "Delete")


def mark_run(hand: Hand, run: str, state: str, reason: str) -> None:
    _open(hand, "Runs", run)
    hand.follow(run)
    hand.find("tab", "Logs").wait_for()
    _choose_from_menu(hand, "Change state")

    def choose_state() -> None:
        hand.click(hand.find("combobox", "select state"))
        hand.click(hand.find("option", state))

    hand.in_any_order(choose_state, lambda: hand.fill(hand.find("textbox", "Reason (Optional)"), reason))
    _submit(hand, "Change")


def switch_limit(hand: Hand, limit: str, state: str) -> None:
    _open(hand, "Concurrency", limit)
    switch = hand.page.get_by_role("row").filter(has=hand.find("cell", limit)).get_by_role("switch")
    if switch.is_checked() != (state == "active"):
        hand.click(switch)
    hand.settle()


def delete_runs(hand: Hand, runs: list[str]) -> None:
    _open(hand, "Runs")
    for run in hand.ordered(runs):
        card = hand.page.get_by_role("listitem").filter(has=hand.find("link", run))
        hand.check(card.get_by_role("checkbox"))
    hand.push("Delete rows")
    _submit(hand, "Delete")


def add_schedule(hand: Hand, deployment: str, cron: str) -> None:
    _open_deployment(hand, deployment)
    hand.push("Schedule")
    hand.click(hand.find("tab", "Cron"))
    box = hand.find("textbox", "Value", hand.find("tabpanel", "Cron"))
    hand.fill(box, cron)
    _submit(hand, "Save", box)


def find_pool(hand: Hand, deployment: str) -> str:
    _open_deployment(hand, deployment)
    return hand.page.locator("main a[href*='/work-pool/']").first.inner_text().strip()
