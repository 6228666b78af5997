"""What a run's pages and goal show of one of its steps."""

from awmd.core.model.evidence import JudgedRun, JudgedStep, PageDigest
from awmd.core.text import urls
from awmd.core.text.words import places_of, telling_terms, trimmed

# Beyond this a run is not read. It is far past the longest workflow.
MAX_RUN_STEPS = 200
_LEADS_ON = ("link", "tab", "menuitem", "treeitem")


def only_leads_on(step: JudgedStep) -> bool:
    """Whether it opens a page or a menu, and there is no sign that it does more."""
    if step.changes_data:
        return False
    role = step.target.role if step.target else ""
    return step.action in ("goto", "back", "hover") or (
        step.action == "click" and (role in _LEADS_ON or step.folds)
    )


def words_asked(run: JudgedRun) -> set[str]:
    """The goal's telling words, and every name of a control that the goal or an input holds whole."""
    inputs = (
        text for given in run.inputs.values() for text in ((given,) if isinstance(given, str) else given)
    )
    said = "\n".join([run.goal, *inputs])
    names = {step.name for step in run.steps[:MAX_RUN_STEPS] if places_of(trimmed(step.name), said)}
    return telling_terms(said) | names


def is_named(step: JudgedStep, said: set[str]) -> bool:
    target = step.target
    texts = (step.value, target.name, target.context) if target else (step.value,)
    return step.name in said or any(not said.isdisjoint(telling_terms(text)) for text in texts if text)


def stands_on(run: JudgedRun, index: int, other: int) -> bool:
    """Whether one step's control is on another step's page."""
    target, page = run.steps[index].target, run.page_at(run.steps[other].page)
    return bool(target and page and (target.role, target.name) in page.controls)


def looks_same(run: JudgedRun, index: int, other: int) -> bool:
    def reading(step: JudgedStep) -> int | None:
        page = run.page_at(step.page) or PageDigest()
        return step.page if page.same_as is None else page.same_as

    one, two = run.steps[index], run.steps[other]
    return one.page is not None and reading(one) == reading(two) and place_of(one) == place_of(two)


def place_of(step: JudgedStep) -> tuple[str, str]:
    address = urls.parse(step.url or "")
    return address.page, address.query
