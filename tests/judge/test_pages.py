import html
import itertools
import lzma
import shutil

import pytest
from playwright.sync_api import sync_playwright

from awmd.core.judging.distil import distil
from awmd.core.model.line_cache import LineCache
from awmd.core.model.pages import CONTROL_ROLES, MAX_CONTROLS, digest
from awmd.core.model.runs import MAX_STEPS, parse_run
from tests.judge.reported import NOW, PASSED, cancellation, click, distilled, fill
from tests.support.corpus import corpus_file

AWKWARD_NAMES = [
    *("Save", 'Say "hi"', "It's", "Both ' and \"", "Note: this", "a #b", "{x}", "back\\slash", "/admin/"),
    *("\ue611 Cart", "no\xa0break", "zero\u200bwidth", "注文 😀", "- button", "[1] x", "long " * 70),
    "Mail ann@mail.example",
]
TABLE = """- main:
  - table:
    - row "Customer":
      - columnheader "Customer":
        - link "Sort"
    - 'row "Ann Lee: open"':
      - cell "Ann Lee":
        - link "Ann Lee"
      - cell "Help":
        - link "Help"
  - link "Help"
  - button "Next"
"""


def assert_every_target_is_in_the_digest(page):
    run = distilled(*(click(name, page=page) for name in AWKWARD_NAMES))

    assert run.pages[0].complete
    assert run.pages[0].controls == tuple(("button", step.target.name) for step in run.steps)
    assert run.pages[0] == digest(page)


def test_names_in_a_real_aria_snapshot_match_their_targets():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("chromium is not on PATH")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page()
        page.set_content("".join(f"<button>{html.escape(name)}</button>" for name in AWKWARD_NAMES))
        snapshots = [page.locator("body").aria_snapshot(), page.locator("body").aria_snapshot(mode="ai")]

    for snapshot in snapshots:
        assert_every_target_is_in_the_digest(snapshot)


@pytest.mark.parametrize("prefix", ["\n\t[a1] ", "\r\n\t[7] ", "\n\t", "\n  "])
def test_names_in_a_browsergym_tree_match_their_targets(prefix):
    buttons = "".join(f"{prefix}button {name!r}, clickable" for name in AWKWARD_NAMES)

    assert_every_target_is_in_the_digest(f"RootWebArea 'Shop'{buttons}")


def test_no_control_that_a_corpus_agent_used_seems_absent():
    with lzma.open(corpus_file("webarena.jsonl.xz")) as lines:
        runs = [distil(parse_run(line), "site", NOW, PASSED) for line in itertools.islice(lines, 60)]

    used = [(step.target, run.pages[step.page]) for run in runs for step in run.steps if step.target]
    checked = [(target, page) for target, page in used if target.role in CONTROL_ROLES and page.complete]
    assert len(checked) > 300
    assert [target for target, page in checked if (target.role, target.name) not in page.controls] == []


@pytest.mark.parametrize(
    "page",
    [
        "<html><button>Save</button></html>",
        "- text: Loading",
        '- button "Save"\n... (truncated)',
        "\n".join(f'- link "Item {number}"' for number in range(MAX_CONTROLS + 1)),
    ],
    ids=["html", "no controls", "cut short", "too many"],
)
def test_a_digest_that_may_lack_a_control_is_not_complete(page):
    assert not digest(page).complete


def test_a_password_that_is_also_a_buttons_name_does_not_make_the_button_look_gone():
    run = distilled(fill("Password", "Reports", page='- textbox "Password"\n- button "Reports"'))

    assert not run.pages[0].complete


@pytest.mark.parametrize(
    ("page", "wall"),
    [
        ('- heading "503 Service Temporarily Unavailable" [level=1]\n- text: nginx', "outage"),
        ("RootWebArea '502 Bad Gateway'\n\tStaticText 'nginx'", "outage"),
        ("- paragraph: We are down for maintenance until noon.", "outage"),
        ("RootWebArea 'Just a moment...'\n\t[3] checkbox 'Verify you are human'", "captcha"),
        ('- heading "One more step"\n- checkbox "I\'m not a robot"', "captcha"),
        ('- heading "Welcome"\n- textbox "User"\n- textbox "Password"\n- button "Sign in"', "login"),
        ('- heading "Sign in"\n- textbox "Email"\n- button "Next"', "login"),
        ('- heading "Page not found"\n- link "Home"', None),
        ('- heading "Order 503"\n- button "Cancel"', None),
        ('- heading "Account"\n- textbox "Password"\n- button "Save"\n- link "Log out"', None),
        ('- heading "Help with a bad gateway"\n' + "".join(f'- link "Post {n}"\n' for n in range(20)), None),
    ],
)
def test_walls_are_told_from_the_site_at_work(page, wall):
    assert digest(page).wall == wall


def test_a_name_that_stands_only_in_data_rows_is_marked():
    run = distilled(*(click(name, "link", page=TABLE) for name in ("Ann Lee", "Sort", "Help")))

    assert [step.in_row for step in run.steps] == [True, False, False]
    assert len(run.pages) == 1


def test_changed_is_known_only_where_the_run_shows_it():
    run = distilled(
        click("A", url="http://shop/a"),
        click("B", url="http://shop/b"),
        click("C", url="http://shop/b", page='- button "C"'),
        click("C", url="http://shop/b", page='- button "C"'),
        final={"page": "- alert: Done"},
    )

    assert [step.changed for step in run.steps] == [True, None, False, True]


def test_copies_share_a_fingerprint_and_other_runs_do_not():
    copy = cancellation(1, id="other", user="u-2", started_at="2026-01-01T00:00:00Z")
    prints = [
        distil(run, "shop", NOW, PASSED).fingerprint for run in (cancellation(1), copy, cancellation(2))
    ]

    assert prints[0] == prints[1] != prints[2]


def test_a_fingerprint_tells_nothing_about_a_secret():
    assert (
        distilled(fill("Password", "hunter2")).fingerprint
        == distilled(fill("Password", "hunter3")).fingerprint
    )


@pytest.mark.parametrize(
    "unit", ["1", "1 ", "a@", "a.", "://a:", "?a=", "\\", "] ", "password ", "- '", "eyJ"]
)
def test_every_text_is_bounded_however_it_repeats(unit):
    text = unit * (100_000 // len(unit))
    step = fill(text, text, url=text, thought=text, error=text, page=f"RootWebArea ''\n\t[1] link '{text}")

    run = distilled(step, step | {"page": f'- link "{text}', "secret": True}, goal=text[:20_000])

    assert len(run.model_dump_json()) < 25_000


def test_the_longest_run_with_a_secret_in_every_step_loses_them_all():
    steps = [fill("Password", f"pw-{n}-x", thought=f"Try pw-{n}-x") for n in range(MAX_STEPS)]

    assert "pw-" not in distilled(*steps).model_dump_json()


def test_the_cache_of_lines_keeps_no_long_line_and_no_endless_number():
    lengths = LineCache(len)
    assert [lengths["short"], lengths["long" * 1000]] == [5, 4000]
    assert list(lengths) == ["short"]
    assert all(lengths[str(number)] == len(str(number)) for number in range(100_000))
    assert len(lengths) < 50_000
