"""PrefLib's formats: .soc, .soi, .toc and .toi for rankings, and .cat for categories."""

import re
from dataclasses import replace
from pathlib import Path

import avr_bench as ab
from avr_bench_distributions.formats.parsing import (
    BallotBox,
    Ranking,
    first_numbers,
    numbered_lines,
    problem,
    shown,
    tidy,
    whole,
)

_TIER = re.compile(r"\{([^{}]*)\}|([^{},]+)")
_NAME = re.compile(r"ALTERNATIVE NAME (\d{1,9})")
_ORDINAL = ("soc", "soi", "toc", "toi")

Header = dict[str, tuple[int, str]]  # key -> line, value


def _write(profile: ab.Profile, filename: str) -> str:
    kind = Path(filename).suffix[1:].lower()
    if kind == "cat":
        if profile.ranked:
            raise ab.InputError("these are rankings, which .cat would lose: name it .toi")
        everything = frozenset(range(profile.m))
        ballots: list[Ranking] = [
            [sorted(s), sorted(everything - s)] for s in profile.approval_sets
        ]
        unique = {"NUMBER UNIQUE PREFERENCES": len(ballots), "NUMBER CATEGORIES": 2}
        extra = {**unique, "CATEGORY NAME 1": "Approved", "CATEGORY NAME 2": "Not approved"}
    else:
        if not profile.ranked:
            raise ab.InputError("these ballots are approval-only: name it .cat")
        ballots = profile.rankings
        if reason := next(filter(None, (_misfit(b, profile.m, kind) for b in ballots)), None):
            raise ab.InputError(f"{reason}: name it .toi")
        extra = {"NUMBER UNIQUE ORDERS": len(ballots)}
    # Some rules follow ballot order, so equal ballots stay on their own lines.
    lines = [
        f"{n}: {','.join(map(_written, b))}" for n, b in zip(profile.counts, ballots, strict=True)
    ]
    header = {
        "FILE NAME": filename,
        "TITLE": profile.title,
        "DATA TYPE": kind,
        "NUMBER ALTERNATIVES": profile.m,
        "NUMBER VOTERS": profile.n,
        **({"NUMBER SEATS": profile.seats} if profile.seats else {}),
        **extra,
        **{f"ALTERNATIVE NAME {a + 1}": name for a, name in enumerate(profile.names)},
    }
    heading = [f"# {key}: {tidy(str(value))}" for key, value in header.items()]
    return "".join(f"{line.rstrip()}\n" for line in heading + lines)


def _written(tier: int | list[int]) -> str:
    members = [tier] if isinstance(tier, int) else tier
    text = ",".join(str(a + 1) for a in members)
    return text if len(members) == 1 else f"{{{text}}}"


@ab.ballot_format("preflib", suffixes=[f".{kind}" for kind in _ORDINAL], write=_write)
def ordinal(text: str) -> ab.Profile:
    """PrefLib rankings, which may be short or contain ties."""
    header, box = _read(text, _ORDINAL)
    return _profile(header, box)


@ab.ballot_format("preflib-cat", suffixes=[".cat"], write=_write)
def categorical(text: str) -> ab.Profile:
    """PrefLib categories. The first category is the approved one."""
    header, box = _read(text, ("cat",))
    box.rankings = [ranking[:1] for ranking in box.rankings]
    return _profile(header, box).approval_only()


def _read(text: str, kinds: tuple[str, ...]) -> tuple[Header, BallotBox]:
    header, lines = _split(text)
    line, kind = header.get("DATA TYPE", (0, ""))
    if (kind := kind.lower()) and kind not in kinds:
        raise problem(line, f"its data type is {shown(kind)}, which does not match its suffix")
    categories = _number(header, "NUMBER CATEGORIES")
    box = BallotBox(*_numbering(header))
    for line, ballot in lines:
        count, colon, order = ballot.partition(":")
        if not colon:
            raise problem(line, f"expected `count: ballot`, as in `3: 1,2`, not {shown(ballot)}")
        ranking = box.add(count, _tiers(order.strip(), line), line)
        if categories is not None and len(ranking) != categories:
            raise problem(line, f"it has {len(ranking)} categories, not the header's {categories}")
        if reason := _misfit(ranking, len(box.numbers), kind):
            raise problem(line, f"{reason}: is the line cut off, or the DATA TYPE wrong?")
    _check_totals(header, box)
    return header, box


def _split(text: str) -> tuple[Header, list[tuple[int, str]]]:
    header: Header = {}
    ballots = []
    for line, content in numbered_lines(text):
        if content.startswith("#"):
            key, colon, value = content.lstrip("#").partition(":")
            key, value = tidy(key).upper(), tidy(value)
            if colon and header.setdefault(key, (line, value))[1] != value and _matters(key):
                raise problem(line, f"{key} is given twice, with different values")
        elif header or re.fullmatch(r"[-\d.]+\s*:[\d\s,{}]*", content):  # else a title
            ballots.append((line, content))
    return header, ballots


def _matters(key: str) -> bool:
    return key.startswith(("NUMBER ", "ALTERNATIVE NAME", "DATA TYPE"))


def _number(header: Header, key: str) -> int | None:
    line, value = header.get(key, (0, ""))
    return whole(value, line, key) if value else None


def _names(header: Header) -> dict[int, str]:
    matches = ((_NAME.fullmatch(key), name) for key, (_, name) in header.items())
    return dict(sorted((int(match[1]), name) for match, name in matches if match))


def _numbering(header: Header) -> tuple[list[int] | range, int]:
    """The file's numbers for its alternatives, and the line that says how many there are."""
    m, named = _number(header, "NUMBER ALTERNATIVES"), list(_names(header))
    line = header.get("NUMBER ALTERNATIVES", (1, ""))[0]
    if m is None and not named:
        raise problem(1, "it needs a header line such as `# NUMBER ALTERNATIVES: 4`")
    if m is not None and named and len(named) != m:
        raise problem(line, f"the header says {m:,} alternatives, but names {len(named):,}")
    return named or first_numbers(m or 0), line


def _tiers(order: str, line: int) -> list[list[str]]:
    if "{" not in order and "}" not in order:
        return [[text] for text in order.split(",")] if order else []
    tiers = [tier for tier in _TIER.finditer(order) if tier[0].strip()]
    if "".join(order.split()) != ",".join("".join(tier[0].split()) for tier in tiers):
        raise problem(line, f"the braces or commas of {shown(order)} do not add up")
    return [[t[2]] if t[2] else t[1].split(",") if t[1].strip() else [] for t in tiers]


def _misfit(ranking: Ranking, m: int, kind: str) -> str | None:
    sizes = [1 if isinstance(tier, int) else len(tier) for tier in ranking]
    if kind in ("soc", "soi") and max(sizes, default=1) > 1:
        return f"a ballot has a tie, which {kind} does not allow"
    if kind in ("soc", "toc") and sum(sizes) < m:
        return f"a ballot ranks {sum(sizes)} of {m} alternatives, but {kind} needs all"
    return None


def _check_totals(header: Header, box: BallotBox) -> None:
    if (voters := _number(header, "NUMBER VOTERS")) not in (None, box.voters):
        found = f"{voters:,} voters, but the ballots add up to {box.voters:,}"
        raise problem(header["NUMBER VOTERS"][0], f"the header says {found}: is the file cut off?")
    for key in ("NUMBER UNIQUE ORDERS", "NUMBER UNIQUE PREFERENCES"):
        if (stated := _number(header, key)) not in (None, len(box.counts)):
            # Writers differ on whether repeated lines and lines with count 0 are counted.
            cast = {repr(r) for r, n in zip(box.rankings, box.counts, strict=True) if n}
            if not len(cast) <= (stated or 0) <= len(box.counts):
                found = f"{stated:,} different ballots, but there are {len(cast):,}"
                raise problem(header[key][0], f"the header says {found}")


def _profile(header: Header, box: BallotBox) -> ab.Profile:
    names = _names(header)
    profile = box.profile([names.get(number) or str(number) for number in box.numbers])
    return replace(
        profile, title=header.get("TITLE", (0, ""))[1], seats=_number(header, "NUMBER SEATS")
    )
