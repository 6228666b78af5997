"""Where the browser goes, as the servers saw it."""

import pytest

from awmd.browser.limits import Limits
from awmd.browser.visit import Visit
from awmd.core.health.rehearsals import rehearsal_of
from awmd.core.model.policy import Policy
from awmd.core.model.runs import Target
from awmd.core.model.steps import WorkflowStep
from awmd.core.model.workflows import Workflow

pytestmark = pytest.mark.asyncio(loop_scope="module")

FORM = (
    """<form method=post action=/saved><label>Title <input name=title></label><button>Save</button></form>"""
)
SAVE = (("fill", "textbox", "Title", "{title}"), ("click", "button", "Save"), ("click", "link", "View"))


def workflow(*steps, start="/"):
    made = [
        WorkflowStep(action=action, target=Target(role=role, name=name), value=next(iter(value), None))
        for action, role, name, *value in steps
    ]
    return Workflow(id="w", name="w", description="", start_url=start, steps=tuple(made))


async def walk(browser, servers, *steps, test_copy=False, start="/"):
    rehearsal = rehearsal_of(workflow(*steps, start=start), (), Policy(test_copy=test_copy))
    limits = Limits.of([server.url for server in servers], test_copy)
    return await Visit(browser, "shop", None, timeout=60).rehearse(rehearsal, limits)


def found(walked):
    return [seen.step for seen in walked.sightings if seen.found]


def page_that_uses(url):
    """Its button comes once each of its calls has had its answer."""
    return f"""
    <link rel=stylesheet href={url}/sheet><link rel=preconnect href={url}><link rel=prefetch href={url}/next>
    <img src={url}/image><iframe src={url}/frame></iframe><script src={url}/script></script>
    <script>
      const ended = (source) => new Promise((done) => {{ source.onerror = source.onmessage = done }});
      const work = `fetch("{url}/worker").finally(() => postMessage(1))`;
      navigator.sendBeacon("{url}/beacon");
      open("{url}/popup");
      Promise.allSettled([
        fetch("{url}/fetch"),
        fetch("/hop"),
        ended(new WebSocket("{url.replace("http", "ws")}/socket")),
        ended(new WebSocket("{url.replace("http://127.0.0.1", "ws://localhost")}/socket")),
        ended(new EventSource("{url}/events")),
        ended(new Worker(URL.createObjectURL(new Blob([work])))),
      ]).then(() => document.body.insertAdjacentHTML("beforeend", "<button>Ready</button>"));
    </script>"""


@pytest.mark.parametrize("test_copy", [False, True])
async def test_nothing_on_a_page_reaches_an_unlisted_origin(browser, site, other, test_copy):
    site.pages = {
        "/": page_that_uses(other.url),
        "/hop": (302, "/hop2"),
        "/hop2": (302, f"{other.url}/hopped"),
    }
    assert found(await walk(browser, [site], ("click", "button", "Ready"), test_copy=test_copy)) == [0]
    assert "GET /hop2" in site.requests
    assert other.connections == 0


async def test_a_second_listed_origin_is_reached(browser, site, other):
    site.pages = {"/": page_that_uses(other.url), "/hop": (302, f"{other.url}/hopped")}
    await walk(browser, [site, other], ("click", "button", "Ready"))
    assert {"GET /script", "GET /fetch", "GET /frame", "GET /hopped"} <= set(other.requests)


async def test_redirects_are_followed_only_while_they_stay_on_the_site(browser, site, other):
    site.pages = {
        "/": (302, "/a"),
        "/a": (301, "/home"),
        "/home": "<a href=/out>Orders</a>",
        "/out": (302, "/out2"),
        "/out2": (307, f"{other.url}/sso"),
    }
    steps = ("click", "link", "Orders"), ("click", "button", "Search")
    walked = await walk(browser, [site], *steps, test_copy=True)
    assert [(seen.url, seen.found) for seen in walked.sightings] == [(f"{site.url}/home", True)]
    assert (walked.wall, other.connections) == ("login", 0)


async def test_a_workflow_that_names_another_origin_is_not_followed_there(browser, site, other):
    site.pages = {"/": f"<a href={other.url}/help target=_blank>Help</a>"}
    steps = ("click", "link", "Help"), ("click", "link", "Topics")
    assert found(await walk(browser, [site], *steps, test_copy=True)) == [0]
    assert not (await walk(browser, [site], *steps, start=f"{other.url}/")).sightings
    assert other.connections == 0


async def test_a_live_site_gets_only_get_requests_and_no_form(browser, site):
    site.pages["/"] = f"""{FORM}<script>
      fetch("/posted", {{method: "POST"}}).finally(() => document.body.innerHTML += "<a href=/>Ready</a>")
    </script>"""
    assert found(await walk(browser, [site], ("hover", "link", "Ready"), *SAVE)) == [0, 1, 2]
    assert set(site.requests) == {"GET /"}


async def test_a_step_of_which_no_request_is_known_sends_nothing(browser, site):
    site.pages["/"] = """<button onclick="fetch('/accept')">Fine</button><a href=/team>Team</a>"""
    assert found(await walk(browser, [site], ("click", "button", "Fine"), ("click", "link", "Team"))) == [
        0,
        1,
    ]
    assert site.requests == ["GET /"]


async def test_a_link_that_acts_is_not_followed(browser, site):
    site.pages["/"] = "<a href=/invites/all/accept>Accept all</a>"
    assert found(await walk(browser, [site], ("click", "link", "Accept all"), ("click", "link", "Team"))) == [
        0
    ]
    assert site.requests == ["GET /"]


async def test_a_form_is_submitted_on_a_test_copy(browser, site):
    site.pages = {"/": FORM, "/saved": (303, "/list"), "/list": "<a href=/view>View</a>"}
    assert found(await walk(browser, [site], *SAVE, test_copy=True)) == [0, 1, 2]
    assert site.requests == ["GET /", "POST /saved", "GET /list"]


@pytest.mark.parametrize(("name", "href"), [("Sign out", "/bye"), ("Go", "/orders/7/delete")])
async def test_a_link_that_looks_like_it_changes_something_is_left_alone_on_a_test_copy_too(
    browser, site, name, href
):
    site.pages["/"] = f"<a href={href}>{name}</a>"
    steps = ("click", "link", name), ("click", "link", "Next")
    assert found(await walk(browser, [site], *steps, test_copy=True)) == [0]
    assert site.requests == ["GET /"]


async def test_a_menu_is_opened_to_see_what_it_holds(browser, site):
    site.pages["/"] = """<button aria-expanded=false onclick="menu.hidden = false">Settings</button>
    <nav id=menu hidden><a href=/groups>Groups</a></nav>"""
    walked = await walk(browser, [site], ("click", "button", "Settings"), ("click", "link", "Groups"))
    assert found(walked) == [0, 1]


async def test_a_redirect_loop_ends(browser, site):
    site.pages["/"] = (302, "/")
    walked = await walk(browser, [site], ("click", "link", "Orders"))
    assert walked.wall
    assert not walked.sightings
    assert len(site.requests) <= 11
