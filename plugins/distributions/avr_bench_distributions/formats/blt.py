"""The BLT format of STV counting programs."""

import re
from dataclasses import replace

import avr_bench as ab
from avr_bench_distributions.formats.parsing import (
    BallotBox,
    first_numbers,
    numbered_lines,
    problem,
    shown,
    tidy,
    told_apart,
    whole,
)

_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_BALLOT_ID = re.compile(r"^\([^()]*\)")

Lines = list[tuple[int, str]]


@ab.ballot_format("blt", suffixes=[".blt"])
def blt(text: str) -> ab.Profile:
    """`candidates seats`, ballots that end in 0, a line with 0, the names, and a title."""
    lines = [(line, content) for line, content in numbered_lines(text) if content[0] != "#"]
    start = next(
        (i for i, (_, content) in enumerate(lines) if not re.search(r"[^\W\d]", _bare(content))),
        None,
    )
    if start is None or len(sizes := _bare(lines[start][1]).split()) != 2:
        raise problem(
            lines[start or 0][0] if lines else 1, "expected `candidates seats`, as in `7 3`"
        )
    line = lines[start][0]
    m, seats = whole(sizes[0], line, "the number of candidates"), whole(sizes[1], line, "seats")
    box, withdrawn = BallotBox(first_numbers(m), line), set()
    for end in range(start + 1, len(lines)):
        line, content = lines[end]
        tokens = re.sub(r"\s*=\s*", "=", _BALLOT_ID.sub("", _bare(content))).split()
        if tokens == ["0"]:
            break
        if tokens and not box.counts and all(token[0] == "-" for token in tokens):
            withdrawn |= {box.alternative(token[1:], line) for token in tokens}
        elif len(tokens) < 2 or tokens[-1] != "0":
            raise problem(line, f"a ballot must end in 0, but this is {shown(content)}")
        else:
            box.add(tokens[0], [token.split("=") for token in tokens[1:-1] if token != "-"], line)
    else:
        raise problem(lines[-1][0], "the ballots never end with a line `0`: is the file cut off?")
    *candidates, title = _name_lines(lines[end + 1 :], m, lines[-1][0])
    names, parties = zip(*map(_name_and_party, candidates), strict=True)
    profile = box.profile(told_apart(names, parties), seats=seats, title=_name_and_party(title)[0])
    if len(withdrawn) == m:
        raise problem(lines[start + 1][0], "every candidate has withdrawn")
    if not withdrawn:
        return profile
    note = f"withdrawn, and left off every ballot: {', '.join(names[a] for a in sorted(withdrawn))}"
    return replace(profile.keeping([a for a in range(m) if a not in withdrawn]), notes=(note,))


def _bare(content: str) -> str:
    return content.partition("#")[0]


def _name_lines(lines: Lines, m: int, last: int) -> list[str]:
    """The m names and the title. Quoted names may share a line."""
    texts = [content for _, content in lines]
    if texts and len(quoted := [match[0] for match in _QUOTED.finditer(texts[0])]) >= m:
        texts = texts if len(texts) > m else quoted + texts[1:]
    if len(texts) <= m:
        found = f"{m} names and a title, but found {len(texts)} in all"
        raise problem(last, f"expected {found}: is the file cut off?")
    for line, content in lines:
        if content[0] == '"' and content.count('"') % 2:
            raise problem(line, "a quote is never closed: is the file cut off?")
    if any(text[0] == '"' for text in texts[m + 1 :]):
        raise problem(last, f"there are more names than the {m} candidates of the first line")
    return texts[: m + 1]


def _name_and_party(text: str) -> tuple[str, str]:
    """From `Ann`, `"Ann" "Party"`, or either of those quoted once more as a CSV cell."""
    text = re.sub(r'(?<=")\s+#[^"]*$', "", text)
    if match := _QUOTED.fullmatch(text):
        text = match[1].replace('""', '"')
    if text[:1] == '"' and (match := re.fullmatch(r'"([^"]*)"(?:\s+"(.*)")?', text)):
        return tidy(match[1]), tidy(match[2] or "")
    if text.endswith('"') and text.count('"') >= 2:
        name, _, party = text[:-1].partition(' "')
        return tidy(name), tidy(party)
    return tidy(text), ""
