"""Jupyter Notebook's list of files. Its data is a folder, which is read as a table."""

import shutil
import sqlite3

from playwright.sync_api import Page

from bench.replay.hand import Hand
from bench.replay.manner import Detour
from bench.replay.tables import Noise
from bench.upgrades.application import Upgradable
from bench.upgrades.notebook import new, tasks


class Notebook(Upgradable):
    package = "notebook"
    home = "/tree"
    kinds = tasks.KINDS
    new_scripts = new
    noise = Noise(tables="", columns="")

    def start(self) -> None:
        self.restore_state()
        server = "NotebookApp" if self.release == "old" else "ServerApp"
        flags = [
            f"--port={self.port}",
            f"--{server}.port_retries=0",
            f"--notebook-dir={self.folder / 'files'}",
        ]
        flags += ["--ip=127.0.0.1", "--no-browser", "--allow-root"]
        flags += ["--FileContentsManager.delete_to_trash=False"]
        command = [self.python, "-m", "notebook", *flags]
        self._serve(self.port, *command, HOME=str(self.folder), JUPYTER_TOKEN=self.password)

    def sign_in(self, page: Page) -> None:
        page.goto(f"{self.url}/tree?token={self.password}", timeout=120_000)
        page.get_by_text(tasks.FILES[0]).wait_for()

    def take_detour(self, hand: Hand, detour: Detour) -> None:
        """Every task is done on the one page, so it always comes back."""
        if self.release == "old":
            hand.follow("Running")
            hand.follow("Files")
        else:  # There a return to the tab selects the first row, which the next action would take along.
            hand.push("Toggle File Filter")
            hand.push("Toggle File Filter")

    def keep_state(self) -> None:
        """It is always the same."""

    def restore_state(self) -> None:
        root = self.folder / "files"
        root.mkdir(exist_ok=True)
        for entry in root.iterdir():
            shutil.rmtree(entry) if entry.is_dir() else entry.unlink()
        for name in set(tasks.FOLDERS):
            (root / name).mkdir()
            (root / name / "README.md").write_text("README.md")
        for name in tasks.FILES:
            (root / name).write_text(name)

    def _copy(self) -> sqlite3.Connection:
        """A file holds the name that it was seeded with, and a folder nothing."""
        root, copy = self.folder / "files", sqlite3.connect(":memory:")
        copy.execute("CREATE TABLE files (folder, name, content, PRIMARY KEY (folder, name))")
        for path in root.rglob("*"):
            if ".ipynb_checkpoints" not in path.parts:
                row = (
                    str(path.parent.relative_to(root)),
                    path.name,
                    None if path.is_dir() else path.read_text(),
                )
                copy.execute("INSERT INTO files VALUES (?, ?, ?)", row)
        return copy
