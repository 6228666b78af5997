"""What the manual names must exist."""

import ast
import re
import shlex

import pytest
import typer

from awmd.cli import main
from awmd.cli.settings import Settings
from awmd_client.proxy._tools import TOOLS
from awmd_client.proxy._user import USER_VARIABLE
from docs import generate
from tests.docs.manual import PAGES, ROOT, blocks, name_of

each_page = pytest.mark.parametrize("page", PAGES, ids=name_of)


def test_the_reference_is_current():
    committed = {path.name: path.read_text() for path in generate.FOLDER.iterdir()}
    assert committed == generate.pages(), "run `make generate`"


@each_page
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", one.lower()).replace(" ", "-") for one in headings], path


@each_page
def test_the_settings_and_metrics_that_it_names_exist(page):
    known = [f"AWMD_{name.upper()}" for name in Settings.model_fields]
    known += ["awmd_client", *re.findall(r"awmd_\w+", (generate.FOLDER / "metrics.md").read_text())]
    known += [USER_VARIABLE, *(tool["name"] for tool in TOOLS)]
    for name in re.findall(r"\b(?:AWMD|awmd)_\w+", page.read_text()):
        name = re.sub(r"_(bucket|sum|count)$", "", name)
        assert any(one == name or (name.endswith("_") and one.startswith(name)) for one in known), name


@each_page
def test_its_commands_take_the_flags_that_it_gives_them(page):
    for block in blocks(page, "sh"):
        for line in re.findall(r"^(?:\w+=\S+ )*awmd (.*)", block.replace("\\\n", " "), re.MULTILINE):
            words, command = (
                shlex.split(line.partition(" | ")[0], comments=True),
                typer.main.get_command(main.app),
            )
            while getattr(command, "commands", None) and words and not words[0].startswith("-"):
                if command.name == "eval" and words[0] not in command.commands:
                    words.insert(0, "memory")
                command = command.commands[words.pop(0)]
            flags = {flag for one in command.params for flag in one.opts + one.secondary_opts}
            assert {word.partition("=")[0] for word in words if word.startswith("--")} <= flags | {
                "--help"
            }, line


@each_page
def test_its_fragments_are_python(page):
    for block in blocks(page, "py"):
        assert ast.parse(block).body


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text()
    assert [name_of(page) for page in PAGES[1:] if f"({name_of(page)})" not in readme] == []
