"""The connection to one daemon."""

import atexit
import hashlib
import json
import logging
import os
import uuid
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from awmd_client._fetch import Fetcher, Inputs, Question
from awmd_client._http import Endpoint
from awmd_client._memory import Memory
from awmd_client._passwords import Passwords, in_url, is_password_entry, stated_in, without_passwords
from awmd_client._run import Run
from awmd_client._sender import Sender
from awmd_client._shared.spellings import as_list
from awmd_client._spool import Spool

log = logging.getLogger("awmd_client")

_DEFAULT_URL = "http://127.0.0.1:8420"
_MAX_RUN_BYTES = 16 * 1024 * 1024
_MAX_URL_CHARS = 2000


class Client:
    """Safe to share between threads and tasks. Only a malformed address or token raises.

    `url` and `token` default to AWMD_URL and AWMD_TOKEN. `timeout` bounds a whole fetch, in seconds.
    `spool` is the folder in which runs wait, `spool_bytes` of them at most, until the daemon has them.
    `agent` and `model` name the reporter, so that a new model is not mistaken for a change in the site.
    """

    def __init__(
        self,
        url: str | None = None,
        *,
        token: str | None = None,
        namespace: str = "default",
        agent: str | None = None,
        model: str | None = None,
        timeout: float = 1.0,
        spool: str | os.PathLike[str] | None = None,
        spool_bytes: int = 256 * 1024 * 1024,
    ) -> None:
        address = url or os.environ.get("AWMD_URL") or _DEFAULT_URL
        endpoint = Endpoint(address.strip(), os.environ.get("AWMD_TOKEN") if token is None else token)
        self._namespace = namespace
        self._agent = {key: value for key, value in (("name", agent), ("model", model)) if value}
        self._fetcher = Fetcher(endpoint, timeout)
        self._spool = Spool(Path(spool) if spool else _default_spool(endpoint.url, namespace), spool_bytes)
        self._sender = Sender(endpoint, self._spool)
        self._sender.wake()
        atexit.register(self.close)

    def start(
        self,
        goal: str,
        *,
        site: str | None = None,
        url: str | None = None,
        task: str | None = None,
        inputs: Mapping[str, object] | None = None,
        run_id: str | None = None,
        user: str | None = None,
        max_tokens: int | None = None,
        secrets: Iterable[str] = (),
    ) -> Run:
        """Begins a run, with its memory fetched. Give `site`, or the `url` at which the agent stands.

        `task` is your own name for this kind of task, and `inputs` its values: texts, numbers or lists.
        They and the goal go to the daemon before any step shows what is a password, so list in `secrets`
        those that they hold but do not call a password.
        """
        run_id, passwords = run_id or uuid.uuid4().hex, Passwords(secrets)
        asked = Question(self._namespace, site or "", goal, url, max_tokens, None, task, _texts(inputs), user)
        memory = self._fetcher.fetch(_hidden(asked, passwords), run_id)
        return self._run(run_id, asked, memory, passwords)

    async def astart(
        self,
        goal: str,
        *,
        site: str | None = None,
        url: str | None = None,
        task: str | None = None,
        inputs: Mapping[str, object] | None = None,
        run_id: str | None = None,
        user: str | None = None,
        max_tokens: int | None = None,
        secrets: Iterable[str] = (),
    ) -> Run:
        """`start`, without blocking the event loop."""
        run_id, passwords = run_id or uuid.uuid4().hex, Passwords(secrets)
        asked = Question(self._namespace, site or "", goal, url, max_tokens, None, task, _texts(inputs), user)
        memory = await self._fetcher.afetch(_hidden(asked, passwords), run_id)
        return self._run(run_id, asked, memory, passwords)

    def memory(
        self,
        site: str,
        goal: str | None = None,
        *,
        url: str | None = None,
        run_id: str | None = None,
        max_tokens: int | None = None,
        version: int | None = None,
    ) -> Memory:
        """Memory alone, with no run. With no goal, every workflow in service."""
        passwords = Passwords()
        question = _hidden(Question(self._namespace, site, goal, url, max_tokens, version), passwords)
        return _restored(self._fetcher.fetch(question, run_id), passwords)

    async def amemory(
        self,
        site: str,
        goal: str | None = None,
        *,
        url: str | None = None,
        run_id: str | None = None,
        max_tokens: int | None = None,
        version: int | None = None,
    ) -> Memory:
        """`memory`, without blocking the event loop."""
        passwords = Passwords()
        question = _hidden(Question(self._namespace, site, goal, url, max_tokens, version), passwords)
        return _restored(await self._fetcher.afetch(question, run_id), passwords)

    def report(self, run: Mapping[str, Any], *, secrets: Iterable[str] = ()) -> None:
        """Spools a run that is already in the daemon's format."""
        self._report(run, Passwords(secrets))

    def flush(self, timeout: float = 10.0) -> bool:
        """Waits until the spooled runs have gone. False if not, or if any was dropped since the last call."""
        return self._sender.flush(timeout)

    def close(self) -> None:
        """Called at exit. Tries briefly to send what is spooled; the rest waits for the next client."""
        atexit.unregister(self.close)
        self._sender.close()

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def _run(self, run_id: str, asked: Question, memory: Memory, passwords: Passwords) -> Run:
        fields = {
            "id": run_id,
            "goal": asked.goal,
            "site": asked.site or _host(asked.url),
            "user": asked.user,
        }
        fields_of_task = {"task": asked.task, "inputs": dict(asked.inputs) or None}

        def fetch(task: str, inputs: Mapping[str, object]) -> Memory:
            question = _hidden(replace(asked, task=task, inputs=_texts(inputs)), passwords)
            return _restored(self._fetcher.fetch(question, run_id), passwords)

        return Run({**fields, **fields_of_task}, _restored(memory, passwords), passwords, self._report, fetch)

    def _report(self, run: Mapping[str, Any], passwords: Passwords) -> None:
        try:
            document = {"namespace": self._namespace, "agent": self._agent, **run}
            inputs = _texts(run.get("inputs"))
            _note_passwords(inputs, passwords)
            hidden = without_passwords(document, passwords)
            if "finished_at" in run:  # A password such as "12" would spoil the time, and so the run.
                hidden["finished_at"] = run["finished_at"]
            if inputs:  # An input may be named like a field that is left as it is, such as `id`.
                hidden["inputs"] = dict(_hidden_inputs(inputs, passwords))
            self._sender.send(_line(hidden))
        except Exception as error:  # Whatever it is, it must not reach the agent.
            self._spool.note_drop(1)
            log.warning("awmd could not spool a run: %s", passwords.hide(str(error)))


def _line(run: dict[str, Any]) -> bytes:
    """A run over the daemon's limit loses pages, largest first, which is better than losing it all."""

    def encode(value: object) -> bytes:
        return json.dumps(value, ensure_ascii=False, default=str).encode(errors="replace")

    line = encode(run) + b"\n"
    excess = len(line) - _MAX_RUN_BYTES
    if excess <= 0:
        return line
    moments = [moment for moment in (*run["steps"], run.get("final") or {}) if moment.get("page")]
    for moment in sorted(moments, key=lambda moment: len(moment["page"]), reverse=True):
        if excess > 0:
            excess -= len(encode(moment.pop("page")))
    return encode(run) + b"\n"


def _texts(inputs: Mapping[str, object] | None) -> Inputs:
    """As the daemon reads them. A number has to be text before it can be hidden as a password."""

    def text(value: object) -> str:
        return str(value).lower() if isinstance(value, bool) else str(value)

    return tuple(
        (str(name), tuple(map(text, value)) if isinstance(value, list | tuple) else text(value))
        for name, value in (inputs or {}).items()
        if value is not None
    )


def _hidden(asked: Question, passwords: Passwords) -> Question:
    """The question as it may leave this process. Adds to `passwords` those that it finds."""
    passwords.add([*stated_in(asked.goal or ""), *in_url(f"{asked.url} {asked.goal}")])
    _note_passwords(asked.inputs, passwords)
    hide = passwords.hide
    return replace(
        asked,
        site=asked.site or _host(asked.url) or "",
        goal=asked.goal and hide(asked.goal),
        url=asked.url and hide(asked.url)[:_MAX_URL_CHARS],
        user=asked.user and hide(str(asked.user)),
        inputs=_hidden_inputs(asked.inputs, passwords),
    )


def _note_passwords(inputs: Inputs, passwords: Passwords) -> None:
    for name, value in inputs:
        is_password = is_password_entry({"action": "fill", "target": {"name": name.replace("_", " ")}})
        for text in as_list(value):
            passwords.add([text] if is_password else [*stated_in(text), *in_url(text)])


def _hidden_inputs(inputs: Inputs, passwords: Passwords) -> Inputs:
    return tuple(
        (name, passwords.hide(value) if isinstance(value, str) else tuple(map(passwords.hide, value)))
        for name, value in inputs
    )


def _restored(memory: Memory, passwords: Passwords) -> Memory:
    """The daemon read its arguments from a goal without passwords."""
    workflows = tuple(
        replace(workflow, arguments={name: passwords.restore(v) for name, v in workflow.arguments.items()})
        for workflow in memory.workflows
    )
    return replace(memory, workflows=workflows)


def _host(url: str | None) -> str | None:
    """The site of an address, as the daemon takes it: the host, and any port but the default."""
    try:
        parts = urlsplit(url or "")
    except ValueError:
        return None
    default_port = {"http": ":80", "https": ":443"}.get(parts.scheme)
    return default_port and parts.netloc.rpartition("@")[2].lower().removesuffix(default_port)


def state_folder() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or os.path.expanduser("~/.local/state"))  # noqa: PTH111


def _default_spool(url: str, namespace: str) -> Path:
    """One for each daemon and namespace, so that no run goes to the wrong one or with the wrong token."""
    return state_folder() / "awmd-client" / hashlib.sha256(f"{url} {namespace}".encode()).hexdigest()[:16]
