import json
from pathlib import Path

from awmd.formats.files import Defaults, Fault, Found, read_runs

SAMPLES = Path(__file__).parent / "samples"


def run(name, **fields):
    step = {"action": "click", "target": {"role": "link", "name": 'A "quoted\\" ]} name'}}
    return {"id": name, "site": "shop", "goal": f"Öffne {name}", "steps": [step, step]} | fields


def lines(*values):
    return "".join(f"{v if isinstance(v, str) else json.dumps(v, ensure_ascii=False)}\n" for v in values)


def sample(name):
    text = (SAMPLES / name).read_text()
    return list(map(json.loads, text.splitlines())) if name.endswith(".jsonl") else json.loads(text)


def read(path, content=None, **defaults):
    """Writes text or bytes as they are, and anything else as JSON."""
    if content is not None:
        content = content if isinstance(content, str | bytes) else json.dumps(content)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
    return list(read_runs([str(path)], Defaults(**defaults)))


def runs(items):
    return [item.run for item in items if isinstance(item, Found)]


def ids(items):
    return [found.id for found in runs(items)]


def faults(items):
    return [f"{Path(item.where).name}: {item.reason}" for item in items if isinstance(item, Fault)]


def outline(steps):
    """Each step as `fill textbox Clerk = ada`."""
    return [
        " ".join(filter(None, (s.action, s.target and s.target.role, s.target and s.target.name)))
        + (f" = {s.value}" if s.value else "")
        for s in steps
    ]
