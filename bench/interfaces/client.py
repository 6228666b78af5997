"""What an agent's own process pays to fetch memory and to report a run."""

import gzip
import json
import multiprocessing
import os
import ssl
import sys
import urllib.request
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from typing import Any
from unittest import mock

import trustme

from awmd.formats.amounts import counted
from awmd_client import Client
from bench.interfaces.commands import EXAMPLES, corpus
from bench.interfaces.timing import Figure, of_call, of_command
from bench.speed.workload import routine_run, routines
from tests.support.daemon import AWMD, Daemon

_BARE = "a bare request"


def fetching(folder: Path) -> Iterator[Figure]:
    bare_import = of_command([sys.executable, "-c", "import json, urllib.request"], 9)
    took = of_command([sys.executable, "-c", "import awmd_client"], 9)
    yield Figure("import awmd_client", took, "import json, urllib.request", bare_import)

    runs = [routine_run("large", *task, f"{n}{k}x") for n, task in enumerate(routines()[::5]) for k in "12"]
    (folder / "runs.jsonl").write_text("\n".join(map(json.dumps, runs)))
    of_command([*AWMD, "learn", "--everyone", folder / "runs.jsonl"], 1, store=folder / "store.db")
    with Daemon("serve", "api", store=folder / "store.db") as daemon:
        answers = [
            daemon.http.get("/v1/memory", params={"site": "large", **query}).raise_for_status().content
            for query in ({"goal": runs[0]["goal"]}, {"max_tokens": 100_000})
        ]
    for answer in answers:
        what = f"fetch {counted(len(json.loads(answer)['workflows']), 'workflow')}"
        with _server(200, answer) as url:
            yield _fetch(what, url, folder)
    with _authority(folder) as serving, _server(200, answers[0], serving) as url:
        yield _fetch("fetch over TLS", url, folder)


def _fetch(what: str, url: str, folder: Path) -> Figure:
    client, post = Client(url, spool=folder / "spool", timeout=30), _poster(url)

    def fetch() -> None:
        assert client.memory("large", "A goal").workflows

    return Figure(what, of_call(fetch, 51), _BARE, of_call(lambda: json.loads(post(b"{}")), 51))


def reporting(folder: Path) -> Iterator[Figure]:
    """Until the run has left the spool. The baseline posts its JSON, compressed alike."""
    by_size = sorted(corpus("webarena").splitlines(), key=len)
    short = EXAMPLES.read_bytes().splitlines()[0]
    with _server(202) as url:
        client, post = Client(url, spool=folder / "spool"), _poster(url)

        def bare(run: dict[str, Any]) -> None:
            post(gzip.compress(json.dumps(run).encode(), compresslevel=3))

        def report(run: dict[str, Any], *secrets: str) -> None:
            client.report(run, secrets=secrets)
            assert client.flush()

        for line in (short, by_size[len(by_size) // 2], by_size[-1]):
            run, what = json.loads(line), f"report a run of {len(line) / 1000:,.0f} kB"
            baseline = _BARE, of_call(partial(bare, run), 15)
            yield Figure(what, of_call(partial(report, run), 15), *baseline)
            # The worst case: a password that is also a word on the pages.
            yield Figure(f"{what}, with a password", of_call(partial(report, run, "link"), 15), *baseline)
    yield _in_an_outage(json.loads(short), folder / "outage")


def _in_an_outage(run: dict[str, Any], spool: Path) -> Figure:
    with _server(503) as url, Client(url, spool=spool) as client:
        times = [of_call(lambda: [client.report(run) for _ in range(1000)], 1) / 1000 for _ in range(20)]
    return Figure("report in an outage, with 20,000 runs waiting", times[-1], "the first 1,000", times[0])


def _poster(url: str) -> Callable[[bytes], bytes]:
    opener = urllib.request.build_opener(urllib.request.HTTPSHandler(context=ssl.create_default_context()))

    def post(body: bytes) -> bytes:
        with opener.open(url, body) as response:
            return bytes(response.read())

    return post


@contextmanager
def _authority(folder: Path) -> Iterator[ssl.SSLContext]:
    """Gives a server's context. This process trusts its certificate, beside those that it did."""
    authority, serving = trustme.CA(), ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(serving)
    known = ssl.get_default_verify_paths().cafile
    (folder / "trusted.pem").write_bytes(
        authority.cert_pem.bytes() + (Path(known).read_bytes() if known else b"")
    )
    with mock.patch.dict(os.environ, SSL_CERT_FILE=str(folder / "trusted.pem")):
        yield serving


@contextmanager
def _server(status: int, body: bytes = b"", tls: ssl.SSLContext | None = None) -> Iterator[str]:
    """Gives one answer to every request, from a process of its own, whose time is not counted."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            self.rfile.read(int(self.headers["Content-Length"]))
            self.send_response_only(status)
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        if tls:
            server.socket = tls.wrap_socket(server.socket, server_side=True)
        process = multiprocessing.get_context("fork").Process(target=server.serve_forever)
        process.start()
        try:
            yield f"{'https' if tls else 'http'}://127.0.0.1:{server.server_port}"
        finally:
            process.terminate()
