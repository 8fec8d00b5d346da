"""Set up the gate's two sides, and make runs of them that are checked for whose code ran."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

from avr_bench.errors import InputError, located
from avr_bench.gate.accepted import Line, added_lines
from avr_bench.gate.checkout import check_out, copy_unversioned, mirrored, starting_commit
from avr_bench.gate.packages import Package, installed_from, packages_of
from avr_bench.gate.side_runs import SideRun, run_side
from avr_bench.gate.sides import Side
from avr_bench.gate.suite_files import predecessor
from avr_bench.gate.trees import Tree
from avr_bench.gate.used_files import FileCheck
from avr_bench.results.formats.layout import mark_started
from avr_bench.support.files import portable_path
from avr_bench.support.git import git

_MIRROR = "mirror"


@dataclass(frozen=True)
class BothSides:
    """The change and the commit that it starts from, ready to be run."""

    commit: str | None  # None before a first push
    working: Tree
    earlier: Tree  # the working tree again, if there is no commit
    suite: str  # its name in the working tree
    earlier_suite: str | None  # None if there is no commit, or it has no suite
    new: Side
    base: Side
    installed: list[Package]  # the packages that came from the repository
    scratch: Path
    jobs: int | None

    def added_lines(self) -> list[Line]:
        """Return the accepted lines that the change adds."""
        return added_lines(self.suite, self.working, self.earlier)

    @property
    def short_commit(self) -> str:
        """The earlier commit, as messages name it."""
        return str(self.commit)[:7]

    def run(self, exam: Side, rules: Side, out: Path) -> SideRun:
        """Run one side's rules on one side's exam. It has no results if other code took part."""
        is_the_change = exam == rules == self.new
        # The earlier side works in another folder, from which a relative path would mislead.
        folder = out if exam == self.new else out.resolve()
        run = run_side(exam, rules, folder, self.jobs, quiet=not is_the_change)
        complaints = []
        for side, tree in ((self.new, self.working), (self.base, self.earlier)):
            used = {file for file in side.take_used_files() if not file.is_relative_to(folder)}
            foreign = FileCheck(tree, self.working, self.installed).foreign(used)
            complaints += [self._complaint(path, side) for path in foreign]
            if side == exam:
                run = replace(run, used_files=frozenset(used))
        if complaints:
            mark_started(out)  # so that nobody records or compares what is there
            return replace(run, results=None, error=complaints[0])
        return replace(run, error=self.without_scratch(run.error))

    def lend_unversioned(self, files: Iterable[Path]) -> None:
        """Give the earlier side a copy of each of these files that is in no commit."""
        copy_unversioned(files, self.working, self.scratch / _MIRROR)

    def without_scratch(self, text: str) -> str:
        """Return a message with the checkout's paths written as paths in the repository."""
        return text.replace(f"{self.earlier.top}{os.sep}", "").replace(str(self.earlier.top), ".")

    def _complaint(self, path: Path, side: Side) -> str:
        owner = "the working tree" if side == self.new else f"commit {self.short_commit}"
        return (
            f"the run used {self.working.name_of(path) or path}, which is not as {owner} has it. "
            "Reach the repository's files by relative paths, and install its packages as editable"
        )


@contextmanager
def both_sides(suite: Path, reference: str, jobs: int | None) -> Iterator[BothSides]:
    """Set up the sides for a suite file and a target branch. They last as long as the block."""
    if not suite.is_file():
        raise InputError(f"there is no file {suite}: the gate needs a suite in a git repository")
    with located(f"the gate needs {suite} to be in a git repository"):
        top = Path(git(suite.parent, "rev-parse", "--show-toplevel")).resolve()
    commit, working = starting_commit(top, reference), Tree.at(top)
    name = str(working.name_of(suite.parent.resolve() / suite.name))
    with TemporaryDirectory(prefix="avr-bench-") as folder:
        scratch, here = Path(folder).resolve(), Path.cwd()
        earlier, earlier_suite, there = working, None, here
        if commit:
            earlier = check_out(working, commit, scratch / _MIRROR)
            copy_unversioned([top / name], working, scratch / _MIRROR)  # if git ignores the suite
            earlier_suite = predecessor(name, working, earlier)
            there = mirrored(here, scratch / _MIRROR)
            there.mkdir(parents=True, exist_ok=True)  # we may be in a folder that it lacks
        installed = installed_from(working, [working, earlier])
        new_packages = packages_of(working, earlier, installed)
        new = Side.set_up(scratch / "new", working, working, new_packages, suite, here)
        base_packages = packages_of(earlier, working, installed)
        base_suite = Path(portable_path(earlier.top / (earlier_suite or name), there.resolve()))
        base = Side.set_up(scratch / "base", earlier, working, base_packages, base_suite, there)
        yield BothSides(
            commit, working, earlier, name, earlier_suite, new, base, installed, scratch, jobs
        )
