"""How an organiser does each task in pretalx."""

from playwright.sync_api import Locator

from bench.replay.hand import Hand

_EVENT = "/orga/event/harbour"


def _open_rooms(hand: Hand) -> None:
    """Rooms have no search. The sidebar shows its words only under the pointer."""
    if hand.route == "address":
        hand.goto(f"{_EVENT}/schedule/rooms/")
    else:
        hand.hover(sidebar := hand.page.locator("aside"))
        hand.click(sidebar.locator(".nav-fold", has_text="Rooms").locator(".arrow"))
        hand.follow("Rooms", sidebar)
    hand.page.wait_for_url("**/rooms/")


def _list_proposals(hand: Hand, title: str) -> None:
    if hand.route == "address":
        hand.goto(f"{_EVENT}/submissions/")
    else:
        hand.click(hand.page.locator(f"aside .nav-link-inner[href='{_EVENT}/submissions/']"))
    hand.page.wait_for_url("**/submissions/")
    if hand.route == "search":
        form = hand.page.locator("main").get_by_role("search")
        hand.fill(box := form.get_by_role("searchbox"), title)
        hand.send(box, form.get_by_role("button", name="Search"))
        hand.page.wait_for_url(lambda url: "q=" in url)


def _open_proposal(hand: Hand, title: str) -> None:
    _list_proposals(hand, title)
    hand.follow(title)
    _field(hand, "title").wait_for()
    hand.wait_for_scripts()


def _row(hand: Hand, name: str) -> Locator:
    return hand.page.get_by_role("row").filter(has=hand.find("link", name))


def _field(hand: Hand, name: str) -> Locator:
    return hand.page.locator(f"main [name={name}]")


def _drop_down(hand: Hand, name: str) -> Locator:
    """What a script draws in place of the `select`."""
    return hand.page.locator(f".choices:has(select[name={name}])")


def _submit(hand: Hand, button: str, field: Locator | None = None) -> None:
    on = hand.page.locator("main").get_by_role("button", name=button).last
    with hand.page.expect_navigation():
        hand.send(field or on, on)


def add_room(hand: Hand, room: str, capacity: str) -> None:
    _open_rooms(hand)
    hand.click(hand.page.get_by_role("link", name="New room"))
    hand.page.wait_for_url("**/new/")
    hand.in_any_order(
        lambda: hand.fill(_field(hand, "name_0"), room),
        lambda: hand.fill(_field(hand, "capacity"), capacity),
    )
    _submit(hand, "Save", _field(hand, "capacity"))


def rename_proposal(hand: Hand, title: str, new_title: str) -> None:
    _open_proposal(hand, title)
    hand.fill(_field(hand, "title"), new_title)
    _submit(hand, "Save", _field(hand, "title"))


def delete_room(hand: Hand, room: str) -> None:
    _open_rooms(hand)
    hand.click(_row(hand, room).locator("a.btn-danger"))
    hand.page.wait_for_url(lambda url: "/delete/" in url)
    _submit(hand, "Delete")


def move_to_track(hand: Hand, title: str, track: str) -> None:
    _open_proposal(hand, title)
    hand.click(tracks := _drop_down(hand, "track"))
    hand.click(hand.find("option", track, tracks))
    _submit(hand, "Save")


def set_recording(hand: Hand, title: str, state: str) -> None:
    """The box says not to record."""
    _open_proposal(hand, title)
    (hand.check if state == "off" else hand.uncheck)(_field(hand, "do_not_record"))
    _submit(hand, "Save")


def tag_proposal(hand: Hand, title: str, tags: list[str]) -> None:
    _open_proposal(hand, title)
    choices = _drop_down(hand, "tags")
    for tag in hand.ordered(tags):
        if choices.get_attribute("aria-expanded") != "true":
            hand.click(choices.get_by_role("textbox"))
        hand.click(hand.find("option", tag, choices))
    hand.press(choices.get_by_role("textbox"), "Escape")
    _submit(hand, "Save")


def add_comment(hand: Hand, title: str, comment: str) -> None:
    _open_proposal(hand, title)
    hand.click(hand.find("tab", "Comments"))
    hand.page.wait_for_url("**/comments/")
    hand.fill(hand.find("textbox", "Comment"), comment)
    _submit(hand, "Save")


def find_speaker(hand: Hand, title: str) -> str:
    _list_proposals(hand, title)
    return _row(hand, title).locator(".user-name-display").inner_text().strip()
