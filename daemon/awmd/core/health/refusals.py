"""Whether refused writes show that the site's write has changed, or only that the contract is too strict."""

import re
from collections.abc import Sequence

from awmd.core.health.records import WatchRecord
from awmd.core.health.reports import Refusal
from awmd.core.health.watched import Watched
from awmd.core.matching.needed import TYPING
from awmd.core.model.evidence import JudgedRun
from awmd.core.shared.contracts import FieldRule, label_of
from awmd.core.shared.evidence import Field
from awmd.core.text import slots
from awmd.core.text.digests import mark

_WITH_NO_RESCUE = 3


def note_refusal(run: JudgedRun, watched: Watched, record: WatchRecord) -> Sequence[Refusal]:
    """Once the run's refusal is in the record. Gives those that show a change, if they now do."""
    latest = record.refusals[-record.refusals_in_a_row :]
    field, rules, sent = latest[-1].field, _rules(watched), _sent(run)
    # A contract that has let a replay through has fitted more than its examples.
    is_proven, is_new = record.finished > 0, _is_new(field, rules)
    if not run.succeeded:
        named = [one.field for one in latest[-_WITH_NO_RESCUE:]]
        is_telling = is_proven or (is_new and len(set(named)) == 1)
        return latest if is_telling and len(latest) >= _WITH_NO_RESCUE else ()
    lost = {label_of(one.name) for one in rules if sent and not (one.optional or slots.names(one.name))}
    lost -= {label_of(one.name) for one in sent}
    has_other_fields = is_new or field in lost
    values = tuple(one.value for one in sent if label_of(one.name) == field)
    as_new, as_sent = mark(field), mark(field, values)
    # The rescue before may have taught the contract a new field, but not its source.
    is_repeated = len(latest) > 1 and record.rescued_with in (as_new, as_sent)
    record.rescued_with = as_new if is_new else as_sent if sent else ""
    # One record's form may have a field of its own, or another value, but not one field for another.
    is_renamed = is_new and bool(lost)
    is_certain = is_renamed or (has_other_fields and _has_one_form(watched))
    return latest if is_proven or is_certain or is_repeated else ()


def _rules(watched: Watched) -> list[FieldRule]:
    contract = watched.way.contract or watched.case.contract
    return [field for write in (contract.writes if contract else ()) for field in write.fields]


def _sent(run: JudgedRun) -> list[Field]:
    writes = (write for step in run.steps if step.evidence for write in step.evidence.writes)
    return [field for write in writes if write.cause != "page" for field in write.fields]


def _is_new(field: str | None, rules: Sequence[FieldRule]) -> bool:
    """None is a whole write that is new. A further item of a list, or a name that a goal gives, is not."""
    if field is None:
        return True
    known = {re.sub(r"\d+", "", label_of(one.name)) for one in rules}
    return re.sub(r"\d+", "", field) not in known and not any(slots.names(one.name) for one in rules)


def _has_one_form(watched: Watched) -> bool:
    """Whether the goal only gives what is typed, and so has no say in which fields there are."""
    return not any(
        None in (due.path or ()) or due.step.needs or (due.step.parameters and due.step.action not in TYPING)
        for due in watched.due_steps
    )
