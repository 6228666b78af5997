"""A scripted agent in a real BrowserGym environment. Usage: SITE_URL DAEMON_URL FOLDER."""

import json
import re
import sys
from functools import partialmethod
from pathlib import Path

import chromium
import gymnasium
from browsergym.core.env import BrowserEnv
from browsergym.core.task import OpenEndedTask
from browsergym.utils.obs import flatten_axtree_to_str
from playwright.sync_api import BrowserType, Locator

from awmd_client import Client
from awmd_client.browsergym import WithMemory

SITE, DAEMON, FOLDER = sys.argv[1], sys.argv[2], Path(sys.argv[3])

# <role 'name'> stands for the id of the last such control on the page.
CANCEL = [
    """fill(<textbox 'Clerk'>, 'ada')
fill(bid=<textbox 'Door key'>, value="tulip-42-x")  # It is not called a password.
click(<button 'Sign in'>)""",
    "click('9999')",
    "I will now click(<link 'Open'>) in its row.",
    "select_option(<combobox 'Reason'>, ['Damaged'])\nsend_msg_to_user('Cancelling 1042.')",
    "click(<button 'Cancel order'>)",
]


class CancelOrder(OpenEndedTask):
    def __init__(self, seed):
        super().__init__(seed, start_url=f"{SITE}/index.html", goal="Cancel order 1042 as Damaged")
        self.slow_mo = 0

    def validate(self, page, chat_messages):
        cancelled = "Cancelled" in page.inner_text("body")
        return float(cancelled), cancelled, "", {}


def launch(self, launch, **options):
    """BrowserGym's chat window takes no browser options. Its Playwright asks for the old headless mode."""
    arguments = [*options.get("args", ()), *chromium.ARGUMENTS, "--headless=new"]
    return launch(self, executable_path=chromium.PATH, headless=False, args=arguments)


def with_bids(action, observation):
    page = flatten_axtree_to_str(observation["axtree_object"])
    return re.sub(r"<(.+?)>", lambda wanted: repr(re.findall(rf"\[(\w+)\] {wanted[1]}", page)[-1]), action)


def patiently(self, act, *arguments, **options):
    """BrowserGym gives an action half a second, which is too short for a busy machine."""
    return act(self, *arguments, **options | {"timeout": 30_000})


BrowserType.launch = partialmethod(launch, BrowserType.launch)
for name in ("click", "fill", "select_option"):
    setattr(Locator, name, partialmethod(patiently, getattr(Locator, name)))
with Client(DAEMON, spool=FOLDER / "spool") as awmd:
    env = WithMemory(BrowserEnv(CancelOrder, pre_observation_delay=0.2), awmd, site="shop", user="ada")
    seen = {"is_wrapper": isinstance(env, gymnasium.Wrapper), "ids": []}
    for actions in (CANCEL, ["report_infeasible('There is no such order.')"], ["noop(0)"]):
        observation, _ = env.reset()
        seen["ids"].append(env.run.id)
        for number, action in enumerate(actions):
            observation, *_ = env.step(with_bids(action, observation), thought=f"Thought {number}")
        env.user = "bob"
    seen |= {"memory": observation["memory"], "in_space": "memory" in env.observation_space.spaces}
    env.close()
    assert awmd.flush()
(FOLDER / "seen.json").write_text(json.dumps(seen))
