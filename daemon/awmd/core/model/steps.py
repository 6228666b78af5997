"""A workflow's steps and slots."""

from collections.abc import Mapping
from typing import Self

from awmd.core.model.evidence import Value
from awmd.core.model.runs import Target
from awmd.core.text.slots import names as slot_names
from awmd.core.text.slots import rename

# What the client's executor can do. Any other action is one of an agent's own tools.
EXECUTOR_ACTIONS = frozenset(
    {
        *("click", "dblclick", "check", "uncheck", "hover", "fill", "type", "select", "upload", "press"),
        *("drag", "goto", "back", "scroll", "wait", "switch_tab", "open_tab", "close_tab"),
        *("accept_dialog", "dismiss_dialog", "answer_dialog"),
    }
)


class Expected(Value):
    """What every success showed afterwards. All of it is text with slots."""

    # The page's path. `*` stands for a segment that differs from run to run.
    url: str | None = None
    # Lines that the page came to have, and lines that it no longer had.
    shows: tuple[str, ...] = ()
    hides: tuple[str, ...] = ()
    # No success ended with an alert on its page, so a new one is taken for an error.
    no_alert: bool = False

    def with_slots_renamed(self, names: Mapping[str, str]) -> "Expected":
        shows, hides = (tuple(rename(line, names) for line in lines) for lines in (self.shows, self.hides))
        return self.model_copy(
            update={"url": self.url and rename(self.url, names), "shows": shows, "hides": hides}
        )


class Repeat(Value):
    """Neighbouring steps with the same repeat are taken for each item of a list, or a number of times."""

    slot: str
    # Added to the number: from one adult to four is three clicks.
    plus: int = 0
    # It stands between two items, so it is left out before the first.
    is_between: bool = False


class Slot(Value):
    """What a slot's values have looked like. It holds none of them."""

    name: str
    most_words: int = 0
    # The kinds of character seen: `a` for a word that starts in lower case, `A` for one that starts in
    # upper case, `0` for a number, `d` for a date, `s` for a secret, and each mark as itself.
    kinds: str = ""
    # A digest of the one number seen, where that stood in several fields, and so perhaps in some by chance.
    only: str | None = None
    # A control or an option must bear the value, so that one which was read wrongly stops the executor.
    is_chosen: bool = False
    # For a list, the words that stood between its items, beside commas.
    joints: tuple[str, ...] | None = None
    # Where a value is not typed as the goal spells it: each pair of spellings that all runs bear out.
    spellings: tuple[tuple[str, str], ...] = ()
    # What its list offered in every run.
    options: tuple[str, ...] = ()


class WorkflowStep(Value):
    """`value`, `url` and the target's name and context are text with slots."""

    action: str
    target: Target | None = None
    value: str | None = None
    # The page on which the step is taken: a path, or a whole URL on another host than the first step's.
    url: str | None = None
    reasoning: str | None = None
    # It is left out where its target is not there, as with a cookie banner.
    optional: bool = False
    # It is left out where the goal gives no value for this slot.
    needs: str | None = None
    repeat: Repeat | None = None
    # The state that a tick box must end in. One that is in it already is not clicked.
    checked: bool | None = None
    # None where no run's requests were watched, so that any click or key may.
    changes_data: bool | None = None
    leads_to: Expected | None = None
    # In a table: the heading over the text of the target's row, or with none, over the target.
    column: str | None = None
    # The indexes of the contract's writes that it sets off, and whether the page delays them.
    sends: tuple[int, ...] = ()
    is_late: bool = False
    # It makes the page ask the server for something, or download a file.
    loads: bool = False
    downloads: bool = False
    # When it was taught, the server had no page at its address either.
    not_found: bool = False
    # The words that its dialog must have. `…` stands for those that varied.
    question: str | None = None
    # The units, formats and amounts of money that stood with its target in every run, and must again.
    terms: tuple[str, ...] = ()
    # Where the page shows its value, such as "Total: …".
    shown_at: str | None = None
    # The control that leads to the next page of the list in which its target is.
    pager: Target | None = None
    # What else its control is known by, should it be renamed: its name in its form, and where its link leads.
    field: str | None = None
    href: str | None = None

    @property
    def parameters(self) -> list[str]:
        texts = (self.target.name, self.target.context, self.value) if self.target else (self.value,)
        named = [name for text in texts for name in slot_names(text)]
        return [*named, self.repeat.slot] if self.repeat and self.repeat.slot not in named else named

    @property
    def doing(self) -> str:
        """All that decides what an executor does for it."""
        fields = {"action", "target", "value", "optional", "needs", "repeat", "checked"}
        return self.model_dump_json(include=fields, exclude_defaults=True)

    def with_slots_renamed(self, names: Mapping[str, str]) -> Self:
        target, repeat = self.target, self.repeat
        changes = {
            "target": target
            and Target(
                role=target.role,
                name=rename(target.name, names),
                context=target.context and rename(target.context, names),
            ),
            "value": self.value and rename(self.value, names),
            "url": self.url and rename(self.url, names),
            "href": self.href and rename(self.href, names),
            "reasoning": self.reasoning and rename(self.reasoning, names),
            "needs": self.needs and names.get(self.needs, self.needs),
            "repeat": repeat and repeat.model_copy(update={"slot": names.get(repeat.slot, repeat.slot)}),
            "question": self.question and rename(self.question, names),
            "shown_at": self.shown_at and rename(self.shown_at, names),
            "leads_to": self.leads_to and self.leads_to.with_slots_renamed(names),
        }
        return self.model_copy(update=changes)
