"""The demo shop's back office, as it is at first and after two changes."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from html import escape
from urllib.parse import quote

from examples.demo.shop import Shop


@dataclass(frozen=True)
class Design:
    colour: str
    menus: Mapping[str, Mapping[str, str]]
    open_order: str
    save: str
    # By label, the name under which each field is sent.
    fields: Mapping[str, str]


ORIGINAL = Design(
    colour="#24527a",
    menus={
        "Sales": {"Transactions": "/sales", "Forecast": "/forecast"},
        "People": {"Accounts": "/accounts", "Staff": "/staff"},
        "Store": {"Catalogue": "/catalogue", "Promotions": "/promotions"},
    },
    open_order="View",
    save="Save",
    fields={"City": "city", "Name": "subject", "Price": "price", "Code": "code", "Percent": "percent"},
)
# A renamed menu, a link that has moved and been renamed, and renamed buttons. Every write is as it was.
REDESIGN = replace(
    ORIGINAL,
    colour="#7a2456",
    menus={
        "Sales": {"Transactions": "/sales", "Forecast": "/forecast"},
        "Community": {"Accounts": "/accounts", "Staff": "/staff"},
        "Store": {"Catalogue": "/catalogue"},
        "Growth": {"Campaigns": "/promotions"},
    },
    open_order="Details",
    save="Apply",
)
# Every page looks as it did, and one write has changed.
NEW_WRITE = replace(REDESIGN, fields={**REDESIGN.fields, "Percent": "discount"})

_STYLE = """body{font:15px system-ui;margin:0} nav{display:flex;gap:8px;padding:8px;align-items:start}
nav a{display:block;color:white;padding:4px} nav [hidden]{display:none} main{padding:0 16px}
td,th{padding:3px 12px;text-align:left} label{display:block;margin:8px 0} [role=status]{color:green}"""
_TOGGLE = "this.ariaExpanded=!(this.nextElementSibling.hidden=!this.nextElementSibling.hidden)"


def _fold(title: str, content: str) -> str:
    button = f'<button type="button" aria-expanded="false" onclick="{_TOGGLE}">{title}</button>'
    return f"<div>{button}<div hidden>{content}</div></div>"


def _link(text: str, path: str) -> str:
    return f'<a href="{escape(path)}">{text}</a>'


def _table(*rows: tuple[str, ...]) -> str:
    head, *body = rows
    lines = ["<th>".join(("<tr>", *head)), *("<td>".join(("<tr>", *row)) for row in body)]
    return f"<table>{''.join(lines)}</table>"


def _field(design: Design, label: str, value: str = "") -> str:
    name = design.fields[label]
    return f'<label>{label} <input name="{name}" value="{escape(value)}" autocomplete="off" required></label>'


def _form(change: str, button: str, *fields: str, subject: str | None = None) -> str:
    hidden = "" if subject is None else f'<input type="hidden" name="subject" value="{escape(subject)}">'
    return (
        f'<form method="post" action="/do/{change}">{hidden}{"".join(fields)}<button>{button}</button></form>'
    )


def _content(design: Design, shop: Shop, path: str, subject: str) -> tuple[str, str] | None:
    match path:
        case "/":
            return "Dashboard", f"<p>{len(shop.orders)} sales today.</p>"
        case "/forecast" | "/staff":
            return path[1:].title(), "<p>Nothing to show.</p>"
        case "/sales":
            rows = [
                (n, who, _link(design.open_order, f"/sales/one?subject={n}"))
                for n, who in shop.orders.items()
            ]
            return "Transactions", _table(("Number", "Buyer", ""), *rows)
        case "/sales/one" if subject in shop.orders:
            actions = _form("refund", "Issue refund", subject=subject) + _form(
                "ship", "Ship", subject=subject
            )
            return "Transaction", actions
        case "/accounts":
            rows = [
                (n, c, _link("Edit", f"/accounts/one?subject={quote(n)}")) for n, c in shop.customers.items()
            ]
            return "Accounts", _table(("Name", "City", ""), *rows)
        case "/accounts/one" if subject in shop.customers:
            city = _field(design, "City", shop.customers[subject])
            return "Account", _form("customer", design.save, city, subject=subject)
        case "/catalogue":
            return "Catalogue", _link("New item", "/catalogue/new")
        case "/catalogue/new":
            name = _field(design, "Name")
            return "New item", f'<form action="/catalogue/pricing">{name}<button>Next</button></form>'
        case "/catalogue/pricing":
            return "Pricing", _form("product", design.save, _field(design, "Price"), subject=subject)
        case "/promotions":
            return "Offers", _link("New offer", "/promotions/new")
        case "/promotions/new":
            return "New offer", _form(
                "coupon", design.save, _field(design, "Code"), _field(design, "Percent")
            )
    return None


def render(design: Design, shop: Shop, path: str, query: Mapping[str, str]) -> str | None:
    """None where there is no such page."""
    if not (found := _content(design, shop, path, query.get("subject", ""))):
        return None
    title, content = found
    menus = [
        _fold(name, "".join(_link(*item) for item in items.items())) for name, items in design.menus.items()
    ]
    notice = '<p role="status">Saved.</p>' if "saved" in query else ""
    return f"""<!doctype html><meta charset="utf-8"><title>{title}</title><link rel="icon" href="data:,">
<style>{_STYLE}</style><nav style="background:{design.colour}">{_link("Home", "/")}{"".join(menus)}</nav>
<main><h1>{title}</h1>{notice}{content}</main>"""
