"""The result folder: who may write to it, and how new results replace old ones in one step.

A run works in `.avr-work`. Renaming that to `.avr-finished` commits it; its files then move into
place. Readers look there first and the next run completes the move, so a kill harms nothing.
"""

import json
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from avr_bench.errors import InputError

FORMAT_NAME = "avr-bench results"
IMPLICATIONS = "examples/implications.json"
REPORT_INDEX = ".report-files"

_STORED = ("profiles", "examples", "avr.csv", "distances.csv", "tallies.json", "manifest.json")
_WORK, _FINISHED, _LOCK, _PARTIAL = ".avr-work", ".avr-finished", ".avr-lock", "partial"
_OURS_IN_A_FOLDER = re.compile(
    r"m\d+-k\d+-\w+-\d+\.npz|(failure|refuted)-\d+\.\w+|implications\.json"
)
_HARMLESS = (".DS_Store", ".gitkeep", ".gitignore")


def stored_path(folder: Path, name: str) -> Path:
    committed = folder / _FINISHED / Path(name).parts[0]
    return (committed.parent if committed.exists() else folder) / name


def is_unfinished(folder: Path) -> bool:
    return (folder / _WORK).is_dir()


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"cannot write to {folder}: {error.strerror or error}") from None


class Workspace:
    """A locked result folder with a run in progress."""

    def __init__(self, folder: Path, fingerprint: str) -> None:
        self.folder, self.path = folder, folder / _WORK
        _move_into_place(folder)
        stamp = self.path / "fingerprint"
        if not (stamp.is_file() and stamp.read_bytes() == fingerprint.encode()):
            stamp.unlink(missing_ok=True)
            _remove(self.path)
        for name in ("examples", "scratch"):
            _remove(self.path / name)
        for name in ("profiles", "examples", "scratch"):
            (self.path / name).mkdir(parents=True, exist_ok=True)
        if not stamp.exists():
            stamp.write_bytes(fingerprint.encode())

    def write(self, name: str, data: bytes) -> None:
        with writing_to(self.folder):
            (self.path / name).write_bytes(data)

    @staticmethod
    def scratch_in(folder: Path) -> Path:
        return folder / _WORK / "scratch"

    def destination(self, partial: bool) -> Path:
        """Partial results go beside complete ones, never over them."""
        beside = partial and _manifest(self.folder).get("partial") is False
        return self.folder / _PARTIAL if beside else self.folder

    def commit(self, partial: bool) -> Path:
        target = self.destination(partial)
        with writing_to(self.folder):
            if target != self.folder:
                _refuse_foreign(target)
                target.mkdir(exist_ok=True)
                _move_into_place(target)
            elif _manifest(self.folder / _PARTIAL):
                _clear(self.folder / _PARTIAL)
            self.path.rename(target / _FINISHED)
            _move_into_place(target)
        return target


@contextmanager
def workspace(folder: Path, fingerprint: str) -> Iterator[Workspace]:
    """Saved work is kept only if it has this fingerprint."""
    with writing_to(folder):
        _refuse_foreign(folder)
        folder.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder / _LOCK, blocking=False)
        try:
            lock.acquire()
        except Timeout:
            raise InputError(
                f"another run is writing to {folder}: wait, or choose another --out"
            ) from None
    try:
        with writing_to(folder):
            work = Workspace(folder, fingerprint)
        yield work
    finally:
        lock.release()


def _manifest(folder: Path) -> dict[str, object]:
    with suppress(OSError, ValueError):
        manifest = json.loads(stored_path(folder, "manifest.json").read_bytes())
        if isinstance(manifest, dict) and manifest.get("format") == FORMAT_NAME:
            return manifest
    return {}


def _refuse_foreign(folder: Path) -> None:
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder} is a file: --out needs a folder")
    if not folder.exists() or _manifest(folder):
        return
    if all((folder / name).is_file() for name in ("avr.csv", "distances.csv", "tallies.json")):
        return  # ours, with a damaged manifest
    others = {path.name for path in folder.iterdir()} - {_LOCK, _WORK, *_HARMLESS}
    if others:
        raise InputError(
            f"{folder} holds {min(others)!r} and no avr-bench results: choose an empty or new --out"
        )


def _move_into_place(folder: Path) -> None:
    finished = folder / _FINISHED
    if not finished.exists():
        return
    remove_report(folder)
    for name in _STORED:
        if (finished / name).exists():
            if (folder / name).is_dir():
                for theirs in _remove_ours(folder / name):
                    theirs.replace(finished / name / theirs.name)
                _remove(folder / name)
            (finished / name).replace(folder / name)
    _remove(finished)
    with suppress(OSError):
        (folder / "examples").rmdir()  # if empty


def remove_report(folder: Path) -> None:
    """Only the files that `report` wrote: users keep figures of their own beside them."""
    index = folder / REPORT_INDEX
    for name in index.read_text(errors="replace").splitlines() if index.is_file() else ():
        if (folder / name).resolve().is_relative_to(folder.resolve()):
            (folder / name).unlink(missing_ok=True)
    index.unlink(missing_ok=True)


def _clear(folder: Path) -> None:
    _move_into_place(folder)
    remove_report(folder)
    for path in (folder / name for name in _STORED):
        if not (path.is_dir() and _remove_ours(path)):
            _remove(path)
    with suppress(OSError):
        folder.rmdir()


def _remove_ours(folder: Path) -> list[Path]:
    """Returns what is left, which users put there."""
    for path in list(folder.iterdir()):
        if _OURS_IN_A_FOLDER.fullmatch(path.name):
            path.unlink()
    return list(folder.iterdir())


def _remove(path: Path) -> None:
    if path.is_dir() and not path.is_symlink():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)
