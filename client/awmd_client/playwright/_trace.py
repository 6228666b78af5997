"""The evidence of one step. It is complete only at the run's end, since a page may save late."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from awmd_client._decoding import encoded
from awmd_client._run import Run
from awmd_client._shared.evidence import Evidence
from awmd_client.playwright._controls import Control, View
from awmd_client.playwright._forms import Forms
from awmd_client.playwright._set_off import Effects

_MOST_LINES = 30
_MOST_OPTIONS = 20


@dataclass(eq=False)
class Trace:
    before: View | None = None
    control: Control | None = None
    typed: str | None = None
    effects: Effects | None = None
    # What the page has come to say since.
    said: dict[tuple[str, str], None] = field(default_factory=dict)

    def hear(self, lines: Iterable[tuple[str, str]]) -> None:
        """A message that stood on an earlier document is news on this one."""
        old = self.before._forms.said if self.before else ()
        is_new_page = bool(self.effects and self.effects.navigated)
        news = (line for line in lines if line not in old or (is_new_page and line[0] != "line"))
        self.said.update(dict.fromkeys(news))

    def see(self, forms: Forms) -> None:
        self.hear(forms.said)
        if self.before and self.effects and self.effects.writes and self.effects.reader:
            old = self.before._forms
            self.hear(
                ("typed", one) for one in self.effects.reader.typed if forms.shows(one) > old.shows(one)
            )

    def report(self, run: Run) -> dict[str, Any]:
        """Its step's fields. The tokens that it finds are hidden in all of the run."""
        control, effects = self.control or Control("", ""), self.effects or Effects()
        writes = [sent for sent in effects.writes if not sent.was_withheld]
        for sent in writes:
            run._passwords.add(sent.reader.tokens_in(sent.request), kind="token")
        under_headings = {text for _, text in control.columns}
        evidence = Evidence(
            writes=tuple(sent.write for sent in writes),
            parts=control.parts,
            row=(
                *(one for one in control.columns if one[1]),
                *(("", one) for one in control.row if one not in under_headings),
            ),
            field=control.form_name,
            href=control.href,
            options=control.options if len(control.options) <= _MOST_OPTIONS else (),
            question=control.question,
            terms=control.terms if writes or self.typed else (),
            shown=tuple(self.before._forms.labels_of(self.typed)) if self.before and self.typed else (),
            was_shown=bool(self.before and self.typed and self.before._forms.shows(self.typed)),
            loads=effects.requests > 0,
            not_found=effects.not_found,
            download=next((download.suggested_filename for download in effects.downloads), None),
            said=tuple(sorted(self.said, key=lambda line: line[0] == "line"))[:_MOST_LINES] if writes else (),
        )
        return {"evidence": encoded(evidence), "changes_data": self.effects and effects.changes_data}
