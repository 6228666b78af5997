"""The store against a model that keeps a whole copy of every version."""

import uuid
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from awmd.core.model.errors import Conflict
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow
from awmd.core.site.history import Cause
from awmd.core.site.summary import Standing
from tests.support.stores import contents

CAUSE = Cause("edit", "a test", datetime(2026, 1, 1, tzinfo=UTC))


def workflow(id, text):
    return Workflow(id=id, name=id, description=text, steps=(WorkflowStep(action="fill", value=text),))


def load(store, name):
    with store.database.read() as connection:
        return store.sites.load(connection, "default", name)


def save(store, site):
    with store.database.write() as connection:
        return store.sites.save(connection, site)


texts = st.sampled_from(["a", "b", "日本語", "'; DROP TABLE sites; --", "nul\x00"])
changes = st.dictionaries(st.sampled_from("wxyz"), st.none() | texts, min_size=1).map(
    lambda chosen: {id: text and workflow(id, text) for id, text in chosen.items()}
)
operations = st.one_of(
    st.tuples(st.sampled_from(["publish", "start_canary"]), changes),
    st.tuples(st.just("restore"), st.integers(0, 50)),
    st.tuples(st.just("note"), st.tuples(st.sampled_from("pq"), st.none() | st.floats(0, 1))),
    st.tuples(st.sampled_from(["promote", "commit"]), st.none()),
)


@settings(max_examples=40)
@given(st.lists(operations, max_size=25))
def test_every_version_reads_back_as_it_was_made(store, sequence):
    name = uuid.uuid4().hex
    site, made, notes, parents = load(store, name), [{}], {}, {}
    for operation, argument in [*sequence, ("commit", None)]:
        stable = site.stable.version
        if operation in ("publish", "start_canary"):
            getattr(site, operation)(argument, CAUSE)
        elif operation == "restore":
            site.restore(made[argument % len(made)], CAUSE)
        elif operation == "promote":
            site.promote(CAUSE)
        elif operation == "note":
            key, score = argument
            for entries in (notes, site.ledger("standing", Standing)):
                entries.pop(key, None)
                entries.update({} if score is None else {key: Standing(score=score)})
        for version, changed in site.new_versions:
            if version.version == len(made):
                made.append({id: one for id, one in (made[-1] | dict(changed)).items() if one})
                # Publishing beside a canary makes two versions, and the first is stable before the second.
                parents[version.version] = stable
                stable = version.version
        if operation == "commit":
            site_id, before, site = save(store, site), site, load(store, name)
            assert (site.stable, site.canary) == (before.stable, before.canary)
            assert dict(site.ledger("standing", Standing)) == notes

    history, _ = store.versions.page(site_id)
    assert [(one.version, one.parent) for one in history] == sorted(parents.items(), reverse=True)
    assert [store.versions.snapshot(site_id, number).workflows for number in range(len(made))] == made
    assert site.head.version == len(made) - 1


def test_the_second_of_two_writers_conflicts_and_leaves_nothing(store):
    for round in ("new site", "stored site"):
        first, second = load(store, "shop"), load(store, "shop")
        first.publish({"a": workflow("a", round)}, CAUSE)
        second.publish({"b": workflow("b", round)}, CAUSE)
        save(store, first)
        before = contents(store)
        with pytest.raises(Conflict):
            save(store, second)
        assert contents(store) == before


def test_a_failure_in_mid_commit_leaves_no_half_version(store):
    site, before = load(store, "shop"), contents(store)
    site.publish({"a": workflow("a", "one")}, CAUSE)
    with pytest.raises(ZeroDivisionError), store.database.write() as connection:
        store.sites.save(connection, site) / 0
    assert contents(store) == before


def test_storage_grows_with_changes_and_not_with_versions_times_workflows(store):
    site = load(store, "shop")
    site.publish({f"w{number}": workflow(f"w{number}", "first") for number in range(100)}, CAUSE)
    for number in range(50):
        site.publish({"w0": workflow("w0", f"text {number}")}, CAUSE)
    save(store, site)
    rows = contents(store)
    assert [len(rows[table]) for table in ("versions", "revisions", "memberships")] == [51, 150, 150]
