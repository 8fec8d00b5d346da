"""Work out where each side has the packages that were installed from the repository.

An installed package leads to the working tree, or is a copy of it that may be stale. Neither will
do for the earlier commit, which may even have had other names for its packages and entry points.
So each side imports such packages from its own tree, under its own `pyproject.toml`. Nothing is
built, so this needs no network. Any package that it misses is caught by `used_files.py`.
"""

import json
import re
import tomllib
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from importlib import metadata
from pathlib import Path, PurePosixPath
from typing import Any
from urllib.parse import urlsplit
from urllib.request import url2pathname

from avr_bench.gate.trees import Tree
from avr_bench.plugins.plugin_source import OWN_PACKAGE

ENTRY_POINT_GROUP = "avr_bench"


@dataclass(frozen=True)
class Package:
    """A distribution, as it is installed or as a `pyproject.toml` declares it."""

    name: str  # in lower case and with hyphens, as pip compares names
    version: str
    entry_points: Mapping[str, str] | None  # None if only building it would tell
    folder: PurePosixPath | None  # its project's folder in the repository, if that is known
    installed_files: Mapping[str, Path]  # where each lies, by its path from the import root

    def import_roots(
        self, tree: Tree, on_path: Collection[PurePosixPath] = ()
    ) -> list[PurePosixPath]:
        """Return the folders of the tree that must be on the import path for its modules.

        `on_path` are those that are there already. Python's two usual layouts come first. Any other
        folder counts only if it is the one place that has a module, since an archived copy or an
        example may have the same name.
        """
        roots = [] if self.folder is None else [self.folder / "src", self.folder]
        usual = {*on_path, *roots}
        for module in self.module_files():
            places = tree.import_roots(module)
            if len(places) == 1 and usual.isdisjoint(places):
                roots += places
        return [root for root in dict.fromkeys(roots) if (tree.top / root).is_dir()]

    def module_files(self) -> list[str]:
        """Return the paths from the import root that its modules are known to have, or may have."""
        files = [name for name in self.installed_files if name.endswith(".py")]
        for target in (self.entry_points or {}).values():
            files += _files_of(target)
        return files


def installed_from(working: Tree, trees: Sequence[Tree]) -> list[Package]:
    """Return the installed packages whose source is in any of these versions of the repository."""
    declared = {name for tree in trees for name in _declared_in(tree)}
    found: dict[str, Package] = {}
    for distribution in metadata.distributions():
        name = _normalised(distribution.metadata["Name"] or "")
        points = distribution.entry_points.select(group=ENTRY_POINT_GROUP)
        origin = working.name_of(_origin(distribution))
        if name in found or name == OWN_PACKAGE or not (name in declared or points or origin):
            continue
        # What was installed from an ignored folder is a library like any other.
        versioned = origin and not f"{origin}/".startswith(working.unversioned_folders)
        package = Package(
            name=name,
            version=distribution.version,
            entry_points={point.name: point.value for point in points},
            folder=PurePosixPath(str(origin)) if versioned else None,
            installed_files=_copied_files(distribution),
        )
        has_source = any(
            tree.import_roots(file) for tree in trees for file in package.module_files()
        )
        if name in declared or versioned or has_source:
            found[name] = package
    return list(found.values())


def packages_of(tree: Tree, other: Tree, installed: Sequence[Package]) -> list[Package]:
    """Return the installed packages as this tree has them. `other` is the gate's other tree.

    Suppose that a change renames the project `lab` to `voting`, which is then installed. The
    earlier tree gets its own `lab`, and also a `voting` without entry points, which hides the
    installed one.
    """
    here, there = _declared_in(tree), _declared_in(other)
    packages = []
    if any(package.name in there and package.name not in here for package in installed):
        # A package has been renamed, so this tree has it under a name that the other lacks.
        known = there.keys() | {package.name for package in installed}
        packages += [package for name, package in here.items() if name not in known]
    for package in installed:
        declared = here.get(package.name)
        if declared and declared.entry_points is not None:
            packages.append(replace(declared, installed_files=package.installed_files))
        else:  # as with a setup.py, which would have to be run
            points = _still_valid(package.entry_points or {}, tree, packages)
            folder = declared.folder if declared else package.folder
            packages.append(replace(package, entry_points=points, folder=folder))
    return packages


def _still_valid(
    entry_points: Mapping[str, str], tree: Tree, others: Iterable[Package]
) -> dict[str, str]:
    """Return the entry points whose module is in the tree, unless another package offers it."""
    taken = {target for package in others for target in (package.entry_points or {}).values()}
    return {
        name: target
        for name, target in entry_points.items()
        if target not in taken and any(map(tree.import_roots, _files_of(target)))
    }


def _declared_in(tree: Tree) -> dict[str, Package]:
    """Return, by name, the packages that the tree's `pyproject.toml` files declare."""
    files = [PurePosixPath(name) for name in tree.files if name.endswith("pyproject.toml")]
    packages = {}
    for file in sorted(files, key=lambda file: (-len(file.parts), file)):  # the shallowest wins
        try:
            project = tomllib.loads((tree.top / file).read_text(encoding="utf-8-sig"))["project"]
            points = dict(project.get("entry-points", {}).get(ENTRY_POINT_GROUP, {}))
            package = Package(
                name=_normalised(project["name"]),
                version=str(project.get("version", "0")),
                entry_points=None if "entry-points" in project.get("dynamic", ()) else points,
                folder=file.parent,
                installed_files={},
            )
        except (ValueError, KeyError, TypeError, AttributeError):
            continue  # it holds only the settings of tools, or is a template
        if package.name != OWN_PACKAGE:
            packages[package.name] = package
    return packages


def _files_of(entry_point: str) -> Iterator[str]:
    """Give the two files that may hold the module of an entry point such as `lab.rules:hooks`."""
    path = entry_point.partition(":")[0].strip().replace(".", "/")
    yield from (f"{path}/__init__.py", f"{path}.py")


def _direct_url(distribution: metadata.Distribution) -> dict[str, Any]:
    """Return what the installer recorded of where it came from, unless that was an index."""
    return dict(json.loads(distribution.read_text("direct_url.json") or "{}"))


def _origin(distribution: metadata.Distribution) -> Path:
    """Return the folder or wheel on this machine that it was installed from, or an empty path."""
    url = urlsplit(_direct_url(distribution).get("url", ""))
    return Path(url2pathname(url.path)).resolve() if url.scheme == "file" else Path()


def _copied_files(distribution: metadata.Distribution) -> dict[str, Path]:
    """Return where each of its installed files lies, by its path from the import root."""
    files = distribution.files or []
    if _direct_url(distribution).get("dir_info", {}).get("editable"):
        files = [file for file in files if file.suffix != ".py"]  # those only lead to the source
    return {file.as_posix(): Path(str(file.locate())).resolve() for file in files}


def _normalised(name: str) -> str:
    return re.sub(r"[-_.]+", "-", name).lower()
