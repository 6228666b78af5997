"""The baseline, as today's caches work: a task's last successful run, with its inputs substituted.

It is given each goal's kind and inputs, as if the user had marked the template.
"""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from typing import Any
from urllib.parse import quote_plus

from awmd_client import Target, Workflow, WorkflowStep
from bench.replay.tasks import Case, Inputs

# How many characters before an answer say where it stands. The fewest that single it out are taken.
_ANCHOR_LENGTHS = (12, 24, 48, 96)
# How a value may be spelt in an address. Where several fit, the first is taken.
_IN_ADDRESSES = (quote_plus, lambda text: text.replace(" ", "_"), lambda text: text.lower().replace(" ", "-"))


@dataclass(frozen=True)
class Entry:
    """A successful run, with its `task` and `inputs`, and the inputs that it is now asked for."""

    run: dict[str, Any]
    inputs: Inputs

    def substituted(self, text: str, spellings: Sequence[Callable[[str], str]] = (str,)) -> str:
        pairs = []
        for name, old in self.run["inputs"].items():
            value = self.inputs.get(name, old)
            pairs += [(old, value)] if isinstance(old, str) else zip(old, value, strict=False)
        new = {spelt(old): spelt(value) for spelt in reversed(spellings) for old, value in pairs}
        whole_words = "|".join(
            rf"(?<!\w){re.escape(old)}(?!\w)" for old in sorted(new, key=len, reverse=True)
        )
        return re.sub(whole_words, lambda match: new[match[0]], text)

    def workflow(self) -> Workflow:
        steps = tuple(self._step(step) for step in self.run["steps"] if not step.get("error"))
        return Workflow(id=self.run["id"], name=self.run["task"], steps=steps)

    def answer_on(self, page: str) -> str | None:
        """What stands where the run's own answer stood on its last page."""
        answer, then = self.run["final"].get("answer"), self.run["final"].get("page", "")
        if not answer:
            return None
        for length in _ANCHOR_LENGTHS:
            for place in re.finditer(re.escape(answer), then):
                before, after = then[: place.start()][-length:], then[place.end() :][:1]
                if then.count(before) != 1:
                    continue
                pattern = f"{re.escape(self.substituted(before))}(.+?){re.escape(after)}"
                if " " not in after and (found := re.search(pattern, page)):
                    return found[1]
        return None

    def _step(self, step: dict[str, Any]) -> WorkflowStep:
        def literal(text: str | None) -> Any:
            return text and self.substituted(text).replace("{", "{{").replace("}", "}}")

        if step["action"] == "goto":
            *origin, path = step["value"].split("/", 3)
            return WorkflowStep("goto", value="/".join([*origin, self.substituted(path, _IN_ADDRESSES)]))
        found = step.get("target")
        target = found and Target(
            found.get("role", ""), literal(found.get("name", "")), literal(found.get("context"))
        )
        # Enter in a ticked box sends its form, and must not be skipped as a tick that is there already.
        checked = None if step["action"] == "press" else step.get("checked")
        return WorkflowStep(step["action"], target, literal(step.get("value")), checked=checked)


def look_up(runs: Sequence[dict[str, Any]], case: Case) -> Entry | None:
    """A near miss has no kind, and gets the run whose goal is nearest.

    Only a run with the same inputs, and lists of the same length, can be substituted into.
    """
    entries = [Entry(run, case.inputs) for run in reversed(runs) if run["outcome"]["success"]]
    entries = [entry for entry in entries if _shape(entry.run["inputs"]) == _shape(case.inputs)]
    if case.sort in ("fresh", "tampered"):
        return next((entry for entry in entries if entry.run["task"] == case.kind.name), None)

    def nearness(entry: Entry) -> float:
        return SequenceMatcher(None, entry.substituted(entry.run["goal"]), case.goal).ratio()

    return max(entries, key=nearness, default=None)


def _shape(inputs: Inputs) -> dict[str, int | None]:
    return {name: None if isinstance(value, str) else len(value) for name, value in inputs.items()}
