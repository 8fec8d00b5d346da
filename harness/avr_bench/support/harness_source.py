"""The source of avr-bench itself, as far as it can shape a kernel, a model or a result."""

import platform
from functools import cache
from pathlib import Path

from avr_bench.support.digests import digest
from avr_bench.support.source_files import (
    HARNESS,
    changed_after,
    files_under,
    process_start,
    tree_digest,
)

_SHAPING_NOTHING = ("authoring", "cli", "counterexamples", "display", "report", "tabulating")


@cache
def harness_digest() -> str:
    """Return a digest of that source, and of Python's version."""
    return digest(tree_digest(HARNESS, _files()), platform.python_version())


@cache
def is_harness_outdated() -> bool:
    """Return whether that source was edited or upgraded between Python's start and its digest."""
    harness_digest()
    return any(changed_after(file, process_start()) for file in _files())


@cache
def _files() -> list[Path]:
    depth = len(HARNESS.parts)
    return [p for p in files_under(HARNESS, ".py") if p.parts[depth] not in _SHAPING_NOTHING]
