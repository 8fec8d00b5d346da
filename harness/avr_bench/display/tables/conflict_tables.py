"""Show the conflicts between axioms that a run found.

A *conflict* on a profile is a minimal set of axioms that no committee keeps together: without any
one of them, some committee keeps the rest. Conflicts are found by judging every committee, so they
are known only for the cells (a distribution with one m, k and n) that have few enough committees.
"""

from collections.abc import Iterator

from avr_bench.display.phrases import listed, names_of_kind
from avr_bench.display.table import Table, rate_text
from avr_bench.display.tables.diagnostic_tables import coverage_notes
from avr_bench.metrics.diagnostics.conflict_pool import Conflicts
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.wording import counted


def conflicts_table(board: Leaderboard, conflicts: Conflicts) -> Table:
    """Return the leaderboard's conflicts, numbered from the commonest."""
    rows = []
    for position, (axioms, profiles) in enumerate(conflicts.counts.items(), 1):
        share = rate_text(profiles / conflicts.profiles, digits=4)
        rows.append([str(position), listed(names_of_kind("axiom", axioms)), f"{profiles:,}", share])

    return Table(
        "Axioms that no committee keeps together",
        ["#", "axioms", "profiles", "share"],
        rows or [["", "none", "0", "0"]],
        text_columns=2,
        notes=list(_notes(board, conflicts)),
    )


def _notes(board: Leaderboard, conflicts: Conflicts) -> Iterator[str]:
    """Yield how to read the table of conflicts, and any limits of the search for them."""
    yield (
        f"Every committee violates some axiom on {conflicts.conflicted_profiles:,} of "
        f"{counted(conflicts.profiles, 'profile')}. On the profiles counted in a row, no committee "
        "keeps all of its axioms, but without any one of them some committee keeps the rest. A "
        "profile may count in several rows."
    )
    if conflicts.size_limit:
        yield f"With this many axioms, only sets of at most {conflicts.size_limit} were sought."
    if conflicts.full:  # There were too many conflicts to keep them all.
        yield f"Only the {len(conflicts.counts)} smallest sets are kept."
    yield from coverage_notes(len(conflicts.cells), len(board.cells))
