"""The daemon's side of the rules that it shares with the executor."""

from awmd.core.model.lines import Line, lines_of
from hypothesis import given, settings
from hypothesis import strategies as st

from awmd.core.matching.paths import path_fits, read_answer
from awmd.core.matching.targets import context_parts, fitting
from awmd.core.model.evidence import AnswerPlace
from awmd.core.text import urls
from awmd.core.text.words import plain, terms, words
from tests.support.vectors import vectors


@vectors("words")
def test_words(vector):
    assert plain(vector["text"]) == vector["plain"]


@given(st.text("aZ09_ -+#.\n", max_size=12))
@settings(max_examples=500)
def test_ascii_text_has_the_words_that_it_has_beside_another_script(text):
    assert words(text) == words(f"{text} «")
    assert terms(text) == terms(f"{text} «")


@vectors("names")
def test_names(vector):
    found = fitting(vector["template"], vector["names"], vector.get("arguments", {}), vector.get("goal", ""))
    assert found == vector["fitting"]


@vectors("contexts")
def test_contexts(vector):
    assert [list(part) for part in context_parts(vector["context"])] == vector["parts"]


@vectors("paths")
def test_paths(vector):
    assert path_fits(vector["template"], vector["url"]) == vector["fits"]


@vectors("lines")
def test_lines(vector):
    assert [list(line) for line in lines_of(vector["page"])] == vector["lines"]


@vectors("answers")
def test_answers(vector):
    lines = [Line(*line) for line in vector["lines"]]
    assert read_answer(AnswerPlace(**vector["place"]), lines, vector["arguments"]) == vector["answer"]


@settings(derandomize=True, max_examples=200)
@given(st.sampled_from(["", "https://", "http://["]), st.text("a:/?#[]%@\\ \n\ud800é"))
def test_any_text_can_be_read_as_an_address(start, rest):
    address = urls.parse(start + rest)

    assert "?" not in address.path
    assert urls.segments(start + rest)
    assert "/" not in (urls.host_of(start + rest) or "")
