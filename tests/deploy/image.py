"""Reads deploy/Dockerfile, and does what it says in a folder, since no container engine is at hand."""

import json
import os
import re
import shlex
import shutil
import sys
from pathlib import Path

from tests.deploy.programs import ROOT, output_of


def instructions(target):
    """Each as a verb and the rest, from the outside image on."""
    text = (ROOT / "deploy" / "Dockerfile").read_text().replace("\\\n", "")
    stages = {}
    for verb, rest in re.findall(r"^([A-Z]+) (.*)$", text, re.MULTILINE):
        if verb == "FROM":
            parent, _, name = rest.split()
            stage = stages[name] = list(stages.get(parent, []))
        else:
            stage.append((verb, rest))
    return stages[target]


def last(target, verb):
    return [rest for each, rest in instructions(target) if each == verb][-1]


def entrypoint(target):
    """Without tini, which only passes signals on."""
    return [word for word in json.loads(last(target, "ENTRYPOINT")) if word not in ("tini", "--")]


def variables(target):
    pairs = [pair for verb, rest in instructions(target) if verb == "ENV" for pair in shlex.split(rest)]
    return dict(pair.split("=", 1) for pair in pairs)


def build(target, root):
    """Runs the stage that the target copies from, with `root` for /. Gives the program's folder."""
    stage, folder, _ = last(target, "COPY").removeprefix("--from=").split()
    context, workdir = _context(root / "context"), root
    # The system's Python, as in the image. Only speed differs: uv may use its cache, and compiles nothing.
    (root / "bin").mkdir()
    (root / "bin" / "python").symlink_to(Path(sys.executable).resolve())
    environment = os.environ | {"PATH": f"{root / 'bin'}{os.pathsep}{os.environ['PATH']}"}
    for verb, rest in instructions(stage):
        if verb == "WORKDIR":
            workdir = root / rest.lstrip("/")
            workdir.mkdir()
        elif verb == "COPY":
            for name in rest.split()[:-1]:
                _copy(context / name, workdir / name)
        elif verb == "RUN":
            output_of(["sh", "-c", rest.replace("/opt/", f"{root}/opt/")], cwd=workdir, env=environment)
    shutil.rmtree(workdir)
    return root / folder.lstrip("/") / "bin"


def _context(folder):
    folder.mkdir()
    for name in re.findall(r"^!(.+)$", (ROOT / ".dockerignore").read_text(), re.MULTILINE):
        if (ROOT / name).exists():
            _copy(ROOT / name, folder / name)
    return folder


def _copy(source, destination):
    if source.is_dir():
        # A link stays a link, as in a real context, so what it points at has to be there too.
        ignore = shutil.ignore_patterns("__pycache__")
        shutil.copytree(source, destination, symlinks=True, dirs_exist_ok=True, ignore=ignore)
    else:
        shutil.copy(source, destination)
