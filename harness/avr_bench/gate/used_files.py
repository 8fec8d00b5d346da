"""Check afterwards that a side ran its own code, from the log of the files that it used.

`packages.py` aims each side at its own tree, but a plugin can reach past that, as with an absolute
path. This check does not depend on how a file was found. Wherever the repository has a version of
a file that was used, the file must equal this side's version.
"""

from collections.abc import Sequence
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

from avr_bench.gate.packages import Package
from avr_bench.gate.sides import Side
from avr_bench.gate.trees import Tree
from avr_bench.support.source_files import HARNESS, file_digest, is_library


def foreign_files(
    side: Side, tree: Tree, working: Tree, installed: Sequence[Package]
) -> list[Path]:
    """Return the files that the side's latest run used in place of the side's own versions.

    `tree` is the side's, and `installed` are the packages that came from the repository.
    """
    copies = {path: name for package in installed for name, path in package.installed_files.items()}
    foreign = []
    for path in sorted(side.take_used_files()):
        if tree.name_of(path) in tree.files or path.is_relative_to(HARNESS.resolve()):
            continue
        name = working.name_of(path)
        if name in working.files:
            versions = [tree.top / str(name)]
        elif path in copies and name not in working.unversioned:
            versions = _namesakes(copies[path], tree)
        elif is_library(str(path)):
            continue
        elif name in working.unversioned and path.name.endswith(tuple(EXTENSION_SUFFIXES)):
            versions = [tree.top / str(name)]  # it was compiled in place, from the working tree
        elif not (versions := _namesakes(_module_file(path, side), tree)):
            continue  # it is no part of the repository
        if file_digest(path) not in map(file_digest, versions):
            foreign.append(path)
    return foreign


def _namesakes(module_file: str | None, tree: Tree) -> list[Path]:
    """Return the tree's files that Python could import as a file such as `lab/rules.py`."""
    if module_file is None:
        return []
    return [tree.top / root / module_file for root in tree.import_roots(module_file)]


def _module_file(path: Path, side: Side) -> str | None:
    """Return a module's path from its import root, or None if the file was not imported by name."""
    root = path.parent
    while (root / "__init__.py").is_file() and root != root.parent:
        root = root.parent
    if path.suffix == ".py" and (root != path.parent or str(root) in side.import_path):
        return path.relative_to(root).as_posix()
    return None
