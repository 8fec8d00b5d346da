"""Write out all that a reader needs in order to follow an example by hand.

An example is a profile on which a rule does badly. Its ballots alone do not settle what the rule
elects. That may also depend on:

- the approval sets that were derived from the rankings;
- the *tie order*, which is the order of the alternatives by which the rule breaks ties;
- the order in which the ballots are listed, both before and after any change to the profile.

`explain`, `properties` and the witnesses that a run stores all get these from `describe_example`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

from avr_bench.calling.tie_checks import Clarity, TieCheck
from avr_bench.elections.batch import Batch
from avr_bench.elections.profile import Approval, Profile
from avr_bench.elections.profile_text import (
    MarkedLine,
    ballot_texts,
    ballots_in_a_line,
    marked_lines,
    names_of,
)
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.plugin_kinds import Rule

# A longer tie order is cut short if it only follows the list of alternatives.
_MOST_NAMES_IN_ORDER = 26
_NAMES_BEFORE_CUT = 3
_MOST_BALLOTS_IN_SENTENCE = 100  # as many as a run stores with an example


class ExampleText(NamedTuple):
    """An example's ballots, with sentences on whatever else shapes the rule's committee."""

    lines: list[MarkedLine]  # They have approval sets only if those are derived, and are read.
    setting: str  # sentences on the approval sets and the tie order
    ballot_order: str  # sentences on the order of the ballots, or "" if that plays no part


def describe_example(
    rule: Entry[Rule],
    judge: Entry[Any],
    profile: Profile,
    changed: Profile | None,
    approval: Approval,
    drawn_tie_order: Sequence[int],
    tie_check: TieCheck | None,
) -> ExampleText:
    """Return the text of an example in which an axiom or a measure, the `judge`, faults a rule.

    `changed` is the second profile of an inter-profile axiom. Both profiles have their `seats` set.
    `approval` is the setting by which rankings give approval sets. `drawn_tie_order` is that of the
    first profile under `ties: random`. `tie_check` is None if ties were not examined.
    """
    sentences = []
    shows_approvals = profile.ranked and reads_approvals(rule, judge)
    if shows_approvals:
        sentences.append(approval_sentence(approval, profile.seats or 0))
        if changed and changed.keeps_approvals:
            sentences.append("They keep their approval sets through the change.")
        profile = _as_plugins_see_it(profile, approval)
        if changed:
            changed = _as_plugins_see_it(changed, approval)
    sentences.append(_tie_order_sentence(rule, profile, changed, drawn_tie_order))

    # A check of ties shuffles the ballots only if the violation survives every tie order.
    shuffles_changed_nothing = tie_check is not None and tie_check.clarity >= Clarity.SURVIVES_TIES
    ignores_order = rule.plugin.anonymous or shuffles_changed_nothing
    return ExampleText(
        lines=marked_lines(profile, changed, shows_approvals),
        setting=" ".join(sentences),
        ballot_order="" if ignores_order else _ballot_order_sentences(profile, changed),
    )


def reads_approvals(rule: Entry[Rule], judge: Entry[Any]) -> bool:
    """Return whether the rule, or the axiom or measure, is declared to read approval sets."""
    # A rule such as `min` reads them through the axioms that are its parts.
    needs_of_parts = {getattr(part.plugin, "needs", None) for part in rule.self_and_parts()}
    if needs_of_parts & {"approvals", "any"}:
        return True
    # For an inter-profile axiom, `needs` says only that rankings are not required.
    is_inter_profile = getattr(judge.plugin, "inter_profile", False)
    return judge.plugin.needs == "approvals" and not is_inter_profile


def approval_sentence(approval: Approval, k: int | str) -> str:
    """Say which alternatives of a ranking voters approve. `k` is the seats, or the letter k."""
    if approval == "listed":
        return "Voters approve all that they list."
    top = k if approval == "top-k" else approval
    return f"Voters approve their top {top}."


def _as_plugins_see_it(profile: Profile, approval: Approval) -> Profile:
    """Return the profile with the approval sets that a rule is given at its number of seats."""
    return Batch.of([profile], profile.seats or 0, approval).profiles[0]


def _tie_order_sentence(
    rule: Entry[Rule], profile: Profile, changed: Profile | None, drawn_tie_order: Sequence[int]
) -> str:
    """Name the alternatives in the order by which the rule breaks its ties."""
    if drawn_tie_order:
        text = f"Ties favour the earlier of {names_of(profile, drawn_tie_order)}, as drawn by lot."
        if changed and changed.m > profile.m:
            text += " A clone comes just after its original."
        return text

    # A fixed order follows the list of alternatives, so the longer list gives that of both.
    names = list(changed.names if changed and changed.m > profile.m else profile.names)
    if len(names) > _MOST_NAMES_IN_ORDER:
        names = [*names[:_NAMES_BEFORE_CUT], "…", names[-1]]
    if rule.ties == "last":
        return (
            f"Ties favour the later of {', '.join(names)}, and of tied committees the "
            "lexicographically last."
        )
    return f"Ties favour the earlier of {', '.join(names)}."


def _ballot_order_sentences(profile: Profile, changed: Profile | None) -> str:
    """Say in which order the rule gets the ballots. A table of changes shows only the first."""
    text = "The rule gets the ballots in the order shown."
    if changed is None or len(changed.counts) > _MOST_BALLOTS_IN_SENTENCE:
        return text
    has_same_counts = changed.counts.tolist() == profile.counts.tolist()
    if has_same_counts and ballot_texts(changed) == ballot_texts(profile):
        return text
    return f"{text} After the change, their order is {ballots_in_a_line(changed)}."
