import json
import lzma
import re
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from awmd.core.judging.distil import distil
from awmd.core.model.hosts import host_of
from awmd.core.model.runs import parse_run
from awmd.core.text.redaction import redact_text
from awmd.core.text.secrets import REDACTED
from tests.judge.reported import NOW, PASSED, click, distilled, fill
from tests.support.corpus import corpus_file
from tests.support.passwords import PREFILLED

KEY = "A1b2C3d4E5f6G7h8J9k0L1m2"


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
