"""The gate's verdict as paragraphs and tables, and as JSON."""

from collections.abc import Iterator
from typing import Any

from avr_bench.display.table import Block, Command
from avr_bench.display.tables import comparison_tables
from avr_bench.gate.accepted import FILE, FOLDER, SUITE, line_start
from avr_bench.gate.verdict import Verdict
from avr_bench.support.wording import counted

_MOST_LINES = 30  # that are suggested for accepting rules


def verdict_blocks(verdict: Verdict) -> list[Block]:
    """Return whether it passed, why, what to do if it did not, and what the change accepts."""
    blocks = list(_passed(verdict) if verdict.passed else _failed(verdict))
    if verdict.accepted.exam is not None:
        blocks.append(f"Accepted for the {SUITE}: {verdict.accepted.exam}")
        if verdict.exam_changes:
            blocks.append(
                comparison_tables.listing("The accepted changes", "change", verdict.exam_changes)
            )
    blocks += [f"Accepted for {label}: {why}" for label, why in verdict.accepted.rules.items()]
    blocks += [
        f"This suite has no rule {label} ({place})."
        for label, place in verdict.accepted.strangers.items()
    ]
    return blocks


def as_json(verdict: Verdict) -> dict[str, Any]:
    """Return the verdict as `gate --json` prints it."""
    accepted, comparison = verdict.accepted, verdict.comparison
    for_suite = {} if accepted.exam is None else {SUITE: accepted.exam}
    said = [block if isinstance(block, str) else block.title for block in verdict_blocks(verdict)]
    return {
        "passed": verdict.passed,
        "said": said,
        "against": verdict.commit,
        "exam_changes": verdict.exam_changes,
        "not_compared": verdict.not_compared,
        "accepted": accepted.rules | for_suite,
        "compared": comparison_tables.as_json(comparison) if comparison else None,
    }


def _passed(verdict: Verdict) -> Iterator[Block]:
    if verdict.commit is None:
        yield "Passed: there is no earlier commit, so no rule can have got worse."
        return
    commit = verdict.short_commit
    if verdict.earlier_suite is None:
        yield f"Passed: {commit} has no suite, so no rule can have got worse."
        return
    if not verdict.accountable_rules:
        yield f"Passed: this new suite has no rule of {verdict.earlier_suite} at {commit}."
        return
    if verdict.not_compared or not (verdict.comparison and verdict.comparison.passed):
        yield "Passed: only what is accepted got worse, or was not compared."
    else:
        yield "Passed: no rule got worse."
    yield _what_was_compared(verdict)
    yield from _obstacles(verdict)


def _failed(verdict: Verdict) -> Iterator[Block]:
    if verdict.new_run_failed:
        why = "a rule violates an axiom that it claims"
        if verdict.new.partial:
            why = "a plugin failed"
        yield f"Failed: {why}. The log has the details."
        return
    if not verdict.exam_is_accepted:
        title = f"Failed: this does not measure what {verdict.short_commit} did"
        yield comparison_tables.listing(title, "change", verdict.exam_changes)
        yield f"If that is meant, add this line {_where(verdict)}"
        yield Command(f"{SUITE}: why it changes")
        return
    worse: list[str] = []
    if (rest := verdict.unaccepted) and not rest.passed:
        yield from comparison_tables.verdict_blocks(rest, verdict.new.folder)
        worse = [change.rule for change in rest.all_changes if change.problems]
    if uncompared := [rule for rule in verdict.unaccounted if rule not in worse]:
        title = f"Failed: {counted(len(uncompared), 'rule')} could not be compared"
        yield comparison_tables.listing(title, "rule", uncompared)
    yield _what_was_compared(verdict)
    yield from _obstacles(verdict)
    yield f"To accept a rule's change on purpose, add its line {_where(verdict)}"
    for label in list(dict.fromkeys([*worse, *uncompared]))[:_MOST_LINES]:
        yield Command(f"{line_start(label)} why")


def _what_was_compared(verdict: Verdict) -> str:
    rules, commit = counted(len(verdict.compared), "rule"), verdict.short_commit
    exam = "" if verdict.accepted.exam is None else ", on the new suite"
    return f"It compared {rules} with {verdict.earlier_suite} at {commit}{exam}."


def _obstacles(verdict: Verdict) -> Iterator[Block]:
    for obstacle in verdict.obstacles:
        yield f"With the rules of {verdict.short_commit}, {obstacle}"
    if any("FileNotFoundError" in obstacle for obstacle in verdict.obstacles):
        yield "The earlier commit gets an ignored file only if a plugin lists it in `reads`."


def _where(verdict: Verdict) -> str:
    folder = verdict.suite.parent
    return (
        f"to a new .txt file in {folder / FOLDER}/, or to {folder / FILE}. It must not repeat an "
        "earlier line."
    )
