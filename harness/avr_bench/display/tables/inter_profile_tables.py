"""Show a leaderboard's results for inter-profile axioms.

An *inter-profile axiom*, such as monotonicity, is checked by running a rule again on changed
profiles. A rule's mean violation rate over these axioms is its IVR. One table ranks the rules by
IVR, and another gives each rule's rate on each axiom.

Not every such axiom can judge every rule in every cell (a distribution with one m, k and n). So
only the rules that were judged throughout are ranked, and a rate over fewer profiles has a `*`.

The numbers come from an `InterProfilePool`. Its `rates[rule][axiom]` is a dict with the `rate`, the
`profiles` that were judged, the share of those on which the axiom demanded anything (`applied`),
and the state of the rule's `claim` to satisfy it. An axiom that cannot judge the rule is absent.

This file also has the caveats about these axioms, which other commands print too.
"""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from avr_bench.display.phrases import Name, listed, names_of_kind, phrase
from avr_bench.display.table import (
    CLAIM_MARKS,
    MARGINS_NOTE,
    NamedTable,
    Table,
    rate_text,
    rate_with_margin,
    rates_note,
)
from avr_bench.display.tables.measure_tables import SIGNIFICANCE_MEANING, ranked_rows
from avr_bench.metrics.core.rule_ranking import RuleRanking
from avr_bench.metrics.rates.inter_profile_pool import InterProfilePool
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.wording import counted

_NOT_APPLICABLE = "n/a"


def approvals_caveat(rules: Sequence[str]) -> str:
    """Return the warning that these approval rules were judged on rankings."""
    return phrase(
        "These ballots are rankings, of which ",
        listed(rules),
        " read only the approvals. Moving one alternative up can take another's approval away, and "
        "voters compare committees by their rankings. So a violation here refutes no theorem about "
        "approval ballots.",
    )


def search_caveat(axioms: Sequence[str]) -> str:
    """Return the warning that these axioms search for violations, and may miss some."""
    return f"Violations of {', '.join(axioms)} are searched for, and some may be missed."


def lower_bound_notes(board: Leaderboard) -> list[str]:
    """Return one note that rates are lower bounds, or none if no axiom may miss a violation."""
    searching_axioms = [label for label, axiom in board.about_axioms.items() if axiom.searches]
    if not searching_axioms:
        return []
    return [f"{search_caveat(searching_axioms)} Rates and means over them are lower bounds."]


def tables(
    board: Leaderboard, approval_rules: Sequence[str], with_intervals: bool = False
) -> Iterator[NamedTable]:
    """Yield the ranking by IVR and the rates by axiom, if there are inter-profile axioms.

    `approval_rules` are the labels of the run's rules that read only approvals. If `with_intervals`
    is set, a third table gives each rate with its margin of error.
    """
    pooled = board.inter_profile
    if not pooled:
        return
    caveats = lower_bound_notes(board)

    if pooled.rule_ranking:
        yield "inter-profile", _ranking_table(pooled, pooled.rule_ranking, caveats)

    judged_rules = [rule for rule, by_axiom in pooled.rates.items() if by_axiom]
    judged_approval_rules = [rule for rule in judged_rules if rule in approval_rules]
    if judged_approval_rules and board.cells[0].cell.ranked:
        caveats = [*caveats, approvals_caveat(judged_approval_rules)]
    yield "inter-profile-by-axiom", _rates_table(pooled, board.observations, caveats)
    if with_intervals:
        table = _rates_table(
            pooled, board.observations, [MARGINS_NOTE, *caveats], with_intervals=True
        )
        yield "inter-profile-by-axiom-intervals", table


def _ranking_table(pooled: InterProfilePool, ranking: RuleRanking, caveats: list[str]) -> Table:
    """Return the table of rules, best first by IVR."""
    notes = [
        "IVR: the share of inter-profile axioms violated; lower is better. It is no part of the "
        f"AVR. sig.: {SIGNIFICANCE_MEANING}"
    ]
    unranked = [rule for rule in pooled.rates if rule not in ranking.rules]
    if unranked:
        notes.append(f"Not ranked, since not every axiom can judge them: {', '.join(unranked)}.")

    sizes = f"{counted(pooled.profiles, 'profile')}, {counted(len(pooled.axioms), 'axiom')}"
    return Table(
        f"Inter-profile: {sizes}",
        ["#", "rule", "IVR", "95% CI", "sig."],
        ranked_rows(ranking),
        text_columns=2,
        notes=[*notes, *caveats],
    )


def _rates_table(
    pooled: InterProfilePool, observations: int, caveats: list[str], with_intervals: bool = False
) -> Table:
    """Return each rule's rate on each axiom, above a row of how often each axiom applied."""
    rows: list[list[str]] = []
    for rule, by_axiom in pooled.rates.items():
        cells = [
            _rate_cell(by_axiom.get(axiom), pooled.profiles, with_intervals)
            for axiom in pooled.axioms
        ]
        rows.append([Name.of("rule", rule), *cells])
    rows.append(["applied", *(_applied_cell(pooled, axiom) for axiom in pooled.axioms)])

    return Table(
        "Violation rate by inter-profile axiom",
        ["rule", *names_of_kind("axiom", pooled.axioms)],
        rows,
        footer_rows=1,
        notes=[_rates_legend(pooled, observations), *caveats],
    )


def _rate_cell(result: Mapping[str, Any] | None, all_profiles: int, with_interval: bool) -> str:
    """Write one rule's result on one axiom, such as `.013*`. None means not applicable."""
    if result is None:
        return _NOT_APPLICABLE
    star = "*" if result["profiles"] < all_profiles else ""
    text = rate_text(result["rate"])
    if with_interval:
        text = rate_with_margin(result["rate"], result["low"], result["high"])
    return text + star + CLAIM_MARKS[result["claim"] or ""]


def _applied_cell(pooled: InterProfilePool, axiom: str) -> str:
    """Write the share of profiles on which the axiom demanded anything, as a range over the rules.

    Only rules that it judged on all profiles count. If there are none, all count, with a `*`.
    """
    results = [by_axiom[axiom] for by_axiom in pooled.rates.values() if axiom in by_axiom]
    if not results:
        return _NOT_APPLICABLE

    complete_results = [result for result in results if result["profiles"] == pooled.profiles]
    if complete_results:
        results = complete_results
    least = rate_text(min(result["applied"] for result in results))
    most = rate_text(max(result["applied"] for result in results))
    text = least if least == most else f"{least}–{most}"
    return text if complete_results else f"{text}*"


def _rates_legend(pooled: InterProfilePool, observations: int) -> str:
    """Explain the marks that occur in the table of rates, and its last row."""
    results = [result for by_axiom in pooled.rates.values() for result in by_axiom.values()]
    legend = rates_note(observations, {result["claim"] for result in results})
    if len(results) < len(pooled.rules) * len(pooled.axioms):
        legend += (
            f" {_NOT_APPLICABLE}: not applicable, since the rule draws lots, is a bound, or cannot "
            "serve the changed size."
        )
    if any(result["profiles"] < pooled.profiles for result in results):
        legend += " *: over only the cells in which it is applicable."
    return legend + (
        " applied: the share of profiles on which the axiom demanded anything, as a range where "
        "that depends on the rule."
    )


def as_json(pooled: InterProfilePool) -> dict[str, dict[str, Any]]:
    """Return, by rule, its rank, IVR and result on each axiom. What is not applicable is None."""
    data = {}
    for row in pooled.rows():
        rule = row["rule"]
        data[rule] = {key: value for key, value in row.items() if key != "rule"}
        data[rule]["axioms"] = {axiom: pooled.rates[rule].get(axiom) for axiom in pooled.axioms}
    return data
