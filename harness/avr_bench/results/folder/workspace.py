"""Write a run into its result folder, so that new results replace the old ones in a single step.

A run may be killed at any moment, and the folder must then still hold whole results. So the run
locks the folder, and writes everything to the subfolder `.avr-work`. When it has finished, it
renames that to `.avr-finished`. That one atomic step commits the run. Its files are then moved into
place one by one. Readers look in `.avr-finished` first, and the next run completes a move that was
cut short.

A run that is stopped earlier leaves `.avr-work` behind, and the next run reuses the chunks (files
of per-profile results) that it finds there. Unless it is forced to, a run never replaces a file
that avr-bench did not write, or that has been edited since (see `inventory.py`).

Each chunk has a provenance file in the subfolder `.avr-reuse`, whose hashes tell a later run which
of its results still hold. The manifest records what was run, and tallies.json has the totals.
"""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from avr_bench.errors import InputError
from avr_bench.results.csv_tables import CSV_TABLES, csv_bytes, table_names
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
    MODELS,
    PARTIAL,
    REUSE,
    TALLIES,
    UNFINISHED,
    WITNESSES,
    WORK,
    mark_started,
    stored_path,
)
from avr_bench.results.formats.provenance import SavedChunk, provenance_file_name
from avr_bench.results.formats.stored_schema import Manifest, parse_stored
from avr_bench.support import ownership

_STORED_SUBFOLDERS = ("profiles", "examples", MODELS, REUSE)
_SCRATCH = "scratch"  # a subfolder for the files that a run needs only while it lasts

# A folder that holds nothing but these counts as empty.
_IGNORED_FILES = {".DS_Store", ".gitkeep", ".gitignore", LOCK, LOCK_MARKER, WORK, UNFINISHED}


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    """Turn any OSError in this context into an InputError that names the folder."""
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None


@contextmanager
def workspace(
    folder: Path,
    fresh: bool,
    force: bool = False,
    tables: Sequence[str] = table_names(measures=False),
) -> Iterator["Workspace"]:
    """Lock a result folder for a run, and yield the `Workspace` through which the run writes.

    A `fresh` run reuses nothing, and drops the work that a stopped run has saved. `force` lets the
    run replace the user's files. `tables` names the CSV files to write.
    """
    mark_started(folder)  # Until this run commits, readers are warned that the results are old.
    with writing_to(folder):
        _refuse_foreign_folder(folder)
        folder.mkdir(parents=True, exist_ok=True)
        lock = lock_folder(folder)
    try:
        with writing_to(folder):
            work = Workspace(folder, fresh, force, tables)
        yield work
    finally:
        lock.release()


class Workspace:
    """A locked result folder with a run in progress. Use `workspace` to get one.

    Files are named by their paths within the finished result folder, such as `examples/x.json`.
    """

    def __init__(self, folder: Path, fresh: bool, force: bool, tables: Sequence[str]) -> None:
        self.folder = folder
        self.path = folder / WORK  # where the run's files are until it commits
        self.force = force
        self.tables = tables
        # The folders in which to look for work that can be reused. A fresh run sees only its own.
        self.reuse_folders = [self.path] if fresh else [self.path, folder, folder / PARTIAL]

        _move_into_place(folder)  # The last run may have been killed just after it committed.
        self._refuse_to_lose_files(folder)
        self._prepare_work_folder(fresh)

    def _prepare_work_folder(self, fresh: bool) -> None:
        """Make `.avr-work` and its subfolders. Keep a stopped run's chunks unless `fresh`."""
        paths = [self.path, *(self.path / name for name in _STORED_SUBFOLDERS)]
        if fresh or any(path.is_symlink() for path in paths):  # Never write through a link.
            _remove_folder(self.path)
        for name in ("examples", MODELS, _SCRATCH):
            _remove_folder(self.path / name)
        for name in (*_STORED_SUBFOLDERS, _SCRATCH):
            (self.path / name).mkdir(parents=True, exist_ok=True)
        # These files serve only the machine that wrote them, so keep them out of git.
        self.write(f"{REUSE}/.gitignore", b"*\n")

    @staticmethod
    def scratch_in(folder: Path) -> Path:
        """Return where a run into a result folder may put files that it will not store."""
        return folder / WORK / _SCRATCH

    def write(self, name: str, data: bytes) -> None:
        """Write one of the files that the result folder will hold."""
        with writing_to(self.folder):
            (self.path / name).write_bytes(data)

    def write_chunk(self, name: str, saved: SavedChunk) -> None:
        """Write a chunk's file, and the provenance file by which a later run can reuse it."""
        self.write(provenance_file_name(name), saved.provenance_data)
        self.write(name, saved.chunk_data)

    def keep_for_reuse(self, name: str, items: Mapping[str, Any]) -> None:
        """Save JSON data for a later run. Each key must be a digest of all that shaped its item."""
        data = json.dumps(items).encode()
        checksum = ownership.content_digest(data).encode()
        self.write(f"{REUSE}/{name}", checksum + data)

    def read_for_reuse(self, name: str) -> dict[str, Any]:
        """Return the items that earlier runs gave to `keep_for_reuse`, skipping damaged files."""
        items: dict[str, Any] = {}
        for folder in self.reuse_folders:
            with suppress(OSError):
                # The checksum ends where the JSON object begins.
                checksum, brace, rest = (folder / REUSE / name).read_bytes().partition(b"{")
                data = brace + rest
                if checksum == ownership.content_digest(data).encode():
                    items |= json.loads(data)
        return items

    def keep_only(self, names: Iterable[str]) -> None:
        """Delete all chunks and provenance files in the workspace, except those with these names.

        A stopped run, or an attempt in which a plugin failed, may have left some that are unwanted.
        """
        wanted = {self.path / name for name in names}
        with writing_to(self.folder):
            # The name of every chunk, and so of its provenance file, starts with `m`.
            present = {*self.path.glob("profiles/*"), *self.path.glob(f"{REUSE}/m*")}
            for path in present - wanted:
                path.unlink()

    def earlier_seconds(self) -> dict[str, dict[str, float]]:
        """Return the times per profile in the folder's last results, by leaderboard and rule."""
        try:
            manifest = parse_stored(Manifest, _manifest_in(self.folder), self.folder / MANIFEST)
        except InputError:
            return {}
        return manifest.timings.seconds_per_profile

    def example_name(self, prefix: str, suffix: str) -> str:
        """Return a name such as `examples/refuted-2.soi` that neither run nor user has taken."""
        users_files = set()
        for folder in (self.folder, self.folder / PARTIAL):
            for path in folder.glob("examples/*"):
                name = f"examples/{path.name}"
                # A file is the user's unless it still has the hash that the manifest lists.
                if not ownership.is_as_written(folder, name, inventory.run_files(folder)):
                    users_files.add(name)

        number = len(list(self.path.glob("examples/*-*"))) + 1
        while True:
            name = f"examples/{prefix}-{number}{suffix}"
            if name not in users_files and not (self.path / name).exists():
                return name
            number += 1

    def destination(self, partial: bool) -> Path:
        """Return the folder in which the run's results will end up.

        Results are partial if a plugin failed. Those go beside complete ones, never over them.
        """
        # The key is missing if the folder has no results yet.
        if partial and _manifest_in(self.folder).get("partial") is False:
            return self.folder / PARTIAL
        return self.folder

    def commit(self, results: Results) -> Results:
        """Write the tables and the manifest, and put the run in place of the folder's last.

        Return the results as they are now stored, with their final folder and manifest.
        """
        target = self.destination(results.partial)
        goes_beside = target != self.folder
        with writing_to(self.folder):
            manifest = self._write_tables_and_manifest(results)
            if goes_beside:
                _prepare_partial_folder(target)
            # This is checked again, since the user may have edited files during a long run.
            self._refuse_to_lose_files(target)
            if not goes_beside:
                _remove_partial_results(self.folder / PARTIAL)
            self.path.rename(target / FINISHED)  # This is the step that commits the run.
            _move_into_place(target)
        return replace(results, folder=target, manifest=manifest)

    def _write_tables_and_manifest(self, results: Results) -> dict[str, object]:
        """Write tallies.json, the CSV files, and last the manifest, which is returned."""
        cells = [result.tallies_item() for result in results.cells]
        tallies = {"format_version": FORMAT_VERSION, "cells": cells}
        self.write(TALLIES, json.dumps(tallies, separators=(",", ":")).encode() + b"\n")
        for name in self.tables:
            self.write(name, csv_bytes(results, name))

        digests = {
            name: ownership.content_digest((self.path / name).read_bytes())
            for name in (
                *self.tables,
                TALLIES,
                *self._files_in("examples"),
                *self._files_in(MODELS),
            )
        }
        manifest = inventory.with_checksum(results.manifest | {"files": digests})
        self.write(MANIFEST, json.dumps(manifest, indent=1).encode() + b"\n")
        return manifest

    def _files_in(self, subfolder: str) -> list[str]:
        """Return the sorted names of the files that the run has written to a subfolder."""
        return sorted(f"{subfolder}/{path.name}" for path in self.path.glob(f"{subfolder}/*"))

    def _refuse_to_lose_files(self, folder: Path) -> None:
        """Raise InputError if storing the run in a folder would replace a file of the user's."""
        if self.force:
            return
        for name in _STORED_SUBFOLDERS:
            path = folder / name
            if path.is_symlink():
                raise ownership.file_in_the_way(path, "is a link")
            if path.is_file():
                raise ownership.file_in_the_way(path, "is not ours")
        names = (MANIFEST, TALLIES, *self.tables, IMPLICATIONS, WITNESSES, *self._files_in(MODELS))
        ownership.check_replaceable(folder, names, inventory.run_files(folder))


def _manifest_in(folder: Path) -> dict[str, object]:
    """Return the data in a folder's manifest, or an empty dict if it has none of avr-bench's."""
    with suppress(OSError, ValueError, RecursionError):
        manifest = json.loads(stored_path(folder, MANIFEST).read_bytes())
        if isinstance(manifest, dict) and manifest.get("format") == FORMAT_NAME:
            return manifest
    return {}


def _refuse_foreign_folder(folder: Path) -> None:
    """Raise InputError unless a path is unused, an empty folder, or a folder of results."""
    if not folder.exists():
        return
    if not folder.is_dir():
        raise InputError(f"{folder} is a file: --out needs a folder")
    if _manifest_in(folder):
        return
    if all((folder / name).is_file() for name in ("avr.csv", "distances.csv", TALLIES)):
        return  # These are results whose manifest is damaged.

    other_files = {path.name for path in folder.iterdir()} - _IGNORED_FILES
    if other_files:
        raise InputError(
            f"{folder} holds {min(other_files)!r} and no avr-bench results: "
            "choose an empty or new --out"
        )


def _prepare_partial_folder(folder: Path) -> None:
    """Make the subfolder for partial results, and complete any earlier commit into it."""
    if folder.is_symlink():
        raise InputError(f"{folder} is a link, but partial results go there: move it")
    _refuse_foreign_folder(folder)
    folder.mkdir(exist_ok=True)
    _move_into_place(folder)


def _move_into_place(folder: Path) -> None:
    """Replace a folder's results by those in its `.avr-finished`, if there are any.

    Any step may be cut short, and the whole can then be done again.
    """
    finished = folder / FINISHED
    if not finished.exists():
        return

    # The scratch folder doubles as a marker. It is removed once the old results are gone, so that a
    # second attempt does not delete the new files that have already been moved.
    if (finished / _SCRATCH).exists():
        _remove_results(folder)
        _remove_folder(finished / _SCRATCH)

    for name in _STORED_SUBFOLDERS:
        subfolder = folder / name
        if subfolder.is_symlink() or subfolder.is_file():
            subfolder.unlink()
        for path in finished.glob(f"{name}/*"):
            subfolder.mkdir(exist_ok=True)
            path.replace(subfolder / path.name)
    for name in (*CSV_TABLES, TALLIES, MANIFEST):  # The manifest moves last.
        if (finished / name).exists():
            (finished / name).replace(folder / name)
    _remove_folder(finished)


def _remove_results(folder: Path) -> None:
    """Delete a folder's results and report, but none of the user's own or edited files."""
    inventory.remove_report(folder)
    for path in inventory.chunk_files(folder):
        path.unlink()
    if (folder / REUSE).is_dir():
        _remove_folder(folder / REUSE)
    ownership.remove_unedited(folder, inventory.run_files(folder))
    (folder / UNFINISHED).unlink(missing_ok=True)
    for name in _STORED_SUBFOLDERS:
        _remove_if_empty(folder / name)


def _remove_partial_results(folder: Path) -> None:
    """Delete the partial results that an earlier run left in this subfolder, if there are any."""
    if _manifest_in(folder) and not folder.is_symlink():
        _move_into_place(folder)
        _remove_results(folder)
        _remove_if_empty(folder)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()


def _remove_folder(path: Path) -> None:
    """Delete a folder with all its contents, if it exists. If it is a link, delete only that."""
    if path.is_symlink():
        path.unlink()
    elif path.exists():
        shutil.rmtree(path)
