"""Which stretches of a goal are values, where no second run says."""

from collections.abc import Iterator, Sequence

from awmd.core.shared import urls
from awmd.core.shared.templates import holds
from awmd.core.tasks.lessons import Lesson, is_one_slot
from awmd.core.tasks.stretches import Stretch, Stretches


def guessed_from_writes(base: Stretches, everyone: Sequence[Stretches]) -> Iterator[Stretch]:
    """With no second run to compare: what a step chose, if a write or the answer's place has it too."""
    example = base.example
    others = [one.example.goal for one in everyone if one is not base]
    fields = [one for write in example.writes if not write.cause for one in write.fields]
    for stretch in (one for one in base.all if not one.use.is_sure):
        text, step = str(stretch.value), stretch.use.step
        lesson, is_wordy = Lesson(example, {"v": text}), text.replace(" ", "").isalpha()
        # A goal begins with what to do, and the task's other goals have the site's own words too.
        if is_wordy and (not stretch.start or any(holds(goal, text) for goal in others)):
            continue
        is_a_records = not is_wordy or not step or step.in_row or step.has_namesakes
        carriers = [one for one in fields if lesson.slots_in(one) and one.kind != "button"]
        # A path and a hidden field have the name of a menu's entry as well as that of a record.
        whole = [one for one in carriers if is_one_slot(lesson.template_for(one.value or "")) or one.names]
        is_a_name = bool(whole) and (bool(others) or not text.islower())
        is_set = any(not (one.seen or one.name.startswith("/")) for one in carriers)
        is_answers = bool(example.places) and not (is_wordy and text.islower() and not stretch.use.is_in_row)
        if (
            is_a_name
            or is_set
            or (is_a_records and (carriers or (stretch.use.is_in_row and step)))
            or is_answers
        ):
            yield stretch


def guessed_from_steps(base: Stretches, everyone: Sequence[Stretches]) -> Iterator[Stretch]:
    """With no second run and no write: what a step chose by the goal's words, but for commands and menus."""
    others = [one.example.goal for one in everyone if one is not base]
    pages = filter(None, (*(one.url for one in base.example.steps), base.example.final_url))
    # An address names the kind of thing, such as "orders", before the thing.
    records = {path[-1] for path in map(urls.segments, pages) if len(path) > 1}
    for stretch in (one for one in base.all if not one.use.is_sure):
        text, step = str(stretch.value), stretch.use.step
        is_wordy = text.replace(" ", "").isalpha()
        if not step or (is_wordy and (not stretch.start or any(holds(goal, text) for goal in others))):
            continue
        is_a_name = text == stretch.use.text and not text.islower()
        is_last = step is base.example.steps[-1]
        is_command = (
            step.role in ("button", "tab") or (is_last and step.role == "menuitem") or step.has_namesakes
        )
        is_a_record = text.casefold() in records
        is_a_kind = step.url and text.isalpha() and not (is_a_name or is_a_record or step.role == "menuitem")
        is_command |= step.stays and not (step.in_row or is_a_record or step.role == "menuitem")
        is_its_row = stretch.use.is_in_row and stretch.use.text != step.name
        if not is_wordy or (is_its_row and not is_a_kind) or not (is_command or is_a_kind):
            yield stretch


def without_sites_own(
    stretches: Sequence[Stretch], base: Stretches, everyone: Sequence[Stretches]
) -> list[Stretch]:
    """A word that every run of the task chose or passed, also where no goal had it, is no value."""
    others = [one for one in everyone if one is not base and one.example.is_recorded]

    def is_sites_own(stretch: Stretch) -> bool:
        text, step = str(stretch.value), stretch.use.step
        if not text.replace(" ", "").isalpha() or (step and step.has_own_text):
            return False
        # With no run to compare, the word that a goal begins with says what to do.
        if not others:
            return base.example.is_recorded and not stretch.start and " " not in text
        have_it = (
            one.is_followed(text) or any(holds(step.url or "", text) for step in one.example.steps)
            for one in others
        )
        asks = (f"{one.example.goal} {[*one.example.inputs.values()]}" for one in others)
        return all(have_it) and not all(holds(ask, text) for ask in asks)

    return [one for one in stretches if not is_sites_own(one)]
