"""Turns a run as it was reported into the small, redacted form that the later stages see."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import datetime
from functools import cache
from itertools import chain, islice

from awmd.core.judging import requests
from awmd.core.judging.labelled_cells import secrets_in_cells, shows_password_cell
from awmd.core.model.evidence import JudgedRun, JudgedStep, PageDigest, Verdict
from awmd.core.model.pages import MAX_NAME_CHARS, Page, changed_names, clip, shorten, tidy
from awmd.core.model.runs import MemoryEcho, Run, Step, Stop, Target
from awmd.core.shared.spellings import as_list
from awmd.core.text import secrets
from awmd.core.text.redaction import Patterns, Redactor
from awmd.core.text.secrets import REDACTED

GOAL_CHARS = 2000
VALUE_CHARS = 1000
URL_CHARS = 1000
THOUGHT_CHARS = 400
ERROR_CHARS = 200
ANSWER_CHARS = 1000
REASON_CHARS = 300
_ROLE_CHARS = 40
# Redaction reads this far past a limit, so that it sees whole a secret that straddles it.
_MARGIN_CHARS = 1000
# Pages past this many controls in one run pass on no digest.
_MAX_CONTROLS_IN_RUN = 10_000
# Each costs a search of the pages.
_MAX_WORDS_LOOKED_UP = 30
_MAX_TWINS = 4
# The ids of nodes and the focus, which differ between two visits to one page.
_UNREAD = re.compile(r"\[[a-z]{0,3}\d{1,8}\] | \[(?:active|ref=\w{1,20})\]|, focused")

_PLAIN_ACTIONS = frozenset(
    {"click", "fill", "select", "hover", "press", "check", "goto", "back", "scroll", "wait"}
)
_TYPES_NOTHING = _PLAIN_ACTIONS - {"fill", "select", "press"} | {"uncheck"}
_KEY = re.compile(
    r"(?i)(?:(?:control|ctrl|meta|shift|alt|controlormeta)\+.+"
    r"|enter|return|tab|escape|backspace|delete|home|end|arrow\w+)"
)
_ORIGIN = re.compile(r"(?i)https?://(?:[^\s/]*@)?([^\s/?#]*)")
_CONTACT_MARK = re.compile(r"\[redacted:(?:email|phone)")


def distil(
    run: Run, site: str, received_at: datetime, verdict: Verdict, patterns: Patterns = ()
) -> JudgedRun:
    """Redacts and bounds every text, the verdict's reason too. `id`, `user` and `agent` stay as given."""
    return Distiller(run, patterns).distil(site, received_at, verdict)


class Distiller:
    """Holds what was read from one run, for a caller that goes on to redact more of it."""

    def __init__(self, run: Run, patterns: Patterns = (), *, is_redacted: bool = False) -> None:
        self.redactor = Redactor(patterns, searches=not is_redacted)
        self._run = run
        self._pages: list[Page] = []
        self._page_indexes = self._read_pages()
        self._clean: dict[str, str] = {}
        recorded = list(requests.texts_of((*(step.evidence for step in run.steps), run.final.places)))
        self._recorded = recorded if sum(map(len, recorded)) <= requests.MAX_CHARS else None

    def distil(self, site: str, received_at: datetime, verdict: Verdict) -> JudgedRun:
        run = self._run
        own_texts = list(dict.fromkeys(self._own_texts(verdict)))
        self.redactor.respect_marks(own_texts)
        marks = self.add_known_secrets()
        names = list(dict.fromkeys(chain.from_iterable(page.texts for page in self._pages)))
        redacted = self.redactor.redact(own_texts + names)
        self._clean = dict(zip(own_texts, redacted, strict=False))
        steps = tuple(self._step(index, marks.get(index)) for index in range(len(run.steps)))
        goal = clip(self._clean[run.goal], GOAL_CHARS) or "(empty)"
        answer = self._text(run.final.answer, ANSWER_CHARS)
        pages = self._digests(changed_names(names, redacted[len(own_texts) :]))
        return JudgedRun(
            id=run.key,
            namespace=run.namespace,
            site=site,
            goal=goal,
            steps=steps,
            verdict=verdict.model_copy(update={"reason": self._text(verdict.reason, REASON_CHARS) or ""}),
            fingerprint=_fingerprint(goal, steps, answer),
            received_at=received_at,
            started_at=run.started_at,
            finished_at=run.finished_at,
            task=run.task,
            inputs={name: self._input(given) for name, given in run.inputs.items()},
            final_url=self._url(run.final.url),
            final_page=self._page_indexes[-1],
            answer=answer,
            places=self._evidence(run.final.places) or (),
            claimed_success=run.claimed_success,
            memory=self._memory(run.memory),
            user=run.user,
            usage=run.usage,
            agent=run.agent,
            pages=tuple(pages),
        )

    def add_known_secrets(self) -> dict[int, str]:
        """Tells the redactor what labels show to be secret. Gives the mark of each step that types one."""
        marks = self._secret_values()
        self._add_secrets_read_off_pages()
        return marks

    def _read_pages(self) -> list[int | None]:
        """For each step and then the end, the index of its page. A page seen twice is read once."""
        by_length: dict[int, list[int]] = {}
        indexes: list[int | None] = []
        room = _MAX_CONTROLS_IN_RUN
        texts = [*(step.page for step in self._run.steps), self._run.final.page]
        for position, text in enumerate(texts, 1):
            # Comparing the few pages of one length is quicker than hashing every page.
            alike = by_length.setdefault(len(text or ""), [])
            index = next((index for index in alike[-8:] if self._pages[index].reported == text), None)
            if text and index is None and (room > 0 or position == len(texts)):
                index = len(self._pages)
                alike.append(index)
                self._pages.append(Page(text))
                room -= len(self._pages[index].controls)
            indexes.append(index)
        return indexes

    def _own_texts(self, verdict: Verdict) -> Iterator[str]:
        run = self._run
        yield run.goal
        bounded = [
            (verdict.reason, REASON_CHARS),
            (run.final.answer, ANSWER_CHARS),
            (run.final.url, URL_CHARS),
        ]
        stops = (*run.memory.stops, *run.memory.misses) if run.memory else ()
        bounded += [(text, ERROR_CHARS) for stop in stops for text in (stop.reason, stop.field)]
        bounded += [(text, VALUE_CHARS) for _, text in _input_texts(run)]
        bounded += [(text, VALUE_CHARS) for text in dict.fromkeys(self._recorded or ())]
        for step in run.steps:
            if step.action not in _PLAIN_ACTIONS:
                yield step.action
            if step.target:
                yield from (tidy(step.target.name), tidy(step.target.context or ""))
            bounded += [(step.value, VALUE_CHARS), (step.url, URL_CHARS)]
            bounded += [
                (step.thought, THOUGHT_CHARS),
                (step.error, ERROR_CHARS),
                (step.column, MAX_NAME_CHARS),
            ]
        yield from (shorten(text, limit + _MARGIN_CHARS) for text, limit in bounded if text)

    def _secret_values(self) -> dict[int, str]:
        """The mark of each step's value that is a secret because of where it was typed."""
        steps = self._run.steps
        kinds = dict(_secret_fields(steps))
        marks = {
            index: self.redactor.add(shorten(steps[index].value or "", VALUE_CHARS + _MARGIN_CHARS), kind)
            for index, kind in kinds.items()
        }
        for name, text in _input_texts(self._run):
            if (named := secrets.kind_of_field(name)) and secrets.can_be(text, named):
                self.redactor.add(shorten(text, VALUE_CHARS + _MARGIN_CHARS), named)
        for value, named in requests.secret_fields(self._run):
            self.redactor.add(shorten(value, VALUE_CHARS + _MARGIN_CHARS), named)
        for page in self._pages:
            cells = secrets_in_cells(page.text) if shows_password_cell(page.text) else ()
            for value, kind in chain(page.filled_secrets(), cells):
                self.redactor.add(value, kind)
        return marks

    def _add_secrets_read_off_pages(self) -> None:
        """A key that the agent copied out of a page may be known for one only by the page's label for it."""
        run = self._run
        said = [
            run.goal,
            run.final.answer,
            *(text for step in run.steps for text in (step.thought, step.value)),
        ]
        prose = "\n".join(text[: VALUE_CHARS + _MARGIN_CHARS] for text in said if text)
        for word in islice(secrets.opaque_words(prose), _MAX_WORDS_LOOKED_UP):
            labels = (label for page in self._pages for label in page.labels_of(word))
            if kind := next(filter(None, map(secrets.kind_of_shown, labels)), None):
                self.redactor.add(word, kind)

    def _step(self, index: int, mark: str | None) -> JudgedStep:
        step, page = self._run.steps[index], self._page_indexes[index]
        after = self._run.steps[index + 1] if index + 1 < len(self._run.steps) else self._run.final
        pairs = [(old, new) for old, new in ((step.url, after.url), (step.page, after.page)) if old and new]
        differs = any(old != new for old, new in pairs)
        target, in_row, folds, has_namesakes, checked = None, False, False, False, step.checked
        if step.target:
            name = tidy(step.target.name)
            in_row = page is not None and self._pages[page].is_in_row(step.target.role, name)
            has_namesakes = page is not None and self._pages[page].has_namesakes(step.target.role, name)
            if checked is None and page is not None and _toggles(step):
                was_checked = self._pages[page].is_checked(step.target.role, name)
                checked = None if was_checked is None else not was_checked
            around = (at for at in self._page_indexes[index : index + 2] if at is not None)
            folds = step.url == after.url and any(
                self._pages[at].is_fold(step.target.role, name) for at in around
            )
            target = Target(
                role=tidy(step.target.role)[:_ROLE_CHARS],
                name=clip(self._clean[name], MAX_NAME_CHARS),
                context=clip(self._clean[tidy(step.target.context or "")], MAX_NAME_CHARS) or None,
            )
        value = self._url(step.value) if step.action == "goto" else self._text(step.value, VALUE_CHARS)
        return JudgedStep(
            action=step.action if step.action in _PLAIN_ACTIONS else self._clean[step.action],
            target=target,
            value=mark or value,
            url=self._url(step.url),
            thought=self._text(step.thought, THOUGHT_CHARS),
            error=self._text(step.error, ERROR_CHARS),
            page=page,
            # The same URL alone does not show that nothing happened.
            changed=differs if differs or (step.page and after.page) else None,
            in_row=in_row,
            folds=folds,
            has_namesakes=has_namesakes,
            changes_data=step.changes_data,
            checked=checked,
            workflow=step.workflow,
            column=self._text(step.column, MAX_NAME_CHARS),
            evidence=self._evidence(step.evidence),
        )

    def _evidence(self, held: requests.Held) -> requests.Held | None:
        if self._recorded is None:
            return None
        return requests.with_texts(held, lambda text: self._text(text, VALUE_CHARS) or "")

    def _input(self, given: str | tuple[str, ...]) -> str | tuple[str, ...]:
        if isinstance(given, str):
            return self._text(given, VALUE_CHARS) or ""
        return tuple(self._text(item, VALUE_CHARS) or "" for item in given)

    def _text(self, text: str | None, limit: int) -> str | None:
        return clip(self._clean[shorten(text, limit + _MARGIN_CHARS)], limit) if text else text

    def _url(self, url: str | None) -> str | None:
        clean = self._text(url, URL_CHARS)
        return with_host_of(url, clean) if url and clean else clean

    def _memory(self, memory: MemoryEcho | None) -> MemoryEcho | None:
        def clean(stop: Stop) -> Stop:
            texts = {name: self._text(getattr(stop, name), ERROR_CHARS) for name in ("reason", "field")}
            return stop.model_copy(update=texts)

        if not memory or not (memory.stops or memory.misses):
            return memory
        stops, misses = (tuple(map(clean, some)) for some in (memory.stops, memory.misses))
        return memory.model_copy(update={"stops": stops, "misses": misses})

    def _digests(self, changes: dict[str, str]) -> list[PageDigest]:
        # A password that happens to be a word on a button must not make that button look gone.
        marked = {text: text for page in self._pages for text in page.texts if "[redacted:" in text} | changes
        masked = {old for old, new in marked.items() if REDACTED.search(_CONTACT_MARK.sub("", new))}
        digests = []
        for page, same_as in zip(self._pages, _earlier_twins(self._pages), strict=True):
            digest = page.digest(changes, not masked or masked.isdisjoint(page.texts))
            digests.append(digest.model_copy(update={"same_as": same_as}))
        return digests


def with_host_of(url: str, clean: str) -> str:
    """The host stays, even where a password happens to be part of it: sites are told apart by it."""
    if clean != url and (old := _ORIGIN.match(url)) and (new := _ORIGIN.match(clean)):
        return clean[: new.start(1)] + tidy(old[1]) + clean[new.end(1) :]
    return clean


def _input_texts(run: Run) -> Iterator[tuple[str, str]]:
    for name, given in run.inputs.items():
        yield from ((name, text) for text in as_list(given))


def _toggles(step: Step) -> bool:
    return step.action == "click" and step.target is not None and step.target.role in ("checkbox", "switch")


def _earlier_twins(pages: Sequence[Page]) -> Iterator[int | None]:
    """For each page, the first that reads the same. Only those with the same controls and lines can."""
    lines = cache(lambda index: pages[index].text.split("\n"))
    alike: dict[object, list[int]] = {}
    # Most pages are alone with their number of controls, and need no reading.
    counts = Counter(len(page.controls) for page in pages)
    for index, page in enumerate(pages):
        is_alone = counts[len(page.controls)] == 1
        earlier = [] if is_alone else alike.setdefault(hash((*page.controls, page.text.count("\n"))), [])
        twin = next((one for one in earlier[-_MAX_TWINS:] if _read_alike(lines(one), lines(index))), None)
        if twin is None:
            earlier.append(index)
        yield twin


def _read_alike(lines: Sequence[str], others: Sequence[str]) -> bool:
    return len(lines) == len(others) and all(
        _UNREAD.sub("", line) == _UNREAD.sub("", other)
        for line, other in zip(lines, others, strict=True)
        if line != other
    )


def _secret_fields(steps: Sequence[Step]) -> Iterator[tuple[int, str]]:
    """The index and kind of each step that types a secret."""
    kinds: list[str | None] = []
    for step in steps:
        if step.target:
            label = "password" if step.target.role == "password" else step.target.name[:MAX_NAME_CHARS]
            kinds.append(secrets.kind_of_field(label))
        else:  # Keys go to the field that has the focus.
            keeps_focus = kinds and steps[len(kinds) - 1].action in ("click", "focus", "press", "type")
            kinds.append(kinds[-1] if keeps_focus and step.action in ("fill", "type", "press") else None)
    pays = "card" in kinds or "cvv" in kinds
    for index, (step, kind) in enumerate(zip(steps, kinds, strict=True)):
        if not step.value:
            continue
        if pays and not kind and step.target and "expir" in step.target.name.lower():
            kind = "card_expiry"
        is_key = step.action == "press" and _KEY.fullmatch(step.value)
        is_choice = step.action == "select" and kind != "card_expiry"
        if step.secret:
            yield index, kind or "secret"
        elif (
            kind
            and secrets.can_be(step.value, kind)
            and not (step.action in _TYPES_NOTHING or is_key or is_choice)
        ):
            yield index, kind


def _fingerprint(goal: str, steps: Sequence[JudgedStep], answer: str | None) -> str:
    """Of redacted text only, so that it cannot be used to test guesses at a secret."""
    taken = [
        (step.action, step.target and (step.target.role, step.target.name), step.value, step.thought)
        for step in steps
    ]
    return hashlib.sha256(json.dumps([goal, taken, answer]).encode()).hexdigest()[:24]
