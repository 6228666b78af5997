"""A way in which another button is tried for one that is missing, with the page cut off from the network.

A button's name is no evidence. What it does is: it sends the task's write, or brings up the next control.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any

from awmd_client.playwright._actor import Actor
from awmd_client.playwright._calls import done
from awmd_client.playwright._check import Check
from awmd_client.playwright._checked_walk import CheckedWalk
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._hold import Hold
from awmd_client.playwright._plan import Move, Plan
from awmd_client.playwright._walk import Manner

# A page with a worker or a database may keep a request that failed, and send it after the replay.
_CUT_OFF = """async () => {
  if (navigator.serviceWorker?.controller || (await indexedDB.databases()).length) return false;
  const send = WebSocket.prototype.send;
  const stores = [localStorage, sessionStorage].map((store) => [store, Object.entries(store)]);
  WebSocket.prototype.send = () => {};
  window[Symbol.for("awmd trial")] ??= (hasFailed) => {
    delete window[Symbol.for("awmd trial")];
    if (!hasFailed) return void (WebSocket.prototype.send = send);
    for (const [store, entries] of stores) {
      store.clear();
      for (const entry of entries) store.setItem(...entry);
    }
    Storage.prototype.setItem = () => {};
  };
  return true;
}"""
_END = """(hasFailed) => window[Symbol.for("awmd trial")]?.(hasFailed)"""


class Trial(CheckedWalk):
    def __init__(
        self,
        actor: Actor,
        plan: Plan,
        manner: Manner,
        check: Check,
        agreed: set[str],
        guess: Move,
        *,
        may_read: bool = False,
    ) -> None:
        """With `may_read`, an earlier trial has shown that the button brings up the next control."""
        moves = tuple(guess if move.index == guess.index else move for move in plan.moves)
        super().__init__(actor, replace(plan, moves=moves), manner, check, agreed)
        self.stand_ins[guess.index] = guess.served
        # The trial that is to follow this one, if it found the right button and that needs the network.
        self.sequel: Trial | None = None
        self._guess, self._may_read = guess, may_read
        # The address at which it pressed the button, if it came that far.
        self.tried_at: str | None = None

    async def run_held(
        self, hold: Hold, start: int | None, *, is_retry: bool, heals: bool
    ) -> tuple[bool, str | None]:
        hold.asks_about_reads = True
        try:
            return await super().run_held(hold, start, is_retry=is_retry, heals=heals)
        finally:
            await self._tell_page(_END, not self.check.passed)
            self.check.is_cut_off = hold.asks_about_reads = False
            # What a wrong button has begun must not outlive the hold.
            if self.tried_at and not self.check.passed:
                self._form_url = self.tried_at
                await self.clear()

    async def _act(self, move: Move, view: View, control: Control | None) -> bool:
        check, is_guess = self.check, move.index == self._guess.index
        if is_guess:
            if not await self._tell_page(_CUT_OFF):
                raise Stop("missing", "the page may keep what a wrong button sends")
            self.tried_at, check.has_withheld = view.url, False
        elif self.tried_at and check.is_cut_off and check.has_withheld:
            # A form whose record could not be loaded might send blanks in the place of its values.
            if not self._may_read:
                shared = self._actor, self.plan, self._manner, check, self._agreed
                self.sequel = Trial(*shared, self._guess, may_read=True)
            raise Stop("missing", "the button needs the network")
        if self.tried_at and not check.passed:
            check.is_cut_off = bool(move.step.sends) or (is_guess and not self._may_read)
        return await super()._act(move, view, control)

    async def _tell_page(self, script: str, argument: object = None) -> Any:
        with suppress(Exception):  # It may be on its way to another, or forbid its storage.
            return await done(self._actor.page.evaluate(script, argument))
        return None
