"""Tell which files in a result folder avr-bench wrote, and may therefore replace or delete.

Users keep their own files beside results, and sometimes edit a table or a report. So a digest (a
hash) of each file is recorded when it is written: a run's files in its manifest, and a report's in
a small index. A file counts as avr-bench's only while it still has that digest. The files of
per-profile results are the exception, and are recognised by their names.
"""

import json
import re
from pathlib import Path
from typing import Any

from avr_bench.errors import InputError
from avr_bench.results.csv_tables import csv_bytes, table_names
from avr_bench.results.formats.layout import IMPLICATIONS, MANIFEST, TALLIES
from avr_bench.results.opening import open_results
from avr_bench.support import ownership
from avr_bench.support.files import write_atomically
from avr_bench.support.ownership import Digests, content_digest

_CHUNK_NAME = re.compile(r"m\d+-k\d+-[0-9a-f]{12}-\d+\.npz")  # as `Cell.chunk_file` makes them
_REPORT_INDEX = ".report-files"


def with_checksum(manifest: dict[str, Any]) -> dict[str, Any]:
    """Return a manifest with a checksum of its other contents, by which an edit is noticed."""
    contents = {key: value for key, value in manifest.items() if key != "checksum"}
    return contents | {"checksum": content_digest(json.dumps(contents).encode())}


def run_files(folder: Path) -> Digests:
    """Return the digests that a run's files, but for its chunks, had when they were written.

    The keys are paths within the folder. The result is empty if it has no readable manifest.
    """
    try:
        data = (folder / MANIFEST).read_bytes()
        manifest = json.loads(data)
        if manifest["format_version"] == 1:
            return _run_files_of_format_1(folder)
        # A manifest cannot list its own digest. If it was edited, it gets one that no file has.
        is_intact = with_checksum(manifest) == manifest
        return {**manifest["files"], MANIFEST: content_digest(data) if is_intact else ""}
    except (OSError, ValueError, LookupError, TypeError, RecursionError):
        return {}


def _run_files_of_format_1(folder: Path) -> Digests:
    """Return the digests for a folder in the first format, which did not record any.

    Its JSON files are taken as they are, and its CSV files are made again from those.
    """
    results = open_results(folder)
    contents = {}
    for name in (MANIFEST, TALLIES, IMPLICATIONS):
        if (folder / name).is_file():
            contents[name] = (folder / name).read_bytes()
    for name in table_names(measures=False):  # That format had no table of measures.
        contents[name] = csv_bytes(results, name)
    return {name: content_digest(data) for name, data in contents.items()}


def chunk_files(folder: Path) -> list[Path]:
    """Return the files in a folder's `profiles/` that are named as avr-bench names its own."""
    if (folder / "profiles").is_symlink():
        return []
    return [path for path in folder.glob("profiles/*.npz") if _CHUNK_NAME.fullmatch(path.name)]


def report_files(folder: Path) -> Digests:
    """Return the digests that the files of a folder's report had when they were written."""
    try:
        return dict(json.loads((folder / _REPORT_INDEX).read_bytes())["files"])
    except (OSError, ValueError, LookupError, TypeError):
        return {}


def remove_report(folder: Path) -> None:
    """Delete a folder's report, except for any files of it that have been edited since."""
    ownership.remove_unedited(folder, report_files(folder))
    (folder / _REPORT_INDEX).unlink(missing_ok=True)


def replace_report(folder: Path, files: dict[str, bytes], force: bool) -> None:
    """Write a report's files, given by name, in place of the folder's last report.

    Unless `force` is true, raise InputError if that would overwrite a file of the user's.
    """
    if not force:
        ownership.check_replaceable(folder, files, report_files(folder))
    for name in files:
        if (folder / name).is_dir():
            raise InputError(f"{folder / name} is a folder: move it")

    remove_report(folder)
    # The index is written first, so that the files are recognised even if this is cut short.
    index = {
        "format_version": 1,
        "files": {name: content_digest(data) for name, data in files.items()},
    }
    write_atomically(folder / _REPORT_INDEX, json.dumps(index).encode())
    for name, data in files.items():
        write_atomically(folder / name, data)
