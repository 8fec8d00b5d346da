"""Where a plugin was declared, and the state of its files at that moment."""

from collections import Counter
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace
from itertools import islice
from os import PathLike
from pathlib import Path
from typing import Any

from avr_bench.support.source_files import (
    MOST_PATHS,
    Stamp,
    TooManyFilesError,
    files_under,
    glob_matches,
    stamp_of,
)

Reads = Iterable[str | PathLike[str]]

_made = Counter[str]()  # declarations so far, by module


@dataclass(frozen=True)
class Declaration:
    """The module that called a plugin's decorator, and what it gave as `reads`."""

    module: str = ""
    file: Path | None = None  # a notebook has none
    folder: Path = Path()  # which `reads` start from
    reads: tuple[str, ...] = ()  # files, folders and patterns
    stamps: Mapping[Path, Stamp] = field(default_factory=dict)  # of its file and its data files
    number: int = 0  # among those that its module has made, since a loop may make many

    @classmethod
    def made_in(cls, variables: Mapping[str, Any], reads: Reads) -> "Declaration":
        """Return the declaration that the module with those variables is making now."""
        file = Path(name).absolute() if (name := variables.get("__file__")) else None
        folder = file.parent if file else Path.cwd()
        patterns = tuple(Path(pattern).expanduser().as_posix() for pattern in reads)
        _made[module := variables.get("__name__", "")] += 1
        declaration = cls(module, file, folder, patterns, number=_made[module])
        with suppress(TooManyFilesError):  # which is reported when a run asks for the files
            declaration = replace(declaration, stamps=declaration._stamps_now())
        return declaration

    def data_places(self) -> list[str]:
        """Return the files and folders that `reads` stands for now, as paths from `folder`.

        An item that matches nothing stands for itself, so that a file's absence counts too.
        """
        places: list[str] = []
        for pattern in self.reads:
            if (self.folder / pattern).exists():
                places.append(pattern)
            else:
                places += self._matches(pattern) or [pattern]
        return places

    def changed_since(self) -> list[Path]:
        """Return the files, its own and its data, that have changed since it was made."""
        return sorted({path for path, _ in self._stamps_now().items() ^ self.stamps.items()})

    def _matches(self, pattern: str) -> list[str]:
        matches = sorted(islice(glob_matches(self.folder, pattern), MOST_PATHS + 1))
        if len(matches) > MOST_PATHS:
            raise TooManyFilesError(f"{pattern} matches more than {MOST_PATHS:,} files")
        return matches

    def _stamps_now(self) -> dict[Path, Stamp]:
        paths = [path for place in self.data_places() for path in files_under(self.folder / place)]
        if self.file:
            paths.append(self.file)
        return {path: stamp_of(path) for path in paths}
