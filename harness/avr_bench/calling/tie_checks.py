"""Find out what ties have to do with a violation, and say exactly that.

The best example has one tied committee, before and after any change. Failing that, the violation
may still hold however ties are broken. The order of the ballots, and a rule's lots, can decide
between committees just as the order of the alternatives can, so those are tried too.
"""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from enum import IntEnum
from itertools import islice

import numpy as np

from avr_bench.calling.electing import elect_batch
from avr_bench.calling.first_run import FirstRun, fixed_lots
from avr_bench.calling.judging import judge
from avr_bench.calling.lots import with_lots_from_ballots
from avr_bench.calling.rerunning import Finding, judge_rules
from avr_bench.calling.tie_orders import (
    FEW_ORDERS,
    SOME_ORDERS,
    are_all_orders,
    copies_of,
    in_orders,
    places_in,
    under_orders,
)
from avr_bench.calling.tied_committees import Tied, tied_committees
from avr_bench.calling.violations import Violation, violations_of
from avr_bench.elections.profile import Profile
from avr_bench.errors import TimeUpError
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Axiom
from avr_bench.plugins.witness import Witness
from avr_bench.support.wording import counted

_PLACES = 2**22  # alternatives × ballots, over all the orders that a witness is checked under
_MOST_VIOLATIONS = 24  # on one profile, among which the clearest is chosen
_MOST_SHUFFLES, _MOST_DRAWS = 720, 200
_FEW_VOTERS = 200  # who are shuffled one by one, and not line by line


class Clarity(IntEnum):
    """How little a violation owes to ties. Higher is fitter for print."""

    NEEDS_TIE = 0  # some tie order avoids it
    UNCHECKED = 1  # some tie order may avoid it
    BY_LOT = 2  # the rule draws lots
    OTHER_CHANGES = 3  # some tie order avoids it, but each such order has another violation
    NEEDS_BALLOT_ORDER = 4  # another order of the ballots gives other committees
    SURVIVES_TIES = 5  # committees tie, but it holds under every tie order
    NO_TIE = 6


@dataclass(frozen=True)
class TieCheck:
    """What is known of the part that ties play in a violation."""

    clarity: Clarity
    sentence: str
    orders: int | None = None  # how many tie orders were tried, unless the answer is certain

    @property
    def depends_on_tie(self) -> bool | None:
        """Whether some tie order was seen to avoid the violation, or None if that is unknown."""
        if self.clarity in (Clarity.UNCHECKED, Clarity.BY_LOT):
            return None
        return self.clarity in (Clarity.NEEDS_TIE, Clarity.OTHER_CHANGES)

    def __str__(self) -> str:
        return self.sentence


UNCHECKED = TieCheck(Clarity.UNCHECKED, "Ties were not checked, for lack of time.", 0)
_REMARKS = {
    Clarity.NEEDS_TIE: "; this depends on a tie",
    Clarity.UNCHECKED: "; this may depend on a tie",
    Clarity.BY_LOT: "; the rule draws lots",
    Clarity.NEEDS_BALLOT_ORDER: "; the order of the ballots decides between committees here",
    Clarity.SURVIVES_TIES: "; other committees tie with these",
    Clarity.NO_TIE: "",
}


def affordable_orders(run: FirstRun) -> int:
    """Return how many tie orders to try on a profile that may be large."""
    return max(2, min(SOME_ORDERS, _PLACES // places_in(run.batch)))


def witness_of(axiom: Entry[Axiom], run: FirstRun, profile: Profile) -> Witness | None:
    """Return the clearest witness against the rule on the run's one profile, given with its names.

    If a tie has any part in it, its sentence ends by saying so.
    """
    if (found := clearest_violation(axiom, run, profile, affordable_orders(run))) is None:
        return None
    witness, check = found
    remark = _REMARKS[check.clarity]
    if check.clarity == Clarity.SURVIVES_TIES and check.orders:
        remark += f", and only {check.orders:,} tie orders were tried"
    return replace(witness, sentence=f"{witness.sentence}{remark}".removeprefix("; "))


def clearest_violation(
    axiom: Entry[Axiom], run: FirstRun, profile: Profile, effort: int
) -> tuple[Witness, TieCheck] | None:
    """Return a witness against the rule under an inter-profile axiom, and what ties do to it.

    Of several changes that violate the axiom, it takes the one that owes least to ties. `effort` is
    the most tie orders, or counts, that are tried on any one profile.
    """

    def work() -> tuple[Witness, TieCheck] | None:
        best: tuple[Violation, TieCheck] | None = None
        quick = min(effort, FEW_ORDERS)
        for violation in islice(violations_of(axiom, run, profile), _MOST_VIOLATIONS):
            check = _checked_change(run, violation, quick)
            if best is None or check.clarity > best[1].clarity:
                best = violation, check
            if check.clarity == Clarity.NO_TIE:
                break
        if best is None:
            return None
        violation, check = best
        if effort > quick and check.clarity != Clarity.NEEDS_TIE:
            thorough = _checked_change(run, violation, effort)
            check = check if thorough is UNCHECKED else thorough
        return replace(violation.witness, depends_on_tie=check.depends_on_tie), check

    return with_lots_from_ballots(axiom, run.batch, work)


def with_other_changes(
    axiom: Entry[Axiom], run: FirstRun, check: TieCheck, effort: int
) -> TieCheck:
    """Return the check, and say so if the orders that avoid its violation all have another."""
    if check.clarity != Clarity.NEEDS_TIE or axiom.plugin.searches:  # which would take too long
        return check
    orders = 0
    with suppress(TimeUpError):
        for reordered in under_orders(run, effort):
            if (judge_rules([axiom], [reordered]) != Finding.VIOLATED).any():
                return check
            orders += len(reordered.batch)
    if not orders:
        return check
    said = "This change shows a violation only under some orders of the alternatives, so it depends"
    if are_all_orders(run.batch.m, orders):
        sentence = (
            f"{said} on a tie. But under every order, some change to this profile violates the "
            "axiom, so the rule fails it under each."
        )
        return TieCheck(Clarity.OTHER_CHANGES, sentence)
    sentence = (
        f"{said} on a tie. But under each of the {orders:,} orders that were tried, which are not "
        "all, some change to this profile violates the axiom."
    )
    return TieCheck(Clarity.OTHER_CHANGES, sentence, orders)


def checked_committee_ties(axiom: Entry[Axiom], run: FirstRun, effort: int) -> TieCheck:
    """Return what ties do to the violation of a committee axiom on the run's one profile."""
    with suppress(TimeUpError):
        tied = None if run.is_by_lot else tied_committees(run, effort)
        if tied is None or run.is_by_lot:  # it may have drawn only under some other order
            return _checked_lots(axiom, run, min(effort, _MOST_DRAWS))
        if len(tied.committees) == 1:
            return _with_ballot_orders(_no_tie([tied], "this committee"), [run], effort)
        if not judge(axiom, run.batch, np.array([tied.committees], np.int16)).all():
            return _NEEDS_TIE
        number = f"{len(tied.committees):,} tied committees"
        among = f"Each of the {number}"
        if not tied.are_all:
            among = f"Not every tie order was covered. Each of the {number} that were found"
        sentence = f"{among} violates the axiom, though perhaps not in the way shown."
        check = TieCheck(Clarity.SURVIVES_TIES, sentence, None if tied.are_all else tied.orders)
        return _with_ballot_orders(check, [run], effort)
    return UNCHECKED


_NEEDS_TIE = TieCheck(
    Clarity.NEEDS_TIE, "It depends on a tie: some other order of the alternatives avoids it."
)


def _checked_lots(axiom: Entry[Axiom], run: FirstRun, draws: int) -> TieCheck:
    copies = copies_of(run.batch, draws)
    committees = elect_batch(run.rule, copies, fixed_lots, run.fitted).committees
    violating = np.count_nonzero(judge(axiom, copies, committees[:, None]))
    sentence = (
        f"The rule draws lots, so this is one possible outcome. Of {draws} further draws, "
        f"{violating} violated the axiom too."
    )
    return TieCheck(Clarity.BY_LOT, sentence)


def _no_tie(tied: Sequence[Tied], outcome: str) -> TieCheck:
    """Return the check for profiles on each of which only one committee was found."""
    orders = min((found.orders for found in tied if not found.are_all), default=None)
    if orders is None:
        sentence = f"No tie matters: every order of the alternatives gives {outcome}."
    elif orders:
        sentence = (
            f"No tie was seen: the {orders:,} orders of the alternatives that were tried, which "
            f"are not all, give {outcome}."
        )
    else:
        return UNCHECKED
    return TieCheck(Clarity.NO_TIE, sentence, orders)


def _checked_change(run: FirstRun, violation: Violation, effort: int) -> TieCheck:
    runs = [run, *(changed.run for changed in violation.changed)]
    tied: list[Tied] = []
    for each in runs:
        tied.append(tied_committees(each, effort, enough=2))
        if len(tied[-1].committees) > 1:
            check = _checked_under_orders(run, violation, effort)
            break
    else:
        check = _no_tie(tied, "these committees, before and after the change")
        if violation.rests_on_more and _is_avoided_elsewhere(run, violation, effort):
            check = _NEEDS_TIE
    if run.is_by_lot:  # which it showed only under some other order
        return TieCheck(Clarity.BY_LOT, "The rule draws lots, so this is one possible outcome.")
    return _with_ballot_orders(check, runs, effort)


def _is_avoided_elsewhere(run: FirstRun, violation: Violation, effort: int) -> bool:
    """Whether a tie on another profile that the axiom tried can make it find no violation."""
    committees = [changed.run.elected.committees[0] for changed in violation.changed]
    for reordered in under_orders(run, min(effort, FEW_ORDERS)):
        for p in range(len(reordered.batch)):
            if violation.recurs(reordered.of_profile(p), committees) is False:
                return True
    return False


def _checked_under_orders(run: FirstRun, violation: Violation, effort: int) -> TieCheck:
    """Put the first profile and the changed ones under one order after another, together."""
    printed = [run.committee, *(changed.run.committee for changed in violation.changed)]
    verdicts: dict[tuple[int, ...], bool | None] = {sum(printed, ()): True}  # by all the committees
    orders = 0
    with suppress(TimeUpError):
        for reordered in under_orders(run, effort):
            copies, afters = np.arange(len(reordered.batch)), []
            for changed, originals in violation.changed:
                after = reordered.again(copies_of(changed.batch, len(copies)), copies, originals)
                if after is None:
                    return UNCHECKED
                afters.append(after)
            outcomes = np.hstack([reordered.elected.committees, *afters])
            for p in np.unique(outcomes, axis=0, return_index=True)[1].tolist():
                if (outcome := tuple(outcomes[p].tolist())) not in verdicts:
                    committees = [after[p] for after in afters]
                    verdicts[outcome] = violation.recurs(reordered.of_profile(p), committees)
                    if verdicts[outcome] is False:
                        return _NEEDS_TIE
            orders += len(copies)
    if None in verdicts.values():
        sentence = (
            "It may depend on a tie: other committees tie with these, and the axiom does not tell "
            "whether the same change violates it then."
        )
        return TieCheck(Clarity.UNCHECKED, sentence)
    if not orders:
        return UNCHECKED
    said = "Other committees tie with these, but the same change violates the axiom under"
    if are_all_orders(run.batch.m, orders):
        return TieCheck(Clarity.SURVIVES_TIES, f"{said} every order of the alternatives.")
    sentence = (
        f"{said} the {orders:,} orders of the alternatives that were tried, which are not all."
    )
    return TieCheck(Clarity.SURVIVES_TIES, sentence, orders)


def _with_ballot_orders(check: TieCheck, runs: Sequence[FirstRun], effort: int) -> TieCheck:
    """Return the check, with what the order of the ballots does unless the rule is anonymous."""
    if runs[0].rule.plugin.anonymous or check.clarity < Clarity.SURVIVES_TIES:
        return check
    said = check.sentence.replace("No tie matters", "No tie between alternatives matters")
    shuffles = max(2, min(effort, _MOST_SHUFFLES, _PLACES // places_in(runs[0].batch)))
    tried = 0
    with suppress(TimeUpError):
        for number in sorted(
            {min(shuffles, FEW_ORDERS), shuffles}
        ):  # a few first, in case time ends
            if any(_ballot_order_matters(run, number) for run in runs):
                sentence = (
                    "The order of the ballots matters: in some other order, the rule elects "
                    f"another committee. With the ballots as shown: {said[0].lower()}{said[1:]}"
                )
                return replace(check, clarity=Clarity.NEEDS_BALLOT_ORDER, sentence=sentence)
            tried = number
    if not tried:
        return replace(check, sentence=f"{said} The order of the ballots was not varied.")
    return replace(
        check, sentence=f"{said} {counted(tried, 'shuffle')} of the ballots changed nothing."
    )


def _ballot_order_matters(run: FirstRun, shuffles: int) -> bool:
    """Whether some shuffle of the ballots changes the committee, under some tie order."""
    rng, ballots = fixed_lots(), run.batch.ballots
    if run.batch.n[0] <= _FEW_VOTERS:
        ballots = ballots.one_a_voter()
    lines = rng.permuted(np.tile(np.arange(ballots.counts.shape[1]), (shuffles, 1)), axis=1)
    lines[0] = np.arange(lines.shape[1])[::-1]
    shuffled = run.batch.holding(replace(ballots.drawing(lines), counts=ballots.counts[0][lines]))
    orders = rng.permuted(np.tile(np.arange(run.batch.m), (shuffles, 1)), axis=1)
    as_given = in_orders(run, copies_of(run.batch, shuffles), orders).elected.committees
    return bool((in_orders(run, shuffled, orders).elected.committees != as_given).any())
