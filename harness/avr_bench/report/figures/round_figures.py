"""Plan the chart of how rules reached their committees, round by round.

A *count* is the record of one rule on one profile. In each of its rounds, the alternatives have
*tallies*, such as their votes, and some may be elected or excluded. The chart has a line for each
alternative's tally, and a dotted one for the quota. A ring marks the round in which an alternative
is elected, and a cross that of its exclusion.

Each count gets a panel, or several if its tallies change their meaning from one round to another.
"""

from collections.abc import Sequence

from avr_bench.display.tables.round_tables import alternatives_to_show
from avr_bench.errors import InputError
from avr_bench.metrics.core.rule_ranking import Metric
from avr_bench.queries.counting_rounds import Count
from avr_bench.report.charts.line_charts import Curves, LineChart, Mark
from avr_bench.report.charts.sheet import Sheet
from avr_bench.report.charts.style import POINTS_PER_INCH, assign_looks
from avr_bench.report.figures.drawing import FILE_ONLY, Drawing

_WIDTH = 9 * POINTS_PER_INCH
_MOST_ALTERNATIVES = 20  # There are only so many colours.
_MOST_RULES = 16  # Each takes at least one panel.
_QUOTA_LINE = "(quota)"


def rounds_drawing(counts: Sequence[Count]) -> Drawing:
    """Return the chart of the counts' tallies over their rounds.

    Raise an InputError if no rule, or too many, have tallies.
    """
    rules_with_tallies = {
        count.rule for count in counts if any(recorded.tallies for recorded in count.rounds)
    }
    if not 0 < len(rules_with_tallies) <= _MOST_RULES:
        raise InputError(f"a chart needs 1 to {_MOST_RULES} rules that have tallies: name those")

    panels: dict[str, Curves] = {}
    marks: dict[str, list[Mark]] = {}
    for count in counts:
        _add_count(count, panels, marks)

    # Different rules tally on different scales, so each panel has its own.
    metrics = {}
    for title, curves in panels.items():
        tallies = [tally for curve in curves.values() for tally in curve.values()]
        metrics[title] = Metric(title, least=min(tallies), most=max(tallies))

    line_names = dict.fromkeys(name for curves in panels.values() for name in curves)
    alternatives = [name for name in line_names if name != _QUOTA_LINE]
    most_rounds = max(len(count.rounds) for count in counts)
    chart = LineChart(
        panels,
        assign_looks(alternatives, grey=[_QUOTA_LINE]),
        xlabel="round",
        panel_metrics=metrics,
        arrows=False,
        x_tick_labels={x: str(x) for x in range(1, most_rounds + 1)},
        marks=marks,
    )

    m = counts[0].profile.m
    caption = f"The tallies of {min(m, _MOST_ALTERNATIVES)} of {m} alternatives, round by round."
    return Drawing(
        section=FILE_ONLY, name="rounds", caption=caption, chart=chart, sheet=Sheet(_WIDTH)
    )


def _add_count(count: Count, panels: dict[str, Curves], marks: dict[str, list[Mark]]) -> None:
    """Add one count's lines to `panels` and its decisions to `marks`, both by a panel's title."""
    names = count.profile.names
    alternatives = alternatives_to_show([count], _MOST_ALTERNATIVES)
    count_title = count.title
    if count.changed_for:  # The count is on a profile that an inter-profile axiom changed.
        count_title += f", changed for {count.changed_for}"

    for round_number, recorded in enumerate(count.rounds, 1):
        title = f"{count_title}: {recorded.meaning}"
        tallies = {names[a]: recorded.tallies[a] for a in alternatives if a in recorded.tallies}
        if "quota" in recorded.figures:  # These are the round's other numbers, by name.
            tallies[_QUOTA_LINE] = recorded.figures["quota"]
        for name, tally in tallies.items():
            curves = panels.setdefault(title, {})
            curves.setdefault(name, {})[round_number] = tally

        for a, elected, _ in recorded.events:
            if names[a] in tallies:
                symbol, meaning = ("o", "elected") if elected else ("x", "excluded")
                mark = Mark(x=round_number, y=tallies[names[a]], symbol=symbol, meaning=meaning)
                marks.setdefault(title, []).append(mark)
