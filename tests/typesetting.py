"""Compile LaTeX files as a paper would include them, and read the pages that result."""

import re
import subprocess
from typing import NamedTuple


class Paper(NamedTuple):
    """A compiled paper: its log, the text of each page, and the height of each word in points."""

    log: str
    pages: list[str]
    word_heights: list[float]

    @property
    def text(self):
        """Return the text of all the pages, with single spaces between words."""
        return " ".join(" ".join(self.pages).split())

    @property
    def faults(self):
        """Return the log's complaints about anything that does not fit, or is not defined."""
        pattern = r"Overfull.*|.*Float too large.*|.*undefined.*|.*multiply.*|Missing character.*"
        return re.findall(pattern, self.log)


def typeset(folder, body, options="", packages=""):
    """Compile an article in the folder, with the packages that the manual names."""
    (folder / "paper.tex").write_text(
        rf"\documentclass[{options}]{{article}}\usepackage{{booktabs,graphicx}}{packages}"
        rf"\begin{{document}}{body}\end{{document}}"
    )
    command = ["pdflatex", "-halt-on-error", "-no-shell-escape", "paper.tex"]
    for _ in range(2):  # The second pass resolves the references.
        done = subprocess.run(command, cwd=folder, input=b"", capture_output=True)
        assert done.returncode == 0, done.stdout[-2000:].decode(errors="replace")

    def extracted(option):
        return subprocess.check_output(["pdftotext", option, "paper.pdf", "-"], cwd=folder).decode()

    edges = re.findall(r'yMin="([\d.]+)" xMax="[\d.]+" yMax="([\d.]+)">\w{3}', extracted("-bbox"))
    return Paper(
        log=(folder / "paper.log").read_text(errors="replace"),
        pages=extracted("-layout").split("\f"),
        word_heights=[float(bottom) - float(top) for top, bottom in edges],
    )


def inputs(paths, around="{}"):
    """Return LaTeX that includes each file, in the place of the `{}` in `around`."""
    return "\n\n".join(around.replace("{}", rf"\input{{{path}}}") for path in paths)
