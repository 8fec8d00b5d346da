"""Check afterwards that a side ran its own code, from the log of the files that it used.

`packages.py` aims each side at its own tree, but a plugin can reach past that, as with an absolute
path. This check does not depend on how a file was found. Wherever the repository has a version of
a file that was used, the file must equal this side's version.
"""

import sys
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from avr_bench.gate.packages import Package
from avr_bench.gate.trees import Tree
from avr_bench.support.source_files import HARNESS, file_digest, is_compiled, is_library

_ABSENT = Path("/no such file")  # in place of a version that a side lacks


@dataclass(frozen=True)
class FileCheck:
    """Tells one side's own files from other versions of them."""

    tree: Tree  # the side's
    working: Tree
    installed: Sequence[Package]  # the packages that came from the repository

    def foreign(self, used: Iterable[Path]) -> list[Path]:
        """Return the files that were used in place of the side's own versions."""
        return [
            path
            for path in sorted({path.resolve() for path in used})
            if any(file_digest(path) != file_digest(version) for version in self._versions(path))
        ]

    def _versions(self, path: Path) -> list[Path]:
        """Return the side's files that this one stands for. There are none for a library's."""
        if path.is_relative_to(HARNESS.resolve()) or self.tree.name_of(path) in self.tree.files:
            return []
        name = self.working.name_of(path)
        # Code that the side lacks is foreign. Other such files are caches, results or metadata.
        if_lacking = [_ABSENT] if is_compiled(path) or path.suffix == ".py" else []
        if name is not None and name in self.working.files:
            return [self.tree.top / name] if name in self.tree.files else if_lacking
        was_built_in_working_tree = is_compiled(path) and name in self.working.unversioned
        if was_built_in_working_tree:
            return [] if self.tree is self.working else if_lacking
        if path in self._installed_copies:
            return self._namesakes(self._installed_copies[path]) or if_lacking
        if is_library(str(path)) or path.suffix != ".py":
            return []
        # It may be from another clone, or a copy that no installer made.
        root = _import_root(path)
        if root == path.parent and root not in self._import_path:
            return []  # a file that is run by its path may well share its name with another
        return self._namesakes(path.relative_to(root).as_posix())

    @cached_property
    def _installed_copies(self) -> dict[Path, str]:
        """The path from its import root of each file that an installer copied, by its place."""
        files = (package.installed_files.items() for package in self.installed)
        return {path: name for of_package in files for name, path in of_package}

    @cached_property
    def _import_path(self) -> set[Path]:
        return {Path(entry).resolve() for entry in sys.path}

    def _namesakes(self, module_file: str) -> list[Path]:
        """Return the side's files that Python could import as a file such as `lab/rules.py`."""
        return [self.tree.top / root / module_file for root in self.tree.import_roots(module_file)]


def _import_root(path: Path) -> Path:
    """Return the folder above a module's outermost package."""
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    return root
