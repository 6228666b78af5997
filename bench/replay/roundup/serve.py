"""Serves a tracker on loopback, as a WSGI application. It runs in Roundup's own environment."""

import sys
from socketserver import ThreadingMixIn
from wsgiref.simple_server import WSGIServer, make_server

from roundup.cgi.wsgi_handler import RequestDispatcher


class _Server(ThreadingMixIn, WSGIServer):
    """With one thread, a connection that the browser opens ahead of need would block the rest."""


tracker, port = sys.argv[1:]
make_server("127.0.0.1", int(port), RequestDispatcher(tracker), _Server).serve_forever()
