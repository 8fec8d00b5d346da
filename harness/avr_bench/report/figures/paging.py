"""Spread a line chart with many panels over several figures, so that each fits on a page.

A chart has one panel for each of some things, such as the axioms, and a suite may have more of
them than a printed page can hold. The panels keep their order, and are divided among the fewest
figures that hold them, so evenly that the last figure is not left nearly empty.
"""

from collections.abc import Iterator
from dataclasses import replace

from avr_bench.report.charts.line_charts import LineChart
from avr_bench.report.charts.sheet import MOST_PANELS_ACROSS, split_evenly
from avr_bench.report.figures.drawing import MOST_PANELS, Drawing, FigureContext

_MOST_ROWS_IF_NARROW = 4  # rows of panels, in a figure too narrow for the full number across


def paged_drawings(
    context: FigureContext, section: str, name: str, caption: str, chart: LineChart
) -> Iterator[Drawing]:
    """Yield the chart as one figure or several about equal ones, named NAME, NAME-2 and so on.

    The context has the figures' width, and `section` is their place on the web page.
    """
    panels_across = context.sheet.panels_across
    if panels_across == MOST_PANELS_ACROSS:
        most_panels = MOST_PANELS
    else:
        most_panels = panels_across * _MOST_ROWS_IF_NARROW

    panels = list(chart.panels.items())
    pages, panels_per_page = split_evenly(len(panels), most_panels)
    for page, start in enumerate(range(0, len(panels), panels_per_page), 1):
        page_chart = replace(chart, panels=dict(panels[start : start + panels_per_page]))
        page_name = name if page == 1 else f"{name}-{page}"
        note = f" This is part {page} of {pages}." if pages > 1 else ""
        yield context.drawing(section, page_name, caption + note, page_chart)
