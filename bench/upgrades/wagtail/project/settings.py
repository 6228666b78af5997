"""One project for both versions of Wagtail. It runs in Wagtail's environment, not in awmd's."""

import os
from pathlib import Path

import wagtail

FOLDER = Path(os.environ["SITE_FOLDER"])
SECRET_KEY = os.environ["SITE_PASSWORD"]
ALLOWED_HOSTS = ["127.0.0.1"]
ROOT_URLCONF = "urls"
INSTALLED_APPS = [
    "catalog",
    "wagtail.contrib.redirects",
    *(f"wagtail.{app}" for app in ("sites", "users", "snippets", "documents", "images", "search", "admin")),
    "wagtail.core" if wagtail.VERSION < (3,) else "wagtail",
    "taggit",
    *(f"django.contrib.{app}" for app in ("auth", "contenttypes", "sessions", "messages", "staticfiles")),
]
MIDDLEWARE = [
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
]
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "context_processors": [
                "django.template.context_processors.request",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ]
        },
    }
]
DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": FOLDER / "site.sqlite"}}
DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
USE_TZ = True
STATIC_URL = "/static/"
MEDIA_ROOT = FOLDER / "media"

WAGTAIL_SITE_NAME = "Harbour Press"
WAGTAILADMIN_BASE_URL = "http://127.0.0.1"
# Both of these would reach out to the internet.
WAGTAIL_ENABLE_UPDATE_CHECK = False
WAGTAIL_GRAVATAR_PROVIDER_URL = None
# It has no index, which the benchmark's edits to the database would put out of date.
WAGTAILSEARCH_BACKENDS = {"default": {"BACKEND": "wagtail.search.backends.database.fallback"}}
