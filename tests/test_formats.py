import json
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from preflibtools.instances import OrdinalInstance

import avr_bench as ab
from avr_bench.ballot_files import natural_suffix
from helpers import SHARED, needs_shared

NAMES = ("Ann", "Bo", "Zoë")
RANKINGS = [[0, 1, 2], [0, 1, 2], [2, 0], [1]]
SAMPLES = {
    "a.soi": """\
# DATA TYPE: soi
# NUMBER ALTERNATIVES: 3
# NUMBER VOTERS: 4
# ALTERNATIVE NAME 1: Ann
# ALTERNATIVE NAME 2: Bo
# ALTERNATIVE NAME 3: Zoë
2: 1,2,3
1: 3,1
1: 2
""",
    "a.blt": '3 2\n2 1 2 3 0\n1 3 1 0\n1 2 0\n0\n"Ann"\n"Bo"\n"Zoë"\n"Club"\n',
    "scottish.csv": """\
3,2,
2,1,2,3,
1,3,1,
1,2,
"Candidate 1","Ann","Red",
"Candidate 2","Bo","Red",
"Candidate 3","Zoë","Blue",
"Club",
""",
    "names.csv": """\
Timestamp,1st choice,2nd choice,3rd choice
9:01,Ann,Bo,Zoë
9:02,Ann,Bo,Zoë
9:03,Zoë,Ann,
9:04,Bo,,
""",
    "ranks.csv": "ID,Ann,Bo,Zoë,Count\n1,1,2,3,2\n2,2,,1,1\n3,,1,,1\n",
}
VARIATIONS = {
    "clean": lambda text: text.encode(),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.encode("utf-16"),
    "windows": lambda text: text.encode("cp1252"),
    "blank lines": lambda text: ("\n" + text.replace("\n", "\n\n")).encode(),
    "trailing spaces": lambda text: text.replace("\n", "  \n").encode(),
    "no last newline": lambda text: text.rstrip("\n").encode(),
    "title": lambda text: f"Club election 2026\n{text}".encode(),
    "decomposed accent": lambda text: text.replace("ë", "e\u0308").encode(),
}


@pytest.fixture
def read(tmp_path):
    def read(name, content, **options):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return ab.read_profile(tmp_path / name, **options)

    return read


def spelt_out(profile):
    return [
        r for r, count in zip(profile.rankings, profile.counts, strict=True) for _ in range(count)
    ]


@pytest.mark.parametrize("variation", VARIATIONS)
@pytest.mark.parametrize("name", SAMPLES)
def test_ordinary_variations(read, name, variation):
    profile = read(name.upper(), VARIATIONS[variation](SAMPLES[name]))
    assert (profile.names, spelt_out(profile)) == (NAMES, RANKINGS)


@pytest.mark.parametrize("separator", [";", "\t", " , "])
@pytest.mark.parametrize("name", [name for name in SAMPLES if name.endswith("csv")])
def test_separators_and_padded_rows(read, name, separator):
    text = "Club election,,,\nExported:,today,,\n,,,\n" + SAMPLES[name] + ",,,\n"
    profile = read(name, text.replace(",", separator))
    assert (profile.names, spelt_out(profile)) == (NAMES, RANKINGS)


@pytest.mark.parametrize(
    "names",
    [
        '"Ann ""Red"""\n"Bo ""Red"""\n"Zoë ""Blue"""\nClub',
        '"""Ann"" ""Red"""\n"""Bo"" ""Red"""\n"""Zoë"" ""Blue"""\n"""Club"""',
        '"Ann" "Red"\n"Bo" "Red"\n"Zoë" "Blue"\n"Club"',
        "Ann\nBo\nZoë\nClub",
        '"Ann" "Bo" "Zoë"\n"Club"',
    ],
)
def test_blt_names(read, names):
    profile = read("a.blt", f"3 2\n1 1 0\n0\n{names}")
    assert (profile.names, profile.title, profile.seats) == (NAMES, "Club", 2)


def test_blt_ties_blanks_and_withdrawals(read):
    profile = read("a.blt", "4 2\n-2\n3 2 4=1 3 0\n1 0\n(x7) 2 2 0 # a comment\n0\nA\nB\nC\nD\nT\n")
    assert (profile.names, profile.numbers) == (("A", "C", "D"), (1, 3, 4))
    assert (profile.rankings, profile.counts.tolist()) == ([[[0, 2], 1], [], []], [3, 1, 2])


def test_cat_approves_its_first_category(read):
    profile = read(
        "a.cat", "# NUMBER ALTERNATIVES: 3\n2: {1,3},2\n1: {},{1,2,3}\n0: 1,{2,3}\n4: 2,{1, 3}\n"
    )
    assert (profile.ranked, profile.approval_sets, profile.n) == (False, [{0, 2}, set(), {1}], 7)


def test_skipped_ranks_close_up_and_repeats_keep_their_best(read):
    profile = read(
        "a.csv", "Rank 1,Rank 2,Rank 3,Weight\nAnn,,Bo,2\n bo ,ANN,Bo,3\nAnn,,,1\n,,,1\n"
    )
    assert profile.rankings == [[0, 1], [1, 0], [0], []]
    assert profile.notes == (
        "3 ballots repeated a name, which kept its best rank",
        "2 ballots skipped a rank, which was closed up",
        "counts are from the column Weight",
    )


def test_form_grids(read):
    by_name = (
        "Email,Rank them [Ann],Rank them [Bo],Rank them [Cy]\na@b.c,2nd choice,1st choice,\n"
        "d@e.f,First,First,Third\n"
    )
    profile = read("a.csv", by_name)
    assert (profile.names, profile.rankings) == (("Ann", "Bo", "Cy"), [[1, 0], [[0, 1], 2]])
    assert read("a.csv", "Vote [Second choice],Vote [First choice]\nAnn,Bo\n").rankings == [[1, 0]]


@pytest.mark.parametrize(
    ("yes", "no"), [("x", ""), ("1", "0"), ("TRUE", "FALSE"), ("Yes", "no"), ("1.0", "")]
)
def test_approval_marks(read, yes, no):
    profile = read("a.csv", f"voter,Ann,Bo,Cy\n1,{yes},{no},{yes}\n2,{no},{no},{no}\n")
    assert (profile.ranked, profile.approval_sets) == (False, [{0, 2}, set()])


def test_a_grid_is_told_from_the_rest_of_its_form(read):
    text = "Year,Member,Matters [Time],Matters [Weight],Other [A],Other [B]\n2,Yes,2,1,x,\n"
    profile = read("a.csv", text, question="matters")
    assert (profile.names, profile.rankings) == (("Time", "Weight"), [[1, 0]])
    assert read("a.csv", "Ann [Red],Bo [Blue],Anything else?\n2,1,\n").names == (
        "Ann [Red]",
        "Bo [Blue]",
    )


def test_one_column_of_lists(read):
    assert read("a.csv", "ID,Rank them\n1,Bo;Ann;\n2,Ann;\n", layout="ranked-list").rankings == [
        [1, 0],
        [0],
    ]
    approved = read(
        "a.csv", 'Timestamp,Tick them\n9:01,"Ann, Bo"\n9:02,Bo\n', layout="approved-list"
    )
    assert (approved.ranked, approved.approval_sets) == (False, [{0, 1}, {1}])


def test_none_is_no_candidate_unless_listed(read):
    text = "Rank 1,Rank 2\nAnn,None\nBo,Ann\n"
    assert read("a.csv", text).rankings == [[0], [1, 0]]
    assert read("a.csv", text, candidates="Ann,Bo,None").rankings == [[0, 2], [1, 0]]


def test_options_settle_what_is_ambiguous(read):
    text = "1,2,3\n2,3,1\n"
    assert read("a.csv", text, layout="names").rankings == [[1, 2, 0]]
    assert read("a.csv", text, layout="ranks").rankings == [[2, 0, 1]]
    profile = read(
        "a.csv", "Anzahl,Rank 1,Rank 2\n5,Bo,Ann\n", count="anzahl", candidates=["Cy", "Bo", "Ann"]
    )
    assert (profile.m, profile.n, profile.rankings) == (3, 5, [[1, 2]])


SOI, BLT, SCOTTISH = SAMPLES["a.soi"], SAMPLES["a.blt"], SAMPLES["scottish.csv"]


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.soi", SOI.replace("VOTERS: 4", "VOTERS: 5"), "line 3: the header says 5 voters"),
        (
            "a.soi",
            SOI.replace("ALTERNATIVES: 3", "ALTERNATIVES: 4"),
            "line 2: the header says 4 alt",
        ),
        ("a.soi", "# NUMBER UNIQUE ORDERS: 9\n" + SOI, "line 1: the header says 9 different"),
        ("a.soi", SOI.replace("3,1", "4,1"), "line 8: there is no alternative 4"),
        ("a.soi", SOI.replace("3,1", "0,1"), "line 8: there is no alternative 0"),
        ("a.soi", SOI.replace("3,1", "3,3"), "line 8: the ballot lists alternative 3 twice"),
        ("a.soi", SOI.replace("3,1", "3 1"), "line 8: an alternative must be"),
        ("a.soi", SOI.replace("3,1", "{3,1"), "line 8: the braces"),
        ("a.soi", SOI.replace("1: 2\n", "-1: 2\n"), "line 9: a ballot's count cannot be negative"),
        ("a.soi", SOI.replace("1: 2\n", "1.5: 2\n"), "line 9: a ballot's count must be"),
        ("a.soc", SOI.replace("soi", "soc"), "line 8: a ballot ranks 2 of 3"),
        ("a.soc", "1: 1,2\n", "NUMBER ALTERNATIVES"),
        ("a.soc", "# NUMBER ALTERNATIVES: 65\n", "limit of 1 to 64"),
        ("a.soc", "# NUMBER ALTERNATIVES: 2\n1000000001: 1,2\n", "past the limit"),
        ("a.soc", "", "empty"),
        ("a.blt", BLT[:18], "line 3: a ballot must end in 0"),
        ("a.blt", BLT[:22], "line 3: the ballots never end"),
        ("a.blt", BLT[:-13], "cut off"),
        ("a.blt", BLT.replace("1 2 0", "1 7 0"), "line 4: there is no alternative 7"),
        ("a.blt", BLT.replace("1 2 0", "-1 2 0"), "line 4: a ballot's count cannot be negative"),
        ("a.csv", SCOTTISH[:24], "cut off"),
        ("a.csv", SCOTTISH.replace("1,2,\n", "1,9,\n"), "line 4: there is no alternative 9"),
        ("a.csv", "1,2,3\n2,3,1\n", "line 1: headings and cells are both numbers"),
        ("a.csv", "Ann,Bo,Cy\n0,1,2\n", "line 2: a 0 among ranks"),
        ("a.csv", "Ann,Bo,Cy\n1,2,9\n", "line 2: '9' under 'Cy'"),
        ("a.csv", "Ann,Bo,Cy\nx,,\n1,2,\n", "line 3: '2' under 'Bo'"),
        ("a.csv", "Ann,Bo,Cy\nBo,Cy,Ann\n", "line 2: 'Bo' under 'Ann'"),
        ("a.csv", "Ann,ann,Cy\n1,2,3\n", "line 1: two columns"),
        (
            "a.csv",
            "Anzahl,Rank 1,Rank 2\n5,Bo,Ann\n",
            "line 1: the column 'Anzahl' may hold counts",
        ),
        ("a.csv", "Count,Rank 1,Rank 2\n-5,Bo,Ann\n", "line 2: a count cannot be negative"),
        ("a.csv", "Count;Rank 1;Rank 2\n1.000;Bo;Ann\n", "line 2: a count must be"),
        ("a.csv", "Rank 1,Rank 2\nZoë,Bo\nZoe,Bo\n", "misspelt"),
        ("a.csv", 'Rank 1,Rank 2\nAnn,Bo\n"Ann,Bo\nBo,Ann\n', "line 3: a quote is never closed"),
        ("a.csv", "Rank 1,Rank 2,Rank 3\nAnn,Bo,Cy\nAnn,B", "line 3: this row alone is short"),
        ("a.csv", "Rank 1,Rank 2\nAnn,Bo\nBo.,Ann\n", "line 3: 'Bo.' may be 'Bo'"),
        ("a.csv", "ID,Ann,Bo\n1,x,\n2,,x\nExported today,,\n", "line 4: this looks like a footer"),
        ("a.csv", "ID,Ann,Bo\n1,x,\n2,,x\nTotal,1,1\n", "line 4: this looks like a row of totals"),
        ("a.csv", "Price,Weight,Size\n1,1,0\n1,0,1\n0,1,1\n", "is 'Weight' a candidate?"),
        ("a.csv", "Time,Price,Size\n1,2,3\n3,1,2\n", "is 'Time' a candidate?"),
        ("a.csv", "Ann,Bo,Votes\nx,x,2\nx,,1\n", "does 'Votes' hold counts?"),
        ("a.csv", "Voters,Ann,Bo\n1,1,2\n2,2,1\n3,1,2\n", "does 'Voters' hold counts?"),
        ("a.csv", "Chair [A],Chair [B],Clerk [C],Clerk [D]\n1,2,1,2\n", "several questions"),
        ("a.csv", "Candidate,Voter 1,Voter 2\nAnn,1,2\nBo,2,1\n", "transpose"),
        ("a.csv", "Rank 1,Rank 2\nAnn,Bo\nAnn=Bo,\n", "line 3: 'Ann=Bo' is not one name"),
        ("a.csv", "ID,Rank them\n1,Ann;Bo;\n", "ranked-list"),
        ("a.xlsx", "PK", "no format reads this file"),
    ],
)
def test_errors_name_the_file_and_line(read, name, text, message):
    with pytest.raises(ab.InputError, match=f"{name}: .*{re.escape(message)}"):
        read(name, text)


@st.composite
def profiles(draw):
    m = draw(st.integers(1, 6))
    ballots = []
    for _ in range(draw(st.integers(1, 5))):
        levels = draw(st.lists(st.integers(-1, m), min_size=m, max_size=m))
        tiers = ([a for a in range(m) if levels[a] == level] for level in range(m + 1))
        ballots.append([tier for tier in tiers if tier])
    counts = [draw(st.integers(1, 10**8)) for _ in ballots]
    names = [draw(st.text("aZé:#{},", min_size=1, max_size=4)) for _ in range(m)]
    profile = ab.Profile.from_rankings(ballots, counts, names=names)
    return profile.approval_only() if draw(st.booleans()) else profile


@given(profiles())
def test_written_profiles_read_back(tmp_path_factory, profile):
    ab.write_profile(
        profile, path := tmp_path_factory.getbasetemp() / f"written{natural_suffix(profile)}"
    )
    back = ab.read_profile(path)
    assert (back.names, back.counts.tolist(), back.ranked) == (
        profile.names,
        profile.counts.tolist(),
        profile.ranked,
    )
    assert (
        back.rankings == profile.rankings
        if back.ranked
        else back.approval_sets == profile.approval_sets
    )


@settings(max_examples=1500)
@given(st.sampled_from(list(SAMPLES)), st.data())
def test_damaged_files_give_a_clear_error_or_a_valid_profile(tmp_path_factory, name, data):
    content = SAMPLES[name].encode()
    for _ in range(data.draw(st.integers(1, 3))):
        at, gone = (
            data.draw(st.integers(0, len(content))),
            data.draw(st.sampled_from([0, 1, 3, 1000])),
        )
        junk = data.draw(
            st.sampled_from([b"", *(bytes([c]) for c in b'0 9-,;:"{}=#\n\xff\0'), b"9" * 40])
        )
        content = content[:at] + junk + content[at + gone :]
    (path := tmp_path_factory.getbasetemp() / name).write_bytes(content)
    try:
        profile = ab.read_profile(path)
    except ab.InputError as error:
        assert str(error).startswith(f"{path}: ")
    else:
        assert profile.n > 0 and len(profile.names) == profile.m


@pytest.mark.parametrize("name", ["a.soi", "a.blt", "scottish.csv"])
def test_a_cut_off_file_never_gives_other_ballots(read, name):
    text = SAMPLES[name]
    # A cut inside the last ballot of a .soi file leaves a valid file, with a shorter ballot.
    for length in range(len(text) - 3 * (name == "a.soi")):
        try:
            profile = read(name, text[:length])
        except ab.InputError:
            continue
        assert spelt_out(profile) == RANKINGS, text[:length]


@needs_shared
def test_scottish_winners_and_violations():
    cases = {
        c["file"]: c
        for c in map(json.loads, (SHARED / "cases/scotland.jsonl").read_text().splitlines())
    }
    rules = [
        *list(next(iter(cases.values()))["winners"])[:-1],
        {"use": "stv", "as": "stv droop", "quota": "droop"},
    ]
    files = {"use": "files", "paths": SHARED / "data/scotland/csv"}
    results = ab.run(
        {"distributions": [files], "winners": "file", "rules": rules, "axioms": ["classic", "pjr"]},
        jobs=0,
    )
    rows = list(results.per_profile())
    assert len(rows) == 345 * len(rules)
    for row in rows:
        case = cases[row["file"].rpartition("/")[2]]
        assert (list(row["committee"]), row["violated"]) == (
            case["winners"][row["rule"]],
            case["violated"][row["rule"]],
        )


@needs_shared
def test_blt_files_hold_the_ballots_of_their_twins():
    twins = 0
    for path in (SHARED / "data/scotland/blt").iterdir():
        profile, twin = ab.read_profile(path), SHARED / f"data/scotland/csv/{path.stem}.csv"
        assert not any('"' in name for name in profile.names)
        if twin.exists():
            other, twins = ab.read_profile(twin), twins + 1
            assert (profile.identity(), profile.seats) == (other.identity(), other.seats)
    assert twins > 20


@needs_shared
def test_other_preflib_files_read_and_run():
    folder = SHARED / "data/preflib/more"
    for path in (path for path in folder.iterdir() if path.suffix != ".cat"):
        theirs, ours = OrdinalInstance(str(path)), ab.read_profile(path)
        as_theirs = [
            tuple(frozenset(ours.numbers[a] for a in ([t] if isinstance(t, int) else t)) for t in r)
            for r in ours.rankings
        ]
        cast = {
            tuple(map(frozenset, order)): count
            for order, count in theirs.multiplicity.items()
            if count
        }
        assert dict(zip(as_theirs, ours.counts.tolist(), strict=True)) == cast
    results = ab.run(
        {
            "distributions": [{"use": "files", "paths": folder}],
            "winners": [1, 2],
            "rules": ["classic", "bounds"],
        },
        jobs=0,
    )
    assert sum(board.units for board in results.boards) == sum(
        ab.read_profile(p).m > 1 for p in folder.iterdir()
    )
