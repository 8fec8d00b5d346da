"""Draw the figures for the web page, and decide how much of them the page can hold.

Each figure becomes three files of the report: SVG, PDF, and its numbers as CSV. The page embeds the
SVG, a second SVG that is laid out for phones, a table of the numbers, and the files for download.
A large run would make that too much to send or open, so each has a budget. For what is over it, the
page names the file.
"""

import base64
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from avr_bench.display.renderers.markup import as_csv
from avr_bench.display.table import Table
from avr_bench.report.figures.drawing import FILE_ONLY, Drawing

MOST_FIGURE_BYTES = 5_000_000  # of the SVG images that the page shows
MOST_ATTACHED_BYTES = 2_000_000  # of the files that can be downloaded from the page
MOST_VALUES = 1000  # cells in the table under one figure
_PHONE_WIDTH = 277  # points, which is about 370 CSS pixels
# The image for phones takes over below this many pixels for each point of the other's width. Text
# is so never shrunk to less than three quarters of its size.
_LEAST_PIXELS_PER_POINT = 1.1


@dataclass
class PageFigure:
    """One drawn figure as the templates see it. A part that the page has no room for is None."""

    section: str  # the key of the section that shows it
    name: str
    caption: str
    files: dict[str, str]  # the paths of its files, by suffix
    svg: bytes | None
    phone_svg: bytes | None  # also None if the figure is narrow enough as it is
    phone_below: int  # the width of screen, in pixels, up to which `phone_svg` is shown
    numbers: Table | None


def render_figure(drawing: Drawing, prefix: str) -> tuple[PageFigure, dict[str, bytes]]:
    """Draw a planned figure, and return it with its files by path. `prefix` starts their names."""
    numbers = drawing.numbers()
    contents = drawing.render() | {"csv": as_csv(numbers)}
    paths = {suffix: f"figures/{prefix}{drawing.name}.{suffix}" for suffix in contents}
    files = {path: contents[suffix] for suffix, path in paths.items()}

    phone_svg = None
    if drawing.section != FILE_ONLY and drawing.sheet.width > _PHONE_WIDTH:
        phone_drawing = replace(drawing, sheet=replace(drawing.sheet, width=_PHONE_WIDTH))
        phone_svg = phone_drawing.render(["svg"])["svg"]

    figure = PageFigure(
        section=drawing.section,
        name=drawing.name,
        caption=drawing.caption,
        files=paths,
        svg=contents["svg"],
        phone_svg=phone_svg,
        phone_below=round(_LEAST_PIXELS_PER_POINT * drawing.sheet.width),
        numbers=numbers if len(numbers.rows) * len(numbers.headings) <= MOST_VALUES else None,
    )
    return figure, files


def drop_images_over_budget(leading: Sequence[PageFigure], folded: Sequence[PageFigure]) -> None:
    """Set both images of some figures to None, until the rest fit into the page.

    The figures that lead their sections are kept first, and then the smallest of the folded ones.
    """

    def size(figure: PageFigure) -> int:
        return len(figure.svg or b"") + len(figure.phone_svg or b"")

    total_bytes = 0
    for figure in (*sorted(leading, key=size), *sorted(folded, key=size)):
        total_bytes += size(figure)
        if total_bytes > MOST_FIGURE_BYTES:
            figure.svg = figure.phone_svg = None


def attachments(files: Mapping[str, bytes]) -> dict[str, str]:
    """Return a `data:` address, by path, for as many of the smallest files as the page can hold."""
    addresses = {}
    total_bytes = 0
    for path in sorted(files, key=lambda path: len(files[path])):
        total_bytes += len(files[path])
        if total_bytes <= MOST_ATTACHED_BYTES:
            addresses[path] = data_address(path, files[path])
    return addresses


def data_address(name: str, data: bytes) -> str:
    """Return a `data:` address that holds a file's contents. The name's suffix gives its type."""
    media_type = "image/svg+xml" if name.endswith(".svg") else "application/octet-stream"
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
