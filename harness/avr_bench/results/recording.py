"""Add a run to a history file, with enough of its exam to tell later whether that changed."""

from math import isfinite
from pathlib import Path

from avr_bench.errors import InputError
from avr_bench.metrics.core.standing import Standing
from avr_bench.results.exam.answers import answering_otherwise, pooled_answer_sums
from avr_bench.results.finished_run import Results
from avr_bench.results.formats.history import HISTORY_VERSION, BoardRecord, RunRecord, read_history
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.digests import digest

# What a run's digest covers of each leaderboard. With more, it would not match the older lines.
_DIGESTED = {"metric", "better", "is_rate", "meaning", "rules"}


def record_of(results: Results) -> RunRecord:
    """Return the run's line of a history."""
    manifest = results.manifest
    commit = {key: manifest.get(key) for key in ("commit", "committed", "clean")}
    boards = {
        board.name: _board(results, board, board.lead) for board in results.boards if board.lead
    }
    contents = {name: board.model_dump(include=_DIGESTED) for name, board in boards.items()}
    when = None if commit["clean"] else manifest["finished"]
    return RunRecord(
        format_version=HISTORY_VERSION,
        run=digest(commit, when, contents)[:16],
        finished=manifest["finished"],
        suite=results.suite.name,
        boards=boards,
        **commit,
        **{key: manifest.get(key) for key in ("subject", "ancestors", "suite_file")},
    )


def same_exam(first: BoardRecord, second: BoardRecord) -> bool:
    """Return whether two recorded leaderboards measured the same, as far as both lines tell."""
    if first.ties and second.ties and first.ties != second.ties:
        return False
    edited = answering_otherwise(first.answers, second.answers)
    return first.meaning == second.meaning and not edited


def _board(results: Results, board: Leaderboard, lead: Standing) -> BoardRecord:
    metric, first = lead.metric, board.cells[0]
    if metric.is_rate:
        kind = "axiom"
        judges = [board.about_axioms[axiom] for axiom in first.axioms or first.inter_profile]
    else:
        kind, judges = "measure", [board.about["measures"][metric.label]]
    meanings = sorted(
        (judge.label, judge.use, judge.revision, judge.weight, repr(judge.as_item()))
        for judge in judges
    )
    profiles = sorted((str(cell.cell), sorted(cell.votes) or cell.digest) for cell in lead.cells)
    answers = pooled_answer_sums(results, lead.cells)
    names = {f"{kind} {judge.label}" for judge in judges}
    return BoardRecord(
        metric=metric.label,
        better=metric.better,
        is_rate=metric.is_rate,
        meaning=digest(results.suite.approval, meanings, profiles)[:12],
        rules={
            row["rule"]: (_short(row["mean"]) or 0, _short(row["low"]), _short(row["high"]))
            for row in lead.rows()
        },
        ties=results.suite.ties,
        answers={name: sums for name, sums in answers.items() if name in names},
    )


def _short(value: float) -> float | None:
    return float(f"{value:.8g}") if isfinite(value) else None


def append_to(path: Path, results: Results) -> bool:
    """Add the run's line, unless it is there. A file that is no history is left as it is."""
    if results.outdated:
        raise InputError(results.outdated)
    record, exists = record_of(results), path.exists()
    if exists and any(map(record.repeats, read_history(path))):
        return False
    unended = exists and path.read_bytes()[-1:] not in (b"", b"\n")
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("ab") as file:
        file.write((b"\n" if unended else b"") + record.model_dump_json().encode() + b"\n")
    return True
