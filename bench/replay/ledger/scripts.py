"""How a user does each task in the ledger. Each sends its write in another way."""

from functools import partial

from bench.replay.hand import Hand


def _open(hand: Hand, section: str) -> None:
    hand.goto(section.lower()) if hand.route == "address" else hand.follow(section)


def _open_record(hand: Hand, section: str, name: str) -> None:
    if hand.route == "search":
        hand.fill(box := hand.find("searchbox", "Search"), name)
        hand.send(box, hand.find("button", "Find"))
    else:
        _open(hand, section)
    hand.follow(name)


def _see_notice(hand: Hand) -> None:
    hand.see("[role=status]:not(:empty)")


def place_order(hand: Hand, product: str, quantity: str, note: str) -> None:
    """A plain form."""
    _open(hand, "Order")
    field = hand.find("textbox", "Quantity")
    hand.in_any_order(
        partial(hand.select, hand.find("combobox", "Product"), product),
        partial(hand.fill, field, quantity),
        partial(hand.fill, hand.find("textbox", "Note"), note),
    )
    hand.send(field, hand.find("button", "Place order"))
    _see_notice(hand)


def set_email(hand: Hand, customer: str, email: str) -> None:
    """A multipart form, which holds the whole record."""
    _open_record(hand, "Customers", customer)
    hand.fill(field := hand.find("textbox", "Email"), email)
    hand.send(field, hand.find("button", "Save"))
    _see_notice(hand)


def pay_invoice(hand: Hand, invoice: str, amount: str) -> None:
    """JSON, by fetch."""
    _open_record(hand, "Invoices", invoice)
    hand.fill(field := hand.find("textbox", "Amount"), amount)
    hand.send(field, hand.find("button", "Record payment"))
    _see_notice(hand)


def archive_customers(hand: Hand, customers: list[str]) -> None:
    """A list of ids, by XMLHttpRequest."""
    _open(hand, "Customers")
    for name in hand.ordered(customers):
        hand.check(box := hand.find("checkbox", f"Select {name}"))
    hand.send(box, hand.find("button", "Archive"))
    _see_notice(hand)


def delete_invoice(hand: Hand, invoice: str) -> None:
    """A row's own form."""
    _open(hand, "Invoices")
    hand.push("Delete", hand.page.get_by_role("row").filter(has=hand.find("link", invoice)))
    _see_notice(hand)
