"""Save a run's examples of how axioms relate: implications that fail, and axioms that conflict.

With diagnostics, a run judges every possible committee on each profile. That can show two things:

- Axiom A does not imply axiom B, because some committee keeps A and violates B.
- A set of axioms *conflicts*, because on some profile no committee keeps them all.

For each leaderboard, this module takes an example of each such finding, and writes them all to one
JSON file. Many findings share a profile, so the file lists each profile once, and the findings
refer to it by its index in that list.

A *cell* is one distribution with one m, k and n, and a leaderboard (`board`) pools several. A run
stores no ballots, so a profile is known by its `ProfileId`: the number of its cell, and its number
in that cell. `fetch_profiles` draws it again from the seed.
"""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from math import comb
from typing import Any, NamedTuple

from avr_bench.elections.batch import Batch
from avr_bench.elections.profile import Profile
from avr_bench.elections.profile_text import lettered, marked_lines
from avr_bench.kernels.arrays import Array
from avr_bench.kernels.committees import all_committees
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.metrics.diagnostics.conflict_pool import Conflicts
from avr_bench.results.folder.workspace import Workspace
from avr_bench.results.formats.layout import FORMAT_VERSION, IMPLICATIONS
from avr_bench.running.examples.locating import (
    ProfileId,
    fetch_profiles,
    first_occurrences,
    most_ballot_lines,
    results_by_board,
)
from avr_bench.running.executors.tasks import Executor
from avr_bench.suites.plan import Plan, PlannedCell

# A sampled profile with more voters is slow to draw again, and is unlikely to be short enough to
# show. It is referred to by its number only.
_MOST_VOTERS = 2000


class _Counterexample(NamedTuple):
    """A committee that keeps one axiom and violates another, which the first cannot then imply."""

    board: str
    kept_axiom: str
    violated_axiom: str
    profile_id: ProfileId
    committee: Array  # These are the numbers of its k members.


class _Conflict(NamedTuple):
    """A profile on which no committee keeps all of some axioms."""

    board: str
    axioms: Sequence[str]
    profile_id: ProfileId


def save_implications(
    plan: Plan, results: Sequence[CellResult], work: Workspace, executor: Executor
) -> None:
    """Write a counterexample to each failed implication and an example of each conflict, if any."""
    counterexamples: list[_Counterexample] = []
    conflicts: list[_Conflict] = []
    for board, board_results in results_by_board(plan, results).items():
        counterexamples += _counterexamples_on(board, board_results)
        conflicts += _conflicts_on(board, board_results)

    profile_ids = sorted(
        {example.profile_id for example in counterexamples}
        | {conflict.profile_id for conflict in conflicts}
    )
    if not profile_ids:
        return
    index_of = {profile_id: index for index, profile_id in enumerate(profile_ids)}
    profiles = _profiles_or_placeholders(plan, profile_ids, executor)

    data = {
        "format_version": FORMAT_VERSION,
        "profiles": [
            _describe_profile(plan, profile_id, profiles[profile_id]) for profile_id in profile_ids
        ],
        "counterexamples": [
            {
                "board": example.board,
                "kept": example.kept_axiom,
                "violated": example.violated_axiom,
                "profile": index_of[example.profile_id],
                "committee": [
                    profiles[example.profile_id].names[member] for member in example.committee
                ],
            }
            for example in counterexamples
        ],
        "conflicts": [
            {
                "board": conflict.board,
                "axioms": conflict.axioms,
                "profile": index_of[conflict.profile_id],
            }
            for conflict in conflicts
        ],
    }
    work.write(IMPLICATIONS, json.dumps(data).encode() + b"\n")


def _counterexamples_on(board: str, results: dict[int, CellResult]) -> Iterator[_Counterexample]:
    """Yield a counterexample for each pair of axioms that has one, from results by cell number."""
    # Each pair's example is the first in the smallest cell that has any.
    occurrences = first_occurrences(results, "kept_but_violated_at")
    for (kept_axiom, violated_axiom), (cell_number, position) in occurrences.items():
        # The position counts through all committees of the first profile, then of the second, and
        # so on.
        cell = results[cell_number].cell
        profile_number, committee_number = divmod(position, comb(cell.m, cell.k))
        yield _Counterexample(
            board=board,
            kept_axiom=kept_axiom,
            violated_axiom=violated_axiom,
            profile_id=ProfileId(cell_number, profile_number),
            committee=all_committees(cell.m, cell.k)[committee_number],
        )


def _conflicts_on(board: str, results: dict[int, CellResult]) -> Iterator[_Conflict]:
    """Yield an example for each set of axioms that conflicts, from results by cell number."""
    conflicts = Conflicts.among(list(results.values()))
    if not conflicts:
        return
    number_of_cell = {result.cell: number for number, result in results.items()}
    for axioms, (result, profile_number) in conflicts.first_seen().items():
        profile_id = ProfileId(number_of_cell[result.cell], profile_number)
        yield _Conflict(board=board, axioms=axioms, profile_id=profile_id)


def _profiles_or_placeholders(
    plan: Plan, profile_ids: Sequence[ProfileId], executor: Executor
) -> dict[ProfileId, Profile]:
    """Return the profiles. One with too many voters is replaced by a blank one, for its names."""
    profiles = {}
    small_enough = []
    for profile_id in profile_ids:
        planned = plan.cells[profile_id.cell_number]
        if _has_too_many_voters(planned):
            profiles[profile_id] = lettered(Profile.from_rankings([[]], m=planned.cell.m))
        else:
            small_enough.append(profile_id)
    return profiles | fetch_profiles(plan, small_enough, executor)


def _has_too_many_voters(planned: PlannedCell) -> bool:
    """Return whether a cell's profiles are sampled, and are too large to be drawn again."""
    return planned.cell.n is not None and planned.cell.n > _MOST_VOTERS


def _describe_profile(plan: Plan, profile_id: ProfileId, profile: Profile) -> dict[str, Any]:
    """Return the stored record of a profile: its cell, its source and, if few, its ballots."""
    planned = plan.cells[profile_id.cell_number]
    voters_by_ballot = Counter[tuple[str, str]]()
    if planned.elections:
        # The cell consists of ballot files. Other people's ballots are not copied into the results.
        source = planned.elections[profile_id.profile_number].name
    else:
        source = f"profile {profile_id.profile_number}"
        if not _has_too_many_voters(planned):
            batch = Batch.of([profile], planned.cell.k, plan.suite.settings.approval)
            voters_by_ballot = _distinct_ballots(batch.profiles[0])

    commonest_first = voters_by_ballot.most_common()
    return {
        "cell": str(planned.cell),
        "source": source,
        "ballots": [f"{voters}: {ballot}" for (ballot, _), voters in commonest_first],
        "approvals": [approves for (_, approves), _ in commonest_first if approves],
    }


def _distinct_ballots(profile: Profile) -> Counter[tuple[str, str]]:
    """Count the voters with each ballot, unless the ballots are too many to show.

    A key has the ballot's text and, for a ranking, that of its approval set.
    """
    voters_by_ballot = Counter[tuple[str, str]]()
    for line in marked_lines(profile, changed=None, with_approvals=profile.ranked):
        voters_by_ballot[line.ballot, line.approves] += line.voters
    if len(voters_by_ballot) > most_ballot_lines(profile.m):
        return Counter()
    return voters_by_ballot
