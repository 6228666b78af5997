"""An application from PyPI in two releases, which serve one address and one set of data in turn."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import ClassVar, Literal

from bench.replay.application import TOOLS, Application, install_pins
from bench.replay.hand import Hand
from bench.replay.stage import Stage, loopback_browser
from bench.replay.tasks import Case, Kind

Release = Literal["old", "new"]

RUNS_BEFORE, RUNS_AFTER = 5, 7


class Upgradable(Application):
    """Its folder pins each release's packages, in `old.txt` and `new.txt`."""

    # On PyPI.
    package: ClassVar[str]
    # `kinds` have the old release's scripts. This has the new one's, under the same names.
    new_scripts: ClassVar[ModuleType]

    def __init__(self, folder: Path) -> None:
        super().__init__(folder, ExitStack())
        self.release: Release = "old"

    @abstractmethod
    def wander(self, hand: Hand) -> None:
        """A detour, which ends where it began."""

    @property
    def python(self) -> Path:
        return TOOLS.parent / "upgrades" / f"{self.package}-{self.release}" / "bin" / "python"

    def version(self, release: Release) -> str:
        return dict(line.split("==") for line in self._pins(release).read_text().split())[self.package]

    def cases(self, kind: Kind) -> list[Case]:
        """Those of the release that is being served."""
        if self.release == "old":
            return kind.cases("taught")
        return replace(kind, script=getattr(self.new_scripts, kind.name)).cases("fresh")

    @contextmanager
    def served_by(self, release: Release) -> Iterator[Stage]:
        self.release = release
        install_pins(self._pins(release), self.python.parents[1])
        with self._running, loopback_browser() as browser:
            self.start()
            yield Stage(self, browser)
            self.restore_state()

    def _pins(self, release: Release) -> Path:
        return Path(inspect.getfile(type(self))).with_name(f"{release}.txt")


def kind(script: Callable[..., None], wordings: tuple[str, str], check: str, **values: Sequence[str]) -> Kind:
    """`values` has one for each run, by input."""
    rows = list(zip(*values.values(), strict=True))
    assert len(rows) == RUNS_BEFORE + RUNS_AFTER
    return Kind(script, wordings, tuple(values), rows[:RUNS_BEFORE], rows[RUNS_BEFORE:], check)


def listed(values: str) -> list[str]:
    return [value.strip() for value in values.split(",")]
