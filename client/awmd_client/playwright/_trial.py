"""A way in which another button is tried for one that is missing. From there on, nothing leaves the page.

A button's name is no evidence. What it does is: it leads to the task's write, or to the task's form.
"""

from contextlib import suppress
from dataclasses import replace

from awmd_client.playwright._actions import ENTRIES
from awmd_client.playwright._actor import Actor
from awmd_client.playwright._calls import done
from awmd_client.playwright._check import Check
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._healing_walk import HealingWalk
from awmd_client.playwright._hold import Hold
from awmd_client.playwright._plan import Move, Plan
from awmd_client.playwright._traffic import Traffic
from awmd_client.playwright._walk import Manner

# What the hold cannot keep back, and where a page could note something to send later. A worker or a
# database that is there already is out of reach.
_SEAL = """async () => {
  if (navigator.serviceWorker?.controller || (await indexedDB.databases()).length) return false;
  const sealed = [[WebSocket.prototype, "send"], [Storage.prototype, "setItem", "removeItem", "clear"],
    [IDBFactory.prototype, "open"], [window.CookieStore?.prototype, "set", "delete"], [window, "open"],
    [window.CacheStorage?.prototype, "open"], [BroadcastChannel.prototype, "postMessage"]];
  for (const [owner, ...names] of sealed) for (const name of owner ? names : []) owner[name] = () => {};
  for (const name of ["localStorage", "sessionStorage"]) {
    const unwritable = new Proxy(window[name], { set: () => true, deleteProperty: () => true,
      get: (store, key) => store[key]?.bind?.(store) ?? store[key] });
    Object.defineProperty(window, name, { value: unwritable });
  }
  const cookie = document.cookie;
  Object.defineProperty(document, "cookie", { get: () => cookie, set: () => {} });
  return true;
}"""


class Trial(HealingWalk):
    def __init__(self, actor: Actor, plan: Plan, manner: Manner, check: Check, guess: Move) -> None:
        own = Check(check.contract, dict(check.values), Traffic.of(actor.page))
        own.is_rehearsal = True
        super().__init__(actor, plan, replace(manner, rehearses=True), own, set(), guess)
        # The address at which it pressed the button, if it came that far.
        self.tried_at: str | None = None
        self._index, self._has_met_the_form = guess.index, False
        # How many steps the run had by then.
        self._steps_before = 0
        # The taught button made requests too, or the trial is past the step after it.
        self._may_ask = guess.step.loads

    @property
    def fits(self) -> bool:
        """A form that could not load its record cannot make the right write."""
        return bool(self.check.held or (self._has_met_the_form and self.check.has_missed_a_read))

    async def run_held(self, hold: Hold, start: int | None, *, is_retry: bool) -> tuple[bool, str | None]:
        try:
            return await super().run_held(hold, start, is_retry=is_retry)
        finally:
            if self.tried_at:
                # The page goes while it is still cut off, with its timers and its last words.
                with suppress(Exception):  # The next look says what is wrong with it.
                    await done(self._actor.page.goto("about:blank"))
                await hold.cut_off(False)
                self._actor.drop_steps_from(self._steps_before)
                self._form_url, self.check.is_cut_off = self.tried_at, False
                await self.clear()

    async def _act(self, move: Move, view: View, control: Control | None) -> bool:
        if self.tried_at and move.step.action == "goto":
            raise Stop("missing", "the page is cut off")
        if self.check.has_missed_a_read and not self._may_ask:
            raise Stop("missing", "the button asks the server for something, and the taught one did not")
        self._may_ask |= bool(self.tried_at)
        if move.index == self._index and control and not self.tried_at:
            if not await _seal(control):
                raise Stop("missing", "the page may keep what a wrong button sends")
            assert self._hold
            self.tried_at, self.check.is_cut_off = view.url, True
            self._steps_before = len(self._actor.run._steps)
            await self._hold.cut_off(True)
        self._has_met_the_form |= bool(self.tried_at and move.step.action in (*ENTRIES, "select"))
        return await super()._act(move, view, control)


async def _seal(control: Control) -> bool:
    with suppress(Exception):  # It may be on its way to another page, or forbid its storage.
        return bool(await done(control._address[0].evaluate(_SEAL)))
    return False
