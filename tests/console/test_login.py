import time

import pytest
from fastapi.testclient import TestClient

from awmd.core.model.tokens import digest_of
from awmd.web.console.session import COOKIE, LIFETIME_SECONDS, _cipher, _handle
from tests.support.app import running_app
from tests.support.runs import cancel_order
from tests.support.scene import add_tokens, csrf_of, sign_in

ADMIN = "the admin token of this test"


@pytest.fixture(scope="module")
def location(tmp_path_factory):
    location = tmp_path_factory.mktemp("login") / "store.db"
    add_tokens(location)
    return location


@pytest.fixture(scope="module")
def replica(location):
    with running_app(location, admin_token=ADMIN) as app:
        app.learn(cancel_order(1), cancel_order(1, namespace="other", site="theirs"))
        yield app


@pytest.fixture
def http(replica):
    replica.http.cookies.clear()
    return replica.http


def is_signed_in(http):
    return http.get("/", follow_redirects=False).status_code == 200


def test_a_login_and_a_form_from_one_replica_work_on_another(http, location):
    sign_in(http, ADMIN)
    csrf = csrf_of(http.get("/sites/shop"))
    with running_app(location, admin_token=ADMIN) as other:
        other.http.cookies = http.cookies
        assert "Frozen." in other.http.post("/sites/shop/freeze", data={"frozen": True, "csrf": csrf}).text


def test_the_cookie_hides_the_token_and_opens_only_the_console(http):
    cookie = sign_in(http, ADMIN).headers["set-cookie"]
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and "Secure" not in cookie
    assert ADMIN not in cookie and digest_of(ADMIN) not in cookie
    assert is_signed_in(http)
    assert http.get("/v1/sites").status_code == 401
    assert (
        http.get("/v1/sites", headers={"authorization": f"Bearer {http.cookies[COOKIE]}"}).status_code == 401
    )


def test_behind_tls_the_cookie_is_secure(http):
    form = {"token": ADMIN, "csrf": csrf_of(http.get("/login"))}
    answer = http.post("/login", data=form, headers={"origin": "https://127.0.0.1"}, follow_redirects=False)
    assert "Secure" in answer.headers["set-cookie"]


def test_a_copy_of_the_store_makes_no_login(http):
    digest = digest_of("operate")
    for sealed, works in (("operate", True), (digest, False), ("", False)):
        http.cookies.set(COOKIE, f"{_handle(digest)}.{_cipher(digest).encrypt(sealed.encode()).decode()}")
        assert is_signed_in(http) == works
    http.cookies.set(COOKIE, f"{_handle(digest)}.not-sealed")
    assert not is_signed_in(http)


def test_a_login_expires(http, monkeypatch):
    sign_in(http, "operate")
    later = time.time() + LIFETIME_SECONDS + 2
    monkeypatch.setattr(time, "time", lambda: later)
    assert not is_signed_in(http)


def test_a_login_ends_with_its_token(http, location):
    sign_in(http, ADMIN)
    with running_app(location, admin_token=f"{ADMIN}, changed") as other:
        other.http.cookies = http.cookies
        assert not is_signed_in(other.http)


@pytest.mark.parametrize(("secret", "status"), [("", 401), ("wrong", 401), ("revoked", 401), ("send", 403)])
def test_a_token_that_cannot_use_the_console_is_told_why(http, secret, status):
    answer = sign_in(http, secret)
    assert (answer.status_code, "That token" in answer.text) == (status, True)
    assert not is_signed_in(http)


def test_signing_in_and_out_need_this_browsers_csrf_token(http, replica):
    theirs = csrf_of(TestClient(replica.asgi, "http://127.0.0.1").get("/login"))
    before = csrf_of(http.get("/login"))
    assert http.post("/login", data={"token": "operate", "csrf": theirs}).status_code == 403
    sign_in(http, "operate")
    assert http.post("/logout", data={"csrf": before}).status_code == 403
    assert is_signed_in(http)
    http.post("/logout", data={"csrf": csrf_of(http.get("/"))})
    assert not is_signed_in(http)


@pytest.mark.parametrize(
    "wanted", ["//evil.example", "/\\evil.example", "/\t/evil.example", "https://x.example"]
)
def test_a_login_leads_nowhere_else(http, wanted):
    assert sign_in(http, "read", next=wanted).headers["location"] == "/"


def test_a_token_starts_in_its_own_namespace_and_is_shown_no_other(http):
    sign_in(http, "foreign")
    assert 'href="/sites/theirs?namespace=other"' in http.get("/").text
    assert "default" not in http.get("/").text
    sign_in(http, "read")
    assert "other" not in http.get("/").text
    sign_in(http, "everywhere")
    assert 'href="/?namespace=other"' in http.get("/").text
