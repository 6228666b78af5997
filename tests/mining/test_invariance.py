"""What is learned follows from the runs' evidence: not from their language, nor from a restart."""

import codecs
import re
from datetime import UTC, datetime, timedelta

from hypothesis import given, settings
from hypothesis import strategies as st

from awmd.core.learner import Learner, LearningOptions
from awmd.core.model.runs import Run
from awmd.core.site.site import Site
from awmd.core.text import slots
from awmd.pipeline.judge import Judge, JudgeOptions
from tests.mining.test_shapes import book, invite, ticket
from tests.support.memory import Memory
from tests.support.runs import add_product, cancel_order, confirmed, create_coupon, step

PEOPLE = st.lists(
    st.sampled_from(["Ada", "Bram", "Cyra", "Dina", "Eno"]), min_size=2, max_size=4, unique=True
)
TITLES = st.sampled_from(["Slow", "Dark room", "Loud", "Lamp"])


def with_detour(document):
    detour = [step("click", "link", "Help", "/"), {"action": "back", "url": "https://shop.example/help"}]
    return document | {"steps": [*detour, *document["steps"]]}


ONE_RUN = st.one_of(
    st.integers(10, 99).map(cancel_order),
    st.integers(10, 99).map(cancel_order).map(confirmed),
    st.integers(10, 99).map(cancel_order).map(with_detour),
    st.integers(10, 99).map(lambda number: cancel_order(number, success=False)),
    TITLES.map(add_product),
    st.sampled_from(["MAY", "JUNE"]).map(create_coupon),
    PEOPLE.map(lambda names: invite(*names)),
    st.integers(2, 5).map(book),
    st.builds(ticket, TITLES, st.sampled_from([None, "bug", "idea"])),
)
START = datetime(2026, 1, 1, tzinfo=UTC)
RUNS = st.lists(ONE_RUN, min_size=2, max_size=8).map(
    lambda runs: [
        one | {"id": str(at), "started_at": (START + timedelta(minutes=at)).isoformat()}
        for at, one in enumerate(runs)
    ]
)
LATIN, CYRILLIC = "abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопярстувшжыз"
LANGUAGES = st.sampled_from(
    [
        lambda text: codecs.encode(text, "rot13"),
        lambda text: text.translate(str.maketrans(LATIN + LATIN.upper(), CYRILLIC + CYRILLIC.upper())),
    ]
)


def translated(document, language):
    """Every word of the goal, the controls, the values and the pages, and none of the format's own."""

    def page(text):
        return text and re.sub(r'(?<=").*(?=")|(?<=: ).*', lambda found: language(found[0]), text)

    def one_step(step):
        target = step.get("target")
        return step | {
            "target": target and target | {"name": language(target["name"])},
            "value": step.get("value") and language(step["value"]),
            "page": page(step.get("page")),
        }

    final = {"page": page(document.get("final", {}).get("page"))}
    steps = list(map(one_step, document["steps"]))
    return document | {"goal": language(document["goal"]), "steps": steps, "final": final}


def structure(workflow):
    def numbers(text):
        return [workflow.parameters.index(name) for name in slots.names(text)]

    steps = [
        (
            one.action,
            numbers(one.target.name),
            numbers(one.value),
            one.optional,
            not one.needs,
            not one.repeat,
        )
        for one in workflow.steps
    ]
    return repr((steps, len(workflow.goals), workflow.end is None, workflow.caveat))


@settings(max_examples=40)
@given(RUNS, LANGUAGES)
def test_renaming_every_control_and_translating_every_goal_leaves_the_structure(runs, language):
    own, foreign = Memory(*runs), Memory(*(translated(one, language) for one in runs))

    assert sorted(map(structure, foreign.workflows)) == sorted(map(structure, own.workflows))


def learned(runs, *, is_reloaded):
    site, stored = Site("default", "shop"), {}
    learner = Learner(site, LearningOptions(), {})
    for run in runs:
        learner.observe(run, run.at)
        for kind, ledger in site.ledgers.items():
            entries = stored.get(kind, {}) | ledger.take_changes()
            stored[kind] = {key: body for key, body in entries.items() if body}
        site.mark_saved()
        if is_reloaded:
            site.ledgers, site.stored_ledgers = {}, dict(stored)
            learner = Learner(site, LearningOptions(), {})
    return site.stable, {kind: entries for kind, entries in stored.items() if entries}


@settings(max_examples=25)
@given(RUNS)
def test_a_learner_that_is_reloaded_after_every_run_equals_a_warm_one(runs):
    judge = Judge(JudgeOptions(), lambda namespace: {})
    judged = [judge.judge_run(Run.from_document(one), START + timedelta(hours=1)) for one in runs]

    assert learned(judged, is_reloaded=True) == learned(judged, is_reloaded=False)
