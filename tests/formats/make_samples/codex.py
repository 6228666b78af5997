"""The real Codex, with Playwright MCP. A script on loopback plays its model."""

import json
import os
import re
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

from tests.formats.make_samples.transcripts import ANSWER, GOAL, cancelling
from tests.integrations.harness import npm_program
from tests.integrations.mcp_servers import playwright_mcp

CODEX = "@openai/codex@0.177.3"
_CONFIG = """
model = "scripted"
model_provider = "scripted"
check_for_update_on_startup = false
analytics.enabled = false
features = {{ apps = false, plugins = false, daemon_auto_start = false, shell_snapshot = false }}
model_providers.scripted = {{ name = "scripted", base_url = "http://127.0.0.1:{port}/v1" }}

[mcp_servers.playwright]
command = {command}
args = {arguments}
required = true
default_tools_approval_mode = "approve"
startup_timeout_sec = 120
"""


class _Model(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.seen = json.dumps(asked["input"]).replace("\\n", "\n").replace('\\"', '"')
        number, (_, tool, given) = next(self.server.script, (0, (None, None, None)))
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": ANSWER}]}
        if tool:
            item = {"type": "function_call", "call_id": f"call_{number}", "arguments": json.dumps(given)}
            item |= {"namespace": "mcp__playwright", "name": tool}
        events = [
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"response_{number}"}},
        ]
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        self.wfile.write("".join(f"data: {json.dumps(event)}\n\n" for event in events).encode())

    def log_message(self, *arguments):
        pass


def logs(site, folder):
    """The session's rollout, and what `codex exec --json` prints."""
    home = folder / "codex"
    home.mkdir()
    (folder / "AGENTS.md").write_text("Answer in one line.\n")
    with HTTPServer(("127.0.0.1", 0), _Model) as model:

        def control(label, description):
            ref = re.findall(rf"{label}.*\[ref=(\w+)\]", model.seen)[-1] if label else "e99"
            return {"target": ref} | ({"element": description} if description else {})

        model.script = enumerate(cancelling(site, control), 1)
        threading.Thread(target=model.serve_forever, daemon=True).start()
        command, *arguments = playwright_mcp(folder)
        settings = {"port": model.server_port, "command": json.dumps(command)}
        (home / "config.toml").write_text(_CONFIG.format(**settings, arguments=json.dumps(arguments)))
        printed = subprocess.check_output(
            [npm_program(CODEX, "codex"), "exec", "--json", "--skip-git-repo-check", GOAL],
            env={"PATH": os.environ["PATH"], "HOME": str(folder), "CODEX_HOME": str(home)},
            stdin=subprocess.DEVNULL,
            cwd=folder,
            text=True,
        )
        model.shutdown()
    (rollout,) = home.glob("sessions/**/rollout-*.jsonl")
    return "".join(f"{_abridged(line)}\n" for line in rollout.read_text().splitlines()), printed


def _abridged(line):
    """Without the text of Codex's own instructions, which is not ours to copy."""

    def cut(fields):
        is_long = {name for name, text in fields.items() if isinstance(text, str) and len(text) > 600}
        ours = {name for name in is_long if "### " in fields[name] and "Page URL" in fields[name]}
        return fields | {name: f"{fields[name][:30]} … {fields[name][-30:]}" for name in is_long - ours}

    return json.dumps(json.loads(line, object_hook=cut), ensure_ascii=False)
