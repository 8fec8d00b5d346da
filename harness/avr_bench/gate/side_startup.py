"""Start each Python process of one side of the gate: its run, its workers and their children.

`sides.py` copies this file to a folder on PYTHONPATH as `sitecustomize.py`, which Python runs
before any other code. So it uses only the standard library. It gives the process the side's import
path, and logs the files that the process uses, for `used_files.py` to check.
"""

import json
import os
import sys
from contextlib import suppress
from importlib import machinery, util
from pathlib import Path
from types import CodeType
from typing import Any

SETTINGS, LOG = "side.json", "used-files"
_FOLDER = Path(__file__).parent


def log_use(folder: Path, file: str | Path) -> None:
    """Add a file to the log of the side with that folder, at once, since workers are killed."""
    with suppress(OSError), (folder / LOG).open("ab") as log:
        log.write(os.fsencode(Path(file).absolute()) + b"\0")


def _log_files(top: str, working_top: str) -> None:
    """From now on, log the code that is run, and the data that is read from the other side."""
    other_side = working_top + os.sep if top != working_top else None

    def hear(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "exec":  # a module, or a file that is run in any other way
            file = getattr(arguments[0], "co_filename", "<")
            if not file.startswith("<"):
                log_use(_FOLDER, file)
        elif event == "import" and arguments[1]:  # only compiled modules come with their file
            log_use(_FOLDER, arguments[1])
        elif event == "open" and other_side:
            file = str(arguments[0])
            # A run reads source to digest it, and the log itself may lie in the working tree.
            if file.startswith(other_side) and not file.endswith((".py", LOG)):
                log_use(_FOLDER, file)

    sys.addaudithook(hear)


class _WithoutBytecode(machinery.SourceFileLoader):
    """Loads a module from its source alone.

    Writing bytecode would change the user's repository. Reading it could run old code, since
    Python tells two editions of a file apart only by their size and the second they were saved in.
    """

    def get_code(self, fullname: str) -> CodeType:
        return self.source_to_code(self.get_data(self.path), self.path)


def _load_without_bytecode(top: str) -> None:
    def finder_for(folder: str) -> machinery.FileFinder:
        path = Path(folder).resolve()
        if not (path.is_relative_to(top) and path.is_dir()) or _is_installed(path):
            raise ImportError  # which leaves the folder to Python's own finder
        compiled = machinery.ExtensionFileLoader, machinery.EXTENSION_SUFFIXES
        return machinery.FileFinder(folder, compiled, (_WithoutBytecode, machinery.SOURCE_SUFFIXES))

    sys.path_hooks.insert(0, finder_for)
    sys.path_importer_cache.clear()


class _IntoOwnTree:
    """Asks the finders that editable installs have added, and leads them to this side's tree.

    Such a finder knows its packages by their absolute paths, whatever the import path says. For the
    working tree's own side those are right, and only the loader is replaced.
    """

    def __init__(self, top: str, working_top: str, shared_folders: list[str]) -> None:
        self.top, self.working_top = Path(top), Path(working_top)
        self.shared_folders = shared_folders

    def find_spec(self, name: str, path: Any, target: Any = None) -> machinery.ModuleSpec | None:
        for finder in sys.meta_path[sys.meta_path.index(self) + 1 :]:
            spec = finder.find_spec(name, path, target) if hasattr(finder, "find_spec") else None
            if spec is None:
                continue
            file = Path(spec.origin or os.devnull).resolve()
            shared = _is_installed(file) or any(map(file.is_relative_to, self.shared_folders))
            if file.suffix != ".py" or shared or not file.is_relative_to(self.working_top):
                return spec
            file = self.top / file.relative_to(self.working_top)
            if not file.is_file():
                raise ModuleNotFoundError(f"No module named {name!r}", name=name)
            loader = _WithoutBytecode(name, str(file))
            return util.spec_from_file_location(name, file, loader=loader)
        return None


def _is_installed(path: Path) -> bool:
    """Return whether it is a library's, in an environment that may lie inside the repository."""
    return "site-packages" in path.parts


def _run_the_file_that_this_one_hides() -> None:
    others = [entry for entry in sys.path if Path(entry) != _FOLDER]
    spec = machinery.PathFinder.find_spec("sitecustomize", others)
    if spec and spec.loader:
        spec.loader.exec_module(util.module_from_spec(spec))


def _start() -> None:
    _run_the_file_that_this_one_hides()
    settings = json.loads((_FOLDER / SETTINGS).read_bytes())
    if sys.prefix == settings["prefix"]:  # and not another Python, which a plugin has started
        sys.path[:] = settings["import_path"]
    _load_without_bytecode(settings["working_top"])
    finder = _IntoOwnTree(settings["top"], settings["working_top"], settings["shared_folders"])
    sys.meta_path.insert(sys.meta_path.index(machinery.PathFinder) + 1, finder)
    _log_files(settings["top"], settings["working_top"])


if __name__ == "sitecustomize":
    _start()
