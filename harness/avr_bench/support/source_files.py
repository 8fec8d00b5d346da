"""Files of source and data: listing them, digesting them, and telling when they changed."""

import glob
import hashlib
import os
import sys
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cache, lru_cache
from importlib import import_module
from importlib.machinery import EXTENSION_SUFFIXES
from importlib.util import cache_from_source
from pathlib import Path

from avr_bench.support import startup

Stamp = tuple[int, ...]  # changes when a file does; empty if there is none

HARNESS = Path(str(sys.modules["avr_bench"].__file__)).parent
READ_ONLY_VARIABLE = "AVR_BENCH_READ_ONLY"
MOST_PATHS = 20_000  # folders and files in one listing
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"
_CLOCK_SLACK = 1.05  # seconds: the system gives a process's start only to the second


class TooManyFilesError(Exception):
    """A folder holds too much to be digested for every run."""


def is_library(path: str) -> bool:
    """Whether the file came with Python or was installed, so that users do not edit it."""
    return path.startswith(_STANDARD_LIBRARY) or "site-packages" in path or "dist-packages" in path


def is_compiled(path: Path) -> bool:
    """Whether the file is named as a compiled extension module is."""
    return path.name.endswith(tuple(EXTENSION_SUFFIXES))


def is_read_only(path: str) -> bool:
    """Whether the file is a user's, in a repository that the gate has promised only to read."""
    repository = os.getenv(READ_ONLY_VARIABLE)
    if not repository or is_library(path) or Path(path).is_relative_to(HARNESS):
        return False
    return Path(path).resolve().is_relative_to(repository)


def files_under(place: Path, suffix: str = "") -> list[Path]:
    """The file itself, or a folder's files, without caches, environments and hidden folders."""
    if not place.is_dir():
        return [place]
    found: list[Path] = []
    for visited, (folder, inner, names) in enumerate(os.walk(place, followlinks=True)):
        if folder != str(place) and ("pyvenv.cfg" in names or "conda-meta" in inner):
            inner.clear()
            continue
        inner[:] = [name for name in inner if name[0] != "." and name != "__pycache__"]
        found += (Path(folder, name) for name in names if name.endswith(suffix))
        if visited + len(found) > MOST_PATHS:
            raise TooManyFilesError(f"{place} holds more than {MOST_PATHS:,} folders and files")
    return sorted(found)


def glob_matches(folder: Path, pattern: str) -> Iterator[str]:
    """Yield the paths that a pattern such as `data/**/*.csv` matches, starting from that folder.

    The suffix may be in either case, since some programs save `.CSV`.
    """
    stem, dot, suffix = pattern.rpartition(".")
    if dot and suffix.isalnum():
        any_case = "".join(f"[{c.lower()}{c.upper()}]" if c.isalpha() else c for c in suffix)
        pattern = stem + dot + any_case
    return glob.iglob(pattern, root_dir=folder, recursive=True)  # noqa: PTH207


def stamp_of(path: Path) -> Stamp:
    """What the file system says of a file, which is far cheaper than its digest."""
    try:
        found = path.stat()
    except (OSError, ValueError):
        return ()
    return found.st_ino, found.st_size, found.st_mtime_ns, found.st_ctime_ns


def file_digest(path: Path) -> str:
    """A digest of a file's contents, or a word for its absence."""
    return _file_digest(path, stamp_of(path))


@lru_cache(maxsize=MOST_PATHS)
def _file_digest(path: Path, stamp: Stamp) -> str:
    if not path.is_file():
        return "absent"
    try:
        with path.open("rb") as file:
            if path.suffix == ".py":  # git may have changed its line ends
                return hashlib.sha256(file.read().replace(b"\r\n", b"\n")).hexdigest()
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"


def tree_digest(root: Path, files: Iterable[Path]) -> str:
    """A digest of those files' contents and of their places below the root, wherever that lies."""
    start = len(root.parts)
    lines = (f"{'/'.join(file.parts[start:])} {file_digest(file)}\n" for file in files)
    return hashlib.sha256("".join(lines).encode(errors="surrogateescape")).hexdigest()


def changed_after(path: Path, moment: float) -> bool:
    """Whether the file was written, moved or linked after that moment."""
    try:
        found = path.stat()
    except OSError:
        return False
    return (found.st_mtime if os.name == "nt" else found.st_ctime) > moment


@cache
def process_start() -> float:
    """A moment before this process loaded any of the user's modules."""
    if startup.IS_THE_COMMAND:
        return startup.IMPORTED_AT
    created: float = import_module("psutil").Process().create_time()
    return min(created + _CLOCK_SLACK, startup.IMPORTED_AT)


def misleading_bytecode(source: Path) -> Path | None:
    """The source's cached bytecode, if Python may trust it although the source was edited since.

    Python tells editions apart only by their size and by the second in which they were saved.
    """
    with suppress(OSError):
        bytecode = Path(cache_from_source(str(source)))
        compiled, edited = bytecode.stat().st_mtime_ns, source.stat().st_mtime_ns
        if compiled < edited and compiled // 10**9 == edited // 10**9:
            return bytecode
    return None


def may_differ_from_loaded(source: Path, loaded_after: float) -> bool:
    """Whether a module that was loaded after that moment may not be what its file now says."""
    return changed_after(source, loaded_after) or misleading_bytecode(source) is not None
