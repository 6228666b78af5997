"""What the model judge is shown of a run's pages."""

import pytest

from awmd.core.judging.distil import Distiller
from awmd.core.judging.page_lines import readable_lines
from awmd.core.judging.transcript import transcript
from tests.judge.reported import NOW, PASSED, click, fill, reported

MENU = "".join(f'- link "Menu entry {letter}"\n' for letter in "abcdefgh")


def texts(page):
    return [line.text for line in readable_lines(page)]


def shown(*steps, tokens=1000, **fields):
    run = reported(*steps, **fields)
    distiller = Distiller(run)
    return transcript(run, distiller.distil("shop", NOW, PASSED), distiller.redactor, tokens)


def table(rows):
    cells = [("columnheader", ("Order", "Total")), *(("cell", row) for row in rows)]
    return "".join(f'- row:\n  - {role} "{one}"\n  - {role} "{two}"\n' for role, (one, two) in cells)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_snapshot_loses_its_markup_and_the_lines_that_say_nothing(newline):
    page = ["\ufeff- main:", '  - link "Orders" [ref=e2]:', "    - /url: /orders", "", "  - text: 3 open"]

    assert texts(newline.join(page)) == ['link "Orders"', "3 open"]


def test_a_tree_loses_its_ids_and_text_that_repeats_its_parent():
    page = "RootWebArea 'Shop'\n[4] list ''\n[5] link 'Orders'\n\t\tStaticText 'Orders'\n\tStaticText '3'"

    assert texts(page) == ['title "Shop"', 'link "Orders"', "3"]


def test_plain_text_is_read_too():
    assert texts("Done\nThank you") == ["Done Thank you"]


@pytest.mark.parametrize(
    ("node", "line"),
    [
        ('- checkbox "Gift" [checked] [ref=e1]', 'checkbox "Gift" checked'),
        ("[1] checkbox 'Gift', checked='false'", 'checkbox "Gift"'),
        ("[1] textbox 'To' value='Oslo', required=False", "textbox \"To\" value='Oslo'"),
        ('- textbox "To" [ref=e1]: Oslo', 'textbox "To" : Oslo'),
    ],
)
def test_a_control_keeps_only_the_state_that_it_was_put_in(node, line):
    assert texts(node) == [line]


def test_a_row_is_one_line():
    assert texts(table([("17", "9.50")])) == ["row: Order | Total", "row: 17 | 9.50"]


def test_each_step_shows_what_it_changed_and_nothing_is_said_twice():
    form = MENU + '- heading "Draft"\n- text: Unsaved changes\n- textbox "Title"'
    steps = (
        click("New", "link", page=MENU, url="http://a/"),
        fill("Title", "Hello", page=form, url="http://a/new"),
        click("Save", page=f"{form}: Hello", url="http://a/new"),
    )
    saved = MENU + '- heading "Draft"\n- alert: Title is taken'

    lines = shown(*steps, final={"page": saved, "url": "http://a/new"}).splitlines()

    typed, sent = lines.index('+ textbox "Title" : Hello'), lines.index('3. click button "Save"')
    assert lines.index('2. fill textbox "Title" value "Hello"') < typed < sent
    assert {"+ alert : Title is taken", "- Unsaved changes", '| heading "Draft"'} <= set(lines[sent:])
    assert sum("Draft" in line for line in lines) == 1
    assert sum("Menu entry" in line for line in lines) <= 2


def test_the_row_behind_an_answer_is_shown_with_its_header_however_early_it_stood():
    rows = [(f"{number}", f"{number}.75") for number in range(1000, 1400)]
    others = (
        click("Next", "link", page=table(rows[at : at + 50]), url=f"http://a/{at}")
        for at in range(0, 400, 50)
    )

    text = shown(*others, final={"page": "- heading: Help", "answer": "It was 1033.75"}, tokens=600)

    assert "row: 1033 | 1033.75" in text and "row: Order | Total" in text
    assert len(text.encode()) <= 1800


def test_every_cut_is_marked():
    page = table([(f"{number}", "word " * 200) for number in range(50)])

    text = shown(fill("Note", "long " * 100), goal="goal " * 400, final={"page": page, "answer": "so " * 300})

    lines = text.splitlines()
    rows = [line for line in lines if "word" in line]
    assert all(line.rstrip('"').endswith("…") for line in (lines[0], lines[3], *rows, lines[-1]))
    assert sum(int(line[1:]) for line in lines if line.startswith("~")) == 50 - len(rows)


def test_a_run_with_no_last_page_says_so():
    assert "was not recorded" in shown(click("Save", page='- button "Save"'))
