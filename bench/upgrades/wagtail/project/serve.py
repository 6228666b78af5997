"""Migrates the database, fills it if it is new, and serves the site on the port given."""

import json
import os
import sys

import django
import waitress
from django.apps import apps
from django.core.files.base import ContentFile
from django.core.management import call_command
from django.core.wsgi import get_wsgi_application


def fill() -> None:
    model = apps.get_model
    model("auth.User").objects.create_superuser("admin", "admin@example.com", os.environ["SITE_PASSWORD"])
    rows = json.loads(os.environ["SITE_ROWS"])
    for name in rows["collections"]:
        model("wagtailcore.Collection").get_first_root_node().add_child(name=name)
    for path in rows["redirects"]:
        model("wagtailredirects.Redirect").objects.create(old_path=path, redirect_link="/")
    for number, title in enumerate(rows["documents"]):
        model("wagtaildocs.Document").objects.create(title=title, file=ContentFile(b".", f"{number}.txt"))
    model("catalog.Author").objects.create(name="Ines Carvalho")


if __name__ == "__main__":
    os.environ["DJANGO_SETTINGS_MODULE"] = "settings"
    django.setup()
    call_command("migrate", verbosity=0)
    if not apps.get_model("auth.User").objects.exists():
        fill()
    waitress.serve(get_wsgi_application(), host="127.0.0.1", port=int(sys.argv[1]), threads=2)
