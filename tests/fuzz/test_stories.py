"""A short, seeded run of the fuzzer. `python -m bench.fuzz` is the long one."""

from itertools import count

import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from awmd.core.model.errors import Defect
from bench.fuzz.choices import Choices
from bench.fuzz.story import Story
from tests.support.bugs import break_judging, break_learning


def test_no_sequence_of_runs_raises_in_judging_learning_or_serving(app_on_each_store):
    namespaces, stories = count(), []

    # Each try is a site's life, so shrinking would take minutes.
    @settings(max_examples=30, phases=[Phase.generate], report_multiple_bugs=False)
    @given(st.binary(min_size=1024, max_size=1024), st.lists(st.text(), max_size=4))
    def play(data, words):
        stories.append(Story(app_on_each_store, Choices(data, words), f"n{next(namespaces)}"))
        stories[-1].play()

    play()
    # Or the inputs would be testing little more than the parser.
    assert sum(bool(story.workflows_served) for story in stories) > len(stories) / 3
    assert any(story.contracts_served for story in stories)


@pytest.mark.parametrize("break_it", [break_judging, break_learning])
def test_the_fuzzer_sees_a_bug_that_the_daemon_would_set_aside(app, monkeypatch, break_it):
    break_it(monkeypatch, "Orders")
    with pytest.raises(Defect):
        Story(app, Choices(b""), "default").play()
