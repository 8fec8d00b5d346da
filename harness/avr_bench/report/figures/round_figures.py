"""A count as a chart."""

from collections.abc import Sequence

from avr_bench.display.tables.round_tables import shown_alternatives
from avr_bench.errors import InputError
from avr_bench.metrics.core.standing import Metric
from avr_bench.queries.counting_rounds import Count
from avr_bench.report.charts.line_charts import Curves, Lines, Mark
from avr_bench.report.charts.sheet import Sheet
from avr_bench.report.charts.style import looks_for
from avr_bench.report.figures.drawing import Drawing

_WIDTH, _MOST_LINES, _MOST_RULES = 648, 20, 16
_QUOTA = "(quota)"


def drawing_of(counts: Sequence[Count]) -> Drawing:
    """A panel for each count and kind of tally, with a line for each alternative and the quota.

    A ring marks the round in which an alternative is elected, and a cross that of its exclusion.
    """
    panels: dict[str, Curves] = {}
    marks: dict[str, list[Mark]] = {}
    for count in counts:
        _add_panels(count, panels, marks)
    with_tallies = {count.rule for count in counts if any(each.tallies for each in count.rounds)}
    if not 0 < len(with_tallies) <= _MOST_RULES:
        raise InputError(f"a chart needs 1 to {_MOST_RULES} rules that have tallies: name those")
    metrics = {}
    for title, curves in panels.items():
        values = [value for curve in curves.values() for value in curve.values()]
        metrics[title] = Metric(title, least=min(values), most=max(values))
    names = [name for curves in panels.values() for name in curves if name != _QUOTA]
    looks = looks_for(list(dict.fromkeys(names)), [_QUOTA])
    ticks = {n: str(n) for n in range(1, 1 + max(len(count.rounds) for count in counts))}
    chart = Lines(panels, looks, "round", own=metrics, ticks=ticks, arrows=False, marks=marks)
    m = counts[0].profile.m
    caption = f"The tallies of {min(m, _MOST_LINES)} of {m} alternatives, round by round."
    return Drawing("", "rounds", caption, chart, Sheet(_WIDTH))


def _add_panels(count: Count, panels: dict[str, Curves], marks: dict[str, list[Mark]]) -> None:
    names, alternatives = count.profile.names, shown_alternatives([count], _MOST_LINES)
    whose = f"{count.title}, changed for {count.changed_for}" if count.changed_for else count.title
    for number, recorded in enumerate(count.rounds, 1):
        title = f"{whose}: {recorded.meaning}"
        points = {names[a]: recorded.tallies[a] for a in alternatives if a in recorded.tallies}
        if "quota" in recorded.figures:
            points[_QUOTA] = recorded.figures["quota"]
        for name, value in points.items():
            panels.setdefault(title, {}).setdefault(name, {})[number] = value
        for a, elected, _ in recorded.events:
            if names[a] in points:
                sign, meaning = ("o", "elected") if elected else ("x", "excluded")
                marks.setdefault(title, []).append(Mark(number, points[names[a]], sign, meaning))
