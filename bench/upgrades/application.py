"""An application from PyPI in two releases, which serve one address and one set of data in turn."""

import inspect
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import ClassVar, Literal

from bench.replay.application import TOOLS, Application, install_pins
from bench.replay.stage import Stage, loopback_browser
from bench.replay.tasks import Case, Kind

Release = Literal["old", "new"]

# Of each kind. The first runs on the old release are taught, with no replay.
RUNS_TAUGHT, RUNS_BEFORE, RUNS_AFTER = 3, 5, 4


class Upgradable(Application):
    """Its folder pins each release's packages, in `old.txt` and `new.txt`."""

    # On PyPI.
    package: ClassVar[str]
    # `kinds` have the old release's scripts. This has the new one's, under the same names.
    new_scripts: ClassVar[ModuleType]

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, ExitStack())
        self.release: Release = "old"

    @property
    def python(self) -> Path:
        return TOOLS.parent / "upgrades" / f"{self.package}-{self.release}" / "bin" / "python"

    def version(self, release: Release) -> str:
        return dict(line.split("==") for line in self._pins(release).read_text().split())[self.package]

    def cases(self, kind: Kind) -> list[Case]:
        """Those of the release that is being served."""
        return self._as_scripted(kind).cases("taught" if self.release == "old" else "fresh")

    def compared_case(self, kind: Kind) -> Case:
        """One goal for both releases, with the script of the one that is being served."""
        return self._as_scripted(kind).cases("fresh")[0]

    @contextmanager
    def served_by(self, release: Release) -> Iterator[Stage]:
        self.release = release
        install_pins(self._pins(release), self.python.parents[1])
        with self._running, loopback_browser() as browser:
            self.start()
            yield Stage(self, browser)
            self.restore_state()

    def _as_scripted(self, kind: Kind) -> Kind:
        return kind if self.release == "old" else replace(kind, script=getattr(self.new_scripts, kind.name))

    def _pins(self, release: Release) -> Path:
        return Path(inspect.getfile(type(self))).with_name(f"{release}.txt")


def kind(script: Callable[..., None], wordings: tuple[str, str], check: str, **values: Sequence[str]) -> Kind:
    """`values` has at least one for each run, by input."""
    rows = list(zip(*values.values(), strict=True))[: RUNS_BEFORE + RUNS_AFTER]
    assert len(rows) == RUNS_BEFORE + RUNS_AFTER
    return Kind(script, wordings, tuple(values), rows[:RUNS_BEFORE], rows[RUNS_BEFORE:], check)


def listed(values: str) -> list[str]:
    return [value.strip() for value in values.split(",")]
