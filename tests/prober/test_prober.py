"""From a site's policy to a finding, with the real store and learner."""

import json
import os
import sys

import pytest
from structlog.testing import capture_logs

from awmd.pipeline.probe import ProbeOptions, diagnose
from awmd.pipeline.probe_log import Probed
from tests.prober.rounds import findings, probe
from tests.support import runs
from tests.support.bugs import failing_on
from tests.support.daemon import Daemon, eventually
from tests.support.runs import cancel_order

in_the_browsers_loop = pytest.mark.asyncio(loop_scope="module")

HOME = "<a href=/promotions>Promotions</a> <a href=/orders>Orders</a>"
PROMOTIONS = f"{HOME}<form method=post><label>Coupon code <input></label><button>Issue coupon</button></form>"
RENAMED = PROMOTIONS.replace("Issue coupon", "Create voucher")
SIGN_IN = "<h1>Sign in</h1><label>Password <input type=password></label><button>Sign in</button>"
WITHHELD = "<script>fetch('/seen', {method: 'POST'})</script>"


def create_coupon(code):
    """It has only steps, and begins at its form."""
    run = runs.create_coupon(code)
    return run | {"steps": run["steps"][1:]}


@pytest.fixture
def shop(app, site):
    site.pages = {"/": HOME, "/promotions": PROMOTIONS}
    app.learn(create_coupon("SPRING1"), create_coupon("SUMMER2"))
    app.policy(probe_origins=[site.url])
    return app


def save_login(folder, **cookie):
    cookie = {"name": "session", "value": "1", "domain": "127.0.0.1", "path": "/", "expires": -1} | cookie
    (folder / "default.shop.json").write_text(json.dumps({"cookies": [cookie], "origins": []}))


def for_members(page, otherwise):
    return lambda headers: page if headers["Cookie"] == "session=1" else otherwise


async def test_it_is_off_until_origins_are_listed(shop, site):
    shop.policy(probe_origins=[])
    assert await probe(shop, probe_browser="/no/such/browser") == set()
    assert site.connections == 0


@in_the_browsers_loop
@pytest.mark.usefixtures("shared_browser")
class TestRounds:
    async def test_a_bug_on_one_workflow_leaves_the_others_probed(self, shop, monkeypatch):
        shop.learn(cancel_order(1), cancel_order(2))
        monkeypatch.setattr(Probed, "after", failing_on("Issue coupon", Probed.after))
        results = await probe(shop)
        assert "error" in results and len(results) > 1

    async def test_a_sound_workflow_is_probed_once_an_interval(self, shop, site):
        assert await probe(shop, probe_interval=3600) == {"ok"}
        assert await probe(shop, probe_interval=3600) == set()
        assert site.requests == ["GET /promotions"]
        assert await probe(shop) == {"ok"}

    @pytest.mark.parametrize(("page", "now"), [(RENAMED, "Create voucher"), ((404, HOME), "404")])
    async def test_a_change_on_a_quiet_site_is_found_in_one_round(self, shop, site, page, now):
        site.pages["/promotions"] = page
        assert await probe(shop) == {"missing"}
        [finding] = findings(shop)
        assert now in json.dumps(finding["details"])
        assert "Issue coupon" not in shop.controls()

    @pytest.mark.parametrize(
        ("page", "result"),
        [
            ((503, "Oops"), "outage"),
            ("<h1>Just a moment...</h1>", "captcha"),
            (f"{HOME}<script>fetch('/form', {{method: 'POST'}})</script>", "unchecked"),
            (f"{HOME}<form id=saml method=post></form><script>saml.submit()</script>", "unchecked"),
        ],
    )
    async def test_a_page_that_could_not_be_seen_is_not_drift(self, shop, site, page, result):
        site.pages["/promotions"] = page
        assert await probe(shop) == {result}
        assert not findings(shop)

    async def test_a_blocked_script_that_never_mattered_does_not_hide_a_change(self, shop, site, other):
        analytics = f"<script src={other.url}/count.js></script>"
        site.pages["/promotions"] = analytics + PROMOTIONS
        assert await probe(shop) == {"ok"}
        site.pages["/promotions"] = analytics + RENAMED
        assert await probe(shop) == {"missing"}

    @pytest.mark.parametrize(
        "page", [WITHHELD + HOME + "<button>Try again</button>", RENAMED + "<a href=/login>Sign in</a>"]
    )
    async def test_at_a_first_probe_a_miss_that_something_else_may_explain_is_not_drift(
        self, shop, site, page
    ):
        site.pages["/promotions"] = page
        assert await probe(shop) == {"unchecked"}
        assert not findings(shop)

    async def test_a_workflow_is_not_ok_past_the_step_that_could_be_checked(self, app, site):
        app.learn(cancel_order(1041), cancel_order(1042))
        search = "<input type=search aria-label='Find an order'><button>Search</button>"
        site.pages = {"/": HOME, "/orders": HOME + search}
        app.policy(probe_origins=[site.url])
        with capture_logs() as lines:
            assert await probe(app) == {"partial"}
        assert [(one["steps_checked"], one["steps"]) for one in lines if one["event"] == "probed"] == [(1, 4)]
        assert site.requests == ["GET /"]

    async def test_an_optional_step_is_not_missed(self, shop):
        (workflow,) = shop.memory()["workflows"]
        banner = {"action": "click", "target": {"role": "button", "name": "Accept"}, "optional": True}
        banner["url"] = "/promotions"
        edited = workflow | {"steps": [banner, *workflow["steps"]]}
        shop.http.put(
            f"/v1/sites/shop/workflows/{workflow['id']}", json={"workflow": edited}
        ).raise_for_status()
        assert "Accept" in shop.controls()
        assert await probe(shop) == {"ok"}

    async def test_a_saved_login_lets_it_see_a_change(self, shop, site, tmp_path):
        site.pages["/promotions"] = for_members(RENAMED, SIGN_IN)
        save_login(tmp_path)
        assert await probe(shop, probe_logins=tmp_path) == {"missing"}
        assert findings(shop)

    @pytest.mark.parametrize(
        ("cookie", "signed_out", "result"),
        [
            ({"value": "ended"}, (302, "/login"), "login"),
            ({"value": "ended"}, (404, HOME), "login"),
            ({"expires": 1}, HOME, "unchecked"),
        ],
    )
    async def test_an_expired_login_is_not_drift(self, shop, site, tmp_path, cookie, signed_out, result):
        site.pages |= {"/promotions": for_members(PROMOTIONS, signed_out), "/login": SIGN_IN}
        save_login(tmp_path, **cookie)
        assert await probe(shop, probe_logins=tmp_path) == {result}
        assert not findings(shop)
        assert "Issue coupon" in shop.controls()

    async def test_a_site_with_a_damaged_login_is_not_visited(self, shop, site, tmp_path):
        (tmp_path / "default.shop.json").write_text('{"cookies": [{"name": "session"}]}')
        assert await probe(shop, probe_logins=tmp_path) == {"error"}
        assert site.connections == 0


def test_the_role_probes_by_itself_and_stops_cleanly(shop, site, monkeypatch):
    monkeypatch.setenv("AWMD_PROBE_NEEDS_SANDBOX", "false")
    with Daemon("serve", "prober", store=shop.parts.settings.store_location) as daemon:
        eventually(lambda: 'awmd_probes_total{result="ok"} 1.0' in daemon.http.get("/metrics").text)
        assert site.requests == ["GET /promotions"]
        assert daemon.stop() == 0


@in_the_browsers_loop
async def test_the_doctor_is_told_what_to_mend(tmp_path, monkeypatch):
    async def trouble(**options):
        diagnosis = await diagnose(ProbeOptions(**options))
        return None if diagnosis.ok else diagnosis.detail

    detail = (await diagnose(ProbeOptions(probe_needs_sandbox=False))).detail
    assert "with no sandbox" in detail if os.geteuid() == 0 else "sandbox" in detail
    assert ("AWMD_PROBE_NEEDS_SANDBOX=false" in (await trouble() or "")) == ("with no sandbox" in detail)
    assert "set AWMD_PROBE_BROWSER" in await trouble(probe_browser=tmp_path / "chromium")
    assert "correct AWMD_PROBE_LOGINS" in await trouble(probe_logins=tmp_path / "logins")
    monkeypatch.setitem(sys.modules, "awmd.browser.chromium", None)
    assert "Playwright is not installed" in await trouble()
