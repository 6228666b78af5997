"""Finds the workflows that a run asks for, among all that a site serves or has learned."""

from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import islice

from awmd.core.matching.targets import frame
from awmd.core.model.workflows import Workflow
from awmd.core.retrieval.asks import Ask
from awmd.core.site.candidates import candidates_of
from awmd.core.site.history import Snapshot
from awmd.core.site.site import Site
from awmd.core.text import slots
from awmd.core.text.words import terms, without_counts

_TERMS_LOOKED_UP = 4
_MOST_FOUND = 24


class Known:
    """Its cost does not grow with their number."""

    def __init__(self, site: Site, retired: Mapping[str, Workflow]) -> None:
        """`retired` are those that drift has taken out of service. It is read as it changes."""
        self._site, self._retired = site, retired
        self._candidates = candidates_of(site)
        self._postings = defaultdict[str, set[str]](set)
        self._terms: dict[str, set[str]] = {}
        self._seen = Snapshot(), Snapshot()
        self.note([*self._candidates, *retired])

    def revisions(self, id: str) -> list[Workflow]:
        """What is in service first, and what has been learned last."""
        site, candidate = self._site, self._candidates.get(id)
        served = site.stable.workflows.get(id), site.head.workflows.get(id), self._retired.get(id)
        found = filter(None, (*served, candidate.workflow if candidate else None))
        return list({one.revision: one for one in found if one.kind == "workflow" and one.steps}.values())

    def is_served(self, id: str) -> bool:
        """Or was, until drift took it out."""
        return id in self._site.stable.workflows or id in self._site.head.workflows or id in self._retired

    def has_control(self, role: str, name: str) -> bool:
        """Whether one of their ways uses it."""
        self._catch_up()
        return bool(self._postings.get(f"{role} {without_counts(name)}"))

    def ids(self) -> list[str]:
        return sorted(self.unordered_ids())

    def unordered_ids(self) -> Iterable[str]:
        self._catch_up()
        return self._terms

    def note(self, ids: Iterable[str]) -> None:
        """What has been learned for these has changed."""
        for id in ids:
            revisions = self.revisions(id)
            wordings = {goal for one in revisions for case in one.as_cases for goal in case.goals}
            own = {term for goal in wordings for term in terms(" ".join(slots.split(goal)[0]))}
            own |= {f"task {name}" for one in revisions for name in (one.task, one.name) if name}
            steps = (
                step for one in revisions for case in one.as_cases for way in case.ways for step in way.steps
            )
            own |= {f"{step.target.role} {frame(step.target.name)}" for step in steps if step.target}
            for term in self._terms.pop(id, set()) - own:
                self._postings[term].discard(id)
            for term in own:
                self._postings[term].add(id)
            self._terms |= {id: own} if revisions else {}

    def near(self, ask: Ask) -> list[str]:
        """Those for the task that it names, and those whose wordings share its goal's rarest words."""
        self._catch_up()
        known = sorted((len(ids), term) for term in terms(ask.goal) if (ids := self._postings.get(term)))
        wanted = [
            f"task {ask.task}",
            *(term for size, term in known[:_TERMS_LOOKED_UP] if size <= 4 * _MOST_FOUND),
        ]
        found = (id for term in wanted for id in sorted(self._postings.get(term, ())))
        return list(islice(dict.fromkeys(found), _MOST_FOUND))

    def _catch_up(self) -> None:
        now = self._site.stable, self._site.head
        # With no canary out, the two are one.
        are_one = now[0] is now[1] and self._seen[0] is self._seen[1]
        for old, new in islice(zip(self._seen, now, strict=True), 1 if are_one else 2):
            self.note(old.changes_to(new.workflows) if old is not new else ())
        self._seen = now
