"""An entry as plain data: the one form in which entries are stored, compared and written back."""

import json
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field
from pydantic_core import to_jsonable_python

Ties = Literal["first", "last", "random"]
_MOST_SHOWN = 16  # items of a list in a title
WEIGHT_KEY = "avr-weight"  # in an axiom's entry; no parameter can have this name


class _Record(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class FileRecord(_Record):
    """A ballot file that a parameter names."""

    file: str
    options: dict[str, Any]  # for its reader
    sha256: str
    votes: str  # a digest that stays the same if the file is moved or saved another way
    listing: str = ""  # likewise, but it tells listed last from unlisted


class Reference(_Record):
    """One of the suite's own entries, where writing it out could repeat others without end."""

    suite_label: str


class EntryRecord(_Record):
    """A plugin with its label and the values of its parameters."""

    label: str
    use: str
    package: str
    revision: int
    parameters: dict[str, "Value"]
    defaulted: list[str]  # the parameters that have the plugin's default value
    swept: dict[str, Any] = {}
    swept_from: str = ""  # the label without its swept values
    better: Literal["higher", "lower"] | None = None  # of a measure
    within: Annotated[list[float | None], Field(min_length=2, max_length=2)] = [None, None]  # too
    inter_profile: bool = False  # of an axiom
    searches: bool = False  # likewise
    weight: Annotated[float, Field(ge=0, allow_inf_nan=False)] = 1.0  # likewise
    family: str | None = None  # likewise; the rest are of a rule
    ties: Ties = "first"
    bound: bool = False
    randomised: bool = False
    learned: bool = False
    train_on: "EntryRecord | Reference | None" = None

    @property
    def title(self) -> str:
        """The label with whatever else is not the default, such as `ejr(quota=droop)`."""
        settings = {n: v for n, v in self.parameters.items() if n not in self.defaulted}
        if self.ties != "first":
            settings["ties"] = self.ties
        if self.train_on:
            settings["train_on"] = self.train_on
        # A sweep has put its values into the label already.
        said = [f"{n}={_shown(value)}" for n, value in settings.items() if n not in self.swept]
        if said and self.swept:
            return f"{self.label[:-1]}, {', '.join(said)})"
        return f"{self.label}({', '.join(said)})" if said else self.label

    def as_json(self) -> dict[str, Any]:
        """The record as the manifest holds it."""
        return self.model_dump(exclude_unset=True)

    def as_item(self, folder: Path = Path(), labelled: bool = True) -> str | dict[str, Any]:
        """The entry as a suite would write it. The paths of ballot files start from `folder`."""

        def written(value: Any) -> Any:
            match value:
                case EntryRecord() if value.weight != 1:
                    item = value.as_item(folder, labelled)
                    own = item if isinstance(item, dict) else {"use": item}
                    return own | {WEIGHT_KEY: value.weight}
                case EntryRecord():
                    return value.as_item(folder, labelled)
                case Reference():
                    return value.suite_label
                case FileRecord():
                    return {"path": str(folder / value.file), **value.options}
                case list():
                    return [written(item) for item in value]
            return value

        # Plain defaults are left to the plugin: they need not be values that a suite could write.
        given = {
            name: written(value)
            for name, value in self.parameters.items()
            if name not in self.defaulted or any(entries_in(value))
        }
        if labelled:
            given["as"] = self.label
        if "ties" in self.model_fields_set and (labelled or self.ties != "first"):
            given["ties"] = self.ties
        if self.train_on:
            given["train_on"] = written(self.train_on)
        return {"use": self.use, **given} if given else self.use


_Named = EntryRecord | Reference | FileRecord
Value = Annotated[_Named | list[_Named] | Any, Field(union_mode="left_to_right")]


def _shown(value: Any) -> str:
    """Return a parameter's value as a suite would write it, without the middle of a long list."""
    match value:
        case EntryRecord():
            return value.title
        case Reference():
            return value.suite_label
        case FileRecord():
            return Path(value.file).name
        case list():
            items = [_shown(item) for item in value]
            if len(items) > _MOST_SHOWN:
                items[_MOST_SHOWN - 1 : -1] = [f"… {len(items) - _MOST_SHOWN:,} more …"]
            return f"[{', '.join(items)}]"
        case str():
            return value
    return json.dumps(value, ensure_ascii=False)


def entries_in(value: Any) -> Iterator[EntryRecord | Reference]:
    """The entries that a parameter's value names."""
    items = value if isinstance(value, list) else [value]
    return (item for item in items if isinstance(item, EntryRecord | Reference))


def plain(value: Any) -> Any:
    """Any parameter's value as JSON data that is the same in every process."""
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=repr)
    if isinstance(value, tuple):
        return [plain(item) for item in value]
    if isinstance(value, Mapping):
        value = dict(value)
    return to_jsonable_python(value, inf_nan_mode="strings", fallback=_without_address)


def _without_address(value: Any) -> Any:
    if hasattr(value, "tolist"):
        return value.tolist()
    return re.sub(r" at 0x[0-9a-f]+", "", repr(value))
