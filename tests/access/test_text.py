"""Text from runs stays text, wherever it is written."""

import html
import json
import logging
import re
from datetime import UTC, datetime
from html.parser import HTMLParser

import pytest
import structlog
from prometheus_client.parser import text_string_to_metric_families
from sqlalchemy import update

from awmd.core.health.reports import Finding, TrackRecord
from awmd.core.site.state import TRACK_RECORDS
from awmd.formats.exchange import FORMS, import_workflows
from awmd.store.schema import ledger_entries, sites
from awmd.telemetry import logs
from awmd.telemetry.logs import configure
from tests.cli.conftest import cli  # noqa: F401
from tests.support.routes import routes
from tests.support.runs import cancel_order
from tests.support.scene import csrf_of, furnish, whole_app

MARKUP = "\"'><planted planted=1>"
CONTROLS = "\x1b]0;x\x07\x9b2J\u202e"
HOSTILE = f"</title></pre>{MARKUP}{{{{7*7}}}}[red]{CONTROLS}\r\nPlanted: 1\n```\n## planted"
# Names and ids cannot hold control characters or, but for a run's, a slash.
SITE = f"{MARKUP}\\?#%"
UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u202e]")
VIEWS = [route for route in routes(HOSTILE) if route.method == "GET"]
WITHOUT_RUN_TEXT = ("/", "/sites/{site}/policy", "/sites/{site}/memory")


class Page(HTMLParser):
    def __init__(self, text):
        super().__init__()
        self.names, self.texts, self.links = set(), [], []
        self.feed(text)

    def handle_starttag(self, tag, attributes):
        self.names |= {tag, *(name for name, _ in attributes)}
        self.texts += [value for name, value in attributes if name == "value"]
        self.links += [value for name, value in attributes if name in ("href", "src", "action")]

    def handle_data(self, data):
        self.texts.append(data)


@pytest.fixture(scope="module")
def app(tmp_path_factory):
    with whole_app(tmp_path_factory.mktemp("text") / "store.db") as app:
        furnish(app, HOSTILE)
        app.learn(*(cancel_order(n, id=id, site=SITE) for n, id in enumerate((f"../{SITE}", ".."))))
        add_finding(app)
        yield app


def add_finding(app):
    at, row = datetime.now(UTC), app.store.sites.get("default", "shop")
    finding = Finding(step=0, signal="page", expected=HOSTILE, found=HOSTILE, observations=3, at=at)
    entry = {"site_id": row.id, "kind": TRACK_RECORDS, "key": "w1"}
    summary = row.summary.model_copy(update={"broken": 1}).model_dump_json()
    with app.store.database.write() as connection:
        connection.execute(ledger_entries.delete().filter_by(**entry))
        connection.execute(
            ledger_entries.insert(), entry | {"body": TrackRecord(finding=finding).model_dump_json()}
        )
        connection.execute(update(sites).filter_by(id=row.id).values(summary=summary))


def checked(answer):
    page = Page(answer.text)
    assert not page.names & {"planted", "script", "style"}
    assert not UNSAFE.search(answer.text)
    assert all(re.match(r"/(?![/\\])|[?#]", link) for link in page.links)
    assert answer.headers["content-security-policy"].startswith("default-src 'none'")
    return page


@pytest.mark.parametrize("route", [route for route in VIEWS if route.is_page], ids=str)
def test_in_every_page(app, route):
    answer = route.send(app.http)
    assert answer.status_code == 200
    assert (MARKUP in "".join(checked(answer).texts)) or route.path in WITHOUT_RUN_TEXT
    asked = dict.fromkeys(("search", "goal", "url", "done"), HOSTILE)
    checked(route.send(app.http, **asked))
    checked(route.send(app.http, namespace=SITE))


def test_in_a_refusal_and_a_form_that_comes_back(app):
    assert "<planted" in "".join(checked(app.http.get("/run", params={"id": MARKUP})).texts)
    form = {"csrf": csrf_of(app.http.get("/sites/shop")), "name": HOSTILE, "probe_origins": HOSTILE}
    for path in ("workflows/w1/edit", "policy"):
        answer = app.http.post(f"/sites/shop/{path}", data=form)
        assert answer.status_code in (409, 422)
        assert MARKUP in "".join(checked(answer).texts)


def test_every_link_works_for_a_site_and_runs_with_awkward_names(app):
    [start] = [link for link in checked(app.http.get("/")).links if "planted" in link]
    seen, waiting = set(), {start}
    while waiting:
        seen.add(link := waiting.pop())
        answer = app.http.get(link)
        assert answer.status_code == 200, link
        anchors = {html.unescape(one) for one in re.findall(r'<a [^>]*href="([^"]+)"', answer.text)}
        assert anchors <= set(checked(answer).links)
        waiting |= {one for one in anchors - seen if "planted" in one or one.startswith("/run")}
    assert "/run?id=.." in seen and len(seen) > 12


@pytest.mark.parametrize("route", VIEWS, ids=str)
def test_in_every_header(app, route):
    answer = route.send(app.http, {"accept": "text/html"}, search=HOSTILE, next=f"/{HOSTILE}")
    assert "planted" not in str(answer.headers.raw).lower()
    assert answer.headers["x-content-type-options"] == "nosniff"
    if route.path.startswith("/v1/"):
        assert answer.headers["content-type"] in ("application/json", "application/octet-stream")


@pytest.mark.parametrize("form", FORMS)
def test_in_every_export(app, form):
    files = app.get("/v1/sites/shop/export", format=form)["files"]
    assert any("planted" in text for text in files.values())
    for name, text in files.items():
        assert re.fullmatch(r"\w+\.\w+", name)
        assert not UNSAFE.search(text)
        assert not re.search("^(Planted:|## planted)", text, re.MULTILINE)
    if form != "skill":
        assert len(import_workflows(*files.values())) == len(app.memory()["workflows"])


def test_in_served_memory_and_metrics(app):
    text = app.memory()["text"]
    assert "planted" in text and not UNSAFE.search(text) and not re.search("<|```|^Planted", text, re.M)
    families = text_string_to_metric_families(app.http.get("/metrics").text)
    assert SITE in {sample.labels.get("site") for family in families for sample in family.samples}


@pytest.mark.parametrize(
    "command",
    [
        *(("sites",), ("versions", "shop"), ("diff", "shop", 0, 4), ("events",), ("blocks", "shop")),
        *(
            ("memory", "shop"),
            ("run", "r1"),
            ("workflow", "show", "shop", "w1"),
            ("workflow", "held", "shop"),
        ),
        *(("export", "shop"), ("export", "shop", "--format", "webarena"), ("events", "--json")),
    ],
    ids=lambda command: " ".join(map(str, command)),
)
def test_in_the_terminal(app, cli, monkeypatch, command):  # noqa: F811
    monkeypatch.setenv("AWMD_STORE", app.store.database.name)
    printed = "".join(vars(cli(*command)).values())
    assert "planted" in printed
    assert not UNSAFE.search(printed)
    assert not re.search("^(Planted:|## planted)", printed, re.MULTILINE)


@pytest.mark.parametrize("form", ["text", "json"])
def test_in_log_lines(form, capsys, monkeypatch):
    monkeypatch.setattr(logging.root, "handlers", [])
    monkeypatch.setattr(logging.root, "level", logging.root.level)
    configured = structlog.get_config()
    try:
        configure(logs.LogOptions(log_format=form))
        structlog.get_logger().warning("ours", site=HOSTILE)
        logging.getLogger("library").warning("theirs %s", HOSTILE)
        logging.getLogger("library").error("a crash", exc_info=ValueError(HOSTILE))
    finally:
        structlog.configure(**configured)
    written = capsys.readouterr().err
    assert not UNSAFE.search(written)
    # Only a traceback may take more lines, and they are indented.
    entries = [line for line in written.split("\n") if line and not line.startswith(" ")]
    assert len(entries) == 3 and written.count("planted=1") == 3
    assert form == "text" or json.loads(entries[0])["site"] == HOSTILE
