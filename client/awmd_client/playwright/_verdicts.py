"""Whether the server took a task's writes, and what the page then answers."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence

from awmd_client._memory import WorkflowStep
from awmd_client._shared.contracts import AnswerRule, Contract, WriteRule
from awmd_client._shared.evidence import Place
from awmd_client._shared.spellings import COUNT
from awmd_client._shared.templates import CUT, SPELLED, Values, fill, fits, fold, holds
from awmd_client._shared.words import words
from awmd_client.playwright._check import Check, Passed
from awmd_client.playwright._controls import View
from awmd_client.playwright._execution import Stop
from awmd_client.playwright._set_off import Sent
from awmd_client.playwright._tools import in_words

Lines = Iterable[tuple[str, str]]

_SIGN_IN = re.compile(r"log[-_]?in|sign[-_]?in|\bsso\b|/o?auth", re.IGNORECASE)
_UNAUTHENTICATED = 401
_LONGEST_QUOTE = 500


def fault_in_answer(passed: Passed) -> str | None:
    """How the server's answer differs from the taught ones."""
    rule, sent = passed.rule, passed.sent
    assert sent
    if sent.status not in rule.statuses:
        return f"it answered {sent.status}" + f", and led to {sent.location}" * bool(sent.location)
    if rule.location and not _leads_as_taught(rule, sent.location or ""):
        return f"it led to {sent.location}"
    outline = sent.reply
    lacking = [pair for pair in rule.reply if outline is not None and pair not in outline]
    if rule.reply and not sent.answer:
        return "its answer is no JSON"
    return f"its answer's {lacking[0][0]} is not as when it was taught" if lacking else None


def rejection(sent: Sent | None, fault: str, before: View, view: View, said: Lines) -> Stop:
    """With the site's own words."""
    lines = list(said)
    told = (
        " ".join(text for kind, text in lines if kind == wanted) for wanted in ("error", "message", "line")
    )
    on_page = next(told)
    own = on_page or (sent and sent.answer and sent.answer.words) or next(filter(None, told), "")
    is_at_sign_in = view._forms.asks_to_sign_in and not before._forms.asks_to_sign_in
    is_signed_out = is_at_sign_in or bool(
        sent and (sent.status == _UNAUTHENTICATED or _SIGN_IN.search(sent.location or ""))
    )
    quoted = f': "{own[:_LONGEST_QUOTE]}"' * bool(own)
    return Stop("signed_out" if is_signed_out else "rejected", f"the site did not take it ({fault}){quoted}")


def other_answer(passed: Passed, fault: str, check: Check, before: View, view: View, said: Lines) -> Stop:
    """A page that has moved may say all that it did. Calling that a no would have the write sent twice."""
    stop = rejection(passed.sent, fault, before, view, said := list(said))
    has_its_status = passed.sent and passed.sent.status in passed.rule.statuses
    has_only_moved = has_its_status and passed.sent and passed.sent.location and stop.reason == "rejected"
    if (
        has_only_moved
        and check.contract.end
        and not fault_in_end(check.contract, check.values, before, view, said)
    ):
        return Stop(
            "unexpected", f"it was probably saved, since the page says what it did when taught, but {fault}"
        )
    return stop


def nothing_sent(step: WorkflowStep, contract: Contract, before: View, view: View) -> Stop:
    """The page's own validation may have held it back."""
    known = {field.name.removeprefix("?") for write in contract.writes for field in write.fields}
    if new := next((name for name in view._forms.unfilled if name and name not in known), None):
        return Stop("refused", f"nothing was sent: the form requires {new}, and no taught run had it", new)
    errors = [line for line in view._forms.said if line[0] == "error" and line not in before._forms.said]
    errors += [("error", text) for text in view._forms.invalid]
    if errors:
        return rejection(None, "the page sent nothing", before, view, errors)
    return Stop("unexpected", f"{in_words(step)} has sent nothing")


def fault_in_end(contract: Contract, values: Values, before: View, view: View, said: Lines) -> str | None:
    """`said` are the lines that have come since the last write. A toast among them may have gone again."""
    news = list(said)
    if not contract.allows_error and any(kind == "error" for kind, _ in news):
        return "the page shows an error"
    lines = [text for _, text in (*view._forms.said, *news)]
    lacking = next((one for one in contract.end if not any(_says(line, one, values) for line in lines)), None)
    # A text that stood there before the write, as in a menu, shows nothing.
    saved = ((one, fill(one, values) or "") for one in contract.shown)
    unshown = (one for one, text in saved if view._forms.count(text) <= before._forms.count(text))
    lacking = lacking or next(unshown, None)
    return lacking and f'the page does not say "{fill(lacking, values) or lacking}"'


def _says(line: str, template: str, values: Values) -> bool:
    """A message may list the saved fields in any order."""
    # For a list of one, a site may say "The order" in place of "1 order".
    if not any(map(str.isdigit, line)):
        template = re.sub(rf"\{{[\w-]+{SPELLED}{COUNT}\}}", "", template)
    if fits(template, line, values):
        return True
    ours, theirs = Counter(words(fill(template, values) or "")), Counter(words(line))
    # Each cut stands for a word, or for a number and the word after it.
    further = [word for word in (theirs - ours).elements() if not word.isdecimal()]
    return "," in template and bool(ours) and ours <= theirs and len(further) <= template.count(CUT)


def read_answer(rules: Sequence[AnswerRule], places: Sequence[Place], values: Values) -> str | None:
    """None unless all the places that fit agree."""
    answers = {
        _text_at(rule, place, values) for rule in rules for place in places if _is_at(rule, place, values)
    }
    answers -= {None, ""}
    return answers.pop() if len(answers) == 1 else None


def _is_at(rule: AnswerRule, place: Place, values: Values) -> bool:
    return (
        rule.markup == place.markup
        and (not rule.label or fits(rule.label, place.label, values))
        and rule.position in (0, place.position_under_label if rule.label else place.position)
        and all(any(fits(cell, text, values) for text in place.row) for cell in rule.row)
        and all(any(holds(text, fill(one, values) or "") for text in place.headings) for one in rule.headings)
    )


def _text_at(rule: AnswerRule, place: Place, values: Values) -> str | None:
    before, after = (fill(one, values) or "" for one in (rule.before, rule.after))
    start, end = len(before), len(place.text) - len(after)
    is_framed = (fold(place.text[:start]), fold(place.text[end:])) == (fold(before), fold(after))
    return place.text[start:end].strip() if is_framed else None


def _leads_as_taught(rule: WriteRule, location: str) -> bool:
    taught, parts = (rule.location or "").strip("/").split("/"), location.strip("/").split("/")
    return len(taught) == len(parts) and all(
        one in ("*", other) for one, other in zip(taught, parts, strict=True)
    )
