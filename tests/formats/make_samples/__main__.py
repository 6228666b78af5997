"""Makes samples/ again by running the real tools: `python -m tests.formats.make_samples [MAKER...]`."""

import asyncio
import json
import sys
import tempfile
import zipfile
from pathlib import Path

from tests.formats.make_samples import codex, recordings, traces, transcripts
from tests.formats.make_samples.transcripts import as_anthropic, as_openai, call_playwright_mcp
from tests.formats.reading import SAMPLES
from tests.integrations import harness


def browser_use(server, folder):
    harness.run_agent("browser_use", server, folder)
    history = json.loads((folder / "history.json").read_text())
    for turn in history["history"]:
        turn["state"]["screenshot_path"] = None
    yield "browser-use.json", history


def playwright_mcp(server, folder):
    calls = asyncio.run(call_playwright_mcp(transcripts.cancelling, server.url, folder))
    yield "playwright-mcp-openai.json", as_openai(calls)
    yield "playwright-mcp-anthropic.json", as_anthropic(calls)
    calls = asyncio.run(call_playwright_mcp(transcripts.cancelling, server.url, folder, of_2025=True))
    yield "playwright-mcp-2025-openai.json", as_openai(calls)
    calls = asyncio.run(call_playwright_mcp(transcripts.attaching, server.url, folder))
    yield "playwright-mcp-dialogs.json", as_anthropic(calls, transcripts.PAPERS)


def devtools_mcp(server, folder):
    calls = asyncio.run(transcripts.call_devtools_mcp(server.url, folder))
    yield "devtools-mcp.json", as_anthropic(calls, server="chrome-devtools")


def codex_logs(server, folder):
    yield from zip(("codex-rollout.jsonl", "codex-exec.jsonl"), codex.logs(server.url, folder), strict=True)


def playwright_traces(server, folder):
    for version in traces.RUNNERS:
        passed, failed = traces.of_suite(version, server.url, folder)
        yield f"trace-{version}-passed.zip", passed
        yield f"trace-{version}-failed.zip", failed
    yield "trace-script.zip", traces.of_script(server.url, folder)


def devtools_recorder(server, folder):
    yield "devtools-recorder.json", recordings.of_a_person(server.url)


MAKERS = (browser_use, playwright_mcp, devtools_mcp, codex_logs, playwright_traces, devtools_recorder)


def save(name, sample, replacements):
    def portable(text):
        for old, new in replacements.items():
            text = text.replace(str(old), new)
        return text

    if isinstance(sample, Path):
        with (
            zipfile.ZipFile(sample) as made,
            zipfile.ZipFile(SAMPLES / name, "w", zipfile.ZIP_DEFLATED) as kept,
        ):
            for member in made.namelist():
                kept.writestr(member, portable(made.read(member).decode("latin-1")).encode("latin-1"))
    else:
        text = sample if isinstance(sample, str) else json.dumps(sample, indent=1, ensure_ascii=False) + "\n"
        (SAMPLES / name).write_text(portable(text))


def main(names):
    for maker in (maker for maker in MAKERS if not names or maker.__name__ in names):
        with harness.serving() as server, tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            (folder / "receipt.pdf").write_text("A receipt")
            places = (folder, (harness.ROOT / ".cache").resolve(), harness.ROOT, Path(sys.base_prefix))
            replacements = {server.url: "https://shop.example", server.url[7:]: "shop.example"}
            for name, sample in maker(server, folder):
                save(name, sample, replacements | dict.fromkeys(places, "/home/ada"))


main(sys.argv[1:])
