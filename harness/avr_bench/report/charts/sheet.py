"""Lay out figures of a given width from the measured sizes of their text.

matplotlib's automatic layout draws each figure again, and lets text overlap where room is short.
So the charts place everything themselves. A `Sheet` holds the width that all figures of a report
share. It derives the font size from that width, measures text, and shortens labels to fit.

All lengths are in typographic points, and positions are counted from a figure's upper left corner.
"""

import io
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from math import ceil
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backend_bases import RendererBase
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from avr_bench.display.table import fill_lines, on_one_line
from avr_bench.kernels.arrays import Floats
from avr_bench.report.charts.pdf import TrueTypeCanvas
from avr_bench.report.charts.style import MATPLOTLIB_SETTINGS, POINTS_PER_INCH

MARGIN = 3.0  # left free on each side of a figure
MOST_PANELS_ACROSS = 4  # however wide the figure is

_LINE_SPACING = 1.3  # in font sizes
_NARROWEST_PANEL = 15  # in font sizes
# A label is shortened one character at a time, so that starts from a length that is still quick.
_LONGEST_SHORTENED_LABEL = 200  # characters
_SHORTEST_SHORTENED_LABEL = 3  # characters, which leaves one before the ellipsis and two after
# Labels such as `thiele(weights=[1, 1])` have few spaces. So a line may also end after one of - _ /
# and after a bracket within a word. This pattern matches the empty string at those places.
_BREAK_POINTS = r"(?<=[-_ /])|(?<=\S\()"
_UNIT_FONT = FontProperties(family=["DejaVu Sans"], style="normal", weight="normal", size=1)


@contextmanager
def styled(font_size: float) -> Iterator[None]:
    """Use avr-bench's matplotlib settings, in place of the user's, within a `with` block."""
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    settings: dict[Any, Any] = defaults | MATPLOTLIB_SETTINGS | {"font.size": font_size}
    with matplotlib.rc_context(settings), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # Labels may be in any script.
        yield


class StyledFigure(Figure):
    """A matplotlib figure that keeps avr-bench's style wherever it is saved.

    `figures` returns these. Change one and save it as you would any `matplotlib.figure.Figure`.

    Attributes
    ----------
    caption
        The sentences that the report prints under the figure.
    """

    caption = ""
    text_size = 9.0  # points

    def _repr_svg_(self) -> str:
        """Return the figure as SVG, so that a notebook shows it without pyplot."""
        svg = io.StringIO()
        self.savefig(svg, format="svg")
        return svg.getvalue()

    def draw(self, renderer: RendererBase) -> None:
        """Draw the figure under avr-bench's settings, some of which matplotlib reads only now."""
        with styled(self.text_size):
            super().draw(renderer)


@lru_cache(4096)
def _character_width(character: str) -> float:
    """Return the room that a character takes in a line of text, in font sizes."""

    def ink_width(text: str) -> float:
        width, _, _ = text_to_path.get_text_width_height_descent(text, _UNIT_FONT, False)
        return width

    # Measuring between two bars includes the blank space on both sides of the character.
    return float(ink_width(f"|{character}|") - ink_width("||"))


@dataclass(frozen=True)
class Sheet:
    """The width and the highlighted rule that a report's figures share, with measures of text."""

    width: float
    highlight: str | None = None  # the label of the rule that stands out

    @property
    def font_size(self) -> float:
        """Return the size of all text, which is smaller in narrower figures."""
        if self.width < 5 * POINTS_PER_INCH:
            return 7
        if self.width < 8 * POINTS_PER_INCH:
            return 8
        return 9

    @property
    def line_height(self) -> float:
        """Return the height of one line of text."""
        return _LINE_SPACING * self.font_size

    @property
    def panels_across(self) -> int:
        """Return how many panels fit side by side."""
        fitting = int(self.width // (_NARROWEST_PANEL * self.font_size))
        return max(1, min(MOST_PANELS_ACROSS, fitting))

    def text_width(self, *texts: str) -> float:
        """Return the width of the longest line in any of these texts."""
        lines = (line for text in texts for line in text.split("\n"))
        return self.font_size * max((sum(map(_character_width, line)) for line in lines), default=0)

    def text_height(self, *texts: str) -> float:
        """Return the height of the tallest of these texts. An empty text has no height."""
        return self.line_height * max((text.count("\n") + 1 for text in texts if text), default=0)

    def fit_text(self, text: str, room: float, most_lines: int = 2) -> str:
        """Break the text into lines of width `room`, cutting out its middle if it needs too many.

        The end keeps twice as much as the start, because the labels of one plugin at several
        values of a parameter differ only at the end.
        """
        text = on_one_line(text)
        lines = self._break_lines(text, room)
        length = min(len(text), _LONGEST_SHORTENED_LABEL)
        while len(lines) > most_lines and length > _SHORTEST_SHORTENED_LABEL:
            length -= 1
            start_length = length // 3
            end_length = length - start_length
            shortened = f"{text[:start_length]}…{text[-end_length:]}"
            lines = self._break_lines(shortened, room)
        return "\n".join(lines)

    def _break_lines(self, text: str, room: float) -> list[str]:
        """Fill lines greedily up to the width `room`, and break only a word that is wider."""
        pieces: list[str] = []
        for word in re.split(_BREAK_POINTS, text):
            is_too_wide = self.text_width(word.rstrip()) > room
            pieces += list(word) if is_too_wide else [word]
        return fill_lines(pieces, room, self.text_width)

    def fit_labels(self, texts: Iterable[str], room: float, most_lines: int = 2) -> list[str]:
        """Fit each text to the room. Different texts that then look alike are numbered."""
        texts_and_labels = [(text, self.fit_text(text, room, most_lines)) for text in texts]
        texts_per_label = Counter(label for _, label in set(texts_and_labels))
        labels = []
        for position, (text, label) in enumerate(texts_and_labels, 1):
            if texts_per_label[label] > 1:
                label = self.fit_text(f"{text} #{position}", room, most_lines)
            labels.append(label)
        return labels

    def row_edges(self, labels: Iterable[str], padding: float) -> Floats:
        """Return the edges, from 0 downwards, of rows that each hold a label and some padding.

        `padding` is in font sizes. An empty label still takes one line.
        """
        heights = (self.text_height(label or " ") + padding * self.font_size for label in labels)
        return np.cumsum([0, *heights])

    def new_figure(self, height: float) -> StyledFigure:
        """Return an empty figure of the sheet's width and this height."""
        figure = StyledFigure((self.width / POINTS_PER_INCH, height / POINTS_PER_INCH))
        figure.text_size = self.font_size
        TrueTypeCanvas(figure)  # A canvas attaches itself to its figure.
        return figure


def split_evenly(count: int, most_per_group: int) -> tuple[int, int]:
    """Return the fewest groups that hold `count` items, and the least size that then suffices.

    For example, 5 panels with at most 4 in a row take 2 rows of up to 3.
    """
    groups = ceil(count / most_per_group)
    return groups, ceil(count / groups)


def midpoints(edges: Floats) -> Floats:
    """Return the middle between each two neighbouring edges."""
    return (edges[1:] + edges[:-1]) / 2


def add_axes(figure: Figure, left: float, top: float, width: float, height: float) -> Axes:
    """Add transparent axes without ticks, whose upper left corner is at `left` and `top`."""
    figure_width, figure_height = figure.get_size_inches() * POINTS_PER_INCH
    # matplotlib wants shares of the figure, counted from its lower left corner.
    bottom_share = 1 - (top + height) / figure_height
    axes = figure.add_axes(
        (left / figure_width, bottom_share, width / figure_width, height / figure_height)
    )
    axes.set_xticks([])
    axes.set_yticks([])
    axes.patch.set_visible(False)
    return axes


def add_text(figure: Figure, x: float, y: float, text: str, **style: Any) -> None:
    """Add a text whose centre is `x` right of the figure's upper left corner, and `y` below it."""
    figure_width, figure_height = figure.get_size_inches() * POINTS_PER_INCH
    figure.text(x / figure_width, 1 - y / figure_height, text, ha="center", va="center", **style)
