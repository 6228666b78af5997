"""A recording by the real Recorder of Chromium's DevTools. Playwright moves the mouse and types."""

from playwright.sync_api import sync_playwright

from tests.formats.make_samples.transcripts import GOAL
from tests.integrations.agents import chromium
from tests.support.daemon import free_port

_START = """async (title) => {
  const SDK = await import("./core/sdk/sdk.js"), Models = await import("./panels/recorder/models/models.js");
  const target = () => SDK.TargetManager.TargetManager.instance().primaryPageTarget();
  while (!target()) await new Promise((resolve) => setTimeout(resolve, 100));
  const selectorTypesToRecord = ["aria", "css", "xpath", "pierce", "text"];
  window.session = new Models.RecordingSession.RecordingSession(target(), { title, selectorTypesToRecord });
  await session.start();
}"""


def of_a_person(site):
    port = free_port()
    flags = [f"--remote-debugging-port={port}", f"--remote-allow-origins=http://127.0.0.1:{port}"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium.PATH, args=chromium.ARGUMENTS + flags)
        page, devtools = browser.new_page(), browser.new_page()
        page.goto(f"{site}/index.html")
        target = page.context.new_cdp_session(page).send("Target.getTargetInfo")["targetInfo"]["targetId"]
        address = f"127.0.0.1:{port}/devtools"
        devtools.goto(f"http://{address}/devtools_app.html?ws={address}/page/{target}")
        devtools.wait_for_timeout(8000)
        devtools.evaluate(_START, GOAL)
        for act in (
            lambda: page.click("[name=clerk]"),
            lambda: page.keyboard.type("ada", delay=200),
            lambda: page.keyboard.press("Tab"),
            lambda: page.keyboard.type("tulip", delay=200),
            lambda: page.keyboard.press("Enter"),
            lambda: page.locator("a").last.click(),
            lambda: page.keyboard.press("Tab"),
            lambda: page.keyboard.press("ArrowDown"),
            lambda: page.click("[type=checkbox]"),
            lambda: page.click("button"),
        ):
            act()
            page.wait_for_timeout(2000)
        flow = devtools.evaluate("async () => (await session.stop(), session.cloneUserFlow())")
        browser.close()
    return flow
