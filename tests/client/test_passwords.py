import gzip
from urllib.parse import quote_plus

import pytest

from awmd_client._passwords import Passwords, without_passwords
from tests.client.servers import MEMORY, Stand
from tests.support.passwords import PREFILLED, STATED, TALK

SECRET = 'tr0ub "4&dor'


@pytest.mark.parametrize(
    "goal",
    [
        'Log in with the password "hunter22"',
        "Log in as ann, password: hunter22.",
        "The password is hunter22",
        "Type 'hunter22' into the password field",
        "Sign in with password hunter22 and look around",
        "Open https://ann:hunter22@shop.example/",
    ],
)
def test_a_password_in_the_goal_leaves_in_neither_the_query_nor_the_report(stand, connect, goal):
    client = connect(stand.url)
    client.start(goal, site="shop").finish()
    assert client.flush(60)
    assert "hunter22" not in stand.overheard
    assert stand.runs[0]["goal"] == goal.replace("hunter22", "[redacted:password]")


@pytest.mark.parametrize("goal", ["Open the password page", "Check that the password is required"])
def test_talk_of_passwords_is_left_alone(stand, connect, goal):
    client = connect(stand.url)
    client.start(goal, site="shop").finish()
    assert client.flush(60)
    assert stand.runs[0]["goal"] == goal


@pytest.mark.parametrize("field", [{"name": "Password"}, {"context": "Kennwort"}, {"secret": True}])
def test_a_typed_password_is_taken_out_of_every_field_before_it_touches_the_disk(tmp_path, connect, field):
    with connect(Stand().url).start("Log in", site="shop") as run:
        run.step("click", role="link", name="Log in", thought=f"I will type {SECRET}")
        run.step("fill", role="textbox", value=SECRET, error=f"cannot fill {SECRET!r}", **field)
        run.finish(url=f"https://shop.example/?p={quote_plus(SECRET)}", page='- text: "tr0ub \\"4&dor"')
    (file,) = (tmp_path / "spool").glob("*.gz")
    spooled = gzip.decompress(file.read_bytes()).decode()
    assert "tr0ub" not in spooled
    assert spooled.count("[redacted:password]") == 5


def test_a_password_that_the_browser_filled_in_is_found_on_the_page(stand, connect):
    client = connect(stand.url)
    client.start("Log in", site="shop").finish(page='- textbox "Password": hunter22\n- button "Go"')
    assert client.flush(60)
    assert stand.runs[0]["final"]["page"] == '- textbox "Password": [redacted:password]\n- button "Go"'


def reported(**run):
    return without_passwords(run, Passwords())


@pytest.mark.parametrize("spelling", STATED)
def test_the_client_knows_each_spelling_that_the_judge_knows(spelling):
    for password in ("swordfish", "sunflower_Tiger", "Tr0ub4dor!x"):
        assert reported(goal=spelling.format(password))["goal"] == spelling.format("[redacted:password]")


@pytest.mark.parametrize("goal", TALK)
def test_the_client_spares_the_talk_that_the_judge_spares(goal):
    assert reported(goal=goal)["goal"] == goal


@pytest.mark.parametrize("page", PREFILLED, ids=range(len(PREFILLED)))
def test_a_prefilled_password_is_found_however_the_page_writes_it(page):
    assert reported(final={"page": page})["final"]["page"] == page.replace("swordfish", "[redacted:password]")


@pytest.mark.parametrize(
    ("password", "url", "expected"),
    [
        ("admin", "https://admin.shop.example/admin", "https://admin.shop.example/[redacted:password]"),
        ("admin", "https://ann:admin@admin.shop.example/", "https://admin.shop.example/"),
        ("8080", "http://shop.example:8080/?p=8080", "http://shop.example:8080/?p=[redacted:password]"),
        ("https", "https://shop.example/", "https://shop.example/"),
        ("x", "/in?next=%2F%3Fpwd%3Dabc1%26a%3D1", "/in?next=%2F%3Fpwd%3D[redacted:password_2]%26a%3D1"),
        ("x", "/in?pwd=abc%26def&a=abc", "/in?pwd=[redacted:password_2]&a=abc"),
    ],
)
def test_an_address_loses_its_passwords_and_keeps_its_host(password, url, expected):
    run = reported(steps=[{"action": "fill", "value": password, "secret": True, "url": url}])

    assert run["steps"][0]["url"] == expected


def test_an_address_with_too_many_passwords_to_follow_keeps_only_its_host():
    url = "https://shop.example/?" + "&".join(f"pwd=secret-{number}-x" for number in range(200))

    assert reported(final={"url": url})["final"] == {"url": "https://shop.example"}


def test_a_goal_with_too_many_passwords_to_follow_is_hidden_whole():
    goal = " ".join(f"password: secret-{number}-x" for number in range(200))

    assert reported(goal=goal)["goal"] == "[redacted:password_101]"


def test_pages_with_too_many_passwords_to_follow_are_left_out():
    page = "".join(f'- textbox "Password": secret-{number}-x\n' for number in range(3000))

    assert reported(final={"page": page, "answer": "Done"})["final"] == {"answer": "Done"}


def test_served_arguments_get_their_passwords_back(stand, connect):
    stand.memory = MEMORY | {"workflows": [{"id": "w1", "arguments": {"code": "[redacted:password]"}}]}
    run = connect(stand.url).start("Unlock it with opensesame", site="shop", secrets=["opensesame"])
    assert run.memory.workflows[0].arguments == {"code": "opensesame"}
    assert "opensesame" not in stand.overheard + repr(run.memory)


def test_both_passwords_of_a_change_are_hidden():
    goal = reported(goal="Change my password from hunter22 to swordfish9")["goal"]
    assert goal == "Change my password from [redacted:password] to [redacted:password_2]"


@pytest.mark.parametrize("spelling", ['The password is "{}"', "Type '{}' into the password field"])
def test_a_quoted_password_is_hidden_however_short(spelling):
    assert reported(goal=spelling.format("ab"))["goal"] == spelling.format("[redacted:password]")
