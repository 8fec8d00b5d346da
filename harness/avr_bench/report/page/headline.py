"""Write the web page's opening sentences: what was run, and which rule won by how much.

They are for a reader who does not know the project, so they speak of elections and candidates, and
say in plain words whether the winner's lead is statistically significant.
"""

from collections.abc import Iterator

from avr_bench.display.phrases import Name, names_of_kind, phrase
from avr_bench.display.table import names_text, value_text
from avr_bench.metrics.core.rule_ranking import AVR, SIGNIFICANCE_LEVEL, RuleRanking
from avr_bench.results.finished_run import Results
from avr_bench.suites.boards import ranges_text
from avr_bench.support.wording import counted

# The opening should stay a few lines long.
_MOST_NAMES = 4  # of rules or distributions, in one sentence
_MOST_BOARDS = 3


def run_summary(results: Results) -> str:
    """Return two sentences on the run's numbers of rules, axioms and profiles, and their sizes."""
    suite = results.suite
    # The bounds `min` and `max` are lines of reference, and not voting rules.
    rules = counted(sum(not rule.bound for rule in suite.rules), "voting rule")
    elections = counted(sum(result.profiles for result in results.cells), "election")

    # The AVR is a mean over the first kind of axiom alone, so the two kinds are counted apart.
    inter_profile = sum(axiom.inter_profile for axiom in suite.axioms)
    criteria = {
        "axiom": len(suite.axioms) - inter_profile,
        "inter-profile axiom": inter_profile,
        "measure": len(suite.measures),
    }
    counts = [counted(count, noun) for noun, count in criteria.items() if count]
    against = f", against {names_text(counts, len(criteria))}" if counts else ""

    candidates = _sizes_text({result.cell.m for result in results.cells})
    seats = _sizes_text({result.cell.k for result in results.cells})
    sources = names_text([entry.label for entry in suite.distributions], _MOST_NAMES)
    return (
        f"It ran {rules} on the same {elections}{against}. The elections have {candidates} "
        f"candidates and {seats} seats, and come from {sources}."
    )


def _sizes_text(sizes: set[int]) -> str:
    """Write whole numbers with consecutive ones as ranges, as in `5–7, 100`."""
    return ranges_text(sizes, range(max(sizes, default=0) + 1))


def winner_paragraphs(results: Results) -> Iterator[str]:
    """Yield a paragraph on the winner of each of the first few leaderboards that rank any rule."""
    for board in results.boards[:_MOST_BOARDS]:
        if board.main_ranking and board.main_ranking.ranked:
            paragraph = _winner_paragraph(board.main_ranking)
            yield phrase(f"{board.name}: ", paragraph) if len(results.boards) > 1 else paragraph


def _winner_paragraph(ranking: RuleRanking) -> str:
    """Name the rules that share first place, the next rule, and whether the gap may be chance."""
    # Rules are given by index. `ranking.ranked` lists them best first, and equals share a rank.
    metric = ranking.metric
    winners = [r for r in ranking.ranked if ranking.ranks[r] == 1]
    best_mean = ranking.means[winners[0]]
    names = names_text(names_of_kind("rule", (ranking.rules[r] for r in winners)), _MOST_NAMES)
    verb = "is best" if len(winners) == 1 else "are best"
    over = f" over {counted(len(ranking.cells[0].axioms), 'axiom')}" if metric == AVR else ""
    mean = value_text(best_mean, metric)
    if len(ranking.ranked) == 1:
        return phrase(names, f" has a mean {metric.label} of {mean}{over}.")
    paragraph = phrase(names, f" {verb}, with a mean {metric.label} of {mean}{over}.")
    if len(winners) == len(ranking.ranked):
        return paragraph

    runner_up = ranking.ranked[len(winners)]
    next_mean = ranking.means[runner_up]
    gap = value_text(abs(next_mean - best_mean), metric)
    is_significant = ranking.p_values[winners[-1], runner_up] < SIGNIFICANCE_LEVEL
    judgement = "is more than chance would give" if is_significant else "may be chance"
    return phrase(
        paragraph,
        " Next is ",
        Name.of("rule", ranking.rules[runner_up]),
        f", with {value_text(next_mean, metric)}. The gap of {gap} {judgement}.",
    )
