"""List the figures that a leaderboard gets, each with its data, caption and file name.

A leaderboard pools the rules' results over its *cells*, each one distribution of profiles with one
m, k and n. It can rank the rules by several *metrics*: the axiom violation rate (AVR), the same
rate over inter-profile axioms, and each measure.

`drawings` is the entry point. It plans the figures without drawing them, and plans only those for
which the run has data. This file has the rankings, trade-offs, heat maps of axioms, and distances.
Sizes, swept parameters, winners in space and the history each have a module beside it.

A `Drawing` is one planned figure, and is made from the page's section, a file name, a caption and a
chart. A `FigureContext` has the leaderboard, each rule's colour and marker (its *look*), and the
`sheet`, which holds the figures' width and the rule that the user highlights.

In a caption, a variable whose name ends in `note` is a sentence on what the figure had no room for,
with a leading space, or "" if everything fits.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from avr_bench.display.file_names import file_stem, metric_file_stems
from avr_bench.display.tables.diagnostic_tables import tie_ranges
from avr_bench.display.tables.leaderboard_tables import distance_note, settings_notes
from avr_bench.kernels.arrays import Floats
from avr_bench.metrics.core.rule_ranking import RuleRanking
from avr_bench.plugins.entry_records import EntryRecord
from avr_bench.report.charts.heat_map import DISTANCE, RANK, HeatMap
from avr_bench.report.charts.interval_chart import IntervalChart, estimates
from avr_bench.report.charts.scatter_charts import MapChart, TradeOffChart
from avr_bench.report.charts.sheet import Sheet
from avr_bench.report.charts.style import POINTS_PER_INCH, rule_looks
from avr_bench.report.figures import series
from avr_bench.report.figures.drawing import (
    FILE_ONLY,
    MOST_ROWS,
    Drawing,
    FigureContext,
    left_out_note,
)
from avr_bench.report.figures.history_figures import history_drawings
from avr_bench.report.figures.size_figures import size_drawings
from avr_bench.report.figures.space_figures import space_drawings
from avr_bench.report.figures.sweep_figures import sweep_drawings
from avr_bench.report.view import ReportView
from avr_bench.results.breakdown import Breakdown
from avr_bench.results.leaderboard import Leaderboard
from avr_bench.support.wording import counted


def drawings(
    board: Leaderboard,
    distributions: Mapping[str, EntryRecord],
    trade_offs: Sequence[Sequence[str]] = (),
    view: ReportView | None = None,
) -> Iterator[Drawing]:
    """Yield the planned figures of one leaderboard, each with a different name.

    `distributions` are the suite's, by label. `trade_offs` are further pairs of metrics, by their
    labels, to draw against each other. `view` has the user's selection, highlight and width.
    """
    view = view or ReportView()
    selected = view.selected_part(board)
    if selected is None:
        return
    sheet = Sheet(POINTS_PER_INCH * view.width, view.highlight)
    # The looks come from the whole leaderboard, so that a selection changes no rule's colour.
    context = FigureContext(selected, distributions, rule_looks(board.about_rules), sheet)

    # A figure may be copied alone, so every caption names unusual settings and the selection.
    caption_end = " ".join([*settings_notes(selected), view.selection.note(board, selected)])
    by_name: dict[str, Drawing] = {}
    for drawing in (*_run_drawings(context, trade_offs), *history_drawings(context, view.history)):
        name = _unused_name(drawing.name, by_name)
        caption = f"{drawing.caption} {caption_end.strip()}".strip()
        by_name[name] = replace(drawing, name=name, caption=caption)
    yield from by_name.values()


def _unused_name(name: str, used: Collection[str]) -> str:
    """Return the name or, if it is used, the first free one of NAME-2, NAME-3 and so on."""
    candidate = name
    suffix = 2
    while candidate in used:
        candidate = f"{name}-{suffix}"
        suffix += 1
    return candidate


def _run_drawings(context: FigureContext, trade_offs: Sequence[Sequence[str]]) -> Iterator[Drawing]:
    """Yield all the figures that show this run. A new kind of figure is added here.

    On the web page, each section opens with the first of its figures.
    """
    board = context.board
    if board.axioms:
        yield _leaderboard_drawing(context)
        yield from _axiom_heat_maps(context)
        yield from size_drawings(context)
    if board.varying_columns:
        # The first of these columns is the distribution, if that varies.
        breakdown = Breakdown.of(board, board.varying_columns[0])
        yield from _rank_heat_map(context, breakdown)
        if breakdown.by == "distribution":
            yield from _one_rule_by_distribution(context, breakdown)
    yield from sweep_drawings(context)
    yield from _inter_profile_drawings(context)
    yield from _trade_off_drawings(context, trade_offs)
    yield from _measure_drawings(context)
    yield from space_drawings(context)
    if len(board.rules) > 1 and board.distances is not None:
        yield from _distance_drawings(context, board.distances)


def _ranking_chart(context: FigureContext, ranking: RuleRanking) -> tuple[IntervalChart, str]:
    """Return the chart of the rules' means by one metric, and its caption."""
    by_rule = estimates(ranking)
    rules, rules_note = context.limit_rules(list(by_rule), MOST_ROWS)
    chart = IntervalChart({rule: by_rule[rule] for rule in rules}, ranking.metric, context.looks)
    return chart, f"Mean {ranking.metric.label} with its 95% interval.{rules_note}"


def _trade_off_chart(
    context: FigureContext, x: RuleRanking, y: RuleRanking
) -> tuple[TradeOffChart, str]:
    """Return the chart of the rules' means by one metric against another, and its caption."""
    # `ranked` lacks the reference rules `min` and `max`, which are drawn only if they are alone.
    rule_numbers = x.ranked or x.order
    rules, rules_note = context.limit_rules([x.rules[r] for r in rule_numbers])
    caption = f"Each rule's {y.metric.label} against its {x.metric.label}, with 95% intervals"
    if len(y.cells) < len(context.board.cells):
        caption += f", over the {counted(len(y.cells), 'cell')} with both"
    return TradeOffChart(x, y, rules, context.looks), f"{caption}.{rules_note}"


def _leaderboard_drawing(context: FigureContext) -> Drawing:
    """Return the ranking by AVR, with the range that ties allow if that is known in every cell."""
    board = context.board
    chart, caption = _ranking_chart(context, board.avr)
    # `board.diagnosed` has the cells in which every possible committee was judged.
    ties_are_known = board.diagnosed is not None and len(board.diagnosed.cells) == len(board.cells)
    ranges = tie_ranges(board) if ties_are_known else {}
    if ranges:
        chart = replace(chart, pale_bars=ranges)
        caption += (
            " A pale bar runs from the best to the worst choice among a rule's tied committees: "
            "where it is long, the figure owes much to tie-breaking."
        )
    return context.drawing("overview", "leaderboard", caption, chart)


def _axiom_heat_maps(context: FigureContext) -> Iterator[Drawing]:
    """Yield heat maps of each axiom's violation rate, by rule and by distribution."""
    board = context.board
    axioms = board.axioms[:MOST_ROWS]
    axioms_note = left_out_note(len(axioms), len(board.axioms), "axiom")

    rules, rules_note = context.limit_rules([board.rules[r] for r in board.order], MOST_ROWS)
    rule_numbers = [board.rules.index(rule) for rule in rules]
    chart = HeatMap(board.rates[rule_numbers, :MOST_ROWS], rules, axioms)
    caption = f"How often each rule violates each axiom.{rules_note}{axioms_note}"
    yield context.drawing("axioms", "rules-by-axiom", caption, chart)

    rates = series.rates_by(board.cells, "distribution")
    distributions = list(rates)[:MOST_ROWS]
    averaged_rules = series.rules_to_average(board)
    means = [rates[label][averaged_rules, :MOST_ROWS].mean(axis=0) for label in distributions]
    chart = HeatMap(np.array(means), distributions, axioms)
    caption = "How often each axiom is violated under each distribution, averaged over the rules."
    caption += left_out_note(len(distributions), len(rates), "distribution") + axioms_note
    section = "axioms" if len(rates) > 1 else FILE_ONLY
    yield context.drawing(section, "axioms-by-distribution", caption, chart)


def _rank_heat_map(context: FigureContext, breakdown: Breakdown) -> Iterator[Drawing]:
    """Yield each rule's rank in each part of a breakdown, such as under each distribution."""
    overall = breakdown.overall
    if not overall or len(overall.ranked) < 2:
        return
    by = breakdown.by
    rankings = breakdown.rule_rankings
    values = list(rankings)[:MOST_ROWS]
    rules, rules_note = context.limit_rules([overall.rules[r] for r in overall.ranked], MOST_ROWS)
    ranks = [
        [rankings[value].ranks[rankings[value].rules.index(rule)] for value in values]
        for rule in rules
    ]
    place = "under each distribution" if by == "distribution" else f"at each {by}"
    caption = f"Each rule's rank by {overall.metric.label} {place}. The best has rank 1."
    caption += rules_note + left_out_note(len(values), len(rankings), "value")
    chart = HeatMap(np.array(ranks, float), rules, list(map(str, values)), RANK, xlabel=by)
    yield context.drawing("everywhere", f"ranks-by-{by}", caption, chart)


def _one_rule_by_distribution(context: FigureContext, breakdown: Breakdown) -> Iterator[Drawing]:
    """Yield the highlighted rule's mean and rank under each distribution, or the best rule's."""
    board = context.board
    rankings = breakdown.rule_rankings
    if len(rankings) < 2 or not board.main_ranking:
        return
    metric = board.main_ranking.metric
    highlight = context.sheet.highlight
    rule = highlight if highlight in board.rules else board.rules[board.order[0]]

    rows = {}
    ranks = {}
    for label, ranking in list(rankings.items())[:MOST_ROWS]:
        if rule in ranking.rules:
            rows[str(label)] = estimates(ranking)[rule]
            rank = ranking.ranks.get(ranking.rules.index(rule))
            if rank is not None:
                ranks[str(label)] = f"#{rank}"
    if not rows:
        return

    caption = f"The mean {metric.label} of {rule} under each distribution, with its 95% interval"
    caption += " and its rank there." if ranks else "."
    caption += left_out_note(MOST_ROWS, len(rankings), "distribution")
    looks = dict.fromkeys(rows, context.looks[rule])
    chart = IntervalChart(rows, metric, looks, remarks=ranks, title=rule)
    section = "everywhere" if rule == highlight else FILE_ONLY
    yield context.drawing(section, f"rule-{file_stem(rule)}-by-distribution", caption, chart)


def _inter_profile_drawings(context: FigureContext) -> Iterator[Drawing]:
    """Yield the ranking by inter-profile axioms, and that rate against the AVR."""
    board = context.board
    pooled = board.inter_profile
    if not pooled or not pooled.rule_ranking:
        return
    ranking_chart, caption = _ranking_chart(context, pooled.rule_ranking)
    section = "inter-profile" if board.axioms else "overview"
    yield context.drawing(section, "inter-profile", caption, ranking_chart)

    if board.axioms:
        # Only the rules that every inter-profile axiom could judge have both means.
        cells = [result.select_rules(pooled.fully_judged_rules) for result in board.cells]
        avr_ranking = replace(board, cells=cells).avr
        chart, caption = _trade_off_chart(context, avr_ranking, pooled.rule_ranking)
        yield context.drawing("inter-profile", "inter-profile-against-avr", caption, chart)


def _trade_off_drawings(
    context: FigureContext, trade_offs: Sequence[Sequence[str]]
) -> Iterator[Drawing]:
    """Yield each measure against the leaderboard's first metric, and the pairs in `trade_offs`."""
    board = context.board
    rankings = board.rule_rankings  # by the AVR if there are axioms, and then by each measure
    pairs = [(rankings[0], other) for other in rankings[1:]]
    by_label = {ranking.metric.label: ranking for ranking in rankings}
    for x_label, y_label in trade_offs:
        if x_label in by_label and y_label in by_label:
            pairs.append((by_label[x_label], by_label[y_label]))

    stems = metric_file_stems(board)
    for x, y in dict.fromkeys(pairs):  # each pair once
        # A measure may not serve every cell, and both means must be over the same profiles.
        common_cells = {result.cell for result in x.cells} & {result.cell for result in y.cells}
        if not common_cells:
            continue
        cells = [result for result in board.cells if result.cell in common_cells]
        common_board = board if len(cells) == len(board.cells) else replace(board, cells=cells)

        common_x = common_board.ranking_by(x.metric)
        common_y = common_board.ranking_by(y.metric)
        if common_x and common_y:
            chart, caption = _trade_off_chart(context, common_x, common_y)
            name = f"trade-off-{stems[y.metric]}-against-{stems[x.metric]}"
            section = "measures" if len(chart.rules) > 1 else FILE_ONLY
            yield context.drawing(section, name, caption, chart)


def _measure_drawings(context: FigureContext) -> Iterator[Drawing]:
    """Yield the ranking by each measure."""
    stems = metric_file_stems(context.board)
    for ranking in context.board.measures.values():
        chart, caption = _ranking_chart(context, ranking)
        section = "overview" if ranking is context.board.main_ranking else "measures"
        yield context.drawing(section, f"measure-{stems[ranking.metric]}", caption, chart)


def _distance_drawings(context: FigureContext, distances: Floats) -> Iterator[Drawing]:
    """Yield heat maps and a map of the [rule, rule] distances between the rules' committees."""
    board = context.board
    rules, rules_note = context.best_rules

    heat_map = _distance_heat_map(distances, board.rules, rules)
    caption = "Mean distance between committees, with ties broken as the suite says."
    caption += f" {distance_note(board)}{rules_note}"
    yield context.drawing("distances", "distances", caption, heat_map)

    points, explained_share = series.classical_scaling(heat_map.values)
    caption = (
        "A map of the rules: near ones elect similar committees. It accounts for "
        f"{explained_share:.0%} of the spread."
    )
    if board.distance:  # The suite has chosen a distance other than the default.
        caption += f" {distance_note(board)}"
    chart = MapChart(dict(zip(rules, points, strict=True)), context.looks)
    section = "distances" if len(rules) > 2 else FILE_ONLY
    yield context.drawing(section, "map", caption + rules_note, chart)

    yield from _tie_distance_drawings(context)


def _tie_distance_drawings(context: FigureContext) -> Iterator[Drawing]:
    """Yield the distances under other ways to break ties, where those are known."""
    board = context.board
    rules, rules_note = context.best_rules
    # Without a tie, these matrices only repeat the distances.
    section = "distances" if any(row["tied"] for row in board.ties()) else FILE_ONLY

    if least_distances := board.least_distances():
        reporting_rules, matrix = least_distances
        drawn_rules = [rule for rule in rules if rule in reporting_rules]
        if len(drawn_rules) > 1:
            caption = (
                "The least distance between two rules' tied committees, where they report them. "
                f"Where it is 0, they differ only by how ties are broken.{rules_note}"
            )
            chart = _distance_heat_map(matrix, reporting_rules, drawn_rules)
            yield context.drawing(section, "distances-least", caption, chart)

    independent = board.distances_with_independent_ties()
    if independent is not None:
        caption = (
            "The distances if each rule drew lots among its tied committees. A rule that "
            f"does not report its ties keeps its own choice.{rules_note}"
        )
        chart = _distance_heat_map(independent, board.rules, rules)
        yield context.drawing(section, "distances-independent-ties", caption, chart)


def _distance_heat_map(matrix: Floats, matrix_rules: Sequence[str], rules: list[str]) -> HeatMap:
    """Return the heat map for `rules`, from a matrix whose rows and columns are `matrix_rules`."""
    indices = [matrix_rules.index(rule) for rule in rules]
    return HeatMap(matrix[np.ix_(indices, indices)], rules, rules, DISTANCE)
