"""The daemon's side of the rules that it shares with the executor."""

from hypothesis import given, settings
from hypothesis import strategies as st

from awmd.core.matching.targets import context_parts, fitting
from awmd.core.shared import urls
from awmd.core.shared.urls import path_fits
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


@settings(derandomize=True, max_examples=200)
@given(st.sampled_from(["", "https://", "http://["]), st.text("a:/?#[]%@\\ \n\ud800é"))
def test_any_text_can_be_read_as_an_address(start, rest):
    address = urls.parse(start + rest)

    assert "?" not in address.path
    assert urls.segments(start + rest)
    assert "/" not in (urls.host_of(start + rest) or "")
