"""Call git, and ask it about the repository that a folder is in."""

import os
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

from avr_bench.errors import InputError

_SOURCES = (".py", ".yaml", ".yml")
# Left to itself, git refreshes the index, runs hooks and tidies up, all of which write.
_WITHOUT_SIDE_EFFECTS = (
    "--no-optional-locks",
    *("-c", "core.fsmonitor=false"),
    *("-c", f"core.hooksPath={os.devnull}"),
    *("-c", "gc.auto=0"),
    *("-c", "maintenance.auto=false"),
)
# These hold the user's settings, such as `safe.directory`, and name no repository.
_SETTINGS = {"GIT_CONFIG_PARAMETERS", "GIT_CONFIG_COUNT"}


def git(folder: Path, *arguments: str, may_fetch: bool = False) -> str:
    """Run git in that folder and return its output, or raise an InputError with its complaint.

    A partial clone downloads the objects that it lacks only if it `may_fetch`.
    """
    command = ["git", *_WITHOUT_SIDE_EFFECTS, *arguments]
    try:
        environment = outside_any_hook() | ({} if may_fetch else {"GIT_NO_LAZY_FETCH": "1"})
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True)
    except OSError as error:
        raise InputError(f"cannot run git in {folder}: {error.strerror}") from None
    if done.returncode:
        complaint = done.stderr.decode(errors="replace").strip() or "it found nothing"
        raise InputError(f"git {arguments[0]} failed: {complaint}")
    return os.fsdecode(done.stdout).rstrip("\n")


def git_list(folder: Path, command: str, *arguments: str) -> list[str]:
    """Return the items that a git command lists, such as paths, whatever characters they hold."""
    return [item for item in git(folder, command, "-z", *arguments).split("\0") if item]


def outside_any_hook() -> dict[str, str]:
    """Return the environment without the variables that tie git to one repository.

    Git gives its hooks `GIT_DIR` and `GIT_INDEX_FILE`. With those set, a command that is run in
    any other folder would act on the user's index and HEAD.
    """
    return {name: value for name, value in os.environ.items() if name not in _local_variables()}


@cache
def _local_variables() -> set[str]:
    listed = subprocess.run(["git", "rev-parse", "--local-env-vars"], capture_output=True)
    return set(listed.stdout.decode().split()) - _SETTINGS


def state_of_repository(folder: Path, suite_file: Path | None) -> dict[str, Any]:
    """Return what a manifest says of the commit that is checked out. Without one, all is None.

    The tree is `clean` if it is just that commit. Untracked files count only if they are Python or
    YAML, since results are often left lying there. `ancestors` puts commits of the same second in
    order, and is None in a shallow clone, which cannot count them.
    """
    try:
        last = git(folder, "log", "-1", "--no-show-signature", "--format=%H%n%ct%n%s")
        changes = git_list(folder, "status", "--porcelain", "--no-renames", "--untracked-files=all")
        place = git(folder, "rev-parse", "--is-shallow-repository", "--show-prefix")
        ancestors = int(git(folder, "rev-list", "--count", "HEAD", "--"))
    except InputError:
        return dict.fromkeys(["commit", "committed", "subject", "ancestors", "clean", "suite_file"])
    commit, committed, subject = f"{last}\n".split("\n")[:3]
    shallow, _, prefix = place.partition("\n")
    return {
        "commit": commit,
        "committed": int(committed),
        "subject": _as_text(subject),
        "ancestors": None if shallow == "true" else ancestors,
        "clean": all(line.startswith("??") and not line.endswith(_SOURCES) for line in changes),
        "suite_file": _as_text(prefix + suite_file.name) if suite_file else None,
    }


def _as_text(output: str) -> str:
    """Replace any bytes that are no UTF-8, which JSON could not hold."""
    return os.fsencode(output).decode(errors="replace")
