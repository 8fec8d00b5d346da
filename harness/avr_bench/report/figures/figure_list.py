"""Which figures a board gets, and what each one says."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from avr_bench.display.file_names import file_stem, file_stems
from avr_bench.display.tables.diagnostic_tables import tie_ranges
from avr_bench.display.tables.leaderboard_tables import distance_note, settings_note
from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.core.standing import Standing
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.report.charts.heat_map import DISTANCE, HeatMap
from avr_bench.report.charts.point_charts import Map, Ranges, TradeOff, estimates
from avr_bench.report.charts.sheet import Sheet
from avr_bench.report.charts.style import looks_of
from avr_bench.report.figures import series
from avr_bench.report.figures.drawing import MOST_ROWS, Drawing, Subject, left_out
from avr_bench.report.figures.history_figures import of_history
from avr_bench.report.figures.size_figures import against_sizes
from avr_bench.report.figures.space_figures import of_space
from avr_bench.report.figures.sweep_figures import of_sweeps
from avr_bench.report.view import ReportView
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.wording import counted


def drawings(
    board: Leaderboard,
    distributions: Mapping[str, EntryRecord],
    trade_offs: Sequence[Sequence[str]] = (),
    view: ReportView | None = None,
) -> Iterator[Drawing]:
    """The figures for one leaderboard. `trade_offs` are further pairs of metrics to draw."""
    view = view or ReportView()
    if (part := view.of(board)) is None:
        return
    sheet = Sheet(72 * view.width, view.highlight)
    subject = Subject(part, distributions, looks_of(board.about_rules), sheet)
    note = " ".join([*settings_note(part), view.selection.note(board, part)]).strip()
    named: dict[str, Drawing] = {}
    for drawing in (*_all_of(subject, trade_offs), *of_history(subject, view.history)):
        options = (drawing.name if i == 1 else f"{drawing.name}-{i}" for i in count(1))
        name = next(option for option in options if option not in named)
        named[name] = replace(drawing, name=name, caption=f"{drawing.caption} {note}".strip())
    yield from view.track(list(named.values()))


def _all_of(subject: Subject, trade_offs: Sequence[Sequence[str]]) -> Iterator[Drawing]:
    if subject.board.axioms:
        yield from _of_axioms(subject)
        yield from against_sizes(subject)
    yield from _across_distributions(subject)
    yield from of_sweeps(subject)
    yield from _of_inter_profile(subject)
    yield from _of_measures(subject, trade_offs)
    yield from of_space(subject)
    if len(subject.board.rules) > 1 and subject.board.distances is not None:
        yield from _distances(subject, subject.board.distances)


def _ranking(subject: Subject, standing: Standing) -> tuple[Ranges, str]:
    """The chart of the rules' means, and its caption."""
    found = estimates(standing)
    rules, note = subject.shown(list(found), MOST_ROWS)
    chart = Ranges({rule: found[rule] for rule in rules}, standing.metric, subject.looks)
    return chart, f"Mean {standing.metric.label} with its 95% interval.{note}"


def _trade_off(subject: Subject, across: Standing, up: Standing) -> tuple[TradeOff, str]:
    rules, note = subject.shown([across.rules[r] for r in across.ranked or across.order])
    caption = f"Each rule's {up.metric.label} against its {across.metric.label}, with 95% intervals"
    if len(up.cells) < len(subject.board.cells):
        caption += f", over the {counted(len(up.cells), 'cell')} with both"
    return TradeOff(across, up, rules, subject.looks), f"{caption}.{note}"


def _of_inter_profile(subject: Subject) -> Iterator[Drawing]:
    board = subject.board
    if not ((inter := board.inter_profile) and inter.standing):
        return
    ranking, caption = _ranking(subject, inter.standing)
    yield subject.drawing("inter-profile", "inter-profile", caption, ranking)
    if board.axioms:
        part = replace(board, cells=[result.of_rules(inter.complete) for result in board.cells])
        chart, caption = _trade_off(subject, part.avr, inter.standing)
        yield subject.drawing("inter-profile", "inter-profile-against-avr", caption, chart)


def _of_measures(subject: Subject, trade_offs: Sequence[Sequence[str]]) -> Iterator[Drawing]:
    board = subject.board
    standings, stems = board.standings, file_stems(board)
    named = {standing.metric.label: standing for standing in standings}
    pairs = [(standings[0], other) for other in standings[1:]]
    pairs += [(named[x], named[y]) for x, y in trade_offs if x in named and y in named]
    for x, y in dict.fromkeys(pairs):
        both = {result.cell for result in x.cells} & {result.cell for result in y.cells}
        if not both:
            continue
        cells = [result for result in board.cells if result.cell in both]
        part = board if len(cells) == len(board.cells) else replace(board, cells=cells)
        across, up = [
            part.avr if s.metric.is_rate else part.measures[s.metric.label] for s in (x, y)
        ]
        chart, caption = _trade_off(subject, across, up)
        name = f"trade-off-{stems[y.metric]}-against-{stems[x.metric]}"
        yield subject.drawing("measures", name, caption, chart)
    for standing in board.measures.values():
        ranking, caption = _ranking(subject, standing)
        yield subject.drawing("measures", f"measure-{stems[standing.metric]}", caption, ranking)


def _of_axioms(subject: Subject) -> Iterator[Drawing]:
    board = subject.board
    ranking, caption = _ranking(subject, board.avr)
    whole = board.diagnosed and len(board.diagnosed.cells) == len(board.cells)
    if whole and (spans := tie_ranges(board)):
        ranking = replace(ranking, spans=spans)
        caption += (
            " A pale bar runs from the best to the worst choice among a rule's tied committees: "
            "where it is long, the figure owes much to tie-breaking."
        )
    yield subject.drawing("overview", "leaderboard", caption, ranking)
    rules, note = subject.shown([board.rules[r] for r in board.order], MOST_ROWS)
    axioms = board.axioms[:MOST_ROWS]
    cut = left_out(len(axioms), len(board.axioms), "axiom")
    chart = HeatMap(board.rates[[*map(board.rules.index, rules)], :MOST_ROWS], rules, axioms)
    caption = f"How often each rule violates each axiom.{note}{cut}"
    yield subject.drawing("axioms", "rules-by-axiom", caption, chart)
    rates, ranked = series.pooled(board.cells, "distribution"), series.ranked(board)
    labels = list(rates)[:MOST_ROWS]
    table = np.array([rates[label][ranked, :MOST_ROWS].mean(axis=0) for label in labels])
    caption = "How often each axiom is violated under each distribution, averaged over the rules."
    caption += left_out(len(labels), len(rates), "distribution") + cut
    yield subject.drawing(
        "axioms", "axioms-by-distribution", caption, HeatMap(table, labels, axioms)
    )


def _across_distributions(subject: Subject) -> Iterator[Drawing]:
    """For the highlighted rule, or else the best one."""
    board, chosen = subject.board, subject.sheet.highlight
    labels = list(series.split(board.cells, "distribution"))
    if len(labels) < 2 or not board.lead:
        return
    rule = chosen if chosen in board.rules else board.rules[board.order[0]]
    metric, rows, ranks = board.lead.metric, {}, {}
    for label in labels[:MOST_ROWS]:
        lead = subject.under([label]).lead
        if lead and lead.metric.label == metric.label and rule in lead.rules:
            rows[label] = estimates(lead)[rule]
            if rank := lead.ranks.get(lead.rules.index(rule)):
                ranks[label] = f"#{rank}"
    if rows:
        looks = dict.fromkeys(rows, subject.looks[rule])
        caption = (
            f"The mean {metric.label} of {rule} under each distribution, with its 95% interval"
        )
        caption += " and its rank there." if ranks else "."
        caption += left_out(MOST_ROWS, len(labels), "distribution")
        chart = Ranges(rows, metric, looks, remarks=ranks, title=rule)
        yield subject.drawing("overview", f"rule-{file_stem(rule)}-by-distribution", caption, chart)


def _distances(subject: Subject, distances: Floats) -> Iterator[Drawing]:
    board, (rules, note) = subject.board, subject.rules
    numbers = [*map(board.rules.index, rules)]
    order = np.ix_(numbers, numbers)
    caption = "Mean distance between committees, with ties broken as the suite says."
    caption += f" {distance_note(board)}{note}"
    chart = HeatMap(distances[order], rules, rules, DISTANCE)
    yield subject.drawing("distances", "distances", caption, chart)
    if least := board.least_distances():
        known = [rule for rule in rules if rule in least[0]]
        places = [*map(least[0].index, known)]
        caption = (
            "The least distance between two rules' tied committees, where they report them. "
            f"Where it is 0, they differ only by how ties are broken.{note}"
        )
        if len(known) > 1:
            nearest = HeatMap(least[1][np.ix_(places, places)], known, known, DISTANCE)
            yield subject.drawing("distances", "distances-least", caption, nearest)
    if (apart := board.distances_with_independent_ties()) is not None:
        caption = (
            "The distances if each rule drew lots among its tied committees. A rule that "
            f"does not report its ties keeps its own choice.{note}"
        )
        chart = replace(chart, table=apart[order])
        yield subject.drawing("distances", "distances-independent-ties", caption, chart)
    points, share = series.planar(distances[order])
    caption = (
        f"A map of the rules: near ones elect similar committees. It accounts for {share:.0%} of "
        "the spread."
    )
    caption += f" {distance_note(board)}{note}" if board.distance else note
    located = dict(zip(rules, points, strict=True))
    yield subject.drawing("distances", "map", caption, Map(located, subject.looks))
