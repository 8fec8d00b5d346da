"""Escape plain text for LaTeX, so that it appears as it was written and cannot act as markup.

The result is pure ASCII, and needs no package for fonts or encodings.
"""

import re
import unicodedata

from avr_bench.display.table import on_one_line

_REPLACEMENTS = {
    **{character: f"\\{character}" for character in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    # After the `\\` that ends a row, a bare bracket or star would be read as an option of that.
    "[": "{[}",
    "]": "{]}",
    "*": "{*}",
    "`": r"\textasciigrave{}",
    '"': "''",
    "–": "--",
    "—": "---",
    "…": r"\dots{}",
    "✓": r"\checkmark{}",
    "✗": r"$\times$",
    "′": "$'$",
    "≻": r"$\succ$",
    "µ": r"$\mu$",
    "≥": r"$\geq$",
    "≤": r"$\leq$",
    "±": r"$\pm$",
    "↑": r"$\uparrow$",
    "→": r"$\rightarrow$",
    "\N{MINUS SIGN}": "$-$",
    "↓": r"$\downarrow$",
    "×": r"$\times$",
    "\N{RIGHT SINGLE QUOTATION MARK}": "'",
    "ß": r"\ss{}",
    "æ": r"\ae{}",
    "Æ": r"\AE{}",
    "ø": r"\o{}",
    "Ø": r"\O{}",
    "ł": r"\l{}",
    "Ł": r"\L{}",
    "œ": r"\oe{}",
    "Œ": r"\OE{}",
}
# The name of the LaTeX command that puts each accent on a letter.
_ACCENTS = {
    "\N{COMBINING GRAVE ACCENT}": "`",
    "\N{COMBINING ACUTE ACCENT}": "'",
    "\N{COMBINING CIRCUMFLEX ACCENT}": "^",
    "\N{COMBINING TILDE}": "~",
    "\N{COMBINING MACRON}": "=",
    "\N{COMBINING BREVE}": "u",
    "\N{COMBINING DOT ABOVE}": ".",
    "\N{COMBINING DIAERESIS}": '"',
    "\N{COMBINING RING ABOVE}": "r",
    "\N{COMBINING DOUBLE ACUTE ACCENT}": "H",
    "\N{COMBINING CARON}": "v",
    "\N{COMBINING CEDILLA}": "c",
}


def latex_text(text: str) -> str:
    """Return the text on one line, as ASCII that plain pdflatex accepts.

    A character for which pdflatex has no glyph becomes its code point, such as `[U+03B1]`.
    """
    # LaTeX would join two hyphens into a dash, unless `{}` stands between them. A null character
    # holds that place until the text's own braces have been escaped.
    separated = re.sub(r"-(?=-)", "-\0", on_one_line(text))
    return "".join(map(_latex_character, separated)).replace("\0", "{}")


def _latex_character(character: str) -> str:
    """Return the LaTeX for one character."""
    if character in _REPLACEMENTS:
        return _REPLACEMENTS[character]
    if character.isascii():
        return character

    # The form NFD splits a character such as é into its letter and its accents.
    letter, *accents = list(unicodedata.normalize("NFD", character))
    is_latin_letter = letter.isascii() and letter.isalpha()
    if is_latin_letter and len(accents) == 1 and accents[0] in _ACCENTS:
        return f"\\{_ACCENTS[accents[0]]}{{{letter}}}"  # such as \'{e}
    return f"{{[}}U+{ord(character):04X}{{]}}"
