"""Runs that give four sites one of everything that a dashboard or an alert shows."""

from itertools import count

from tests.support.daemon import eventually
from tests.support.replays import replayed
from tests.support.runs import add_product, cancel_order

SITES = ("drifted", "harmed", "misled", "testing")


class Traffic:
    def __init__(self, daemon):
        self._daemon, self._numbers = daemon, count(100)
        self.sent = 0

    def settle(self):
        self.send(self.cancel(site) for site in SITES)
        served = {site: self._echo(site) for site in SITES}
        self.send(self.cancel(site, memory=served[site]) for site in SITES for _ in range(30))

    def drift(self):
        """Agents stop at a control that is gone, and none finds a new way."""
        memory = self._echo("drifted")
        memory["stops"] = [{"workflow": id, "step": 3} for id in memory["workflows"]]
        runs = [self.cancel("drifted", success=False, memory=memory) for _ in range(12)]
        self.send(run | {"steps": run["steps"][:3]} for run in runs)

    def negative_lift(self):
        self._policy("harmed", holdout_share=0.5)
        usage = {"input_tokens": 900}
        self.send(
            self.cancel("harmed", success=arm == "holdout", memory={"arm": arm}, usage=usage)
            for arm in ("stable", "holdout") * 20
        )

    def automatic_rollback(self):
        """A new workflow is served for another task too, which then fails."""
        self.send([add_product("Lamp", id="misleading", site="misled")])
        memory = self._echo("misled")
        # No more failures than it takes, or the old workflow would be found broken too.
        for _ in range(30):
            self.send([self.cancel("misled", success=False, memory=memory)])
            if self._daemon.get("/v1/events", site="misled", kind="auto_rollback")["events"]:
                return

    def failed_replay(self):
        (id,) = self._echo("testing")["workflows"]
        self.send([replayed(next(self._numbers), id, site="testing", success=False)])

    def heal_and_refusal(self):
        (id,) = self._echo("testing")["workflows"]
        healed = replayed(next(self._numbers), id, site="testing")
        healed["memory"]["healed"] = [id]
        # A refused write that the agent then made with success would be drift.
        self.send([healed, replayed(next(self._numbers), id, ["refused"], site="testing", success=False)])

    def canary(self):
        self._policy("testing", release="canary")
        self.send([add_product("Desk", id="candidate", site="testing")])

    def cancel(self, site, **fields):
        return cancel_order(next(self._numbers), site=site, **fields)

    def send(self, runs, wait=True):
        self.sent += len(self._daemon.send(runs))
        if wait:
            eventually(lambda: self._daemon.runs_counted() == self.sent)

    def _echo(self, site):
        memory = self._daemon.get("/v1/memory", site=site)
        return {"version": memory["version"], "workflows": [one["id"] for one in memory["workflows"]]}

    def _policy(self, site, **changes):
        self._daemon.http.patch(f"/v1/sites/{site}/policy", json=changes).raise_for_status()
