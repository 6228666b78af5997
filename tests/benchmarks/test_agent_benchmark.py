"""The harness that counts a model's calls, on the ledger, with the real servers and the real command."""

import asyncio
import json
import re
from subprocess import PIPE

from bench.agent.attempt import Attempt, Call, read_attempts
from bench.agent.goals import Kind, interleaved
from bench.agent.report import report
from bench.agent.serving import LOG, prepared
from bench.agent.trac.tasks import KINDS
from bench.replay.ledger import Ledger
from bench.replay.tables import Noise
from tests.support.kafka import options_for

DELETE = Kind(
    "delete",
    [
        *((f"Delete the invoice INV-{n}", {"number": f"INV-{n}"}) for n in (2041, 2054, 2067)),
        # The goal's words and its check disagree, so that a sound replay makes a wrong change.
        ("Delete the invoice INV-2080", {"number": "INV-2093"}),
    ],
    ["DELETE FROM invoices WHERE tenant = 'acme' AND number = :number"],
)
ASK = Kind(
    "ask",
    [(f"Whose is INV-{n}?", {"number": f"INV-{n}"}) for n in (2106, 2119)],
    answer="SELECT customer FROM invoices WHERE number = :number",
)


class QuietLedger(Ledger):
    noise = Noise(tables="received", columns="")


class Agent:
    def __init__(self, command):
        self.command, self.read = command, 0

    async def __call__(self, *words, status=0):
        process = await asyncio.create_subprocess_exec(self.command, *words, stdout=PIPE, stderr=PIPE)
        text, note = (part.decode() for part in await process.communicate())
        assert process.returncode == status, text + note
        self.read += len(text.removesuffix("\n")) * (words[0] in ("call", "read"))
        return text or note

    async def call(self, tool, **arguments):
        return await self("call", tool, json.dumps(arguments))

    async def start(self):
        head, goal = (await self("next")).splitlines()
        self.site = head.split()[-1]
        return goal, await self.call("awmd_start_task", goal=goal, url=self.site)

    async def delete_by_hand(self):
        goal, _ = await self.start()
        opened = await self.call("browser_navigate", url=f"{self.site}invoices")
        page = await self("read", re.search(r"\((\S+\.yml)\)", opened)[1])
        button = re.search(rf'{goal.split()[-1]}.*?button "Delete" \[ref=(\w+)', page, re.DOTALL)[1]
        await self.call("browser_click", target=button)
        await self.call("awmd_finish_task", success=True)
        await self("done")


async def act(listening):
    async with listening() as command:
        agent = Agent(command)
        assert "Begin each browser task" in (tools := await agent("tools")) and "## browser_click" in tools
        assert "No goal is open" in await agent("call", "browser_snapshot", status=2)
        for answer in ("It is Farah Haddad's.", "Hugo Marin"):
            await agent.delete_by_hand()
            assert await agent("next") == await agent("next")
            assert "not JSON" in await agent("call", "browser_click", "{", status=2)
            assert "no file" in await agent("read", f"../{LOG}", status=1)
            await agent("done", answer)
        for _ in range(2):
            for _ in range(60):  # Until it has been learned.
                if "The task is done" in (await agent.start())[1]:
                    break
                await asyncio.sleep(0.5)
            await agent("done")
        assert "no more goals" in await agent("next")
        return agent.read


def test_an_arm_counts_what_is_read_and_checks_the_data(kafka, tmp_path):
    settings = {"kafka": kafka, "topic_prefix": options_for(kafka).topic_prefix}
    with prepared("awmd", QuietLedger, [DELETE, ASK], tmp_path, **settings) as listening:
        read = asyncio.run(act(listening))
    attempts = first, asked, _, _, replayed, wrong = read_attempts(tmp_path / LOG)
    assert [one.succeeded for one in attempts] == [True, True, True, False, True, False]
    assert [one.replay for one in attempts] == [*[None] * 4, "finished", "finished"]
    assert (len(first.calls), len(asked.calls)) == (5, 1)
    assert sum(one.characters for one in attempts) == read
    assert replayed.calls[-1].confirmations and not replayed.wrong_changes_by_replay
    assert wrong.wrong_changes_by_replay == wrong.other_changes == ["invoices 4: removed"]
    assert wrong.missing == ["invoices 5: removed"]


def attempt(round, calls, characters, *, checked=True, changes=()):
    call = Call("awmd_start_task", {}, "x" * characters, False, 0, [], list(changes))
    return Attempt("kind", round, f"goal {round}", [call] * calls, checked=checked)


def test_the_figures_are_from_the_third_goal_on_and_a_quick_failure_is_not_done():
    plain = [attempt(round, 10, 100) for round in range(1, 7)]
    awmd = [attempt(1, 1, 9, changes=["early"]), attempt(3, 2, 50), attempt(4, 3, 50)]
    text = "\n".join(report(plain, [*awmd, attempt(5, 1, 50, checked=False)]))
    assert "| succeeded, of 3 | 3 | 2 |" in text
    assert "| done in at most 2 tool calls | 0 | 1 | 33% |" in text
    assert "| calls | 30 | 6 | 0.20 |" in text and "| characters | 3000 | 300 | 0.10 |" in text
    assert "the 2 of those that succeeded in both arms: 0.25 of the calls" in text
    assert "| wrong changes by a replay | | 0 |" in text and "in any round: 1." in text


def test_the_kinds_take_turns_and_no_two_goals_have_the_same_words():
    goals, wordings = interleaved(KINDS), set()
    assert [goal.kind for goal in goals] == [*KINDS] * 8 and len(KINDS) == 6
    for goal in goals:
        values = [
            one for value in goal.inputs.values() for one in ([value] if isinstance(value, str) else value)
        ]
        wordings.add(re.sub("|".join(map(re.escape, values)), "", goal.text).casefold())
    assert len(wordings) == len(goals)
