"""Serves Prefect's API and UI on loopback, and offline. It runs in Prefect's own environment."""

import os
from urllib.parse import urlsplit

import uvicorn
from prefect.server.api import collections
from prefect.server.api.server import create_app
from prefect.server.database.configurations import AioSqliteConfiguration

# No setting stops the catalogue being fetched from GitHub. With no address, Prefect reads its own copy.
collections.KNOWN_VIEWS.update(dict.fromkeys(collections.KNOWN_VIEWS, ""))
# The UI deletes several rows at once, and SQLite refuses all but one unless each locks at its start.
_begin = AioSqliteConfiguration.begin_transaction
AioSqliteConfiguration.begin_transaction = lambda self, session, with_for_update=False: _begin(
    self, session, True
)
# The UI's logos are on a CDN.
_POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:"

uvicorn.run(
    create_app(webserver_only=True, final=True),
    host="127.0.0.1",
    port=urlsplit(os.environ["SITE_URL"]).port,
    headers=[("Content-Security-Policy", _POLICY)],
    log_level="warning",
)
