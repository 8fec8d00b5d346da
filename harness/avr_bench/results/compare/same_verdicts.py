"""Notice an axiom or a measure that was edited without a new `revision`, by its answers.

A plugin's source says little, since it often shares a file with rules that are meant to change.
But if two runs put the same question to it and got different answers, its meaning has changed.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from avr_bench.kernels.arrays import Array, Flags, Floats
from avr_bench.results.compare.common_ground import Runs
from avr_bench.results.compare.stretches import CellPair, Stretch
from avr_bench.results.exam.answers import ROUNDING, answer_sums, answering_otherwise


class Contradictions:
    """Collects the axioms and measures that gave two answers to one question in two runs."""

    def __init__(self, runs: Runs) -> None:
        self.runs = runs
        self._found: dict[str, str] = {}  # the first sign of it, by a name such as `axiom jr`

    def look_at(self, pair: CellPair, base: Stretch, new: Stretch) -> None:
        """Check that a committee elected in both runs, by any rules, was judged alike in both.

        The two stretches must hold the very same profiles of that cell.
        """
        axioms = [label for label in pair[0].axioms if label in pair[1].axioms]
        measures = [label for label in base.measures if label in new.measures]
        base_verdicts = base.verdict_bits(base.rules, axioms)
        new_verdicts = new.verdict_bits(new.rules, axioms)
        base_values, new_values = _values(base, measures), _values(new, measures)
        base_parts = base.elected_bits, base_verdicts, base_values
        new_parts = new.elected_bits, new_verdicts, new_values
        for r, rule in enumerate(new.rules):
            # An unchanged rule repeats the baseline's answers, so it cannot contradict them.
            if rule in base.rules and _equal_rows(base_parts, base.rules.index(rule), new_parts, r):
                continue
            # [rule of the baseline, profile / 8]: where that rule elected this one's committee.
            alike = ~np.bitwise_or.reduce(base.elected_bits ^ new.elected_bits[r], axis=1)
            conflicts = (base_verdicts ^ new_verdicts[r]) & alike[:, None]
            for a in np.flatnonzero(conflicts.any(axis=(0, 2))):
                self._add(
                    f"axiom {axioms[a]}", "one committee gets two verdicts on one profile", pair
                )
            if measures:
                for i in np.flatnonzero(_differ(base_values, new_values[r], base.unpacked(alike))):
                    sign = "one committee gets two values on one profile"
                    self._add(f"measure {measures[i]}", sign, pair)

    def reasons(self) -> list[str]:
        """Return a sentence on each plugin that `look_at` found, or that the tallies show."""
        for pair in self.runs.pairs:
            base, new = pair
            if new.has_profiles_of(base):
                sums = answer_sums(self.runs.base, base), answer_sums(self.runs.new, new)
                for name in answering_otherwise(*sums):
                    self._add(name, "it gives other answers on the same profiles", pair)
            for axiom, rule in _judged_anew(self.runs, pair):
                sign = f"it judges the unchanged {rule} anew on the profiles"
                self._add(f"axiom {axiom}", sign, pair)
        return self.found()

    def found(self) -> list[str]:
        """Return a sentence on each plugin that has been found so far."""
        return list(self._found.values())

    def _add(self, name: str, sign: str, pair: CellPair) -> None:
        self._found.setdefault(
            name, f"{name}: {sign} of {pair[0].cell}, so its meaning has changed"
        )


def _values(stretch: Stretch, measures: Sequence[str]) -> Floats:
    """Return the [rule, measure, profile] values of those measures."""
    if tuple(measures) == stretch.measures:
        return stretch.values
    return stretch.values[:, [stretch.measures.index(label) for label in measures]]


def _equal_rows(firsts: Sequence[Array], i: int, seconds: Sequence[Array], j: int) -> bool:
    """Return whether row i of each of the first arrays equals row j of its counterpart."""
    pairs = zip(firsts, seconds, strict=True)
    return all(first[i].tobytes() == second[j].tobytes() for first, second in pairs)


def _differ(base_values: Floats, values: Floats, alike: Flags) -> Flags:
    """Return, for each measure, whether it gave one rule's committees other values before.

    `values` is [measure, profile]. `alike` is [rule of the baseline, profile], and says where that
    rule elected the same committee.
    """
    profiles = np.flatnonzero(alike.any(axis=0))
    before = base_values[alike.argmax(axis=0)[profiles], :, profiles]  # [profile, measure]
    size = np.abs(before).max(axis=0, initial=0).clip(max=1)  # for values that should be 0
    close = np.isclose(before, values[:, profiles].T, ROUNDING, ROUNDING * size)
    return np.asarray(~close.all(axis=0))


def _judged_anew(runs: Runs, pair: CellPair) -> Iterator[tuple[str, str]]:
    """Give each edited inter-profile axiom with a rule on which it found other violations.

    Such an axiom judges a whole rule, so only a pure rule that is unchanged can tell.
    """
    base, new = pair
    if not base.inter_profile or base.digest != new.digest:
        return
    # If an unedited axiom finds other violations, it is the rule's data that has changed.
    edited = [axiom for axiom in base.inter_profile if runs.is_edited("axiom", axiom)]
    for rule in base.rules:
        pure = all(rule in run.manifest.get("pure_rules", ()) for run in (runs.base, runs.new))
        if not pure or runs.is_edited("rule", rule) or not runs.replayed(rule, pair):
            continue
        for axiom in edited:
            judged = base.judges(rule, axiom) and new.judges(rule, axiom)
            if judged and base.violations(rule, axiom) != new.violations(rule, axiom):
                yield axiom, rule
