"""Make a counterexample small enough to print, without letting ties gain any part in it."""

import numpy as np

from avr_bench.calling.tie_orders import FEW_ORDERS, MANY_ORDERS
from avr_bench.counterexamples import goals
from avr_bench.counterexamples.ballot_forms import BallotForm
from avr_bench.counterexamples.climbing import Climb
from avr_bench.counterexamples.sketches import Sketches
from avr_bench.counterexamples.trials import Counterexample, Trials
from avr_bench.elections.naming import lettered
from avr_bench.elections.profile import Profile
from avr_bench.elections.shrinking import Case, is_proper_case, shrink
from avr_bench.support import activity

_PATIENCE, _MOST_STEPS = 40, 600
_LEADERS = 4  # chains that are looked at after each lap
_TOLD_TIES = 1000  # counts for each step of a rule that tells its ties, which seldom needs them


def size_of(profile: Profile) -> int:
    """How hard the profile is to read."""
    return profile.m * (len(profile.counts) + 1) + profile.n


def quick_effort(trials: Trials) -> int:
    """Return how many counts to spend on the ties of an example that may soon be dropped."""
    return _TOLD_TIES if trials.rule.plugin.neutral else FEW_ORDERS


class Reduction:
    """Ways to make one violation smaller. It keeps every example that they pass through."""

    def __init__(self, trials: Trials, first: Counterexample) -> None:
        self.trials, self.seed = trials, trials.seed_of(first)
        self.clarity, self.examples = first.tie_check.clarity, [first]
        self._has_letters = first.profile.names == lettered(first.profile).names

    @property
    def least_size(self) -> int:
        """The size of the smallest example so far."""
        return min(size_of(example.profile) for example in self.examples)

    def shows(self, profile: Profile, k: int) -> bool:
        """Whether that profile is as good an example as the first."""
        activity.check_time(0)
        if is_proper_case(*self.examples[0].case) and not is_proper_case(profile, k):
            return False
        if self._has_letters:  # whose gaps are closed
            profile = lettered(profile)
        example = self.trials.examined((profile, k), self.seed, quick_effort(self.trials))
        if example is None or example.tie_check.clarity < self.clarity:
            return False
        self.examples.append(example)
        return True

    def shrunk(self, case: Case) -> Case:
        """With all dropped that can be. A learner's model serves one size alone."""
        return shrink(case, self.shows, fixed_size=bool(self.trials.rule.plugin.learner))

    def thinned(self, case: Case, rng: np.random.Generator) -> Case:
        """With fewer ballots and voters, which may be other ones."""
        profile, k = case
        start = Sketches.of(profile, BallotForm.of(profile), k)
        climb = Climb(goals.by_size(self.trials, self.clarity), start, rng)
        record = climb.goal.of(start)[0]
        for order in climb.laps(_PATIENCE, _MOST_STEPS):
            for place in order[:_LEADERS]:
                if (score := climb.scores[place]) <= record:
                    continue
                if self.shows(candidate := climb.chains.profile(place), k):
                    profile, record = candidate, score
                else:
                    climb.scores[climb.scores == score] = -np.inf
        return self.shrunk((profile, k))

    def best(self) -> Counterexample:
        """Return the smallest example that stands as thorough a check of ties as time allows."""
        latest_first = self.examples[::-1]
        by_size = sorted(latest_first, key=lambda example: size_of(example.profile))
        checked: list[Counterexample] = []
        with self.trials.checking():
            for example in by_size:
                activity.check_time(0)
                checked.append(self._checked(example))
                if checked[-1].tie_check.clarity >= self.clarity:
                    break
        chosen = max(checked or by_size[:1], key=lambda example: example.tie_check.clarity)
        return self.trials.completed(chosen)

    def _checked(self, example: Counterexample) -> Counterexample:
        """Return the example with a thorough check, unless that showed less than its quick one."""
        if example.orders_tried is None and self.trials.rule.plugin.anonymous:
            return example
        thorough = self.trials.examined(example.case, self.seed, MANY_ORDERS)
        if thorough is None or thorough.orders_tried == 0:
            return example
        return thorough
