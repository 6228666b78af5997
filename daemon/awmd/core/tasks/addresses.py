"""A run's addresses as texts with slots."""

import re
from collections.abc import Sequence
from functools import cached_property
from urllib.parse import quote, unquote, unquote_plus

from awmd.core.model.steps import WorkflowStep
from awmd.core.shared import templates, urls
from awmd.core.tasks.examples import TO_AN_ADDRESS
from awmd.core.tasks.lessons import Lesson, is_one_slot, remembered
from awmd.core.text import slots


class Addresses:
    """Of the lessons of one task. An address of the origin at which its run began is given as a path."""

    def __init__(self, lessons: Sequence[Lesson]) -> None:
        self._lessons = lessons
        # Runs pass the same pages again and again. A cached method would be a cycle for the collector.
        self._wholes: dict[tuple[str, Lesson], str] = {}
        self._pages: dict[tuple[str, Lesson], str] = {}
        self._counts: dict[str, int] = {}
        self._parts = {one: _parts_of(one) for one in lessons}
        # The parts of the start's address that every run kept to its last step, as a tenant's name is kept.
        self._kept = [name for name in lessons[0].start if all(_keeps(one, name) for one in lessons)]

    def pinned(self, steps: Sequence[WorkflowStep]) -> tuple[tuple[str, str], ...]:
        """Those that never varied, and that these steps go to.

        Another start might call for other addresses.
        """
        gone_to = [urls.start_values(step.value or "") for step in steps if step.action in TO_AN_ADDRESS]
        taught = ((name, self._lessons[0].start[name]) for name in self._kept if not self._varies(name))
        return tuple((name, text) for name, text in taught if any(one.get(name) == text for one in gone_to))

    def whole(self, url: str, lesson: Lesson) -> str:
        """With slots in its path, its query and its fragment."""
        if (url, lesson) not in self._wholes:
            self._wholes[url, lesson] = self._whole(url, lesson)
        return self._wholes[url, lesson]

    def _whole(self, url: str, lesson: Lesson) -> str:
        address = urls.parse(url)
        rest = (
            address.path
            + f"?{address.query}" * bool(address.query)
            + f"#{address.fragment}" * bool(address.fragment)
        )
        # A part that the goal names is not the caller's to choose.
        free = (name for name in self._kept if not templates.holds(lesson.example.goal, lesson.start[name]))
        from_start = {lesson.start[name]: f"{{{name}}}" for name in free if self._varies(name)}
        pieces, is_query = [], False
        for piece in re.split(r"([/?&#]|(?<=[?&])[^=&]*=)", rest):
            is_query = (is_query or piece == "?") and piece != "#"
            text = (unquote_plus if is_query else unquote)(piece)
            slotted = (
                ""
                if not piece or piece[-1] in "/?&#="
                else from_start.get(text) or self._slotted(text, lesson)
            )
            pieces.append(_quoted(slotted) if templates.names(slotted) else templates.escape(piece))
        return self._origin(url, lesson) + ("".join(pieces) or "/")

    def page(self, url: str, lesson: Lesson) -> str:
        """Its path, with `*` for an id that the goal does not give, and for what is its user's own."""
        if (url, lesson) not in self._pages:
            self._pages[url, lesson] = self._page(url, lesson)
        return self._pages[url, lesson]

    def _page(self, url: str, lesson: Lesson) -> str:
        own, user = self.whole(urls.parse(url).page, lesson).split("/"), lesson.example.source.user
        others = [
            path for one, paths in self._paths.items() if one.example.source.user != user for path in paths
        ]
        differing = (
            [at for at, part in enumerate(path) if part != own[at]]
            for path in others
            if len(path) == len(own)
        )
        # The first part says what kind of page it is.
        personal = {found[0] for found in differing if len(found) == 1 and found[0] > 1 and own not in others}
        parts = (
            "*" if (re.search(r"\d", part) or at in personal) and not templates.names(part) else part
            for at, part in enumerate(own)
        )
        return self._origin(url, lesson) + "/".join(parts)

    def onward(self, url: str, here: str, lesson: Lesson) -> str:
        """`whole`, but from a record's page to one of its own, with `*` for the id that both have."""
        address = self.whole(url, lesson)
        own = self._origin(here, lesson) + self.whole(urls.parse(here).page, lesson)
        page, rest = self.page(here, lesson), urls.beyond(own, address)
        return page.rstrip("/") + rest if rest and "*" in page and self._is_chosen(here, lesson) else address

    def _is_chosen(self, url: str, lesson: Lesson) -> bool:
        """A page that every run had, such as /v2/orders, is the site's own."""
        page = urls.parse(url).page
        return any(all(urls.parse(s.url or "").page != page for s in one.steps) for one in self._lessons)

    def gone_to(self, url: str, lesson: Lesson) -> str:
        """For guidance: without the query's parts in which runs differ for no reason of their goals."""
        path, _, query = self.whole(url, lesson).partition("?")
        steps = ((one, step) for one in self._lessons for step in one.steps if step.action in TO_AN_ADDRESS)
        theirs = (self.whole(step.value or "", one).partition("?") for one, step in steps)
        alike = [set(other.split("&")) for same, _, other in theirs if same == path]
        kept = [one for one in query.split("&") if templates.names(one) or sum(one in o for o in alike) > 1]
        return path + "?" * any(kept) + "&".join(kept) if len(alike) > 1 else path + "?" * bool(query) + query

    @cached_property
    def _paths(self) -> dict[Lesson, list[list[str]]]:
        if len({one.example.source.user for one in self._lessons}) < 2:
            return {}
        pages = {one: {urls.parse(step.url or "").page for step in one.steps} for one in self._lessons}
        return {one: [self.whole(page, one).split("/") for page in own] for one, own in pages.items()}

    def start(self, lesson: Lesson) -> str:
        """With `*` for the parts in which the runs' starts differ, unless the goal names them."""
        own, *others = (
            self.whole(urls.parse(one.example.start_url).page, one).split("/")
            for one in (lesson, *self._lessons)
        )
        alike = [other for other in others if len(other) == len(own)]

        def is_fixed(at: int, part: str) -> bool:
            is_said = templates.holds(lesson.example.goal, re.sub("[-_]", " ", unquote(part)))
            is_given = any(
                not name.startswith(templates.START + templates.SPELLED) for name in templates.names(part)
            )
            return all(other[at] == part for other in alike) or (
                lesson.example.is_recorded and (is_said or is_given)
            )

        return "/".join(part if is_fixed(at, part) else "*" for at, part in enumerate(own))

    def opening(self, lesson: Lesson, steps: Sequence[WorkflowStep]) -> str | None:
        """The whole address at which it began, where only its query has some value of the goal."""
        url = self.whole(lesson.example.start_url, lesson)
        used = {templates.slot_of(name) for step in steps for name in step.parameters}
        in_query = set(map(templates.slot_of, templates.names(urls.parse(url).query)))
        return url if in_query.intersection(lesson.slots) - used else None

    def _slotted(self, text: str, lesson: Lesson) -> str:
        """One word is its own slug and its own lower case, so other runs say which is meant."""
        likeliest = lesson.template_for(text)
        if not templates.names(likeliest):
            return likeliest
        # A part that a run with other values had too is the site's own.
        if any(text in parts and not _follows_goal(text, one) for one, parts in self._parts.items()):
            return text
        alike = [likeliest, *(one for one in lesson.templates_for(text) if is_one_slot(one))]
        return max(dict.fromkeys(alike), key=self._runs_with)

    def _runs_with(self, template: str) -> int:
        if template not in self._counts:
            found = (templates.fill(template, one.values) in parts for one, parts in self._parts.items())
            self._counts[template] = sum(found)
        return self._counts[template]

    def _varies(self, name: str) -> bool:
        return len({one.start[name] for one in self._lessons}) > 1

    @staticmethod
    def _origin(url: str, lesson: Lesson) -> str:
        origin = urls.parse(url).origin
        return "" if origin == urls.parse(lesson.example.start_url).origin else origin


@remembered
def _parts_of(lesson: Lesson) -> set[str]:
    visited = {step.url or "" for step in lesson.steps}
    return {unquote_plus(part) for url in visited for part in re.split("[/?&=#]", url)}


def _follows_goal(text: str, lesson: Lesson) -> bool:
    """As a value, or as one item of a list."""
    lists = ((slot, items) for slot, items in lesson.slots.items() if not isinstance(items, str))
    narrowed = (lesson.with_item(slot, item) for slot, items in lists for item in items)
    return bool(lesson.templates_for(text)) or any(one.templates_for(text) for one in narrowed)


def _keeps(lesson: Lesson, name: str) -> bool:
    last = urls.start_values(lesson.steps[-1].url or "") if lesson.steps else {}
    return (
        name in lesson.start
        and last.get(name) == lesson.start[name]
        and not lesson.templates_for(lesson.start[name])
    )


def _quoted(template: str) -> str:
    literals, names = slots.split(template)
    return "".join(
        quote(text, safe=":,@") + (f"{{{name}}}" if name else "")
        for text, name in zip(literals, [*names, ""], strict=True)
    )
