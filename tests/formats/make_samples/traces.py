"""Traces by the real Playwright: of its test runner, and of a script with the library."""

import json
import os
import subprocess
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.integrations.agents import chromium
from tests.integrations.harness import npm_program

RUNNERS = ("1.49.1", "1.66.1")
_SUITE = """
const { test, expect } = require("@playwright/test");

test.describe("orders", () => {
  test.beforeEach(async ({ page }) => {
    await page.goto("/index.html");
    await page.locator("[name=clerk]").fill("ada");
    await page.locator("[type=password]").fill("tulip");
    await page.locator("form button").click();
  });

  test("Cancel order 1042 as Damaged", async ({ page }) => {
    await page.getByRole("row", { name: "1042" }).getByRole("link").click();
    await page.getByLabel("Reason").selectOption("Damaged");
    await page.getByText("Refund").check();
    await page.getByRole("button", { name: "cancel" }).click();
    await expect(page.getByRole("status")).toHaveText("Cancelled");
  });

  test("Cancel order 1041", async ({ page }) => {
    await page.locator("a").first().click();
    await expect(page.getByRole("status")).toHaveText("Cancelled", { timeout: 100 });
  });
});
"""


def of_suite(version, site, folder):
    """The traces of a test that passes, and of one that fails."""
    program, folder = Path(npm_program(f"@playwright/test@{version}", "playwright")), folder / version
    folder.mkdir()
    launch = {"executablePath": chromium.PATH, "args": [*chromium.ARGUMENTS, "--headless=new"]}
    trace = {"mode": "on", "screenshots": False, "sources": False}
    config = {"use": {"baseURL": site, "trace": trace, "headless": False, "launchOptions": launch}}
    (folder / "playwright.config.js").write_text(f"module.exports = {json.dumps(config)};")
    (folder / "orders.spec.js").write_text(_SUITE)
    environment = os.environ | {"NODE_PATH": str(program.parents[1])}
    subprocess.run([program, "test", "--workers=1", "--timeout=120000"], cwd=folder, env=environment)
    return [next(folder.glob(f"test-results/*{order}*/trace.zip")) for order in ("1042", "1041")]


def of_script(site, folder):
    """With ARIA snapshots, an upload, dialogs and a second tab."""
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium.PATH, args=chromium.ARGUMENTS)
        context = browser.new_context()
        context.tracing.start(snapshots=True, aria_snapshots=True)
        page = context.new_page()
        page.on("dialog", lambda dialog: dialog.accept("Paid" if dialog.type == "prompt" else None))
        page.goto(f"{site}/attach.html")
        page.set_input_files("input", folder / "receipt.pdf")
        page.click("text=Attach")
        page.click("button:has(svg)")
        with page.expect_popup() as opening:
            page.click("[target=_blank]")
        opening.value.click("button")
        context.tracing.stop(path=folder / "script.zip")
        browser.close()
    return folder / "script.zip"
