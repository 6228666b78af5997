"""What a script acts through, so that one script both teaches and serves as the plain one."""

from typing import Any

from playwright.sync_api import Locator, Page

from awmd_client.playwright import Recorder


class Hand:
    """Plain Playwright, or the recorder where one is given. A clumsy hand mistypes once, and corrects it."""

    def __init__(self, page: Page, recorder: Recorder | None = None, *, clumsy: bool = False) -> None:
        self.page = page
        self._recorder = recorder
        self._clumsy = clumsy

    def find(self, role: Any, name: str, within: Locator | None = None) -> Locator:
        return (within or self.page).get_by_role(role, name=name, exact=True)

    def follow(self, name: str, within: Locator | None = None) -> None:
        self.click(self.find("link", name, within).first)

    def push(self, name: str, within: Locator | None = None) -> None:
        self.click(self.find("button", name, within).first)

    def click(self, on: Locator) -> None:
        self._recorder.act("click", on) if self._recorder else on.click()

    def double_click(self, on: Locator) -> None:
        self._recorder.act("dblclick", on) if self._recorder else on.dblclick()

    def hover(self, on: Locator) -> None:
        self._recorder.act("hover", on) if self._recorder else on.hover()

    def check(self, on: Locator) -> None:
        self._recorder.act("check", on) if self._recorder else on.check()

    def select(self, on: Locator, option: str) -> None:
        self._recorder.act("select", on, option) if self._recorder else on.select_option(label=option)

    def press(self, on: Locator, key: str) -> None:
        self._recorder.act("press", on, key) if self._recorder else on.press(key)

    def fill(self, on: Locator, text: str) -> None:
        if self._clumsy:
            self._clumsy = False
            self.fill(on, text + text[-1])
        self._recorder.act("fill", on, text) if self._recorder else on.fill(text)

    def accept_next_dialog(self) -> None:
        if self._recorder:
            self._recorder.act("accept_dialog")
        else:
            self.page.once("dialog", lambda dialog: dialog.accept())

    def back(self) -> None:
        self._recorder.act("back") if self._recorder else self.page.go_back()

    def see(self, selector: str) -> None:
        self.page.locator(selector).first.wait_for()

    def wait_for_scripts(self) -> None:
        """Until the page has loaded, and its own requests have been answered."""
        self.page.wait_for_function("document.readyState == 'complete' && !window.jQuery?.active")
