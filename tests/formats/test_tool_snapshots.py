"""The page parser, on what Playwright and Chrome DevTools MCP really write for one page."""

import pytest
from playwright.sync_api import sync_playwright

from awmd.core.model.pages import Page, digest
from awmd.core.model.tool_snapshots import spelled_out
from awmd.formats.importers.snapshots import Controls
from awmd_client.playwright._lines import lines_of
from examples.agent.browser import chromium_path
from tests.formats.reading import SAMPLES, read, runs
from tests.integrations.harness import HERE

CONTROLS = (
    ("link", "Basket"),
    ("link", "Sign out"),
    ("link", 'Bob\'s order: "urgent"'),
    ("link", "Papers"),
    ("button", "Receipt"),
    ("button", "Attach"),
    ("button", "Pen Note"),
    ("button", "Export"),
)


@pytest.fixture(scope="module")
def snapshots():
    """For each page, Playwright's snapshot for a program, and that for a model."""
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium_path()) as one:
        page, taken = one.new_page(), {}
        for name in ("attach", "orders"):
            page.set_content((HERE / "pages" / f"{name}.html").read_text())
            taken[name] = page.aria_snapshot(), page.aria_snapshot(mode="ai")
    return taken


def test_names_that_playwright_leaves_to_children_are_put_back(snapshots):
    plain, for_a_model = snapshots["attach"]
    assert "- link [ref=" in for_a_model and "Bob''s" in for_a_model
    for page in (plain, for_a_model, for_a_model.replace("\n", "\r\n")):
        assert (digest(page).controls, Page(page).title) == (CONTROLS, "Papers")


@pytest.mark.parametrize("name", ["attach", "orders"])
def test_both_snapshots_have_the_lines_that_the_executor_sees(snapshots, name):
    plain, for_a_model = snapshots[name]
    assert lines_of(spelled_out(for_a_model)) == lines_of(plain)


def test_a_ref_has_the_name_that_the_page_has(snapshots):
    controls = Controls(snapshots["attach"][1])
    targets = filter(None, (controls.target(f"e{number}") for number in range(30)))
    assert tuple((one.role, one.name) for one in targets if one.role in ("link", "button")) == CONTROLS


def test_chrome_devtools_mcp_shows_the_same_controls():
    (run,) = runs(read(SAMPLES / "devtools-mcp.json"))
    assert digest(run.final.page).controls == CONTROLS
    assert lines_of(spelled_out(run.final.page))[-1] == ("text", "Attached receipt.pdf")
    page = Page(run.steps[8].page)
    assert [name for role, name in page.controls if page.is_checked(role, name)] == ["Refund"]
    assert '- option "Damaged" [selected]' in page.text
