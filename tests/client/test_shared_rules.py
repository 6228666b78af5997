"""The client's side of the rules that it shares with the daemon."""

from awmd_client import AnswerPlace
from awmd_client._shared.names import Reading
from awmd_client._shared.urls import path_fits
from awmd_client.playwright._expected import read_answer
from awmd_client.playwright._lines import Line, lines_of
from tests.support.vectors import vectors


@vectors("paths")
def test_paths_fit_as_the_daemon_expects(vector):
    assert path_fits(vector["template"], vector["url"]) is vector["fits"]


@vectors("lines")
def test_a_page_has_the_lines_that_the_daemon_learned_from(vector):
    assert list(map(list, lines_of(vector["page"]))) == vector["lines"]


@vectors("answers")
def test_an_answer_is_read_where_the_daemon_found_it(vector):
    place, reading = AnswerPlace(**vector["place"]), Reading(vector["arguments"])
    assert read_answer(place, [Line._make(line) for line in vector["lines"]], reading) == vector["answer"]
