"""What the API writes to Kafka: the run itself, with its pages and without its secrets."""

import json
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from awmd.core.judging.distil import Distiller, distil
from awmd.core.judging.whole_run import redact_run
from awmd.core.model.pages import Page
from awmd.core.model.runs import MAX_GOAL_CHARS, Run, parse_run
from awmd.pipeline.judge import Judge, JudgeOptions
from awmd.pipeline.redaction import Redaction
from tests.judge.reported import NOW, PASSED, click, fill, reported
from tests.judge.test_redaction import PIECES
from tests.support.corpus import corpus_file

CARD = "4111 1111 1111 1111"


def page_after(page, *steps):
    return redact_run(reported(*steps, final={"page": page})).run.final.page


@pytest.mark.parametrize(
    "page",
    [
        '- main:\n  - paragraph [ref=e2]: Paid with {}\r\n  - link "Card {}" [ref=e3]:\n    - /url: /c/{}',
        "- 'link \"Ann''s card: {}\" [ref=e3]':\n  - text: \"No. {}\"",
        "RootWebArea 'Bills'\n\t[4] textbox 'Note', value='Ann\\'s {}', focused\n\tStaticText \"Ann's {}\"",
        '- heading "Bills" [level=1]\nThe card {} was charged\n- img [alt={}]',
        "<p>Paid with {}</p>",
    ],
)
def test_a_secret_goes_from_anywhere_on_a_page_and_the_rest_stays_as_written(page):
    assert page_after(page.replace("{}", CARD)) == page.replace("{}", "[redacted:card]")


@pytest.mark.parametrize("gap", ["\u200b ", "\\u200b ", "\\xa0", "  "])
def test_a_secret_is_found_as_the_page_shows_it(gap):
    assert page_after(f'- link "{CARD.replace(" ", gap)}"') == '- link "[redacted:card]"'


@pytest.mark.parametrize("password", ["button", "ref", "e12", "level", "checked"])
def test_a_password_that_reads_as_markup_spoils_no_page(password):
    page = '- heading "Password" [level=2]\n- button "Save" [ref=e12]\n- checkbox "Keep" [checked]'

    assert page_after(page, fill("Password", password)) == page


def test_a_page_with_a_masked_control_is_not_taken_for_whole():
    run = redact_run(reported(fill("Password", "Save"), final={"page": '- button "Save"'})).run

    assert not Distiller(run, is_redacted=True).distil("shop", NOW, PASSED).pages[0].complete


def test_a_field_that_is_added_to_runs_is_covered():
    class Later(Run):
        notes: tuple[dict[str, str], ...] = ()

    run = Later(site="shop", goal="Use swordfish", steps=(), notes=({"paid": CARD, "password": "swordfish"},))

    assert redact_run(run).run.notes == ({"paid": "[redacted:card]", "password": "[redacted:password]"},)


def test_recorded_writes_lose_their_secrets_as_they_would_in_the_judge():
    sent = [
        {"name": "user[password]", "value": "swordfish"},
        {"name": "note", "value": CARD, "kind": "entry"},
    ]
    evidence = {"writes": [{"method": "POST", "fields": sent, "status": 200}], "said": [["line", CARD]]}
    run = reported(click("Pay", evidence=evidence))

    clean = redact_run(run).run

    assert b"swordfish" not in clean.to_json() and b"4111" not in clean.to_json()
    assert Distiller(clean, is_redacted=True).distil("shop", NOW, PASSED) == distil(run, "shop", NOW, PASSED)


def test_a_run_keeps_its_id_its_user_and_its_limits():
    goal = ("x " * MAX_GOAL_CHARS)[: MAX_GOAL_CHARS - 8] + " a@bc.de"
    run = reported(goal=goal, user="ann@mail.example", inputs={"to": [goal]})

    clean = parse_run(redact_run(run).run.to_json())

    assert (clean.key, clean.user) == (run.key, run.user)
    assert "a@bc.de" not in clean.model_dump_json()


@settings(max_examples=150)
@given(
    st.lists(st.lists(st.sampled_from([*PIECES, "- link ", "[1] "]), max_size=12).map("".join), min_size=3)
)
def test_any_run_stays_a_run(texts):
    first, second, third, *_ = texts
    run = reported(fill("Password", first, url=second, page=f"- link {third}"), goal=f"x{second}")

    assert parse_run(redact_run(run).run.to_json()).key == run.key


def test_public_runs_teach_the_same_as_without_it():
    with lzma.open(corpus_file("webarena.jsonl.xz")) as lines:
        runs = [parse_run(line) for line in lines.readlines()[::8]]
    changed = 0
    for run in runs:
        clean, kinds = redact_run(run)
        early = Distiller(clean, is_redacted=True).distil("shop", NOW, PASSED)
        late = distil(run, "shop", NOW, PASSED)
        assert (early.goal, early.steps, early.answer) == (late.goal, late.steps, late.answer)
        if clean.final.page:
            assert len(Page(clean.final.page).controls) == len(Page(run.final.page).controls)
        changed += bool(kinds)
    assert changed


def test_the_judge_searches_again_only_where_its_patterns_differ():
    raw = reported(goal=f"Pay EMP-4471 with {CARD}", outcome={"success": True}).to_json()
    judge = Judge(JudgeOptions(redact_patterns=[r"EMP-\d+"]), lambda _: {})

    assert judge.judge(raw, NOW, judge.redaction.stamp).goal == f"Pay EMP-4471 with {CARD}"
    assert judge.judge(raw, NOW, Redaction().stamp).goal == "Pay [redacted:secret] with [redacted:card]"


@pytest.mark.parametrize("keeps", [True, False])
def test_a_screenshot_goes_on_only_for_the_model(keeps):
    message = Redaction(keeps_screenshots=keeps).of_run(reported(final={"screenshot": "aGk="}))

    assert parse_run(message).final.screenshot == ("aGk=" if keeps else None)


WHOLE = json.dumps({"goal": f"Pay with {CARD}", "steps": [fill("Password", "swordfish"), click("Pay")]})


@pytest.mark.parametrize(
    "raw",
    [
        WHOLE.encode(),
        WHOLE.encode("utf-16"),
        WHOLE.replace('"goal"', '"gaol"').encode(),
        WHOLE.replace('"action": "fill", ', "").encode(),
        WHOLE.replace('"steps":', '"steps"').encode(),
        WHOLE.replace('"swordfish"', '"swordfish",').encode(),
        WHOLE[: WHOLE.index("swordfish") + 9].encode(),
        b"\0\0\0\0\1\xff" + WHOLE.encode(),
    ],
    ids=["no site", "UTF-16", "no goal", "no action", "no colon", "stray comma", "cut off", "binary"],
)
def test_a_refused_message_loses_its_secrets_however_broken_it_is(raw):
    letter = Redaction().of_refused(raw).decode()

    assert "Pay with [redacted:card]" in letter
    assert "4111" not in letter and "swordfish" not in letter
