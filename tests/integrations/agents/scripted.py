"""A scripted model for browser-use, and a browser for it."""

import os
import re

import chromium
from browser_use import Browser
from browser_use.llm.views import ChatInvokeCompletion, ChatInvokeUsage


def new_browser(folder, **options):
    return Browser(
        executable_path=chromium.PATH,
        args=chromium.ARGUMENTS,
        headless=True,
        chromium_sandbox=os.geteuid() != 0,
        enable_default_extensions=False,
        user_data_dir=folder / "profile",
        downloads_path=folder / "downloads",
        **options,
    )


class ScriptedModel:
    """Each turn is a thought and its actions. An index is that of the last element to fit this pattern."""

    model = model_name = name = provider = "scripted"
    _verified_api_keys = True

    def __init__(self, turns):
        self.turns, self.system, self.told, self.calls = iter(turns), "", "", 0

    async def ainvoke(self, messages, output_format=None, **options):
        self.calls += 1
        usage = ChatInvokeUsage(
            prompt_tokens=100,
            completion_tokens=4,
            total_tokens=110,  # With its thinking.
            **dict.fromkeys(("prompt_cached_tokens", "prompt_cache_creation_tokens", "prompt_image_tokens")),
        )
        if "verdict" in output_format.model_fields:
            return ChatInvokeCompletion(completion=output_format(verdict=True), usage=usage)
        self.system, self.told = messages[0].text, "".join(message.text for message in messages[1:])
        if not (turn := next(self.turns)):
            raise RuntimeError("the model is away")
        page = self.told.rpartition("<browser_state>")[2]
        actions = [{verb: _with_index(given, page)} for action in turn[1] for verb, given in action.items()]
        answer = {"evaluation_previous_goal": "", "memory": "", "next_goal": turn[0], "action": actions}
        return ChatInvokeCompletion(completion=output_format.model_validate(answer), usage=usage)


def _with_index(given, page):
    """`after` is a text of the page, and picks the first such element that follows it."""
    if "index" not in given:
        return given
    given = dict(given)
    after = given.pop("after", "")
    found = re.findall(rf"\[(\d+)\]{given['index']}", page[page.index(after) :])
    return given | {"index": int(found[0 if after else -1])}
