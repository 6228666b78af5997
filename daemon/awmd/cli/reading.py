"""Runs from files, as `learn` and `send` take them."""

import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import typer
from rich.console import Console
from rich.progress import Progress

from awmd.cli.environment import Environment
from awmd.cli.terminal import counted, safe, say, warn
from awmd.core.model.evidence import VerdictKind
from awmd.core.model.runs import Run
from awmd.core.model.workflows import EVERYONE
from awmd.formats.outcomes import Outcomes

if TYPE_CHECKING:
    from awmd.formats.files import Found

_NAMES_LISTED = 5


class Reading:
    """The good runs in some files. It shows progress, and names each bad line as it is met."""

    def __init__(
        self,
        paths: list[str],
        site: str | None,
        goal: str | None,
        namespace: str | None,
        *,
        outcome: str | None = None,
        everyone: bool = False,
        ids: bool = False,
    ) -> None:
        """With `ids`, standard output holds only those."""
        self.tell = warn if ids else say
        self._prints_ids = ids
        self._paths = paths
        self._is_everyones = everyone
        self._defaults = site, goal, Environment.read(namespace=namespace).namespace
        self._outcomes = Outcomes(outcome)
        self._faults = self._skipped = self._outcomes_kept = 0
        self._warnings: set[str] = set()
        # The outcomes that the operator gave, by namespace and id. Such a run may be known already.
        self.vouched: dict[tuple[str, str], bool] = {}
        # Runs with no outcome from anyone.
        self.unchecked = 0

    def __iter__(self) -> Iterator["Found"]:
        # Slow to import, and every command's start loads this module.
        from awmd.formats.files import Defaults, Fault, Found, read_runs, total_bytes

        defaults = Defaults(*self._defaults)
        with Progress(
            console=Console(stderr=True),
            transient=True,
            disable=not sys.stderr.isatty(),
            redirect_stdout=False,
        ) as progress:
            task = progress.add_task("Reading runs", total=total_bytes(self._paths))
            for item in read_runs(self._paths, defaults, lambda size: progress.advance(task, size)):
                if isinstance(item, Found):
                    if item.warning:
                        self._warn_once(item.where, item.warning)
                    run = item.run
                    if self._is_everyones and not run.user:
                        run = run.model_copy(update={"user": EVERYONE})
                    yield replace(item, run=self._with_outcome(run, item.where))
                elif isinstance(item, Fault):
                    self.refuse(item.where, item.reason)
                else:
                    self._skipped += 1
                    if item.is_known_format:
                        self._warn_once(item.where, item.reason)

    def _warn_once(self, where: str, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            warn(f"{where}: {warning}")

    def _with_outcome(self, run: Run, where: str) -> Run:
        if not (outcome := self._outcomes.of(run, where)):
            self.unchecked += not run.outcome
            return run
        self.vouched[run.namespace, run.key] = outcome.success
        # With no id, it would be another run for having an outcome.
        return run.model_copy(update={"id": run.key, "outcome": outcome})

    def overrides(self, success: bool, verdict: VerdictKind, basis: str) -> bool:
        """Whether a given outcome changes a known run. Only one that names the run goes before a check."""
        contradicts = basis == "check" and (verdict == "success") != success
        self._outcomes_kept += contradicts and not self._outcomes.names_runs
        return basis != "check" or (contradicts and self._outcomes.names_runs)

    def taken(self, id: str, where: str) -> None:
        if self._prints_ids:
            print(f"{safe(id)}\t{safe(where)}")

    def refuse(self, where: str, reason: object) -> None:
        self._faults += 1
        warn(f"{where}: {reason}")

    def finish(self) -> None:
        if passed_over := self._outcomes.passed_over:
            warn(f"--outcome success left out {counted(passed_over, 'run')} whose agent said it failed")
        if self._outcomes_kept:
            warn(
                f"--outcome left out {counted(self._outcomes_kept, 'known run')} with the opposite outcome:"
                " to change that, name the runs in `--outcome FILE`, or use `awmd outcome ID`"
            )
        if unused := self._outcomes.unused:
            more = f" and {len(unused) - _NAMES_LISTED:,} more" * (len(unused) > _NAMES_LISTED)
            self.refuse(
                "--outcome", f"no run that was read is called {', '.join(unused[:_NAMES_LISTED])}{more}"
            )
        if self._skipped:
            self.tell(f"Skipped {counted(self._skipped, 'file')} with no runs.")
        if self._faults:
            raise typer.Exit(1)

    @property
    def refusals(self) -> str:
        return f", and refused {self._faults:,}" if self._faults else ""
