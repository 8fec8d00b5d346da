"""The public function `figures`, which gives the report's figures as matplotlib objects.

The command `avr-bench report` draws the same figures, and saves them as files. Here they are only
drawn, so that a user can change them, or show them in a notebook.
"""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence

from avr_bench.report.charts.sheet import StyledFigure
from avr_bench.report.figures.figure_list import drawings
from avr_bench.report.view import checked_trade_offs, checked_view, file_prefix
from avr_bench.results.finished_run import Results
from avr_bench.results.opening import load_results


def figures(
    results: Results | str | os.PathLike[str],
    *,
    rules: str | Iterable[str] | None = None,
    axioms: str | Iterable[str] | None = None,
    distributions: str | Iterable[str] | None = None,
    m: int | Iterable[int] | None = None,
    k: int | Iterable[int] | None = None,
    n: int | Iterable[int] | None = None,
    highlight: str | None = None,
    width: float | None = None,
    trade_offs: Iterable[Sequence[str]] = (),
) -> dict[str, StyledFigure]:
    """Draw the figures of `avr-bench report`, and return them without writing any file.

    Parameters
    ----------
    results
        The results of a run, or the folder that holds them.
    rules
        The labels of the rules to show. By default all are shown.
    axioms
        The labels of the axioms to show. By default all are shown.
    distributions
        The labels of the distributions to show. By default all are shown.
    m, k, n
        The numbers of alternatives, seats and voters to show. By default all are shown.
    highlight
        The label of a rule that should stand out.
    width
        The width of the figures in inches, if not the report's.
    trade_offs
        Further pairs of metrics to draw against each other.

    Returns
    -------
    dict of str to StyledFigure
        The matplotlib figures, by the names of their files in a report. Each has a `caption`.

    Raises
    ------
    InputError
        If the folder holds no results, if a label or size is unknown, or if the width is out of
        range.

    Examples
    --------
    >>> import avr_bench as ab
    >>> suite = {"distributions": ["ic"], "rules": ["bloc", "borda"], "axioms": ["jr"]}
    >>> results = ab.run(suite, alternatives=4, winners=2, profiles=20, jobs=1, progress=False)
    >>> drawn = ab.figures(results, highlight="borda")
    >>> for name, figure in drawn.items():
    ...     figure.savefig(f"{name}.svg")
    """
    if not isinstance(results, Results):
        results = load_results(results)
    view = checked_view(
        results, rules, axioms, distributions, highlight, width, {"m": m, "k": k, "n": n}
    )
    metric_pairs = checked_trade_offs(results, trade_offs)
    distribution_records = results.entries("distributions")

    by_name = {}
    for board in results.boards:
        for drawing in drawings(board, distribution_records, metric_pairs, view):
            by_name[file_prefix(results, board) + drawing.name] = drawing.draw()
    return by_name
