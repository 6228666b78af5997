"""Wagtail's goals, values and checks."""

from bench.upgrades.application import kind, listed
from bench.upgrades.wagtail import old

COLLECTIONS = listed(
    """Press Photos, Book Covers, Contracts, Event Posters, Logos, Newsletters, Author Portraits, Maps,
    Sample Chapters, Trade Fairs, Reviews, Price Lists"""
)
REDIRECTS = listed(
    """/old-shop, /about-us, /news-2019, /team, /spring-sale, /contact-form, /imprint, /jobs-archive,
    /catalogue-pdf, /readings, /press-kit, /faq-old"""
)
DOCUMENTS = listed(
    """Style Guide, Annual Report, Order Form, Rights Catalogue, Floor Plan, Travel Policy, Author Contract,
    Media Rates, Reading List, Returns Form, Brand Manual, Printing Quote"""
)
_PATHS = listed(
    """/summer, /kids-books, /e-books, /gift-cards, /poetry, /book-club, /signed-copies, /autumn-list,
    /teachers, /audio, /festival, /new-titles"""
)
_NAMES = listed(
    """Harbour Views, Winter Season, Legal Papers, School Visits, Old Prints, Launch Party, Field Notes,
    Sea Charts, First Editions, Market Stalls, Night Readings, Paper Samples"""
)
_AUTHORS = listed(
    """Mara Lindgren, Tomas Okafor, Yuki Brandt, Pedro Halloran, Sana Whitcombe, Oskar Menon, Leila Fontaine,
    Dmitri Achebe, Nora Quintero, Hamid Larsen, Elsa Moretti, Kwame Novak"""
)
_REDIRECT, _COLLECTION = "wagtailredirects_redirect", "wagtailcore_collection"

KINDS = (
    kind(
        old.add_redirect,
        ('Add a redirect from "{path}" to "{url}"', "Send visitors of {path} on to {url}"),
        f"SELECT count(*) = 1 FROM {_REDIRECT} WHERE old_path = :path AND redirect_link = :url",
        path=_PATHS,
        url=[f"https://shop.example/{name.split()[0].lower()}" for name in _NAMES],
    ),
    kind(
        old.delete_redirect,
        ('Delete the redirect from "{path}"', "Stop redirecting {path}"),
        f"SELECT count(*) = 0 FROM {_REDIRECT} WHERE old_path = :path",
        path=REDIRECTS,
    ),
    kind(
        old.add_collection,
        ('Add a collection named "{name}"', "Create the collection {name}"),
        f"SELECT count(*) = 1 FROM {_COLLECTION} WHERE name = :name",
        name=_NAMES,
    ),
    kind(
        old.rename_collection,
        ('Rename the collection "{name}" to "{new_name}"', "Change the collection {name} into {new_name}"),
        f"SELECT sum(name = :new_name) = 1 AND sum(name = :name) = 0 FROM {_COLLECTION}",
        name=COLLECTIONS,
        new_name=_NAMES[::-1],
    ),
    kind(
        old.rename_document,
        ('Change the title of the document "{title}" to "{new_title}"', "Retitle {title} as {new_title}"),
        "SELECT sum(title = :new_title) = 1 AND sum(title = :title) = 0 FROM wagtaildocs_document",
        title=DOCUMENTS,
        new_title=_NAMES[4:] + _NAMES[:4],
    ),
    kind(
        old.add_author,
        ('Add an author named "{name}"', "Put {name} on the list of authors"),
        "SELECT count(*) = 1 FROM catalog_author WHERE name = :name",
        name=_AUTHORS,
    ),
)
