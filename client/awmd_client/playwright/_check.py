"""Decides, for each write that a workflow sets off, whether it may leave the browser."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from awmd_client._shared.contracts import Contract, Source, WriteRule, items_of, misfit
from awmd_client._shared.evidence import HOST, Field, Write
from awmd_client._shared.spellings import Value
from awmd_client._shared.templates import Values, fill
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._requests import Request
from awmd_client.playwright._set_off import Sent
from awmd_client.playwright._traffic import Traffic


@dataclass(eq=False)
class Passed:
    rule: WriteRule
    request: Request
    write: Write
    # The same request, as the page's own events tell of it.
    sent: Sent | None = None


class Check:
    """One task's. What has been sent stays known from one way to the next, and from one call to the next."""

    def __init__(self, contract: Contract, values: dict[str, Value], traffic: Traffic) -> None:
        self.contract = contract
        # Steps add to them, as by reading a value off the page.
        self.values = values
        self._traffic = traffic
        # The contract's writes that are still to come, each with its item where it is sent once for each.
        self.due: list[tuple[int, Values]] = [
            (index, {rule.each: one[rule.each]} if rule.each else {})
            for index, rule in enumerate(contract.writes)
            for one in (items_of(values, rule.each) if rule.each else [values])
        ]
        self.passed: list[Passed] = []
        self.on_the_way: list[Passed] = []
        # Something other than the task's own writes went out with them, so no other way may begin again.
        self.has_sent_more = False
        self.has_withheld = False
        self.is_rehearsal = False
        # In a rehearsal, the write that would have been sent.
        self.held: Write | None = None
        # Once set, no write of the task is sent.
        self.refusal: Stop | None = None
        # The step that sends the task's writes has been reached, and the caller has agreed.
        self.is_armed = False
        # The page is being loaded as the caller had loaded it, so its own writes were never taught.
        self.is_starting = False
        # In a rehearsal: nothing at all may leave, not even a read.
        self.is_cut_off = self.has_missed_a_read = False

    async def admits(self, request: Request) -> bool:
        reader = self._traffic.reader
        if not reader.is_write(request):
            self.has_missed_a_read |= self.is_cut_off
            return not self.is_cut_off
        for answer in reader.answers:
            if answer.is_to_a_write and not answer.is_read:
                await answer.read()
        write = replace(reader.read(request), cause=self._traffic.cause_of(request))
        is_typed = any(text and text in (field.value or "") for text in reader.typed for field in write.data)
        may_go = (self.is_starting and request.type != "ping" and not is_typed) or self._admits(
            request, write
        )
        if not may_go:
            self.has_withheld = True
            self._traffic.withhold(request)
        return may_go

    def _admits(self, request: Request, write: Write) -> bool:
        rules = self.contract.writes
        fitting = next(
            (one for one in self.due if not misfit(rules[one[0]], write, {**self.values, **one[1]})), None
        )
        if fitting and self.is_armed and not self.refusal:
            if self.is_rehearsal:
                self.held, self.refusal = write, Stop("rehearsed", "")
                return False
            self.due.remove(fitting)
            self.passed.append(Passed(rules[fitting[0]], request, write))
            return True
        meant = [rule for rule in rules if _is_meant_as(rule, write)]
        for rule in () if self.is_cut_off else self.contract.passing:
            # A rule for the page's own writes is lenient, so it never answers for one that looks like the
            # task's.
            may_apply = not meant if rule.is_pages_own else not self.refusal
            if may_apply and not misfit(rule, write, self.values, is_passing=True):
                if self.is_rehearsal and not (rule.is_pages_own or write.method == "GET"):
                    return False
                self.has_sent_more |= self.is_armed and not rule.is_pages_own and write.method != "GET"
                self.on_the_way += [Passed(rule, request, write)] * (not rule.is_pages_own)
                return True
        self.refusal = self.refusal or self._refusal(request, write, meant, is_early=bool(fitting))
        return False

    def _refusal(
        self, request: Request, write: Write, meant: Sequence[WriteRule], *, is_early: bool
    ) -> Stop | None:
        """None for a write that the task does not need, such as analytics. That is only withheld."""
        name = f"{write.method} {write.address}"
        if is_early:
            return Stop("refused", f"{name} came before the step that sends it, and was not sent")
        known = [
            rule for rule in self.contract.passing if not rule.is_pages_own and _is_meant_as(rule, write)
        ]
        due = [(self.contract.writes[at], {**self.values, **item}) for at, item in self.due]
        faults = [
            *(misfit(rule, write, values) for rule, values in due if rule in meant),
            *(misfit(rule, write, self.values, is_passing=True) for rule in known),
        ]
        fault = next(filter(None, faults), None)
        if fault and (write.cause != "page" or (meant and self.is_armed)):
            return Stop("refused", f"{name} was not sent: {fault.words}", fault.field)
        is_set_off = not write.cause and request.type != "ping"
        if is_set_off and (self.is_armed or request.type == "document"):
            # One renamed field is half the names of a small form.
            near = (misfit(rule, write, values) for rule, values in due if _is_at_its_place(rule, write))
            if fault := next(filter(None, near), None):
                return Stop("refused", f"{name} was not sent: {fault.words}", fault.field)
            return Stop("refused", f"{name} was not sent: no taught run made {'it twice' if meant else 'it'}")
        return None

    def is_sent(self, indexes: Sequence[int], since: int) -> bool:
        """Whether each of these writes has gone since so many had, or is due no more."""
        recent, due = [one.rule for one in self.passed[since:]], {index for index, _ in self.due}
        return all(self.contract.writes[index] in recent or index not in due for index in indexes)

    def foreseen(self, indexes: Sequence[int]) -> tuple[Write, ...]:
        """What may be sent. A value that only the page knows is given in words, within brackets."""
        rules = (
            (self.contract.writes[index], {**self.values, **item})
            for index, item in self.due
            if index in indexes
        )
        return tuple(Write(rule.method, tuple(_foreseen_fields(rule, values))) for rule, values in rules)


def _foreseen_fields(rule: WriteRule, values: Values) -> Iterator[Field]:
    def told(source: Source, given: Values) -> str | None:
        if source.kind in ("text", "same"):
            return source.text if source.kind == "same" else fill(source.text or "", given)
        return f"({source.in_words(given)})"

    for field in (one for one in rule.fields if not one.optional):
        name = fill(field.name, values) or field.name
        yield from (
            Field(name, told(one, item)) for one in field.items for item in items_of(values, one.slot)
        )
        if field.sources and field.sources[0].kind != "token":
            yield Field(name, told(field.sources[0], values))


def _is_meant_as(rule: WriteRule, write: Write) -> bool:
    """Whether it is this write gone wrong, and not another: most of its path and its names are the same."""
    ours, theirs = {one.name for one in rule.fields if not one.optional}, {one.name for one in write.fields}
    data = (ours | theirs) - {HOST, *(field.name for field in write.path)}
    return _is_at_its_place(rule, write) and 2 * len(ours & theirs & data) >= len(data)


def _is_at_its_place(rule: WriteRule, write: Write) -> bool:
    path = {field.name: field for field in write.path}
    parts = rule.path
    fixed = [
        one for one in parts if one.name in path and any(source.kind == "same" for source in one.sources)
    ]
    differing = [one for one in fixed if Source("same", path[one.name].value) not in one.sources]
    is_near = not differing or (len(differing) == 1 and differing[0] is not parts[-1])
    return rule.method == write.method and len(parts) == len(path) and is_near
