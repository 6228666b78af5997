import json

import pytest

from awmd.browser.limits import Limits
from awmd.browser.logins import Login, login_file, read_login
from awmd.core.model.errors import Invalid

SHOP = Limits.of(["Shop.example", "http://shop.example:8080/"], test_copy=False)


@pytest.mark.parametrize(
    "url",
    [
        "https://shop.example/orders?page=2",
        "https://SHOP.example:443/",
        "http://shop.example:8080/",
        "https://shop.example/static/checkout.js",
    ],
)
def test_listed_origins_are_allowed_however_they_are_spelled(url):
    assert SHOP.allow(url)


@pytest.mark.parametrize(
    "url",
    [
        "http://shop.example/",
        "https://shop.example:8080/",
        "https://www.shop.example/",
        "https://shop.example.other.example/",
        "https://shop.example@other.example/",
        "https://other.example\\@shop.example/",
        "ftp://shop.example/",
        "https://shop.example/logout",
        "https://shop.example/orders?action=delete",
        "",
    ],
)
def test_other_addresses_are_not(url):
    assert not SHOP.allow(url)


def test_only_a_test_copy_takes_other_methods_and_never_delete():
    copy = Limits(SHOP.origins, test_copy=True)
    assert not SHOP.allow("https://shop.example/", "POST")
    assert copy.allow("https://shop.example/", "POST")
    assert not copy.allow("https://shop.example/", "DELETE")


def test_a_login_is_found_in_a_folder_or_under_a_flat_name(tmp_path):
    assert login_file(tmp_path, "default", "shop:8080") == tmp_path / "default" / "shop_8080.json"
    (flat := tmp_path / "default.shop.json").touch()
    assert login_file(tmp_path, "default", "shop") == flat


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_login_is_read_as_editors_save_it(tmp_path, encoding):
    state = {"cookies": [{"name": "old", "expires": 1}, {"name": "session", "expires": -1}]}
    (file := tmp_path / "shop.json").write_text(json.dumps(state, indent=1), encoding, newline="\r\n")
    assert read_login(file) == Login(state, lapsed=("old",))


@pytest.mark.parametrize("text", ["", "[]", "{}", '{"cookies": [1]}', "session=1"])
def test_a_file_that_is_no_login_is_named(tmp_path, text):
    (file := tmp_path / "shop.json").write_text(text)
    with pytest.raises(Invalid, match=r"shop\.json is not a login state"):
        read_login(file)
