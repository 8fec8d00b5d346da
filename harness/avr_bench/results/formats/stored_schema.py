"""What manifest.json and the stored examples must hold, so that damage is noticed on opening."""

from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from avr_bench.errors import InputError
from avr_bench.plugins.entry_records import EntryRecord, Ties

_Positive = Annotated[int, Field(ge=1)]
_Digest = Annotated[str, Field(pattern=r"^[0-9a-f]+$")]


class _Stored(BaseModel):
    model_config = ConfigDict(strict=True, defer_build=True)


class StoredSuite(_Stored):
    """The suite as it ran."""

    name: str
    seed: int
    approval: Literal["top-k", "listed"] | int
    ties: Ties
    distributions: list[EntryRecord]
    axioms: list[EntryRecord]
    measures: list[EntryRecord] = []
    rules: list[EntryRecord]
    folder: str | None
    plugins: list[str]
    text: str | None
    overridden: list[str]
    distance: EntryRecord | None = None  # older runs name none, and have `overlap`

    @property
    def distances(self) -> list[EntryRecord]:
        """Its distance, listed as the other kinds are."""
        return [self.distance] if self.distance else []


class _Cell(_Stored):
    distribution: str
    m: _Positive
    k: _Positive
    n: _Positive | None
    ranked: bool
    profiles: _Positive
    chunk_size: _Positive
    digest: _Digest
    files: list[str]
    votes: list[str]

    @model_validator(mode="after")
    def _is_possible(self) -> "_Cell":
        files = 0 if self.n else self.profiles
        if self.k >= self.m or not len(self.files) == len(self.votes) == files:
            raise ValueError("its sizes contradict one another")
        return self


class _Failure(_Stored):
    kind: str
    label: str
    detail: str
    left_out: list[str]


class _Refutation(_Stored):
    rule: str
    axiom: str
    cell: str
    example: str


class _TrainedOn(_Stored):
    distribution: str
    m: int
    k: int


class _Model(_Stored):
    rule: str
    trained_on: _TrainedOn
    summary: str | None


class _Timings(_Stored):
    seconds_per_profile: dict[str, dict[str, float]]


class LeftOut(_Stored):
    """The rules and axioms that cannot serve a leaderboard's sizes, each with its reason."""

    rules: dict[str, str] = {}
    axioms: dict[str, str] = {}
    narrowed: list[str] = []  # rules that went without those axioms


class Manifest(_Stored):
    """The parts of manifest.json that are read back."""

    partial: bool
    finished: str
    commit: str | None = None
    committed: int | None = None  # seconds since 1970
    subject: str | None = None  # the first line of the commit's message
    ancestors: int | None = None  # the commits that lead to it
    clean: bool | None = None
    suite_file: str | None = None  # its path from the top of the repository
    families: dict[str, str] = {}  # what each family of axioms is about
    versions: dict[str, str]
    suite: StoredSuite
    plugin_sources: dict[str, str]
    approval_rules: list[str] = []
    pure_rules: list[str] = []
    drawing_lots: list[str] | None = None  # rules that do so other than by `ties: random`
    descriptions: dict[str, list[str]] = {}  # paragraphs, by a plugin's kind and name
    notes: list[str]
    failures: list[_Failure]
    refuted: list[_Refutation]
    models: list[_Model]
    timings: _Timings
    cells: list[_Cell]
    left_out: dict[str, LeftOut] = {}  # by leaderboard
    reference_answers: dict[str, dict[str, float]] = {}  # by cell, and by a plugin's kind and label


class _ExampleProfile(_Stored):
    cell: str
    source: str
    ballots: list[str]


class _Counterexample(_Stored):
    board: str
    kept: str
    violated: str
    profile: Annotated[int, Field(ge=0)]
    committee: list[str]


class _Conflict(_Stored):
    board: str
    axioms: list[str]
    profile: Annotated[int, Field(ge=0)]


class Implications(_Stored):
    """examples/implications.json: counterexamples to implications, and examples of conflicts."""

    profiles: list[_ExampleProfile]
    counterexamples: list[_Counterexample]
    conflicts: list[_Conflict] = []

    @model_validator(mode="after")
    def _has_its_profiles(self) -> "Implications":
        named = [e.profile for e in self.counterexamples] + [c.profile for c in self.conflicts]
        if any(number >= len(self.profiles) for number in named):
            raise ValueError("an example names a profile that is not there")
        return self


class StoredWitness(_ExampleProfile):
    """How a rule violated an inter-profile axiom on one profile."""

    board: str
    rule: str
    axiom: str
    sentence: str
    before: list[str]  # the rule's committee
    after: list[str]  # and its committee on the changed profile
    shrunk: bool = False  # so that its ballots are what remains of that profile
    tie: str = ""  # a sentence on whether it depends on one


class Witnesses(_Stored):
    """examples/witnesses.json."""

    witnesses: list[StoredWitness]


S = TypeVar("S", bound=_Stored)


def parsed(schema: type[S], data: Any, path: Path) -> S:
    """The file's data as that type, or an error that names the file and the key."""
    try:
        return schema.model_validate(data)
    except ValidationError as error:
        problem = error.errors()[0]
        where = ".".join(map(str, problem["loc"]))
        raise damaged(path, f"{where}: {problem['msg']}".removeprefix(": ")) from None


def damaged(path: Path, why: str) -> InputError:
    """The error for a stored file that is not as it was written."""
    return InputError(f"{path} is damaged ({why}): restore it, or run the suite again with --force")
