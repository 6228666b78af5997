"""A short, seeded run of the fuzzer on the readers of requests."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from awmd_client.playwright._requests import graphql_operation
from bench.fuzz.requests import check


@settings(max_examples=300)
@given(st.binary(min_size=256, max_size=256))
def test_typed_values_are_read_as_they_were_sent_and_no_damage_raises(data):
    check(data)


@pytest.mark.parametrize(
    ("text", "operation"),
    [
        ("#" * 5000, None),
        ("# " * 5000, None),
        ("# no query { here }", None),
        ("# note\r\n  # another\nmutation Go { a }", "Go"),
    ],
    ids=["signs", "signs and spaces", "only a comment", "comments"],
)
def test_only_what_follows_the_comments_says_whether_a_query_field_is_graphql(text, operation):
    assert graphql_operation([("query", text)]) == operation
