import json
import lzma
import re
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from awmd.core.judging.distil import Distiller, distil
from awmd.core.judging.transcript import transcript
from awmd.core.judging.whole_run import redact_run
from awmd.core.model.runs import parse_run
from awmd.core.shared.urls import host_of
from awmd.core.text.redaction import Redactor, redact_text
from awmd.core.text.secrets import REDACTED
from tests.judge import reported as by_the_judge
from tests.judge.reported import NOW, PASSED, click, fill, reported
from tests.support.corpus import corpus_file
from tests.support.passwords import PREFILLED, STATED, TALK

KEY = "A1b2C3d4E5f6G7h8J9k0L1m2"
PIECES = [
    *("password", "token", " is ", "-----BEGIN PRIVATE KEY", "https://", "a1b", "4111", "\n|---|\n", "%0A"),
    *(
        "%00",
        "%25",
        "&#0;",
        "\\ud800",
        "\\u0000",
        "[redacted:password]",
        *" \n\t\x00\xa0\u200b:=|\"'?@\\%İ密",
    ),
]


def distilled(*steps, patterns=(), **fields):
    """It is the same whether the API or the judge redacts."""
    run = by_the_judge.distilled(*steps, patterns=patterns, **fields)
    early = Distiller(redact_run(reported(*steps, **fields), patterns).run, is_redacted=True)
    assert early.distil("shop", NOW, PASSED) == run
    return run


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Write to Ann.Lee+x@mail.example.", "Write to [redacted:email]."),
        ("Write to o'neil@mail.example", "Write to [redacted:email]"),
        ("Write to 'ann@mail.example'", "Write to '[redacted:email]'"),
        ("请发给ann@mail.example谢谢", "请发给[redacted:email]谢谢"),
        ("/find?q=to%20ann%40mail.example&page=2", "/find?q=to%20[redacted:email]&page=2"),
        ("Pay with 4111 1111 1111 1111 today", "Pay with [redacted:card] today"),
        ("Pay with 4111-1111-1111-1111.", "Pay with [redacted:card]."),
        ("Amex 378282246310005", "Amex [redacted:card]"),
        ("卡号4111111111111111", "卡号[redacted:card]"),
        ("To DE89 3704 0044 0532 0130 00 with thanks", "To [redacted:account] with thanks"),
        ("To GB29NWBK60161331926819", "To [redacted:account]"),
        ("Ring +44 20 7946 0958 now", "Ring [redacted:phone] now"),
        ("Ring (415) 555-0132 or 415.555.0133", "Ring [redacted:phone] or [redacted:phone_2]"),
        ("Ring 020 7946 0958", "Ring [redacted:phone]"),
        ("The customer with phone number 8015551212", "The customer with phone number [redacted:phone]"),
        ("The password is hunter2.", "The password is [redacted:password]."),
        ("Use password 'correct horse' here", "Use password '[redacted:password]' here"),
        ('{"password": "swordfish"}', '{"password": "[redacted:password]"}'),
        ("Set the password to 'swordfish'", "Set the password to '[redacted:password]'"),
        ("Пароль: Зима2026", "Пароль: [redacted:password]"),
        ("CVV 737 and PIN 4821", "CVV [redacted:cvv] and PIN [redacted:password]"),
        (f"Use sk-proj-{KEY}.", "Use [redacted:token]."),
        (f"Use ghp_{KEY}", "Use [redacted:token]"),
        ("Use AKIA" + "IOSFODNN7EXAMPLE", "Use [redacted:token]"),
        (f"Use eyJ{KEY}.eyJ{KEY}.{KEY}", "Use [redacted:token]"),
        (f"Authorization: Bearer {KEY}", "Authorization: Bearer [redacted:token]"),
        (f"-----BEGIN RSA PRIVATE KEY-----\n{KEY}\n-----END RSA PRIVATE KEY----- ok", "[redacted:token] ok"),
        ("Pay with 4111\xa01111\xa01111\xa01111 now", "Pay with [redacted:card] now"),
        ("Pay with 4111\u20111111\u20111111\u20111111", "Pay with [redacted:card]"),
        ("Pay with 4111&nbsp;1111&nbsp;1111&nbsp;1111", "Pay with [redacted:card]"),
        ("Pay with 4111  1111  1111  1111", "Pay with [redacted:card]"),
        ("卡号" + "４" + "１" * 15, "卡号[redacted:card]"),
        ("To DE89\u202f3704\u202f0044\u202f0532\u202f0130\u202f00 at once", "To [redacted:account] at once"),
        ("To MU17 BOMM 0101 1010 3030 0200 000M UR", "To [redacted:account]"),
        ("Ring +33\xa06\xa012\xa034\xa056\xa078", "Ring [redacted:phone]"),
        ("AWS_SECRET_ACCESS_KEY=wJalr/K7MDENG+bPxRfiCY", "AWS_SECRET_ACCESS_KEY=[redacted:token]"),
        (f'{{"secretAccessKey": "{KEY}"}}', '{"secretAccessKey": "[redacted:token]"}'),
        (f"export MAPS_KEY={KEY}", "export MAPS_KEY=[redacted:token]"),
        (f"**API key:**\n{KEY}", "**API key:**\n[redacted:token]"),
        (f"The token for the shop is {KEY}", "The token for the shop is [redacted:token]"),
        (f"Cookie: sessionid={KEY}; a=1", "Cookie: sessionid=[redacted:token]; a=1"),
        ("The passphrase is plum orchard lantern.", "The passphrase is [redacted:password]."),
        ("My PIN for the door is 4821", "My PIN for the door is [redacted:password]"),
        ("/in?next=/cb?sig=abc123&a=1", "/in?next=/cb?sig=[redacted:token]&a=1"),
        ("/in?next=%2Fcb%3Ftoken%3Dabc123%26a%3D1", "/in?next=%2Fcb%3Ftoken%3D[redacted:token]%26a%3D1"),
        ("/in?next=%252Fcb%253Ftoken%253Dabc123&a=1", "/in?next=%252Fcb%253Ftoken%253D[redacted:token]&a=1"),
        ("/in?password=abc%26def&a=abc", "/in?password=[redacted:password]&a=abc"),
        ("https://ann:s3cr@t@shop.example/a", "https://shop.example/a"),
        (
            "https://shop.example/?access_token=abc123&q=1",
            "https://shop.example/?access_token=[redacted:token]&q=1",
        ),
        (f"https://shop.example/cb?code={KEY}", "https://shop.example/cb?code=[redacted:token]"),
        (
            f"https://shop.example/reset-password/{KEY}/",
            "https://shop.example/reset-password/[redacted:token]/",
        ),
    ],
)
def test_a_secret_is_recognised_by_its_form(text, expected):
    assert redact_text(text) == expected
    assert redact_text(expected) == expected


@pytest.mark.parametrize(
    "text",
    [
        "Cancel order 000000170, #1042 and 112-7654321-1234567",
        "Order 4111111111111111 and tracking 9400111899223197428490",
        "From 2023-01-15 10:30:00 to 01/02/2023, 15.03.2024 or 1703500000000",
        "Call on 2023-01-15",
        "It costs $1,234,567.89, 1 234 567 € or +12.5%",
        "SKU WS12-XS-Blue, B09LS7KQMB, ISBN 978-3-16-148410-0, part 123-456-7890",
        "Fill the password field [231], click Forgot password, then Password reset",
        "Pin 3 posts. The token is missing. Shipping 12345",
        "At 192.168.100.200 or 40.4432, -79.9428",
        "https://shop.example/?code=SAVE10&key=name&sort=price&id=12345678901234567890",
        "https://shop.example/@ann/logo@2x.png and desk-with-two-drawers-and-shelf-2024",
        "550e8400-e29b-41d4-a716-446655440000",
        "sort_key=created_at_descending, 1\xa0234\xa0567\xa0€, 100% of C:\\new &amp; more",
        "https://[redacted:password].shop.example/login",
        *TALK,
    ],
)
def test_ordinary_text_is_left_alone(text):
    assert redact_text(text) == text


@pytest.mark.parametrize(
    ("label", "value", "kind"),
    [
        ("Password *", "swordfish", "password"),
        ("newPassword", "swordfish", "password"),
        ("Mot de passe", "swordfish", "password"),
        ("密码", "swordfish", "password"),
        ("Card number", "1234 5678", "card"),
        ("cc-number", "1234 5678", "card"),
        ("CVC", "737", "cvv"),
        ("Expiry (MM/YY)", "12/29", "card_expiry"),
        ("Verification code", "481516", "code"),
        ("API key", "swordfish", "token"),
        ("Telephone", "5550132", "phone"),
    ],
)
def test_what_is_typed_into_a_secret_field_is_gone_from_every_field(label, value, kind):
    run = distilled(
        fill(label, value, thought=f"I type {value} now", error=f"fill({value!r}) timed out"),
        click(f"Confirm {value}", page=f'- heading "Hi {value}"\n- button "Confirm {value}"'),
        goal=f"Enter {value} please",
        final={"answer": f"I entered {value}.", "url": f"https://shop.example/done?v={quote_plus(value)}"},
    )

    assert run.steps[0].value == f"[redacted:{kind}]"
    assert run.goal == f"Enter [redacted:{kind}] please"
    assert run.final_url == f"https://shop.example/done?v=[redacted:{kind}]"
    assert value not in run.model_dump_json()


@settings(derandomize=True, max_examples=60, deadline=None)
@given(st.text("abXY19 !*'\"\\&%+/<é密", min_size=2, max_size=12))
def test_escaped_copies_of_a_secret_are_removed(middle):
    secret = f"Qz7{middle}Kw3"
    copies = [secret, quote(secret), quote_plus(secret), quote(quote(secret, safe=""), safe="")]
    copies += [json.dumps(secret)[1:-1], repr(secret)[1:-1], quote(secret, safe="!*'")]

    run = distilled(fill("Anything", secret, secret=True), goal=" | ".join(copies))

    assert run.goal == " | ".join(["[redacted:secret]"] * len(copies))


@pytest.mark.parametrize("spelling", STATED)
def test_a_stated_password_is_removed_whatever_it_looks_like(spelling):
    for password in ("swordfish", "sunflower_Tiger", "Tr0ub4dor!x"):
        expected = spelling.format("[redacted:password]")

        assert redact_text(spelling.format(password)) == expected
        assert redact_text(expected) == expected


def test_a_secret_in_a_url_is_removed_from_a_thought():
    run = distilled(click("Go", url="https://ann:tr0ub4dor@shop.example/", thought="I used tr0ub4dor"))

    assert (run.steps[0].url, run.steps[0].thought) == ("https://shop.example/", "I used [redacted:password]")


@pytest.mark.parametrize("page", PREFILLED, ids=range(len(PREFILLED)))
def test_a_password_that_a_page_shows_is_removed_from_a_thought(page):
    run = distilled(click("Go", page=page, thought="It holds swordfish"))

    assert run.steps[0].thought == "It holds [redacted:password]"


@pytest.mark.parametrize(
    ("page", "is_secret"),
    [
        ("- paragraph: Your new API key is Zq7Lm2Xw9Rt4", True),
        ("- text: Feed token\n- generic [ref=e4]:\n  - code: Zq7Lm2Xw9Rt4", True),
        ("[1] heading 'Temporary password'\n[2] paragraph ''\n\tStaticText 'Zq7Lm2Xw9Rt4'", True),
        ("- text: Password changed\n- text: Order Zq7Lm2Xw9Rt4", False),
        ('- link "Forgot your password?"\n- text: Zq7Lm2Xw9Rt4', False),
    ],
)
def test_a_key_that_the_agent_read_off_a_page_is_known_by_its_label(page, is_secret):
    run = distilled(click("Copy", page=page), final={"answer": "It is Zq7Lm2Xw9Rt4."})

    assert ("Zq7Lm2Xw9Rt4" not in run.answer) == is_secret


def table(*rows, head="cell"):
    lines = ["- table:"]
    for number, row in enumerate(rows):
        lines += [f'  - row "{" ".join(row)}":', *(f'    - {"cell" if number else head} "{c}"' for c in row)]
    return "\n".join(lines)


def shown_to_model(page, **final):
    run = reported(click("Go"), final={"page": page, **final})
    distiller = Distiller(run)
    return transcript(run, distiller.distil("shop", NOW, PASSED), distiller.redactor, 2000)


@pytest.mark.parametrize(
    "page",
    [
        table(["Password", "swordfish"], ["Team", "sales"]),
        table(["Team", "Password"], ["sales", "swordfish"], head="columnheader"),
        "- term [ref=e2]: Password\n- definition [ref=e3]: swordfish\n- term: Team\n- definition: sales",
        "[1] row ''\n\t[2] rowheader 'Password:'\n\t[3] gridcell 'swordfish'\n\t[4] gridcell 'sales'",
    ],
)
def test_a_password_in_a_cell_is_removed_from_the_page_and_the_answer(page):
    shown = shown_to_model(page, answer="I read swordfish")

    assert "swordfish" not in shown
    assert "sales" in shown


def test_a_model_sees_no_cell_that_another_language_labels_a_password():
    assert "swordfish" not in shown_to_model(table(["Mot de passe", "swordfish"]))


def test_what_a_table_says_about_a_password_stays():
    page = table(["Password", "Change"], ["Password changed", "2026-01-05"], ["Token", "Ethereum"])

    assert "[redacted" not in shown_to_model(page)


@pytest.mark.parametrize(
    "blank", ["   ", "\t\t\t", "\xa0\xa0\xa0", "%20%20%20", "+++", "\u200b" * 3, "%00" * 3]
)
def test_a_password_that_is_next_to_nothing_harms_no_other_text(blank):
    run = distilled(
        fill("Password", blank), click("Save it"), goal=f'Check that the password "{blank}" fails'
    )

    assert run.steps[1].target.name == "Save it"
    assert run.goal.startswith("Check that the password") and run.goal.endswith("fails")


def test_a_secret_made_of_repeats_is_searched_for_as_a_literal():
    page = f'- link "password: \'{"+ " * 40}x\'"\n- link "{"+" * 150}"'

    names = [name for _, name in distilled(click("Go", page=page)).pages[0].controls]

    assert names == ["password: '[redacted:password]'", "+" * 150]


def test_the_last_of_thousands_of_filled_fields_is_still_followed():
    page = "".join(f'- textbox "Phone {n}": 555{n:05}\n' for n in range(3000)) + '- textbox "PIN": a1b2'

    run = distilled(click("Go", page=page, thought="I saw 555-02-999 and a1b2"))

    assert run.steps[0].thought == "I saw [redacted:phone_3000] and [redacted:password]"


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), min_size=1, max_size=3))
def test_any_texts_come_back_as_many_as_they_were(texts):
    assert len(Redactor().redact(texts)) == len(texts)


def test_a_secret_that_ends_in_a_line_break_joins_no_two_texts():
    key = "-----BEGIN PRIVATE KEY\nabc"

    assert Redactor().redact([key, "Save", f"{key}\n"])[1] == "Save"


def test_keys_typed_with_no_target_go_to_the_focused_field():
    run = distilled(click("Password", "textbox"), {"action": "type", "value": "swordfish"})

    assert run.steps[1].value == "[redacted:password]"


def test_pressing_enter_in_a_password_field_is_no_secret():
    run = distilled(fill("Password", "swordfish"), fill("Password", "Enter") | {"action": "press"})

    assert [step.value for step in run.steps] == ["[redacted:password]", "Enter"]


def test_the_senders_marks_stay_and_are_not_given_to_other_secrets():
    run = distilled(fill("Old password", "[redacted:password]"), fill("New password", "password"))

    assert [step.value for step in run.steps] == ["[redacted:password]", "[redacted:password_2]"]


def test_a_short_secret_spares_longer_numbers_and_the_host():
    run = distilled(
        fill("CVV", "123", url="https://shop.example/orders/51234"),
        fill("Password", "shop"),
        goal="Pay 123.50 for order 51234 with 123",
    )

    assert run.goal == "Pay 123.50 for order 51234 with [redacted:cvv]"
    assert host_of(run.steps[0].url) == "shop.example"


def test_the_operators_patterns_apply_to_each_field():
    patterns = [r"^EMP-\d+$", r"badge (?P<secret>\w+)"]

    run = distilled(fill("Who", "EMP-4471"), goal="Find EMP-4471, badge Z99", patterns=patterns)

    assert run.goal == "Find [redacted:secret_2], badge [redacted:secret]"


def test_a_secret_across_a_length_limit_leaves_no_half():
    for padding in range(370, 400):
        thought = (
            distilled(click("Go", thought=f"{'x' * padding} 4111 1111 1111 1111 and more")).steps[0].thought
        )

        assert re.fullmatch(r"x+( \[redacted:card\].*)?", thought)


def test_the_user_stays_as_given():
    assert distilled(user="ann@mail.example").user == "ann@mail.example"


def test_of_what_the_corpus_typed_only_contacts_and_payment_fields_are_redacted():
    with lzma.open(corpus_file("mind2web.jsonl.xz")) as lines:
        runs = [parse_run(line) for line in lines]

    hidden = [
        (step.target.name, step.value)
        for run in runs
        for step, clean in zip(run.steps, distil(run, "site", NOW, PASSED).steps, strict=True)
        if REDACTED.search(clean.value or "") and "@" not in step.value
    ]

    assert 0 < len(hidden) < 25
    assert [
        pair for pair in hidden if not re.search(r"(?i)phone|mobile|card|cvv|exp|mm|ssn|secur|^$", pair[0])
    ] == []


def test_a_copy_is_found_however_many_secrets_a_run_has():
    redactor = Redactor()
    marks = [redactor.add(f"kw{number:04}-tide", "token") for number in range(4000)]

    assert redactor.redact(["I saw kw0001-tide, and then (KW3999-tide)."]) == [
        f"I saw {marks[1]}, and then ({marks[-1]})."
    ]


def test_a_text_that_was_harmless_in_one_run_still_loses_the_secret_of_another():
    texts = ["Welcome back, marmalade77", "Orders"]
    assert Redactor().redact(texts) == texts

    by_label, by_field = Redactor(), Redactor()
    by_field.add("marmalade77", "password")

    assert by_label.redact([*texts, "password: marmalade77"])[:2] == by_field.redact(texts)
    assert by_field.redact(texts) == ["Welcome back, [redacted:password]", "Orders"]
    assert Redactor([r"marmalade\d+"]).redact(texts)[0] == "Welcome back, [redacted:secret]"


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=6).map("".join), max_size=5))
def test_texts_are_redacted_alike_whichever_of_them_were_seen_before(texts):
    unseen = Redactor()
    unseen._harmless = set()
    for text in texts:
        redact_text(text)

    assert Redactor().redact(texts) == unseen.redact(texts)
