"""The names in a result folder, and whether its latest run finished. Quick to import."""

from contextlib import suppress
from pathlib import Path

FORMAT_NAME = "avr-bench results"
FORMAT_VERSION = 2
READABLE_VERSIONS = (1, FORMAT_VERSION)
MANIFEST, TALLIES = "manifest.json", "tallies.json"
WITNESSES = "examples/witnesses.json"
IMPLICATIONS = "examples/implications.json"
WORK, FINISHED, LOCK, PARTIAL = ".avr-work", ".avr-finished", ".avr-lock", "partial"
LOCK_MARKER = ".avr-running"  # in place of the lock, on a file system that has none
UNFINISHED, REUSE = ".avr-unfinished", ".avr-reuse"


def stored_path(folder: Path, name: str) -> Path:
    """Where a stored file is, even while a finished run's files are being moved into place."""
    committed = folder / FINISHED / name
    return committed if committed.exists() else folder / name


def mark_started(folder: Path) -> None:
    """Say that any results here are no longer the latest run's. An empty file fits a full disk."""
    with suppress(OSError):
        if (folder / TALLIES).is_file() and (folder / MANIFEST).is_file():
            (folder / UNFINISHED).touch()


def signs_of_later_run(folder: Path) -> list[Path]:
    """What a run that did not finish has left in the folder."""
    signs = [folder / name for name in (UNFINISHED, WORK) if (folder / name).exists()]
    if (folder / PARTIAL / TALLIES).exists():
        signs.append(folder / PARTIAL)
    return signs
