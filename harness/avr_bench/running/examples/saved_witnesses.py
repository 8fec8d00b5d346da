"""Save a witness for each rule and each inter-profile axiom that it violated in a run.

An inter-profile axiom changes a profile, runs the rule again, and compares the committees. A
*witness* is the evidence for one violation: which change has which effect. A run records only on
which profiles there were violations. So for each leaderboard, rule and axiom, this module takes the
first violation in the smallest *cell* (one distribution with one m, k and n) that has any. Workers
work out its witness (`finding_witnesses.py`), and all are written to one JSON file.

Finding a witness can be slow. So each is also saved under a digest of all that shaped it, and a
later run with the same digest reuses it.
"""

import json
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from avr_bench.elections.profile_text import MarkedLine
from avr_bench.metrics.core.cell_result import CellResult
from avr_bench.results.formats.layout import FORMAT_VERSION, WITNESSES
from avr_bench.results.formats.provenance import PROFILES, SavedChunk
from avr_bench.running.evaluating import Evaluation
from avr_bench.running.examples.finding_witnesses import Example, Violation, find_witnesses
from avr_bench.running.examples.locating import (
    ChunkId,
    ProfileId,
    chunk_of,
    first_occurrences,
    most_ballot_lines,
    results_by_board,
)
from avr_bench.running.executors.tasks import Task, call_with_timeout, ignore_statuses
from avr_bench.suites.plan import PlannedCell
from avr_bench.support.digests import digest

_REUSE_FILE = "witnesses"  # The witnesses are saved under this name for later runs.

_Record = dict[str, Any]  # This is a witness as JSON data.


class _Request(NamedTuple):
    """A violation for which a witness is wanted."""

    board: str
    chunk_id: ChunkId  # The chunk is the range of the cell's profiles that holds the violation.
    violation: Violation
    reuse_key: str | None  # None means that the witness cannot be reused.


def save_witnesses(evaluation: Evaluation, results: list[CellResult]) -> None:
    """Find or reuse the witnesses for a finished evaluation, and write them among its results.

    `evaluation` has the run's plan, its workers (`executor`) and its result folder (`work`).
    """
    requests = _requests(evaluation, results)
    saved = evaluation.work.read_for_reuse(_REUSE_FILE)
    missing = [request for request in requests if request.reuse_key not in saved]
    new_records = _find_records(evaluation, missing)

    witnesses = []
    reusable = {}
    for request in requests:
        if request.reuse_key is not None and request.reuse_key in saved:
            record = saved[request.reuse_key]
        else:
            record = new_records.get((request.chunk_id, request.violation))
        if record is None:
            continue  # The violation did not show again.

        rule, axiom, _ = request.violation
        witnesses.append({"board": request.board, "rule": rule, "axiom": axiom} | record)
        if request.reuse_key is not None:
            reusable[request.reuse_key] = record

    evaluation.work.keep_for_reuse(_REUSE_FILE, reusable)
    if witnesses:
        data = {"format_version": FORMAT_VERSION, "witnesses": witnesses}
        evaluation.work.write(WITNESSES, json.dumps(data).encode() + b"\n")


def _requests(evaluation: Evaluation, results: list[CellResult]) -> list[_Request]:
    """Return the violation to show for each leaderboard, rule and axiom, grouped by chunk."""
    by_chunk = defaultdict(list)
    for board, board_results in results_by_board(evaluation.plan, results).items():
        occurrences = first_occurrences(board_results, "inter_violated_at")
        for (rule, axiom), (cell_number, profile_number) in occurrences.items():
            chunk_id = chunk_of(evaluation.plan, ProfileId(cell_number, profile_number))
            violation = Violation(rule=rule, axiom=axiom, profile_number=profile_number)
            reuse_key = _reuse_key(evaluation, chunk_id, violation)
            by_chunk[chunk_id].append(_Request(board, chunk_id, violation, reuse_key))
    return [request for requests in by_chunk.values() for request in requests]


def _reuse_key(evaluation: Evaluation, chunk_id: ChunkId, violation: Violation) -> str | None:
    """Return a digest of all that shaped a violation, or None if that is not all known.

    It is built from the digests that were saved with the chunk, for the profiles, the rule and the
    axiom. Only a plugin that is declared pure, which promises to be repeatable, has a digest there.
    """
    cell = evaluation.plan.cells[chunk_id.cell_number].cell
    saved_chunk = SavedChunk.read(evaluation.work.path, cell.chunk_file(chunk_id.chunk_number))
    if not saved_chunk:
        return None

    provenance = saved_chunk.provenance()
    names = PROFILES, f"rule {violation.rule}", f"axiom {violation.axiom}"
    digests = [provenance.keys.get(name) for name in names]
    if not all(digests):
        return None
    return digest(provenance.stop, tuple(violation), digests)


def _find_records(
    evaluation: Evaluation, requests: Sequence[_Request]
) -> dict[tuple[ChunkId, Violation], _Record]:
    """Have workers find the witnesses, and return each one's record by its chunk and violation."""
    violations_by_chunk = defaultdict(list)
    for request in requests:
        violations_by_chunk[request.chunk_id].append(request.violation)

    records = {}
    tasks = _tasks(evaluation, violations_by_chunk)
    for key, examples in evaluation.executor.run(tasks, ignore_statuses):
        chunk_id = ChunkId(*key)
        planned = evaluation.plan.cells[chunk_id.cell_number]
        for violation, example in examples.items():
            records[chunk_id, violation] = _describe(planned, violation.profile_number, example)
    return records


def _tasks(
    evaluation: Evaluation, violations_by_chunk: Mapping[ChunkId, list[Violation]]
) -> Iterator[Task]:
    """Yield one task for each chunk, which calls `find_witnesses` under the suite's time limit."""
    timeout = evaluation.plan.suite.settings.timeout
    pack = evaluation.executor.pack
    for chunk_id, violations in violations_by_chunk.items():
        planned = evaluation.plan.cells[chunk_id.cell_number]
        job = pack(evaluation.jobs[planned.entries])
        chunk = pack(planned.chunk(chunk_id.chunk_number))
        models = pack(evaluation.models(planned))
        arguments = timeout, find_witnesses, job, chunk, models, violations
        yield Task(tuple(chunk_id), call_with_timeout, arguments)


def _describe(planned: PlannedCell, profile_number: int, example: Example) -> _Record:
    """Return the stored record of a witness that comes from one of a cell's profiles."""
    profile, witness = example.profile, example.witness
    if planned.elections:  # The cell consists of ballot files.
        source = planned.elections[profile_number].name
    else:
        source = f"profile {profile_number}"
    # Other people's ballots are not copied into the results, and neither are very many.
    has_ballots = not planned.elections and len(profile.counts) <= most_ballot_lines(profile.m)
    lines = example.text.lines if has_ballots else []

    # `before` and `after` are the committees, and the change may have altered the alternatives.
    changed_profile = witness.changed or profile
    return {
        "cell": str(planned.cell),
        "source": source,
        "ballots": [_line_text(line) for line in lines],
        "approvals": [line.approves for line in lines if line.approves],
        "m": profile.m,
        "k": profile.seats,
        "n": profile.n,
        "setting": example.text.setting,
        "ballot_order": example.text.ballot_order if has_ballots else "",
        "sentence": witness.sentence,
        "before": [profile.names[member] for member in witness.before],
        "after": [changed_profile.names[member] for member in witness.after],
        "shrunk": example.is_shrunk,
        "tie": str(example.ties),
    }


def _line_text(line: MarkedLine) -> str:
    """Write a line of ballots as `3: A > B`, with a mark such as `(+1)` if it gains or loses."""
    mark = f"  ({line.change:+})" if line.change else ""
    return f"{line.voters}: {line.ballot}{mark}"
