import pytest

from awmd.core.judging.page_lines import by_relevance, readable_lines


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_snapshot_loses_its_markup_and_the_lines_that_say_nothing(newline):
    page = [
        "- main:",
        '  - link "Orders" [ref=e2] [cursor=pointer]:',
        "    - /url: /orders",
        "",
        "  - text: 3 open",
    ]

    assert readable_lines(newline.join(page)) == ['link "Orders":', "text: 3 open"]


def test_a_tree_loses_its_ids_and_text_that_repeats_its_parent():
    page = "RootWebArea 'Shop'\n[4] list ''\n[5] link 'Orders'\n\t\tStaticText 'Orders'\n\tStaticText '3'"

    assert readable_lines(page) == ["RootWebArea 'Shop'", "link 'Orders'", "'3'"]


def test_plain_text_keeps_a_line_of_one_word():
    assert readable_lines("Done\nThank you") == ["Done", "Thank you"]


def test_a_rare_word_comes_first_then_the_lines_beside_it():
    lines = [f"row {number}" for number in range(20)]
    lines[2], lines[10] = "subtotals", "Total"

    assert by_relevance(lines, {"total"})[:6] == [10, 9, 11, 12, 13, 0]


@pytest.mark.parametrize("line", ['alert "Saved"', 'checkbox "Gift" [checked]', "textbox 'To' value='Oslo'"])
def test_messages_and_the_state_of_fields_matter_to_any_task(line):
    assert by_relevance(["row", "row", "row", line], set())[0] == 3
