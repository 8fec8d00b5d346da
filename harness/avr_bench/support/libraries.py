"""Digests of the installed libraries, from the lists of files that their installers keep."""

import hashlib
import json
import os
from collections.abc import Iterable
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import NamedTuple
from urllib.parse import urlsplit

from avr_bench.support.source_files import files_under, is_library, tree_digest


class _Library(NamedTuple):
    record: str  # its files with their hashes, which also tells its name and version
    offers_plugins: bool
    project: Path | None  # where its source lies, if it was installed as editable


@cache
def _installed() -> list[_Library]:
    return [
        _Library(
            record=found.read_text("RECORD") or f"{found.name} {found.version}",
            offers_plugins="[avr_bench]" in (found.read_text("entry_points.txt") or ""),
            project=_editable_project(found),
        )
        for found in metadata.distributions()
    ]


def _editable_project(found: metadata.Distribution) -> Path | None:
    origin = json.loads(found.read_text("direct_url.json") or "{}")
    if not origin.get("dir_info", {}).get("editable"):
        return None
    from urllib.request import url2pathname  # which is slow to import

    return Path(url2pathname(urlsplit(origin["url"]).path))


def editable_projects() -> list[Path]:
    """Return the folders of the libraries that are installed as editable."""
    return [library.project for library in _installed() if library.project]


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(sorted(set(texts))).encode()).hexdigest()


@cache
def without_plugins() -> str:
    """A digest of the libraries that offer no plugins, which are all that the built-ins may use."""
    return _digest(library.record for library in _installed() if not library.offers_plugins)


@cache
def everything() -> str:
    """A digest of all libraries, with the source of those that are installed as editable."""
    sources = [tree_digest(folder, files_under(folder, ".py")) for folder in editable_projects()]
    return _digest([*(library.record for library in _installed()), *sources])


def lie_in(folder: Path) -> bool:
    """Whether the folder holds part of Python or installed libraries, editable ones included."""
    editable = any(map(folder.is_relative_to, editable_projects()))
    return editable or is_library(f"{folder}{os.sep}") or any(folder.glob("*.dist-info"))


def look_again() -> None:
    """Forget the source of editable libraries, which may have been edited since."""
    everything.cache_clear()
