"""Schemas for a result folder's JSON files, so that damage is noticed when they are read.

Each class is a pydantic model of a part of manifest.json, or of a file of examples. Its field names
are the stored keys. Keys that no model lists are ignored, and a field has a default if older or
merged runs may lack it. These models are only for reading: `running/` writes the files as plain
dicts.

A cell is one distribution with one m, k and n. An entry is a plugin as a suite uses it, with a
label and values for its parameters.
"""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from avr_bench.errors import InputError
from avr_bench.plugins.entry_records import EntryRecord, Ties

_Positive = Annotated[int, Field(ge=1)]
_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]+$")]


class _Stored(BaseModel):
    """A model that converts no types. Its validator is built on first use, to import quickly."""

    model_config = ConfigDict(strict=True, defer_build=True)


class StoredSuite(_Stored):
    """The suite as it was run, with groups of plugins and sweeps of parameters written out."""

    name: str
    seed: int
    approval: Literal["top-k", "listed"] | int  # how much of a ranking counts as approved
    ties: Ties
    distributions: list[EntryRecord]
    axioms: list[EntryRecord]
    measures: list[EntryRecord] = []
    rules: list[EntryRecord]
    # The next two are paths from the result folder.
    folder: str | None  # where the paths of ballot files start, if the suite has any
    plugins: list[str]  # the files of plugins that were loaded
    text: str | None  # the suite's YAML, if it has any
    overridden: list[str]  # the keys that were replaced by options or keywords
    distance: EntryRecord | None = None  # Older runs name none, and used `overlap`.

    @property
    def distances(self) -> list[EntryRecord]:
        """Return the suite's distance in a list, as for other kinds of entry. It may be empty."""
        return [self.distance] if self.distance else []


class _Cell(_Stored):
    """One cell's item in the manifest."""

    distribution: str
    m: _Positive
    k: _Positive
    n: _Positive | None  # None if the profiles are ballot files
    ranked: bool  # whether the ballots are rankings, and not approvals
    profiles: _Positive
    chunk_size: _Positive  # the number of profiles in each file of results, except perhaps the last
    digest: _Digest  # a hash of all the ballots
    files: list[str]  # the name of each ballot file
    votes: list[str]  # a hash of each ballot file's votes

    @model_validator(mode="after")
    def _check_sizes(self) -> "_Cell":
        """Check that k < m, and that files are listed for just the cells of ballot files."""
        is_sampled = self.n is not None
        file_count = 0 if is_sampled else self.profiles
        lists_its_files = len(self.files) == file_count and len(self.votes) == file_count
        if self.k >= self.m or not lists_its_files:
            raise ValueError("its sizes contradict one another")
        return self


class _Failure(_Stored):
    """A plugin that failed during the run."""

    kind: str  # such as `rule` or `axiom`
    label: str
    detail: str
    left_out: list[str]  # the entries that the run went on without


class _Refutation(_Stored):
    """A rule's claim to satisfy an axiom, which the run showed to be false."""

    rule: str
    axiom: str
    cell: str
    example: str  # the file in the result folder that has the profile


class _TrainedOn(_Stored):
    """The distribution and size on which a model was trained."""

    distribution: str
    m: int
    k: int


class _Model(_Stored):
    """A model that was fitted for a learned rule."""

    rule: str
    trained_on: _TrainedOn
    key: _Digest  # a hash of all that shaped the training
    summary: str | None


class _Timings(_Stored):
    """The time that the rules took."""

    seconds_per_profile: dict[str, dict[str, float]]  # by leaderboard, and then by rule


class LeftOut(_Stored):
    """The rules and axioms that cannot be run at a leaderboard's sizes, each with its reason."""

    rules: dict[str, str] = {}  # the reason, by label
    axioms: dict[str, str] = {}
    # The rules that elect by some axioms, such as `min`, and had to do without those left out.
    narrowed: list[str] = []


class Manifest(_Stored):
    """The parts of manifest.json that are read back."""

    partial: bool  # whether a plugin failed, and is missing from the results
    finished: str  # the time, in ISO format
    commit: str | None = None  # the git commit at which the run was made
    committed: int | None = None  # the commit's time, in seconds since 1970
    subject: str | None = None  # the first line of the commit's message
    ancestors: int | None = None  # the number of commits that lead to the commit
    clean: bool | None = None  # whether the working tree was just that commit
    suite_file: str | None = None  # the suite's path from the top of the repository
    families: dict[str, str] = {}  # what each family of axioms is about
    versions: dict[str, str]  # of Python and of packages
    suite: StoredSuite
    plugin_sources: dict[str, str]  # digests of source code, by a plugin's kind and name
    approval_rules: list[str] = []  # the rules that read only approvals
    pure_rules: list[str] = []  # the rules that promise to depend only on what they declare
    drawing_lots: list[str] | None = None  # the rules that use chance, other than `ties: random`
    descriptions: dict[str, list[str]] = {}  # paragraphs, by a plugin's kind and name
    latex_names: dict[str, str] = {}  # what entries gave as `latex`, by their kind and label
    notes: list[str]
    failures: list[_Failure]
    refuted: list[_Refutation]
    models: list[_Model]
    timings: _Timings
    cells: list[_Cell]
    left_out: dict[str, LeftOut] = {}  # by leaderboard
    files: dict[str, str] = {}  # digests of the folder's other files, by their paths within it
    # Sums of the answers of users' own axioms and measures, by which an edit to one is noticed.
    # They are keyed by cell, and then by a plugin's kind and label.
    reference_answers: dict[str, dict[str, float]] = {}


class _ExampleProfile(_Stored):
    """A profile that is stored as an example."""

    cell: str
    source: str  # its ballot file, or its number in the cell
    ballots: list[str]  # lines of text, or none for a ballot file or a large profile
    approvals: list[str] = []  # the approval set of each line's ranking, if those are shown


class StoredCounterexample(_Stored):
    """A committee that keeps one axiom and violates another."""

    board: str
    kept: str
    violated: str
    profile: Annotated[int, Field(ge=0)]  # a position in `Implications.profiles`
    committee: list[str]


class _Conflict(_Stored):
    """A minimal set of axioms that no committee keeps together on some profile."""

    board: str
    axioms: list[str]
    profile: Annotated[int, Field(ge=0)]  # a position in `Implications.profiles`


class Implications(_Stored):
    """The file examples/implications.json, with examples about pairs and sets of axioms."""

    profiles: list[_ExampleProfile]
    counterexamples: list[StoredCounterexample]
    conflicts: list[_Conflict] = []

    @model_validator(mode="after")
    def _check_profile_numbers(self) -> "Implications":
        """Check that every example refers to one of the listed profiles."""
        numbers = [example.profile for example in self.counterexamples]
        numbers += [conflict.profile for conflict in self.conflicts]
        if any(number >= len(self.profiles) for number in numbers):
            raise ValueError("an example names a profile that is not there")
        return self


class StoredWitness(_ExampleProfile):
    """The evidence that a rule violated an inter-profile axiom on one profile."""

    board: str
    rule: str
    axiom: str
    sentence: str  # says which change had which effect
    before: list[str]  # the names in the rule's committee on the original profile
    after: list[str]  # those in its committee on the changed profile
    shrunk: bool = False  # whether `ballots` is a smaller profile that was made from the source
    tie: str = ""  # a sentence on whether the violation depends on a tie
    # The example's own sizes, which differ from its cell's if it was shrunk.
    m: int | None = None
    k: int | None = None
    n: int | None = None
    setting: str = ""  # sentences on the approval sets and the tie order
    ballot_order: str = ""  # sentences on the order of the ballots, where that may matter


class Witnesses(_Stored):
    """The file examples/witnesses.json."""

    witnesses: list[StoredWitness]


S = TypeVar("S", bound=_Stored)


def parse_stored(schema: type[S], data: Any, path: Path) -> S:
    """Return a file's data as a model. Raise an InputError that names the file and the bad key."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        key = ".".join(map(str, problem["loc"]))
        reason = f"{key}: {problem['msg']}" if key else problem["msg"]
        raise damaged_file_error(path, reason) from None


def damaged_file_error(path: Path, reason: str) -> InputError:
    """Return the error for a stored file that is not as it was written."""
    return InputError(
        f"{path} is damaged ({reason}): restore it, or run the suite again with --force"
    )
