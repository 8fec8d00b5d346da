"""The names of the files in a result folder, and the signs that its latest run did not finish.

`results/folder/workspace.py` explains how a run writes these files. This module imports almost
nothing, so that a command can mark a folder as out of date before it loads anything slow.
"""

from contextlib import suppress
from pathlib import Path

FORMAT_NAME = "avr-bench results"
FORMAT_VERSION = 2
READABLE_VERSIONS = (1, FORMAT_VERSION)

# The results.
MANIFEST = "manifest.json"  # the record of what was run
TALLIES = "tallies.json"  # the counts from which the tables are made
WITNESSES = "examples/witnesses.json"  # violations of inter-profile axioms
IMPLICATIONS = "examples/implications.json"  # examples about pairs and sets of axioms

# Subfolders.
MODELS = "models"  # the trained models of learned rules
PARTIAL = "partial"  # the results of a run in which a plugin failed, beside complete earlier ones
REUSE = ".avr-reuse"  # what a later run needs in order to reuse the results
WORK = ".avr-work"  # the files of a run that is in progress, or was stopped
FINISHED = ".avr-finished"  # those of a finished run, until they have been moved into place

# Markers.
LOCK = ".avr-lock"  # the file that a run locks while it writes
LOCK_MARKER = ".avr-running"  # stands in for the lock, on a file system that has no locks
UNFINISHED = ".avr-unfinished"  # says that a later run than the stored one was started


def stored_path(folder: Path, name: str) -> Path:
    """Return where a stored file is, even while a finished run's files are being moved."""
    not_yet_moved = folder / FINISHED / name
    return not_yet_moved if not_yet_moved.exists() else folder / name


def mark_started(folder: Path) -> None:
    """Mark any results in a folder as no longer those of the latest run.

    The mark is an empty file, since that can be made even on a full disk.
    """
    with suppress(OSError):
        if (folder / TALLIES).is_file() and (folder / MANIFEST).is_file():
            (folder / UNFINISHED).touch()


def signs_of_later_run(folder: Path) -> list[Path]:
    """Return the files and subfolders that a stopped or failed run has left in a folder."""
    signs = [folder / name for name in (UNFINISHED, WORK) if (folder / name).exists()]
    if (folder / PARTIAL / TALLIES).exists():
        signs.append(folder / PARTIAL)
    return signs
