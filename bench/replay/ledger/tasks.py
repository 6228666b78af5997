"""The ledger's goals, values and checks. The records that they name are seeded by server.py."""

from bench.replay.ledger import scripts
from bench.replay.tasks import Kind

KINDS = (
    Kind(
        scripts.place_order,
        ('Order {quantity} of "{product}" with the note "{note}"',),
        ("product", "quantity", "note"),
        taught=[
            ("Oak stool", "12", "Leave at the gate"),
            ("Wool rug", "25", "For the lobby"),
            ("Tea kettle", "8", "Ring twice"),
        ],
        fresh=[
            ("Desk lamp", "30", "Second floor"),
            ("Wall clock", "9", "Ask for Jürgen"),
            ("Coat rack", "14", "Before noon"),
            ("Book stand", "80", "Fragile"),
        ],
        check="SELECT quantity = :quantity AND note = :note FROM orders WHERE tenant = 'acme'",
    ),
    Kind(
        scripts.set_email,
        ('Set the email of "{customer}" to "{email}"',),
        ("customer", "email"),
        taught=[
            ("Alice Moreau", "alice@moreau.example"),
            ("Dana Whitfield", "dana.w@post.example"),
            ("Chen Wei", "wei.chen@mail.example"),
        ],
        fresh=[
            ("Bruno Keller", "bk@post.example"),
            ("Emeka Obi", "emeka@obi.example"),
            ("Jürgen Roth", "jr@north.example"),
            ("Farah Haddad", "farah88@mail.example"),
        ],
        check="SELECT email = :email FROM customers WHERE tenant = 'acme' AND name = :customer",
    ),
    Kind(
        scripts.pay_invoice,
        ("Record a payment of {amount} on the invoice {invoice}",),
        ("invoice", "amount"),
        taught=[("INV-2041", "140"), ("INV-2080", "25"), ("INV-2106", "310")],
        fresh=[("INV-2054", "30"), ("INV-2067", "99"), ("INV-2093", "1250"), ("INV-2119", "64")],
        check="SELECT paid = :amount FROM invoices WHERE tenant = 'acme' AND number = :invoice",
    ),
    Kind(
        scripts.archive_customers,
        ("Archive the customers {customers}",),
        ("customers",),
        taught=[
            (["Alice Moreau", "Emeka Obi"],),
            (["Bruno Keller", "Dana Whitfield", "Hugo Marin"],),
            (["Chen Wei", "Farah Haddad"],),
        ],
        fresh=[
            (["Dana Whitfield", "Alice Moreau"],),
            (["Jürgen Roth", "Chen Wei", "Emeka Obi"],),
            (["Farah Haddad", "Bruno Keller"],),
            (["Emeka Obi", "Bruno Keller"],),
        ],
        check="""SELECT count(*) = json_array_length(:customers) FROM customers
            WHERE tenant = 'acme' AND archived AND name IN (SELECT value FROM json_each(:customers))""",
    ),
    Kind(
        scripts.delete_invoice,
        ("Delete the invoice {invoice}",),
        ("invoice",),
        taught=[("INV-2054",), ("INV-2093",), ("INV-2132",)],
        fresh=[("INV-2041",), ("INV-2067",), ("INV-2080",), ("INV-2119",)],
        check="SELECT count(*) = 0 FROM invoices WHERE tenant = 'acme' AND number = :invoice",
    ),
)
