"""Why a rule elects its committee: its rounds, or else its scores."""

from dataclasses import dataclass, replace

import numpy as np

from avr_bench import limits
from avr_bench.calling.first_run import FirstRun
from avr_bench.calling.lots import draws_lots
from avr_bench.calling.tie_checks import affordable_orders
from avr_bench.calling.tied_committees import Tied, tied_committees
from avr_bench.elections.batch import Batch
from avr_bench.elections.profile import Profile
from avr_bench.kernels.arrays import Ints
from avr_bench.kernels.recording import Round, recording
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule
from avr_bench.queries.evaluator import Evaluator, Seed, fresh_seed
from avr_bench.queries.given_committees import Committee

Score = tuple[float, ...]  # a later number counts only where the earlier ones are equal
_BEST = 5  # committees
_FOLLOWING = 40  # times as many counts, for a rule that needs them only if it has ties
_SCORE = "score, on the rule's own scale"


@dataclass(frozen=True)
class Count:
    """One rule's way to its committee."""

    rule: str
    title: str  # the rule's label, with the parameters that are not its defaults
    profile: Profile
    rounds: list[Round]
    best: list[tuple[Committee, Score]]  # from a rule that scores committees
    tied: Tied | None  # unless the rule draws lots
    changed_for: str = ""  # the inter-profile axiom whose witness this profile is, if any


def count_of(
    evaluator: Evaluator, rule: Entry[Rule], profile: Profile, k: int, seed: Seed
) -> Count:
    """The rounds that the rule records, if they lead to its committee. Otherwise a single one."""
    batch, seed = evaluator.batch(profile, k), fresh_seed() if seed is None else seed
    run = evaluator.first_run(rule, batch, seed)
    committee, labels = run.elected.committees[0].tolist(), run.elected.labels
    tied = None if run.is_by_lot else tied_committees(run, _tie_effort(run))
    tied = None if run.is_by_lot else tied  # it may have drawn only under another order
    if rule.plugin.form in ("profile", "committees") and not rule.plugin.bound:
        rounds: list[Round] = []
        evaluator.elect_once(rule, batch, seed, rounds)
        order = np.arange(batch.m)[:: -1 if rule.ties == "last" else 1]
        rounds = [_renumbered(own, order if labels is None else labels[0]) for own in rounds]
        if _elected_in(rounds) == set(committee):
            return Count(rule.label, rule.title, profile, rounds, [], tied)
    scores = _scores(rule, batch, run.fitted.model if run.fitted else None)
    only, best, why = Round(""), list[tuple[Committee, Score]](), "the rule records no rounds"
    if rule.plugin.form == "scores":
        only = Round(_SCORE, {a: score[0] for a, score in enumerate(scores)})
        why = "among the highest scores"
    elif rule.plugin.form not in ("profile", "committees"):
        why = "in a best committee"
        top = sorted(range(len(scores)), key=scores.__getitem__, reverse=True)[:_BEST]
        best = [(tuple(batch.all_committees[c].tolist()), scores[c]) for c in top]
    only.events = [(a, True, why) for a in committee]
    if tied and rule.plugin.form not in ("profile", "committees"):
        contested = set().union(*tied.committees) - set(committee).intersection(*tied.committees)
        only.ties = {a: tuple(sorted(contested)) for a in committee if a in contested}
        only.events.sort(key=lambda event: event[0] in contested)
    return Count(rule.label, rule.title, profile, [only], best, tied)


def _tie_effort(run: FirstRun) -> int:
    """Return how many counts to spend on ties, which for an undeclared rule are all extra work."""
    return affordable_orders(run) * (_FOLLOWING if run.rule.plugin.neutral else 1)


def _scores(rule: Entry[Rule], batch: Batch, model: object) -> list[Score]:
    """Of the alternatives or of all committees, if the rule gives any that can be listed."""
    form = rule.plugin.form
    if form in ("profile", "committees", "tied") or draws_lots(rule):
        return []
    if form != "scores" and rule.plugin.searcher and not limits.is_small(batch.m, batch.k):
        return []
    values = rule.values_for(rule.plugin.function) | ({"model": model} if model else {})
    with rule.running(), recording([]):  # so no score is a mere bound
        scores = np.asarray(rule.plugin.function(batch, **values))[0]
    return [tuple(map(float, score)) for score in scores.reshape(len(scores), -1).tolist()]


def _renumbered(own: Round, labels: Ints) -> Round:
    """Under another tie order the rule saw the alternatives renumbered."""
    known = range(len(labels))
    return replace(
        own,
        tallies={int(labels[a]): value for a, value in own.tallies.items() if a in known},
        events=[(int(labels[a]), won, why) for a, won, why in own.events if a in known],
        ties={
            int(labels[a]): tuple(sorted(labels[list(tied)].tolist()))
            for a, tied in own.ties.items()
            if all(b in known for b in tied)
        },
    )


def _elected_in(rounds: list[Round]) -> set[int]:
    last = {a: elected for own in rounds for a, elected, _ in own.events}
    return {a for a, elected in last.items() if elected}
