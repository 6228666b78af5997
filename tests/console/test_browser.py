"""An operator's main paths, in Chromium."""

import re
import subprocess
from itertools import cycle
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from examples.agent.browser import chromium_path
from tests.support.app import running_app
from tests.support.daemon import eventually
from tests.support.routes import routes
from tests.support.runs import add_product, cancel_order, create_coupon
from tests.support.scene import add_tokens, furnish, listening, saved

TEXT = "Unbreakable" * 12


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=["--disable-gpu"])
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    location = tmp_path_factory.mktemp("browser") / "store.db"
    add_tokens(location)
    with running_app(location) as app, listening(app) as app.url:
        furnish(app, TEXT)
        app.learn(cancel_order(1, id="b1", site="books"), add_product("Atlas", id="b2", site="books"))
        app.http.headers["authorization"] = "Bearer operate"
        app.restore = saved(app)
        yield app


@pytest.fixture(scope="module")
def tab(browser, scene):
    """Fails on a request to another host, and on whatever the Content-Security-Policy blocks."""
    page, faults = browser.new_page(base_url=scene.url), []
    page.on("request", lambda sent: sent.url.startswith("http://127.0.0.1:") or faults.append(sent.url))
    page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
    yield page
    assert not faults


@pytest.fixture
def app(scene):
    scene.restore()
    return scene


@pytest.fixture
def page(tab, app):
    tab.set_viewport_size({"width": 1280, "height": 800})
    if not tab.context.cookies() or "." not in tab.context.cookies()[0]["value"]:
        tab.goto("/login")
        tab.get_by_label("Token").fill("operate")
        press(tab, "Sign in")
    return tab


def in_turn(*apps):
    """A load balancer for the pages."""
    turns = cycle(apps)

    async def asgi(scope, receive, send):
        app = apps[0] if scope["path"].startswith("/static") else next(turns)
        await app.asgi(scope, receive, send)

    return SimpleNamespace(asgi=asgi)


def follow(page, name, exact=True):
    with page.expect_navigation():
        page.get_by_role("link", name=name, exact=exact).first.click()


def press(page, name):
    with page.expect_navigation():
        page.get_by_role("button", name=name, exact=True).last.click()


def press_with_reason(page, name, reason):
    page.get_by_role("button", name=name, exact=True).click()
    expect(page.get_by_role("dialog").get_by_label("Reason")).to_be_focused()
    page.keyboard.type(reason)
    with page.expect_navigation():
        page.keyboard.press("Enter")


def tab_to(page, text):
    """Goes there with the Tab key alone, and presses Enter."""
    for _ in range(60):
        page.keyboard.press("Tab")
        focused = page.evaluate(
            "[document.activeElement.textContent, getComputedStyle(document.activeElement).outlineStyle]"
        )
        if focused[0].strip() == text:
            assert focused[1] == "solid"
            with page.expect_navigation():
                return page.keyboard.press("Enter")
    pytest.fail(f"the keyboard does not reach {text!r}")


def test_an_operator_follows_an_alert_sees_what_changed_and_undoes_it_by_keyboard(page, app):
    page.goto("/")
    press(page, "Sign out")
    page.goto("/sites/books")
    page.get_by_label("Token").press_sequentially("operate")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_have_text("books")

    tab_to(page, "v2")
    expect(page.get_by_role("region", name="Why")).to_contain_text('Add a product called "Atlas"')
    expect(page.locator("li.added").last).to_contain_text("Save product")
    tab_to(page, "Undo: back to v1")
    expect(page.locator("li.removed").last).to_contain_text("Save product")
    expect(page.get_by_role("textbox", name="Reason")).to_be_focused()
    page.keyboard.press("Enter")
    expect(page.locator("input:invalid")).to_have_count(1)
    assert "Save product" in app.controls("books")

    page.keyboard.type("It adds products twice")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.get_by_role("status")).to_contain_text("Rolled back")
    assert "Save product" not in app.controls("books")
    follow(page, "Overview")
    expect(page.locator(".chart a:has(.rollback) title")).to_have_text("Rollback: It adds products twice")
    follow(page, "Audit log")
    expect(page.get_by_role("row").filter(has_text="It adds products twice")).to_contain_text("operate")

    follow(page, "books")
    follow(page, "Blocked")
    press_with_reason(page, "Unblock", "It was fine")
    assert "Save product" in app.controls("books")


def test_a_held_workflow_is_read_and_approved_and_a_canary_promoted(page, app):
    page.goto("/")
    expect(page.get_by_role("row").nth(1)).to_contain_text(re.compile(r"shop.*held for review.*canary", re.S))
    follow(page, "shop")
    assert not {"next", "held"} & app.controls()
    follow(page, "Promote")
    press(page, "Promote")
    follow(page, "Review")
    expect(page.get_by_role("article")).to_contain_text("It leads off the site, to elsewhere.example")
    press(page, "Approve")
    expect(page.get_by_text("Nothing is held")).to_be_visible()
    assert {"next", "held"} <= app.controls()


def test_a_rollback_shows_a_new_preview_when_the_site_has_moved_and_a_double_click_makes_one_version(
    page, app
):
    page.goto("/sites/books/rollback?to=1")
    app.learn(create_coupon("TEN", site="books"))
    page.get_by_role("textbox", name="Reason").fill("It adds products twice")
    press(page, "Roll back")
    expect(page.get_by_role("alert")).to_contain_text("Nothing was done")
    expect(page.get_by_role("article").filter(has_text="Issue coupon")).to_be_visible()
    expect(page.get_by_role("textbox", name="Reason")).to_have_value("It adds products twice")
    assert "Issue coupon" in app.controls("books")
    page.get_by_role("button", name="Roll back").dblclick(delay=20)
    expect(page.get_by_role("status")).to_contain_text("Rolled back to version 1.")
    assert app.get("/v1/sites/books")["version"] == 4 and "Issue coupon" not in app.controls("books")


def test_the_editor_refuses_a_mistake_plainly_and_previews_the_mended_workflow(page, app):
    page.goto("/sites/books/workflows")
    follow(page, "cancel", exact=False)
    follow(page, "Edit")
    page.get_by_role("group", name="Step 1").get_by_label("Action").fill("clikc")
    page.get_by_role("textbox", name="Goals", exact=True).fill("Call off purchase {number}")
    page.get_by_label("Call {").fill("number")
    press(page, "Save")
    expect(page.get_by_role("alert")).to_contain_text("Did you mean “click”?")
    page.get_by_role("group", name="Step 1").get_by_label("Action").fill("click")
    page.get_by_label("For the goal").fill("Call off purchase 77")
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(page.locator("#served")).to_contain_text('number="77"')
    assert app.get("/v1/sites/books")["version"] == 2
    expect(page.get_by_role("button", name="Save").first).to_be_focused()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    assert app.memory("books", goal="Call off purchase 9")["workflows"][0]["arguments"] == {"number": "9"}


def test_one_pop_up_is_open_at_a_time_and_escape_closes_it(page, app):
    page.goto("/sites/shop/workflows/w1")
    for name in ("Disable", "Freeze"):
        page.get_by_role("button", name=name, exact=True).press("Enter")
        expect(page.get_by_role("dialog")).to_have_accessible_name(name)
    page.keyboard.press("Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)


def test_a_freeze_holds_memory_still_until_it_is_lifted(page, app):
    page.goto("/sites/books")
    press_with_reason(page, "Freeze", "Looking into a complaint")
    app.learn(create_coupon("TEN", site="books"))
    assert "Issue coupon" not in app.controls("books")
    press_with_reason(page, "Unfreeze", "It was nothing")
    expect(page.get_by_role("status")).to_contain_text("Version 3 adds issue_coupon")
    assert app.get("/v1/events", kind="policy")["events"][1]["reason"] == "Looking into a complaint"
    assert "Issue coupon" in app.controls("books")


def test_a_workflow_is_found_edited_and_disabled(page, app):
    page.goto("/sites/books/workflows")
    page.get_by_role("searchbox").fill("find an ORDER")
    press(page, "Search")
    expect(page.locator("tbody tr")).to_have_count(1)
    follow(page, "cancel", exact=False)
    expect(page.get_by_role("link", name="Cancel order 1")).to_be_visible()
    follow(page, "Edit")
    page.get_by_role("group", name="Step 3").get_by_label("Remove").check()
    page.get_by_role("group", name="Step 4").get_by_label("Target").fill("Void order")
    for label, text in (("Place", "0.5"), ("Action", "click"), ("Target", "Accept cookies")):
        page.get_by_role("group", name="Step 5").get_by_label(label).fill(text)
    press(page, "Save")
    [served] = app.memory("books", goal="Cancel order 9")["workflows"]
    names = [step["target"]["name"] for step in served["steps"]]
    assert names == ["Accept cookies", "Orders", "Find an order", "Void order"]
    expect(page.locator("details[open] li.added").last).to_contain_text("Void order")
    press_with_reason(page, "Disable", "Voids the wrong order")
    assert "Void order" not in app.controls("books")
    expect(page.get_by_role("table").first).to_contain_text("Void order")
    press_with_reason(page, "Unblock", "It was the right order")
    assert "Void order" in app.controls("books")


def test_a_verdict_is_corrected_and_memory_follows(page, app):
    page.goto("/sites/books/runs")
    follow(page, 'Add a product called "Atlas"')
    page.get_by_label("It failed").check()
    page.get_by_role("textbox", name="Reason").fill("It was never saved")
    press(page, "Correct")
    expect(page.get_by_role("heading", name="Verdict")).to_contain_text("failure")
    expect(page.get_by_text("It was never saved")).to_be_visible()
    assert "Save product" not in app.controls("books")


def test_the_box_shows_exactly_what_an_agent_is_served(page, app):
    page.goto("/sites/books/memory")
    page.get_by_label("Goal").fill("Cancel order 77")
    press(page, "Show what is served")
    assert page.locator("#served").text_content() == app.memory("books", goal="Cancel order 77")["text"]
    follow(page, "Policy")
    page.get_by_label("Off", exact=True).check()
    press(page, "Save")
    follow(page, "Try a goal")
    expect(page.get_by_text("memory is off on this site")).to_be_visible()


def test_a_dead_letter_is_replayed(page, app):
    page.goto("/dead-letters")
    follow(page, TEXT)
    expect(page.get_by_role("definition").first).to_have_text(TEXT)
    press(page, "Replay")
    expect(page.get_by_role("status")).to_contain_text("Replayed 1 dead letter.")
    expect(page.locator("tbody tr")).to_contain_text("replayed")


def test_an_operators_paths_hold_on_postgresql_with_each_request_going_to_the_other_replica(page, postgres):
    location = postgres.new_database()
    with running_app(location) as one, running_app(location) as other, listening(in_turn(one, other)) as url:

        def served(name):
            return {name in replica.controls() for replica in (one, other)}

        one.learn(cancel_order(1), add_product("Atlas"))
        page.goto(f"{url}/sites/shop/versions?search=save_product")
        follow(page, "v2")
        follow(page, "Undo: back to v1")
        page.get_by_role("textbox", name="Reason").fill("It adds products twice")
        press(page, "Roll back")
        expect(page.get_by_role("status")).to_contain_text("Version 3 removes save_product")
        eventually(lambda: served("Save product") == {False})

        other.policy(release="canary")
        other.learn(create_coupon("TEN"))
        follow(page, "Overview")
        follow(page, "End the canary")
        page.get_by_role("textbox", name="Reason").fill("Not before the sale")
        press(page, "End the canary")
        press_with_reason(page, "Unblock all 2", "Both were fine")
        follow(page, "Overview")
        follow(page, "Promote")
        press(page, "Promote")
        eventually(lambda: served("Issue coupon") == served("Save product") == {True})

        follow(page, "Workflows")
        follow(page, "cancel", exact=False)
        follow(page, "Edit")
        page.get_by_role("group", name="Step 4").get_by_label("Target").fill("Void order")
        press(page, "Save")
        eventually(lambda: served("Void order") == {True})
        follow(page, "Cancel order 1")
        page.get_by_label("It failed").check()
        press(page, "Correct")
        expect(page.get_by_role("status")).to_contain_text("Still in service, being pinned")
        follow(page, "Repairs")
        follow(page, "Events")
        page.get_by_role("searchbox").fill("not before the SALE")
        press(page, "Search")
        expect(page.locator("tbody tr")).to_have_count(1)


def test_an_empty_install_gives_a_command_that_works(page, tmp_path):
    with running_app(tmp_path / "store.db") as empty, listening(empty) as url:
        page.goto(url)
        subprocess.run(page.locator("pre").first.text_content(), shell=True, check=True, capture_output=True)
        follow(page, "Look again")
        follow(page, "shop")
        expect(page.get_by_text("1 workflow in service")).to_be_visible()


_SPILLING = """() => [...document.querySelectorAll("main :is(td, p, dd, li, h1, h2, h3, a, input, button)")]
    .filter(one => one.checkVisibility() && !one.closest("svg") && one.getBoundingClientRect().width)
    .filter(one => one.getBoundingClientRect().right > innerWidth
        || (one.tagName != "INPUT" && one.clientWidth && one.scrollWidth > one.clientWidth + 1))
    .map(one => one.outerHTML.slice(0, 200))"""
_UNLABELLED = """() => [...document.querySelectorAll("input:not([type=hidden]), select, textarea")]
    .filter(one => !one.labels.length && !one.ariaLabel).map(one => one.name)"""


def test_every_page_fits_a_phone_and_labels_its_fields(page, app):
    page.set_viewport_size({"width": 360, "height": 700})
    for route in [route for route in routes(TEXT) if route.is_page and route.method == "GET"]:
        assert page.goto(route.address()).ok
        assert (page.evaluate(_SPILLING), page.evaluate(_UNLABELLED)) == ([], []), route


def test_it_follows_the_systems_light_or_dark(page):
    page.goto("/")
    for scheme, background in (("dark", "rgb(14, 16, 21)"), ("light", "rgb(246, 247, 249)")):
        page.emulate_media(color_scheme=scheme)
        expect(page.locator("body")).to_have_css("background-color", background)
