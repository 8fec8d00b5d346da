"""Check out an earlier commit in a scratch folder, while only reading the user's repository.

Every git command that writes runs in a new, empty repository, which borrows the user's objects.
Whatever a partial clone lacks is fetched into that one.

A suite may also use files that are in no commit, such as ballots that git ignores or that lie
beside the repository. The checkout gets copies of those, and never links, through which the earlier
code could write. So that relative paths lead to them, it lies in a *mirror*: a folder that stands
for the whole file system.
"""

import shutil
from collections.abc import Iterable
from pathlib import Path

from avr_bench.errors import InputError, located
from avr_bench.gate.trees import Tree
from avr_bench.support.git import git, git_list
from avr_bench.support.source_files import HARNESS, is_compiled, is_library

# How to reach the remotes, and how to write files. Nothing here names a folder to write to.
_BORROWED_SETTINGS = (
    *("remote.", "url.", "http.", "credential.", "core.sshcommand", "filter.lfs.", "lfs.url"),
    *("core.autocrlf", "core.eol", "core.symlinks"),
)
_SUBMODULE_MODE = "160000"
_SHA1_DIGITS = 40


def starting_commit(repository: Path, reference: str) -> str | None:
    """Return the last commit that HEAD shares with the reference, or None before a first push.

    If they share none, as after a force push that rewrote every commit, it is the reference's own.
    """
    if set(reference) == {"0"}:  # as GitHub names what came before a first push
        return None
    advice = f"Is {reference} fetched, with its whole history?"
    try:
        tip = git(
            repository, "rev-parse", "--verify", "--end-of-options", f"{reference}^{{commit}}"
        )
    except InputError:
        raise InputError(f"git knows no branch or commit {reference!r}. {advice}") from None
    try:
        return git(repository, "merge-base", tip, "HEAD")
    except InputError:
        if git(repository, "rev-parse", "--is-shallow-repository") == "true":
            raise InputError(f"this shallow clone has no commit of {reference}. {advice}") from None
    return tip


def mirrored(path: Path, mirror: Path) -> Path:
    """Return the place of an absolute path in the mirror."""
    return mirror / path.relative_to(path.anchor)


def check_out(working: Tree, commit: str, mirror: Path) -> Tree:
    """Check the commit out at the working tree's place in the mirror, with its submodules."""
    top = mirrored(working.top, mirror)
    top.mkdir(parents=True)
    with located(f"cannot check out {commit[:7]}"):
        _check_out(_git_folder(working.top), commit, top, working.top)
    return Tree.at(top)


def copy_unversioned(files: Iterable[Path], working: Tree, mirror: Path) -> None:
    """Copy into the mirror those of the files that the repository does not version.

    A compiled module is left out, since it was built from the working tree's code.
    """
    for file in files:
        versioned = working.name_of(file.resolve()) in working.files
        installed = is_library(str(file)) or file.is_relative_to(HARNESS)  # so both sides have it
        if versioned or installed or is_compiled(file) or not file.is_file():
            continue
        copy = mirrored(file, mirror).resolve()  # a committed link may lead out of the mirror
        if copy.is_relative_to(mirror) and not copy.exists():
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)


def _git_folder(tree: Path) -> Path:
    """Return the folder with a working tree's objects, which several worktrees may share."""
    return tree / git(tree, "rev-parse", "--git-common-dir")


def _check_out(source: Path, commit: str, folder: Path, users_folder: Path) -> None:
    """Fill the folder from the git folder `source`. The user's own files are in `users_folder`."""
    _borrow(source, folder, "sha1" if len(commit) == _SHA1_DIGITS else "sha256")
    try:
        git(folder, "cat-file", "-e", commit)
    except InputError:  # a submodule is often cloned without its history
        git(folder, "fetch", "--quiet", "--depth=1", "origin", commit, may_fetch=True)
    git(folder, "checkout", "--quiet", "--no-recurse-submodules", commit, "--", may_fetch=True)
    if missing := git_list(folder, "ls-files", "--deleted"):  # git does not always say so itself
        raise InputError(f"git could not fetch {missing[0]}")
    for path, submodule_commit in _submodules(folder).items():
        if submodule := _git_folder_of_submodule(source, folder, path, users_folder):
            with located(f"its submodule {path}"):
                _check_out(submodule, submodule_commit, folder / path, users_folder / path)


def _borrow(source: Path, folder: Path, hashes: str) -> None:
    """Make an empty repository that can read all the objects of the git folder `source`."""
    git(folder, "init", "--quiet", "--template=", f"--object-format={hashes}")
    (folder / ".git/objects/info/alternates").write_bytes(bytes(source / "objects") + b"\n")
    if (source / "shallow").is_file():
        shutil.copyfile(source / "shallow", folder / ".git/shallow")
    of_source = f"--git-dir={source}", f"--work-tree={folder}"
    settings = git(folder, *of_source, "config", "--local", "--includes", "--list", "-z")
    for setting in settings.split("\0"):
        key, has_value, value = setting.partition("\n")
        if key.startswith(_BORROWED_SETTINGS):
            git(folder, "config", "--add", key, value if has_value else "true")


def _submodules(folder: Path) -> dict[str, str]:
    """Return the commit of each submodule, by its path."""
    found = {}
    for line in git_list(folder, "ls-files", "--stage"):
        about, _, path = line.partition("\t")
        mode, commit, _ = about.split()
        if mode == _SUBMODULE_MODE:
            found[path] = commit
    return found


def _git_folder_of_submodule(
    source: Path, folder: Path, path: str, users_folder: Path
) -> Path | None:
    """Return where the user has a submodule's objects, or None if they never fetched it."""
    # Git files them under the submodule's name, and keeps them if a change moves or removes it.
    if (folder / ".gitmodules").is_file():
        for setting in git_list(folder, "config", "--file=.gitmodules", "--list"):
            key, _, value = setting.partition("\n")
            name = key.removeprefix("submodule.").removesuffix(".path")
            if key.endswith(".path") and value == path and (source / "modules" / name).is_dir():
                return source / "modules" / name
    if (users_folder / path / ".git").exists():
        return _git_folder(users_folder / path)
    return None
