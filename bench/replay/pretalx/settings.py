"""Sends no mail, and serves static files straight from the package, since building them needs npm."""

from pretalx.settings import *  # noqa: F403
from pretalx.settings import STORAGES

EMAIL_BACKEND = "django.core.mail.backends.dummy.EmailBackend"
STORAGES["staticfiles"] = {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"}
WHITENOISE_USE_FINDERS = True
WHITENOISE_MAX_AGE = 86400
