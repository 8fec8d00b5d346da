"""Set up one side of the gate, so that any Python process started for it runs that side's code.

A side has a scratch folder, which its processes get on PYTHONPATH. The folder holds the start-up
file `side_startup.py`, the side's settings, and the metadata of the repository's packages as this
side declares them, which Python finds before that of the installed ones.
"""

import json
import os
import secrets
import shutil
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path, PurePosixPath

from avr_bench.gate import side_startup
from avr_bench.gate.packages import ENTRY_POINT_GROUP, Package
from avr_bench.gate.trees import Tree
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Plugin
from avr_bench.support.git import outside_any_hook
from avr_bench.support.source_files import HARNESS, READ_ONLY_VARIABLE, is_library

_STANDARD_LIBRARY = Path(os.__file__).resolve().parent


@dataclass(frozen=True)
class Side:
    """What a process needs to know to work for one side. It is plain text, and is kept as JSON."""

    scratch: str
    top: str  # of its tree
    working_top: str  # of the user's working tree
    suite: str
    working_folder: str
    import_path: list[str]
    shared_folders: list[str]  # of the working tree: those that git ignores, such as an environment
    python_path: str
    prefix: str  # of the Python that the import path is for

    @classmethod
    def set_up(
        cls,
        scratch: Path,
        tree: Tree,
        working: Tree,
        packages: Sequence[Package],
        suite: Path,
        working_folder: Path,
    ) -> "Side":
        """Fill a new scratch folder for the side that has that tree, and return the side."""
        scratch.mkdir()
        shared = [
            working.top / name
            for name in working.unversioned_folders
            if tree is working or not (tree.top / name).exists()
        ]
        inherited = [entry for entry in os.getenv("PYTHONPATH", "").split(os.pathsep) if entry]
        side = cls(
            scratch=str(scratch),
            top=str(tree.top),
            working_top=str(working.top),
            suite=str(suite),
            working_folder=str(working_folder),
            import_path=[str(scratch), *_import_path(packages, tree, working, shared)],
            shared_folders=[str(folder) for folder in shared],
            python_path=os.pathsep.join([str(scratch), *map(os.path.abspath, inherited)]),
            prefix=sys.prefix,
        )
        (scratch / side_startup.SETTINGS).write_text(json.dumps(asdict(side)), encoding="utf-8")
        shutil.copyfile(side_startup.__file__, scratch / "sitecustomize.py")
        for package in packages:
            _write_metadata(scratch, package.name, package.version, package.entry_points or {})
        # A user's plugin is reused only while the installed libraries stay the same, by the digest
        # in `support/libraries.py`. A library that is new each time makes such plugins run again,
        # so that what they import can be checked.
        record = _write_metadata(scratch, "avr-bench-gate", "0", {}) / "RECORD"
        record.write_text(f"{secrets.token_hex()},,\n", encoding="utf-8")
        return side

    @classmethod
    def read(cls, scratch: Path) -> "Side":
        """Return the side that was set up in that folder."""
        return cls(**json.loads((scratch / side_startup.SETTINGS).read_bytes()))

    @property
    def environment(self) -> dict[str, str]:
        """The variables with which to start a Python process for this side."""
        return outside_any_hook() | {
            "PYTHONPATH": self.python_path,
            READ_ONLY_VARIABLE: self.working_top,
        }

    def log_data_of(self, entries: Iterable[Entry[Plugin]], suite_folder: Path) -> None:
        """Note the entries' ballot files as used, and the files that they say they read."""
        for entry in entries:
            files = [suite_folder / election.name for election in entry.elections()]
            for part in entry.family_tree():
                files += part.plugin.declaration.stamps  # its own file, and those in its `reads`
            for file in files:
                side_startup.log_use(Path(self.scratch), file)

    def take_used_files(self) -> set[Path]:
        """Return the files of code and data that its processes have used, and empty the log."""
        log = Path(self.scratch, side_startup.LOG)
        names = set(log.read_bytes().split(b"\0")) if log.exists() else set()
        log.unlink(missing_ok=True)
        return {Path(os.path.normpath(os.fsdecode(name))) for name in names if name}


def _import_path(
    packages: Sequence[Package], tree: Tree, working: Tree, shared: Sequence[Path]
) -> list[str]:
    """Return this process's import path, with the tree in the place of the working tree.

    The tree's folders go after the standard library, and before any installed copy of a package.
    """
    standard, in_tree, others = [], [], []
    for entry in sys.path:
        folder = Path(entry).resolve()
        name = working.name_of(folder)
        if not folder.is_dir() and not Path(entry).is_absolute():  # an editable install's mark
            others.append(entry)
        elif folder.is_relative_to(_STANDARD_LIBRARY) and "-packages" not in folder.name:
            standard.append(entry)
        elif name is None or _is_for_both_sides(folder, shared):
            others.append(str(folder))
        else:
            in_tree.append(PurePosixPath(name))
    roots = [root for package in packages for root in package.import_roots(tree, in_tree)]
    folders = [str(tree.top / root) for root in (*in_tree, *roots)]
    return list(dict.fromkeys([*standard, *folders, *others]))


def _is_for_both_sides(folder: Path, shared: Sequence[Path]) -> bool:
    """Return whether a folder of the working tree holds libraries, or avr-bench itself."""
    holds_harness = folder == HARNESS.resolve().parent
    return holds_harness or is_library(str(folder)) or any(map(folder.is_relative_to, shared))


def _write_metadata(folder: Path, name: str, version: str, entry_points: Mapping[str, str]) -> Path:
    """Write the metadata by which a distribution's plugins are found, and return its folder."""
    info = folder / f"{name.replace('-', '_')}-0.dist-info"
    info.mkdir()
    about = f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n"
    (info / "METADATA").write_text(about, encoding="utf-8")
    lines = [f"[{ENTRY_POINT_GROUP}]", *(f"{key} = {value}" for key, value in entry_points.items())]
    (info / "entry_points.txt").write_text("\n".join(lines), encoding="utf-8")
    return info
