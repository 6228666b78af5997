"""Jupyter Notebook's goals, values and checks."""

from bench.upgrades.application import kind, listed
from bench.upgrades.notebook import old

FILES = listed(
    """rivers.csv, trial-notes.txt, wages.csv, agenda.md, soil-samples.csv, letter.txt, tides.csv, outline.md,
    bird-counts.csv, recipe.txt, orders.csv, handover.md"""
)
FOLDERS = listed(
    "backup, field, public, results, backup, public, results, field, backup, results, public, field"
)
_NEW_NAMES = listed(
    """streams.csv, pilot.txt, salaries.csv, topics.md, clay.csv, reply.txt, currents.csv, chapters.md,
    herons.csv, soup.txt, receipts.csv, checklist.md"""
)
_NEW_FOLDERS = listed(
    "figures, scratch, papers, models, raw, exports, slides, surveys, maps, drafts, scripts, invoices"
)


def _files(start: int) -> list[str]:
    return FILES[start:] + FILES[:start]


KINDS = (
    kind(
        old.rename_file,
        ('Rename the file "{file}" to "{new_name}"', "Change the name of {file} to {new_name}"),
        "SELECT count(*) = 1 AND name = :new_name AND folder = '.' FROM files WHERE content = :file",
        file=FILES,
        new_name=_NEW_NAMES,
    ),
    kind(
        old.delete_file,
        ('Delete the file "{file}"', "Remove {file} from the workspace"),
        "SELECT count(*) = 0 FROM files WHERE content = :file",
        file=_files(3),
    ),
    kind(
        old.duplicate_file,
        ('Duplicate the file "{file}"', "Make a copy of {file}"),
        "SELECT count(*) = 2 FROM files WHERE content = :file AND folder = '.'",
        file=_files(6),
    ),
    kind(
        old.create_folder,
        ('Create a folder named "{folder}"', "Add a new directory called {folder}"),
        "SELECT count(*) = 1 FROM files WHERE folder = '.' AND name = :folder AND content IS NULL",
        folder=_NEW_FOLDERS,
    ),
    kind(
        old.move_file,
        ('Move the file "{file}" into the folder "{folder}"', "Put {file} in the {folder} directory"),
        "SELECT count(*) = 1 AND folder = :folder AND name = :file FROM files WHERE content = :file",
        file=_files(9),
        folder=FOLDERS,
    ),
)
