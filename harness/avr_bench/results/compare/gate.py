"""Compare two runs. A rule passes only where they show that it has not got worse."""

import os
from collections import defaultdict
from collections.abc import Iterator, Sequence

from avr_bench import limits
from avr_bench.errors import InputError
from avr_bench.metrics.core.standing import AVR, IVR
from avr_bench.results.compare.cell_comparison import CellComparison, compare_cells
from avr_bench.results.compare.common_ground import Runs
from avr_bench.results.compare.deciding import FEWEST, Trial, decide, details_of
from avr_bench.results.compare.first_violations import newly_violated
from avr_bench.results.compare.rate_shifts import RateShift, rate_evidence
from avr_bench.results.compare.regressions import regressions
from avr_bench.results.compare.same_verdicts import Contradictions
from avr_bench.results.compare.shift import Evidence
from avr_bench.results.compare.stretches import CellPair
from avr_bench.results.compare.value_shifts import measure_evidence
from avr_bench.results.compare.verdicts import TOO_FEW, Change, Comparison, IncomparableError
from avr_bench.results.exam.meanings import differences
from avr_bench.results.finished_run import Results
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.results.opening import open_results
from avr_bench.results.settings import unusual_settings
from avr_bench.suites.boards import sizes_text


def compare(
    base: Results | str | os.PathLike[str],
    new: Results | str | os.PathLike[str],
    tolerance: float = limits.TOLERANCE,
) -> Comparison:
    """Compare two runs or their folders. Raises InputError if they measure different things."""
    check_tolerance(tolerance)
    before, after = (r if isinstance(r, Results) else open_results(r) for r in (base, new))
    for results in (before, after):
        if results.outdated:
            raise InputError(results.outdated)
    if not before.cells:
        raise InputError(f"the baseline in {before.folder} is empty: its run failed")
    runs = Runs(before, after)
    if reasons := list(differences(before, after)):
        raise IncomparableError(reasons)
    now = {result.cell for result in after.cells}
    found = Comparison(
        [str(result.cell) for result in before.cells if result.cell not in now],
        list(_notes(runs)),
        failed_plugins=[f"the {f['kind']} {f['label']}" for f in after.manifest["failures"]],
    )
    contradictions = Contradictions(runs)
    trials: list[Trial] = []
    cells: dict[str, list[CellComparison]] = {}  # by leaderboard
    for board in before.boards:
        on_board = {result.cell for result in board.cells}
        pairs = [pair for pair in runs.pairs if pair[0].cell in on_board]
        rules = _rules_to_test(runs, board, pairs, found)
        cells[board.name] = compare_cells(runs, pairs, rules, contradictions)
        if rules:
            trials += _trials(runs, board, cells[board.name], found)
    if reasons := contradictions.reasons():
        raise IncomparableError(reasons, ". Increase its `revision`, and renew the baseline")
    for rate in (AVR, IVR, None):  # apart, so that the others cannot blunt the test of the AVR
        family = [
            t for t in trials if (t.change.metric if t.change.metric.is_rate else None) == rate
        ]
        decide(family, tolerance)
        found.details += details_of(family, tolerance)
    for change in (trial.change for trial in trials):
        if change.status == "worse" or change.newly_violated:
            change.regressions = regressions(cells[change.board], change)
    found.too_small = [*{t.change.board: None for t in trials if t.change.status == TOO_FEW}]
    found.notes += _sensitivity(trials, tolerance)
    _add_ranks(before, after, found)
    found.notes += _witnesses(after, found.inter_profile)
    boards = [board.name for board in (*after.boards, *before.boards)]
    for changes in (found.changes, found.inter_profile):
        changes.sort(key=lambda c: (boards.index(c.board), c.rank is None, c.rank or 0))
    return found


def check_tolerance(tolerance: float) -> None:
    """Raise an InputError unless the number can be a tolerance."""
    if not 0 <= tolerance <= 1:
        raise InputError(f"the tolerance must be between 0 and 1, not {tolerance}")


def _witnesses(after: Results, changes: list[Change]) -> Iterator[str]:
    new = {(change.rule, axiom) for change in changes for axiom in change.newly_violated}
    for own in after.witnesses if new else ():
        if (own["rule"], own["axiom"]) in new and own["sentence"]:
            where = "{source} of {cell}".format(**own) + (", once shrunk" if own["shrunk"] else "")
            yield f"{own['rule']} violates {own['axiom']} on {where}: {own['sentence']}."


def _add_ranks(before: Results, after: Results, found: Comparison) -> None:
    """Give each change its rule's new rank, and add the new rules.

    Boards are matched by their cells, since names follow the sizes that they hold. A baseline's
    board that is now split has no ranks.
    """
    known = {(change.board, change.rule): change for change in found.changes}
    was_on = {result.cell: board.name for board in before.boards for result in board.cells}
    heirs = defaultdict(list)
    for board in after.boards:
        for name in {was_on[r.cell] for r in board.cells if r.cell in was_on} or {board.name}:
            heirs[name].append(board)
    for own in found.inter_profile:
        if len(now := heirs.get(own.board, [])) == 1 and (inter := now[0].inter_profile):
            own.rank = next((r["rank"] for r in inter.rows() if r["rule"] == own.rule), None)
    for name, boards in heirs.items():
        for row in (row for board in boards for row in board.rows()):
            if change := known.get((name, row["rule"])):
                change.rank = row["rank"] if len(boards) == 1 else None
            else:
                new = Change(row["board"], row["rule"], None, row["avr"], row["rank"], None, "new")
                if len(boards) == 1:
                    new.board = name
                found.changes.append(new)


def _notes(runs: Runs) -> Iterator[str]:
    before, after, shared = runs.base, runs.new, runs.pairs
    same = sum(new.has_profiles_of(base) for base, new in shared)
    yield f"{same:,} of {len(shared):,} shared cells hold identical profiles."
    if edited := [name for name in runs.other_sources if not name.startswith("rule ")]:
        yield (
            f"These have other source than in the baseline, but the same `revision`, and are taken "
            f"to mean the same: {_by_kind(edited)}."
        )
    if added := len(after.cells) - len(shared):
        yield f"{added:,} new cells have no baseline, and count only towards ranks."
    for kind in ("axioms", "measures"):
        if labels := [label for label in after.entries(kind) if label not in before.entries(kind)]:
            yield f"New {kind} have no baseline, and count only towards ranks: {', '.join(labels)}."
    if before.partial:
        yield "The baseline is partial: a plugin failed in it."
    earlier, now = _settings_of(before), _settings_of(after)
    if earlier and earlier != now:
        yield f"Not at the defaults in the baseline: {earlier}."
    if now:
        yield f"Not at the defaults in {'both runs' if earlier == now else 'the new run'}: {now}."


def _settings_of(results: Results) -> str:
    """Return the parameters of the run's rules, axioms and measures that are not the defaults."""
    suite = results.suite
    return unusual_settings(suite.rules, [*suite.axioms, *suite.measures])


def _by_kind(names: list[str]) -> str:
    """Such as `axiom jr, core; measure gini`."""
    kinds = defaultdict(list)
    for kind, _, name in (name.partition(" ") for name in names):
        kinds[kind].append(name)
    return "; ".join(f"{kind} {', '.join(own)}" for kind, own in kinds.items())


def _rules_to_test(
    runs: Runs, old: Leaderboard, pairs: Sequence[CellPair], found: Comparison
) -> list[str]:
    """Return the leaderboard's rules that both runs have, and add the others to `found`."""
    alike = [result for result in runs.new.cells if result.cell.board == old.cells[0].cell.board]
    rules = []
    for r, rule in enumerate(old.rules):
        lost = {(new.cell.m, new.cell.k) for _, new in pairs if rule not in new.rules}
        still_runs = any(rule in result.rules for result in alike)
        if lost or not still_runs:
            mean = float(old.means[r]) if old.axioms else None
            change = Change(old.name, rule, mean, status="vanished")
            if still_runs:
                change.lost_sizes = sizes_text(lost, {(c.cell.m, c.cell.k) for c in alike})
            found.changes.append(change)
        elif not pairs:
            found.changes.append(Change(old.name, rule, status="not compared"))
        else:
            rules.append(rule)
    return rules


def _trials(
    runs: Runs, old: Leaderboard, cells: Sequence[CellComparison], found: Comparison
) -> Iterator[Trial]:
    """Add each rule's change by each metric to `found`, and give those that are to be tested."""
    pairs = [cell.pair for cell in cells]
    identical = all(result.has_profiles_of(base) for base, result in pairs)
    new_axioms = any(set(new.axioms) != set(old.axioms) for _, new in pairs)
    by_kind = {
        "axioms": rate_evidence([cell.axioms for cell in cells], AVR),
        "measures": measure_evidence(
            [cell.values for cell in cells], runs.base.entries("measures")
        ),
    }
    if pairs[0][0].inter_profile:
        by_kind["inter_profile"] = rate_evidence([cell.inter_profile for cell in cells], IVR)
    for name, all_evidence in by_kind.items():
        for evidence in all_evidence:
            change, about = _change(old.name, evidence, pairs), old.about_rules[evidence.rule]
            found.by_kind[name].append(change)
            # A bound follows the suite's axioms, so with more of them it measures something else.
            if evidence.shift is None or (about.bound and new_axioms):
                continue
            change.newly_violated = newly_violated(runs, cells, evidence)
            certain = all(pair[0].files and runs.replayed(change.rule, pair) for pair in pairs)
            same_luck = runs.same_seed or not (about.randomised or about.learned)
            yield Trial(change, evidence.shift, evidence.parts, identical and same_luck, certain)


def _change(board: str, evidence: Evidence, pairs: list[CellPair]) -> Change:
    rule, shift = evidence.rule, evidence.shift
    change = Change(board, rule, metric=evidence.metric)
    if shift:
        change.base, change.new = shift.base, shift.new
    else:
        change.status = "not applicable" if evidence.axioms else "not compared"
    change.lost_axioms = [
        axiom
        for axiom in evidence.axioms
        if any(base.judges(rule, axiom) and not new.judges(rule, axiom) for base, new in pairs)
    ]
    return change


def _sensitivity(trials: list[Trial], tolerance: float) -> Iterator[str]:
    """Say where a rise above the tolerance could still be too small to be significant."""
    least: dict[tuple[str, str], float] = {}
    for trial in trials:
        if isinstance(trial.shift, RateShift) and not trial.certain:
            rise = FEWEST * trial.shift.step
            key = trial.change.board, trial.change.metric.label
            least[key] = max(least.get(key, 0), rise)
    for (board, label), rise in least.items():
        if rise > tolerance > 0:
            yield f"{board}: too few profiles to detect a rise below {rise:.2g} in the {label}."
