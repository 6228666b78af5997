"""What of the proxy needs no browser."""

import asyncio
import json
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from awmd_client import Client
from awmd_client.proxy._bridge import SCRIPT, Bridge
from awmd_client.proxy._intents import intents_of
from awmd_client.proxy._launch import Launch, Timeouts
from awmd_client.proxy._locators import calls_for
from awmd_client.proxy._notes import Notes
from awmd_client.proxy._tools import TOOLS
from awmd_client.proxy._user import installation_id
from tests.client.servers import Stand
from tests.docs.manual import ROOT, blocks
from tests.support.daemon import eventually
from tests.support.vectors import vectors

PROXY = [sys.executable, "-m", "awmd_client.proxy"]
ECHO = [sys.executable, "-uc", "import sys; sys.stdout.buffer.writelines(sys.stdin.buffer); sys.exit(3)"]


@pytest.fixture(autouse=True)
def daemon(monkeypatch, tmp_path):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    with Stand() as stand:
        monkeypatch.setenv("AWMD_URL", stand.url)
        yield stand


@vectors("scripts")
def test_a_script_is_a_step_where_the_importer_takes_it_for_one(vector):
    assert len(intents_of("browser_evaluate", {"function": vector["code"]})) == vector["acts"]


@pytest.mark.parametrize(
    ("target", "calls"),
    [
        ("f2e7", [["locator", "aria-ref=f2e7"]]),
        ("form > a.first", [["locator", "form > a.first"]]),
        (
            r"""getByRole('row', { name: 'Bob\'s', exact: true }).getByText("a").nth(2)""",
            [["getByRole", "row", {"name": "Bob's", "exact": True}], ["getByText", "a"], ["nth", 2]],
        ),
        ("locator('a').evaluate('1')", [["locator", "locator('a').evaluate('1')"]]),
    ],
)
def test_a_models_locator_is_read_and_never_run(target, calls):
    assert calls_for(target) == calls


def test_the_tools_cost_few_tokens():
    assert len(json.dumps(TOOLS)) < 1400


def test_what_the_proxy_does_not_know_passes_unchanged_and_so_does_the_servers_exit():
    lines = b'not json\n[1]\n{"id": 1,  "method": "prompts/list"}\n{"method": "x", "params": "\xc3\xa9"}\r\n'
    done = subprocess.run([*PROXY, "--", *ECHO], input=lines, capture_output=True)
    assert (done.stdout, done.returncode, done.stderr) == (lines, 3, b"")


HUGE_SERVER = """
import json, sys
page = "".join(f'- link "Caf\\u00e9 \\U0001f600 {n}" [ref=e{n}]\\n' for n in range(1_000_000))
for line in sys.stdin:
    asked = json.loads(line)
    name = asked["params"].get("name")
    text = f"```yaml\\n{page}```" if name == "browser_snapshot" else "- Page URL: http://127.0.0.1/"
    tools = [{"name": "browser_navigate", "inputSchema": {}}]
    result = {"content": [{"type": "text", "text": text}]} if name else {"tools": tools}
    print(json.dumps({"result": result, "jsonrpc": "2.0", "id": asked["id"]}, ensure_ascii=False), flush=True)
"""


def test_a_huge_snapshot_passes_whole_in_little_more_memory_than_its_size(daemon):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(
        [*PROXY, "--timeout=60", sys.executable, "-Xutf8", "-c", HUGE_SERVER], **pipes
    ) as proxy:

        def call(name, **arguments):
            request = {"id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}}
            proxy.stdin.write(json.dumps(request).encode() + b"\n")
            proxy.stdin.flush()
            return proxy.stdout.readline()

        def peak():
            return 1024 * int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{proxy.pid}/status").read_text())[1])

        call("awmd_start_task", goal="Open 7", url="http://127.0.0.1/")
        before, line = peak(), call("browser_snapshot")
        call("browser_click", target="e7")
        call("awmd_finish_task", success=True)
        assert line.count(b"[ref=") == 1_000_000 and peak() - before < 2 * len(line)
        eventually(lambda: daemon.runs)
    assert daemon.runs[0]["steps"][0]["target"]["name"] == "Café 😀 7"


@pytest.mark.parametrize(
    ("flags", "variable", "config", "seconds"),
    [
        ([], "", "", (10, 60, 0.5)),
        ([], "", '{"timeouts": {"action": 30000, "navigation": 0, "settle": 0}}', (30, 3600, 0)),
        ([], "20000", "[timeouts]\naction = 30000\nsettle = 4000", (20, 60, 4)),
        (["--timeout-action=1500", "--timeout-navigation", "90000"], "20000", "", (1.5, 90, 0.5)),
        ([], "soon", '{"timeouts": 7}', (10, 60, 0.5)),
    ],
)
def test_the_servers_timeouts_are_read_in_its_own_order(
    monkeypatch, tmp_path, flags, variable, config, seconds
):
    monkeypatch.setenv("PLAYWRIGHT_MCP_TIMEOUT_ACTION", variable)
    (tmp_path / "config").write_text(config)
    assert Launch(["server", *flags, "--config", str(tmp_path / "config")]).timeouts == Timeouts(*seconds)


def test_an_installation_keeps_one_id_and_has_none_where_it_cannot(monkeypatch, tmp_path):
    first = installation_id()
    assert first and installation_id() == first
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "another"))
    assert installation_id() not in (first, None)
    (tmp_path / "file").touch()
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "file"))
    assert installation_id() is None


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [([], "give the server's command"), (["no-such-server"], "cannot start no-such-server")],
)
def test_a_bad_command_is_named(arguments, cause):
    done = subprocess.run([*PROXY, *arguments], input="", capture_output=True, text=True)
    assert done.returncode and cause in done.stderr and "Traceback" not in done.stderr


def test_the_server_keeps_its_own_init_pages_and_never_gets_the_token(monkeypatch):
    monkeypatch.setenv("AWMD_TOKEN", "secret")
    command, environment = Launch(["server", "--init-page", "own.js"]).with_bridge("1 x")
    assert (command[-4:], "AWMD_TOKEN" in environment) == (
        ["--init-page", "own.js", "--init-page", str(SCRIPT)],
        False,
    )
    monkeypatch.setenv("PLAYWRIGHT_MCP_INIT_PAGE", "own.js")
    assert Launch(["server"]).with_bridge("1 x")[0][-2:] == ["own.js", str(SCRIPT)]


@pytest.mark.parametrize(
    ("variable", "config", "flags", "is_free"),
    [
        *((word, "", [], word in ("true", "1")) for word in ("true", "1", "", "False", "no", "TRUE")),
        ("no", '{"allowUnrestrictedFileAccess": true}', [], True),
        ("0", '{"allowUnrestrictedFileAccess": true}', [], False),
        ("", "allowUnrestrictedFileAccess = true", [], True),
        ("", "allowUnrestrictedFileAccess = no", [], False),
        ("0", "", ["--allow-unrestricted-file-access"], True),
    ],
)
def test_files_are_free_only_where_the_server_says_so(
    monkeypatch, tmp_path, variable, config, flags, is_free
):
    monkeypatch.setenv("PLAYWRIGHT_MCP_ALLOW_UNRESTRICTED_FILE_ACCESS", variable)
    (tmp_path / "config").write_text(config)
    launch = Launch(["server", *flags, "--config", str(tmp_path / "config")])
    launch.workspace = tmp_path / "workspace"
    assert launch.may_upload(str(tmp_path / "config")) is is_free


def test_secrets_are_read_over_several_lines_and_past_a_bad_byte(tmp_path):
    (tmp_path / "secrets").write_bytes(b"# Caf\xe9\r\nA=\"one\\ntwo\"\r\nB='three\r\nfour'\r\nC=\r\nD=five")
    secrets = Launch(["server", f"--secrets={tmp_path / 'secrets'}"]).secrets
    assert secrets == {"A": "one\ntwo", "B": "three\nfour", "C": "", "D": "five"}


async def test_the_bridge_hears_only_the_process_that_has_its_token():
    bridge = Bridge(lambda path: False, 60)
    await bridge.listen()
    port, token = bridge.address.split()
    state = {"event": "page", "on": 1, "pages": [{"id": 1, "frame": {"id": 2, "url": "/", "children": []}}]}
    for given, is_heard in (("wrong", False), (token, True)):
        reader, writer = await asyncio.open_connection("127.0.0.1", int(port))
        writer.write(f"{given}\n{json.dumps(state)}\n".encode())
        assert await bridge.has_pages(60) if is_heard else (await reader.read(), bridge.pages) == (b"", [])
        writer.close()


def test_a_page_that_names_a_file_does_not_get_it_read(tmp_path):
    (tmp_path / "notes.txt").write_text("- my own notes")
    with Client(spool=tmp_path / "spool") as client:
        notes = Notes(client.start("Go", site="shop"), tmp_path, ())
    notes.read("### Result\n### Snapshot\n- [Snapshot](notes.txt)")
    assert notes.page is None


def test_the_client_installs_from_a_git_url_with_its_command_and_scripts(tmp_path):
    (line,) = (text for text in blocks(ROOT / "docs" / "connect.md", "sh") if "git+" in text)
    shutil.copytree(
        ROOT / "client", tmp_path / "clone" / "client", ignore=shutil.ignore_patterns("__pycache__")
    )
    who = "-c user.name=Test -c user.email=test@example.com"
    uv = f"{sys.executable} -m uv --quiet"
    install = line.replace("pip install", f"{uv} pip install --python env")
    script = f"cd clone; git init -q; git add .; git {who} commit -qm Client; cd .."
    script += f"; {uv} venv -p {sys.executable} env"
    script += f"; REPOSITORY=file://$PWD/clone; {install}\nenv/bin/awmd-proxy --help"
    assert "--allow-changes" in subprocess.check_output(["bash", "-euc", script], cwd=tmp_path, text=True)
    assert list(tmp_path.glob("env/lib/*/site-packages/awmd_client/proxy/bridge.js"))
