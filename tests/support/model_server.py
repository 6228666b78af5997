"""A scripted OpenAI-compatible server on loopback. It is for faults and call counts, never for quality.

    with ModelServer() as server:
        server.script(Fault(429), verdict("failure"))  # these first, then `server.respond(request)`
        ModelOptions(**server.options)  # or `server.environment`, for a daemon

A reply is a dict (the model's JSON answer), a str (its text), a `Fault`, or `HANG`.
It runs in a thread of its own, so it serves synchronous tests and other processes too.
"""

import asyncio
import json
import re
import threading
import zlib
from collections import deque
from dataclasses import dataclass, field

from aiohttp import web

HANG = object()
_DIMENSIONS = 64


@dataclass
class Fault:
    """Any HTTP answer. A dict is sent as JSON."""

    status: int = 503
    body: object = field(default_factory=lambda: {"error": {"message": "scripted fault"}})
    headers: dict = field(default_factory=dict)


@dataclass
class Request:
    body: dict
    headers: dict
    query: dict

    @property
    def purpose(self):
        """`judge`, `induce`, `embed` or `other`."""
        if "input" in self.body:
            return "embed"
        instructions = self.body["messages"][0]["content"]
        return (
            "induce" if '"changes"' in instructions else "judge" if '"verdict"' in instructions else "other"
        )

    @property
    def text(self):
        """What the model is shown, without its instructions."""
        if "input" in self.body:
            return "\n".join(self.body["input"])
        content = self.body["messages"][-1]["content"]
        return content if isinstance(content, str) else content[0]["text"]


def verdict(kind="success", reason="scripted"):
    return {"needs": [], "evidence": [], "verdict": kind, "reason": reason}


def completion(text, finish_reason="stop", tokens=(100, 20)):
    choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": finish_reason}
    return {"choices": [choice], "usage": {"prompt_tokens": tokens[0], "completion_tokens": tokens[1]}}


def copy_codes(request, context=None):
    """Answers `awmd doctor`, from as much of the prompt's end as fits in `context` characters."""
    prompt = "\n".join(str(message["content"]) for message in request.body["messages"])
    read = prompt[-context:] if context else prompt
    return {"first": "?"} | dict(re.findall(r"The (first|last) code is (\w+)", read))


def pass_everything(request):
    if "The last code" in request.text:
        return copy_codes(request)
    return {"judge": verdict(), "induce": {"changes": []}}.get(request.purpose, {"ok": True})


class ModelServer:
    def __init__(self, respond=pass_everything, delay=0.0):
        self.respond = respond
        self.delay = delay
        # While this is set, every request gets it: `server.outage = Fault()`.
        self.outage = None
        self.requests = []
        self.most_at_once = 0
        self._at_once = 0
        self._script = deque()

    def script(self, *replies):
        self._script.extend(replies)

    def calls(self, purpose=None):
        return sum(purpose in (None, request.purpose) for request in self.requests)

    @property
    def options(self):
        return {"model": "scripted", "model_base_url": self.url, "model_api_key": "test"}

    @property
    def environment(self):
        return {"AWMD_MODEL": "scripted", "OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": "test"}

    def __enter__(self):
        self._loop = asyncio.new_event_loop()
        self._thread = threading.Thread(target=self._loop.run_forever, daemon=True)
        self._thread.start()
        asyncio.run_coroutine_threadsafe(self._start(), self._loop).result()
        return self

    def __exit__(self, *_):
        asyncio.run_coroutine_threadsafe(self._stop(), self._loop).result()
        self._loop.call_soon_threadsafe(self._loop.stop)
        self._thread.join()
        self._loop.close()

    async def _start(self):
        app = web.Application(client_max_size=2**25)
        app.add_routes(
            [web.post("/v1/chat/completions", self._handle), web.post("/v1/embeddings", self._handle)]
        )
        self._stopping = asyncio.Event()
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.TCPSite(self._runner, "127.0.0.1", 0, backlog=1024).start()
        self.url = f"http://127.0.0.1:{self._runner.addresses[0][1]}/v1"

    async def _stop(self):
        self._stopping.set()
        await self._runner.cleanup()

    async def _handle(self, http):
        request = Request(await http.json(), dict(http.headers), dict(http.query))
        self.requests.append(request)
        reply = self.outage or (self._script.popleft() if self._script else self.respond(request))
        self._at_once += 1
        self.most_at_once = max(self.most_at_once, self._at_once)
        await (self._stopping.wait() if reply is HANG else asyncio.sleep(self.delay))
        self._at_once -= 1
        reply = Fault() if reply is HANG else reply
        if isinstance(reply, Fault):
            if isinstance(reply.body, str):
                return web.Response(text=reply.body, status=reply.status, headers=reply.headers)
            return web.json_response(reply.body, status=reply.status, headers=reply.headers)
        if request.purpose == "embed":
            vectors = [_bag_of_words(text) for text in request.body["input"]]
            return web.json_response({"data": [{"index": i, "embedding": v} for i, v in enumerate(vectors)]})
        text = reply if isinstance(reply, str) else json.dumps(reply)
        return web.json_response(completion(text))


def _bag_of_words(text):
    vector = [0.0] * _DIMENSIONS
    for word in re.findall(r"\w+", text.lower()):
        vector[zlib.crc32(word.encode()) % _DIMENSIONS] += 1
    return vector
