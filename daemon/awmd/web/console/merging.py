"""An editor's form whose workflow has been revised meanwhile: its changes, put on top of the other ones."""

from collections.abc import Mapping
from contextlib import suppress
from typing import NamedTuple

from awmd.core.matching.steps import common, differences
from awmd.core.model.workflows import Workflow
from awmd.web.console.workflow_form import fields_of, label_of, rows_of

_LISTS = ("goals", "loose_goals", "shows", "hides")
_ABOUT_THE_FORM = ("goal", "reason")


class Clash(NamedTuple):
    field: str
    mine: str
    # None where the step or the slot is gone.
    theirs: str | None


class Merged(NamedTuple):
    typed: dict[str, str]
    clashes: list[Clash]


def merged(typed: Mapping[str, str], opened: Workflow | None, now: Workflow) -> Merged:
    """`typed` began as `opened`. Where that is no longer known, every difference is a clash."""
    before, theirs = fields_of(opened) if opened else {}, fields_of(now)
    rows = _rows_now(opened or now, now)
    fields = theirs | {name: typed[name] for name in _ABOUT_THE_FORM if name in typed}
    clashes, shown = [], fields_of(opened or now)
    for name, text in typed.items():
        mine, (row, _, part) = text.replace("\r\n", "\n"), name.partition(".")
        if mine == before.get(name) or not (name in shown or part == "remove"):
            continue
        if row.isdecimal() and int(row) not in rows:
            clashes += [Clash(label_of(name), mine, None)] * (part != "remove")
            continue
        here = f"{rows[int(row)]}.{part}" if row.isdecimal() else name
        if part == "remove":
            fields[here] = mine
        elif here not in theirs:
            clashes.append(Clash(label_of(name), mine, None))
        elif row.isdecimal() and part == "place":
            fields[here] = _place_now(mine, rows)
        elif opened and name.rpartition(".")[2] in _LISTS:
            fields[here] = _lines(before[name], mine, theirs[here])
        else:
            fields[here] = mine
            clashes += [Clash(label_of(here), mine, theirs[here])] * (
                theirs[here] not in (before.get(name), mine)
            )
    return Merged(fields, clashes)


def _rows_now(opened: Workflow, now: Workflow) -> dict[int, int]:
    """The row that each row has become. A step that took another's place is that one, changed."""
    old, new = ([step.doing for step in one.steps] for one in (opened, now))
    same = common(old, new)
    rows = dict(same)
    for gone, come in differences(same, len(old), len(new)):
        rows |= {
            was: at
            for was in gone
            for at in range(len(new))
            if new[at] == old[was] and at not in rows.values()
        }
        if len(gone) == len(come):
            rows |= {
                was: at for was, at in zip(gone, come, strict=True) if was not in rows and new[at] not in old
            }
    spare = (rows_of(fields_of(one))[len(one.steps) :] for one in (opened, now))
    return rows | dict(zip(*spare, strict=True))


def _place_now(text: str, rows: Mapping[int, int]) -> str:
    """After the same step as before."""
    with suppress(ValueError):
        place = float(text)
        row = max(row for row in rows if row + 1 <= place)
        return f"{rows[row] + 1 + min(place - row - 1, 0.99):g}"
    return text


def _lines(before: str, mine: str, theirs: str) -> str:
    old, wanted, others = (text.split("\n") for text in (before, mine, theirs))
    kept = [line for line in others if line in wanted or line not in old]
    return "\n".join(filter(None, dict.fromkeys([*kept, *(line for line in wanted if line not in old)])))
