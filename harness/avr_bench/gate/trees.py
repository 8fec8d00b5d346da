"""The files of one version of a repository: the user's working tree, or an earlier commit."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath

from avr_bench.support.git import git_list
from avr_bench.support.source_files import is_library


@dataclass(frozen=True)
class Tree:
    """A folder that git has checked out, with its submodules.

    All names are paths from the `top`, with forward slashes.
    """

    top: Path
    files: frozenset[str]  # those that are tracked, and new ones that git does not ignore
    unversioned: frozenset[str]  # the files and folders that git ignores, and other repositories

    @classmethod
    def at(cls, top: Path) -> "Tree":
        """List the tree whose top is that folder."""
        listed = list(_listing(top, ""))
        files = frozenset(name for name, versioned in listed if versioned and not is_library(name))
        return cls(top, files, frozenset(name for name, versioned in listed if not versioned))

    def name_of(self, path: Path) -> str | None:
        """Return the name of a resolved path, or None if that lies outside the tree."""
        return path.relative_to(self.top).as_posix() if path.is_relative_to(self.top) else None

    @cached_property
    def unversioned_folders(self) -> tuple[str, ...]:
        """The names of the unversioned folders, each with a slash at its end."""
        return tuple(name for name in self.unversioned if name.endswith("/"))

    def import_roots(self, module_file: str) -> list[PurePosixPath]:
        """Return the folders from which Python could import a file such as `lab/rules.py`.

        A folder that is itself a package is no such root.
        """
        parts = PurePosixPath(module_file).parts
        roots = [
            file.parents[len(parts) - 1]
            for file in self._by_last_part.get(parts[-1], ())
            if file.parts[-len(parts) :] == parts
        ]
        return sorted(root for root in roots if f"{root}/__init__.py" not in self.files)

    @cached_property
    def _by_last_part(self) -> dict[str, list[PurePosixPath]]:
        files = defaultdict(list)
        for file in map(PurePosixPath, self.files):
            files[file.name].append(file)
        return files


def _listing(top: Path, prefix: str) -> Iterator[tuple[str, bool]]:
    """Give each name in the repository at `top / prefix`, and whether git versions it."""
    folder, untracked = top / prefix, ("--others", "--exclude-standard")
    for name in git_list(folder, "ls-files", "--cached", *untracked):
        if name.endswith("/"):  # a repository that merely lies inside this one
            yield prefix + name, False
        elif (folder / name).is_file():
            yield prefix + name, True
        elif (folder / name / ".git").exists() and not (folder / name).is_symlink():
            yield from _listing(top, f"{prefix}{name}/")
    for name in git_list(folder, "ls-files", "--ignored", "--directory", *untracked):
        yield prefix + name, False
