"""The result folder: who may write to it, and how new results replace old ones in one step.

A run works in `.avr-work`. Renaming that to `.avr-finished` commits it; its files then move into
place. Readers look there first and the next run completes the move, so a kill harms nothing.
"""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from avr_bench.errors import InputError
from avr_bench.results.csv_tables import TABLES, csv_bytes, table_names
from avr_bench.results.finished_run import Results
from avr_bench.results.folder import inventory
from avr_bench.results.folder.locking import lock_folder
from avr_bench.results.formats.layout import (
    FINISHED,
    FORMAT_NAME,
    FORMAT_VERSION,
    IMPLICATIONS,
    LOCK,
    LOCK_MARKER,
    MANIFEST,
    PARTIAL,
    REUSE,
    TALLIES,
    UNFINISHED,
    WITNESSES,
    WORK,
    mark_started,
    stored_path,
)
from avr_bench.results.formats.provenance import SavedChunk, name_beside
from avr_bench.results.formats.stored_schema import Manifest, parsed
from avr_bench.support import ownership

_SUBFOLDERS = ("profiles", "examples", REUSE)
_HARMLESS = (".DS_Store", ".gitkeep", ".gitignore")


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn a failure to write into an error for the user."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None


class Workspace:
    """A locked result folder with a run in progress."""

    def __init__(self, folder: Path, fresh: bool, force: bool, tables: Sequence[str]) -> None:
        self.tables = tables
        self.folder, self.path, self.force = folder, folder / WORK, force
        _move_into_place(folder)
        self._refuse_losses(folder)
        self.stores = [self.path, *([] if fresh else [folder, folder / PARTIAL])]
        if fresh or any((self.path / name).is_symlink() for name in ("", *_SUBFOLDERS)):
            _remove(self.path)
        for name in ("examples", "scratch"):
            _remove(self.path / name)
        for name in (*_SUBFOLDERS, "scratch"):
            (self.path / name).mkdir(parents=True, exist_ok=True)
        self.write(f"{REUSE}/.gitignore", b"*\n")  # it serves only the machine that wrote it

    def write(self, name: str, data: bytes) -> None:
        """Write one of the files that the result folder will hold."""
        with writing_to(self.folder):
            (self.path / name).write_bytes(data)

    def write_chunk(self, name: str, saved: SavedChunk) -> None:
        """Write a chunk's two files."""
        self.write(name_beside(name), saved.beside)
        self.write(name, saved.chunk)

    def keep_for_reuse(self, name: str, findings: Mapping[str, Any]) -> None:
        """Save JSON data for a later run, each item under a digest of all that shaped it."""
        data = json.dumps(findings).encode()
        self.write(f"{REUSE}/{name}", ownership.digest_of(data).encode() + data)

    def read_for_reuse(self, name: str) -> dict[str, Any]:
        """Return what earlier runs gave to `keep_for_reuse`, leaving out any damaged file."""
        findings: dict[str, Any] = {}
        for folder in self.stores:
            with suppress(OSError):
                seal, brace, rest = (folder / REUSE / name).read_bytes().partition(b"{")
                if seal == ownership.digest_of(brace + rest).encode():
                    findings |= json.loads(brace + rest)
        return findings

    def keep_only(self, names: Iterable[str]) -> None:
        """Delete the saved chunks that a stopped run or a failed attempt left, but for those."""
        kept = {self.path / name for name in names}
        with writing_to(self.folder):
            for path in {*self.path.glob("profiles/*"), *self.path.glob(f"{REUSE}/m*")} - kept:
                path.unlink()

    def earlier_seconds(self) -> dict[str, dict[str, float]]:
        """By leaderboard and rule, the time for a profile that the folder's results state."""
        with suppress(InputError):
            manifest = parsed(Manifest, _manifest(self.folder), self.folder / MANIFEST)
            return manifest.timings.seconds_per_profile
        return {}

    def example_name(self, what: str, suffix: str) -> str:
        """A numbered name in `examples/` that neither this run nor the user has taken."""
        theirs = {
            f"examples/{path.name}"
            for folder in (self.folder, self.folder / PARTIAL)
            for path in folder.glob("examples/*")
            if not ownership.is_ours(folder, f"examples/{path.name}", inventory.run_files(folder))
        }
        number = len(list(self.path.glob("examples/*-*"))) + 1
        while (name := f"examples/{what}-{number}{suffix}") in theirs or (
            self.path / name
        ).exists():
            number += 1
        return name

    @staticmethod
    def scratch_in(folder: Path) -> Path:
        """Where a run into that folder keeps what it will not store."""
        return folder / WORK / "scratch"

    def destination(self, partial: bool) -> Path:
        """Partial results go beside complete ones, never over them."""
        beside = partial and _manifest(self.folder).get("partial") is False
        return self.folder / PARTIAL if beside else self.folder

    def commit(self, results: Results) -> Results:
        """Write the tables and the manifest, and put the run in place of the folder's last."""
        target = self.destination(results.partial)
        with writing_to(self.folder):
            manifest = self._write_tables(results)
            if target != self.folder:
                if target.is_symlink():
                    raise InputError(f"{target} is a link, but partial results go there: move it")
                _refuse_foreign(target)
                target.mkdir(exist_ok=True)
                _move_into_place(target)
            self._refuse_losses(target)  # again, since the run may have been long
            if target == self.folder:
                _clear(self.folder / PARTIAL)
            self.path.rename(target / FINISHED)
            _move_into_place(target)
        return replace(results, folder=target, manifest=manifest)

    def _write_tables(self, results: Results) -> dict[str, object]:
        cells = [cell.tallies() for cell in results.cells]
        tallies = json.dumps(
            {"format_version": FORMAT_VERSION, "cells": cells}, separators=(",", ":")
        )
        self.write(TALLIES, tallies.encode() + b"\n")
        for name in self.tables:
            self.write(name, csv_bytes(results, name))
        examples = sorted(f"examples/{path.name}" for path in self.path.glob("examples/*"))
        files = {
            name: ownership.digest_of((self.path / name).read_bytes())
            for name in (*self.tables, TALLIES, *examples)
        }
        manifest = inventory.sealed(results.manifest | {"files": files})
        self.write(MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")
        return manifest

    def _refuse_losses(self, folder: Path) -> None:
        if self.force:
            return
        for path in (folder / name for name in _SUBFOLDERS):
            if path.is_symlink() or path.is_file():
                raise ownership.not_ours(path, "is a link" if path.is_symlink() else "is not ours")
        names = (MANIFEST, TALLIES, *self.tables, IMPLICATIONS, WITNESSES)
        ownership.refuse_to_replace(folder, names, inventory.run_files(folder))


@contextmanager
def workspace(
    folder: Path, fresh: bool, force: bool = False, tables: Sequence[str] = table_names(False)
) -> Iterator[Workspace]:
    """Lock the folder for a run. A `fresh` one drops the work that a stopped run has saved."""
    mark_started(folder)
    with writing_to(folder):
        _refuse_foreign(folder)
        folder.mkdir(parents=True, exist_ok=True)
        lock = lock_folder(folder)
    try:
        with writing_to(folder):
            work = Workspace(folder, fresh, force, tables)
        yield work
    finally:
        lock.release()


def _manifest(folder: Path) -> dict[str, object]:
    with suppress(OSError, ValueError, RecursionError):
        manifest = json.loads(stored_path(folder, MANIFEST).read_bytes())
        if isinstance(manifest, dict) and manifest.get("format") == FORMAT_NAME:
            return manifest
    return {}


def _refuse_foreign(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: --out needs a folder")
    if not folder.exists() or _manifest(folder):
        return
    if all((folder / name).is_file() for name in ("avr.csv", "distances.csv", TALLIES)):
        return  # ours, with a damaged manifest
    ours = {LOCK, LOCK_MARKER, WORK, UNFINISHED}
    others = {path.name for path in folder.iterdir()} - ours - {*_HARMLESS}
    if others:
        raise InputError(
            f"{folder} holds {min(others)!r} and no avr-bench results: choose an empty or new --out"
        )


def _move_into_place(folder: Path) -> None:
    """Any step can be cut short and done again. The manifest moves last."""
    finished = folder / FINISHED
    if not finished.exists():
        return
    if (finished / "scratch").exists():  # which goes once the old files have
        _remove_results(folder)
        _remove(finished / "scratch")
    for name in _SUBFOLDERS:
        if (folder / name).is_symlink() or (folder / name).is_file():
            (folder / name).unlink()
        for path in finished.glob(f"{name}/*"):
            (folder / name).mkdir(exist_ok=True)
            path.replace(folder / name / path.name)
    for name in (*TABLES, TALLIES, MANIFEST):
        if (finished / name).exists():
            (finished / name).replace(folder / name)
    _remove(finished)


def _remove_results(folder: Path) -> None:
    inventory.remove_report(folder)
    for path in inventory.chunk_files(folder):
        path.unlink()
    if (folder / REUSE).is_dir():
        _remove(folder / REUSE)
    ownership.remove_ours(folder, inventory.run_files(folder))
    (folder / UNFINISHED).unlink(missing_ok=True)
    for name in _SUBFOLDERS:
        with suppress(OSError):
            (folder / name).rmdir()  # if empty


def _clear(folder: Path) -> None:
    if _manifest(folder) and not folder.is_symlink():
        _move_into_place(folder)
        _remove_results(folder)
        with suppress(OSError):
            folder.rmdir()


def _remove(path: Path) -> None:
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)
