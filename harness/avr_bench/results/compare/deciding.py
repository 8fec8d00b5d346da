"""Deciding whether a rule is worse, is not, or cannot be judged on so few profiles."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from math import ceil, log2
from statistics import NormalDist

from avr_bench.metrics.inference.statistics import holm
from avr_bench.results.compare.shift import Shift
from avr_bench.results.compare.verdicts import TOO_FEW, Change, Detail

LEVEL = 0.01
FEWEST = ceil(-log2(LEVEL))  # differing profiles, below which no test can reach that level
_ERRORS = NormalDist().inv_cdf(1 - LEVEL)


@dataclass
class Trial:
    """One rule by one metric on one board, with the evidence about it."""

    change: Change
    shift: Shift
    parts: Mapping[tuple[str, str], Shift]  # by axiom and by distribution
    identical: bool  # both runs have the very same profiles, and one seed if that matters
    certain: bool  # which are ballot files, and the rule had the same luck on them


def decide(trials: list[Trial], tolerance: float) -> None:
    """Give each trial's change its p-value and its status."""
    tests = [(trial, trial.shift) for trial in trials]
    for trial, worse, better in zip(
        trials, *(_adjusted(tests, w) for w in (True, False)), strict=True
    ):
        change, loss = trial.change, _loss(trial, trial.shift)
        allowed = trial.shift.allowance(tolerance)
        change.p_value = worse
        if loss > allowed and worse < LEVEL:
            change.status = "worse"
        elif -loss > allowed and better < LEVEL:
            change.status = "better"
        elif not ((trial.identical and loss <= allowed) or _rules_out_harm(trial, allowed)):
            change.status = TOO_FEW


def _rules_out_harm(trial: Trial, allowed: float) -> bool:
    shift = trial.shift
    worst = _loss(trial, shift) + _ERRORS * shift.error
    return shift.paired >= FEWEST and worst <= max(shift.margin, allowed)


def details_of(trials: list[Trial], tolerance: float) -> Iterator[Detail]:
    """The significant changes among the trials' parts."""
    parts = [(trial, key, shift) for trial in trials for key, shift in trial.parts.items()]
    tests = [(trial, shift) for trial, _, shift in parts]
    p_values = zip(_adjusted(tests, True), _adjusted(tests, False), strict=True)
    for (trial, key, shift), either in zip(parts, p_values, strict=True):
        change, p_value = trial.change, 2 * min(either)
        if abs(shift.new - shift.base) > shift.allowance(tolerance) and p_value < LEVEL:
            means = shift.base, shift.new
            yield Detail(change.board, change.rule, *key, *means, p_value, change.metric)


def _loss(trial: Trial, shift: Shift) -> float:
    return trial.change.metric.loss(shift.new - shift.base)


def _adjusted(tests: list[tuple[Trial, Shift]], worse: bool) -> list[float]:
    """One-sided p-values under Holm's correction, which rivals that did not change stay out of."""
    p_values, family = [], []
    for i, (trial, shift) in enumerate(tests):
        if trial.certain:
            moved = _loss(trial, shift) > 0 if worse else _loss(trial, shift) < 0
            p_values.append(0.0 if moved else 1.0)
        else:
            p_values.append(shift.p_value(worse))
            if shift.differing >= FEWEST:
                family.append(i)
    for i, p_value in zip(family, holm([p_values[i] for i in family]), strict=True):
        p_values[i] = p_value
    return p_values
