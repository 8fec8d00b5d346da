"""Fill the Jinja templates in `templates/` to make the text of report.html.

The page holds everything that it needs. Its JavaScript files are joined into one inline script, and
files for download are embedded as `data:` addresses. Labels come from users, so the templates
escape all text. As a second guard, the page's content security policy names the hash of that one
script, and the browser runs no other.
"""

import base64
import hashlib
import json
from collections.abc import Mapping
from functools import partial
from pathlib import Path

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup

from avr_bench.display.phrases import Anchor, Name, Reference, parts_of
from avr_bench.display.tables import leaderboard_tables
from avr_bench.report.page import headline
from avr_bench.report.page.board_content import BoardContent
from avr_bench.report.page.gallery import attachments, data_address
from avr_bench.report.page.glossary import Glossary, glossary_of
from avr_bench.results.csv_tables import table_names
from avr_bench.results.finished_run import Results

_TEMPLATES = Path(__file__).parent / "templates"
# `leaderboard.js` uses the three before it as soon as it runs.
_SCRIPTS = "statistics.js", "view.js", "download.js", "leaderboard.js", "navigation.js", "print.js"
_LINK = Markup('<a href="#{}">{}</a>')  # Its `format` escapes what it puts in.


def render_page(
    results: Results, boards: list[BoardContent], files: Mapping[str, bytes], has_selection: bool
) -> str:
    """Return the HTML of the page.

    `files` are the report's other files by their paths, which the page offers for download.
    `has_selection` says whether those cover only a part of the run.
    """
    script_files = [(_TEMPLATES / name).read_text(encoding="utf-8") for name in _SCRIPTS]
    script = "\n".join(['"use strict";', *script_files])
    script_hash = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()

    # The run's own CSV files are offered too.
    csv_names = table_names(bool(results.suite.measures))
    downloads = dict(files)
    for name in csv_names:
        if (results.folder / name).is_file():
            downloads[name] = (results.folder / name).read_bytes()

    suite = {key: value for key, value in results.manifest["suite"].items() if key != "text"}
    glossary = glossary_of(results)
    environment = _environment(downloads, glossary)
    environment.globals["has_selection"] = has_selection
    return environment.get_template("report.html.jinja").render(
        manifest=results.manifest,
        finished=results.finished,
        outdated=bool(results.outdated),
        boards=boards,
        has_avr=any(board.axioms for board in results.boards),
        models=leaderboard_tables.learned_models_table(results),
        suite_json=json.dumps(suite, indent=1, ensure_ascii=False),
        glossary=glossary,
        csv_names=csv_names,
        run_summary=headline.run_summary(results),
        winner_paragraphs=list(headline.winner_paragraphs(results)),
        script=script,
        script_hash=script_hash,
    )


def _environment(downloads: Mapping[str, bytes], glossary: Glossary) -> Environment:
    """Return a Jinja environment whose templates can link these files and the glossary's terms."""
    environment = Environment(
        loader=FileSystemLoader(_TEMPLATES),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    term_ids = {
        (kind, label): term["id"]
        for kind, terms in glossary.items()
        for term in terms
        for label in term["labels"]
    }
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":")}  # compact JSON
    environment.globals |= {"attached": attachments(downloads), "data_address": data_address}
    environment.filters |= {"linked": partial(_linked, term_ids), "anchor": _anchor_id}
    return environment


def _linked(term_ids: Mapping[tuple[str, str], str], text: str) -> Markup:
    """Return a text as HTML, with names linked to definitions and references to examples."""
    html = Markup()
    for part in parts_of(text):
        if isinstance(part, Name) and (part.kind, part.label) in term_ids:
            html += _LINK.format(term_ids[part.kind, part.label], str(part))
        elif isinstance(part, Reference):
            html += _LINK.format(f"example-{part.key}", str(part))
        else:
            html += str(part)  # Adding a plain string to `Markup` escapes it.
    return html


def _anchor_id(title: str) -> str:
    """Return the id by which references lead to the example with this title, or "" if none do."""
    return next((f"example-{part.key}" for part in parts_of(title) if isinstance(part, Anchor)), "")
