"""Read or write a ballot file, through the format plugin for its suffix."""

import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from avr_bench import limits
from avr_bench.ballot_files.other_libraries import as_profile
from avr_bench.elections.profile import Profile
from avr_bench.errors import InputError, PluginError, located, unknown
from avr_bench.plugins.discovery import Registry, installed
from avr_bench.plugins.entries import Entry
from avr_bench.plugins.parameters import parameters_of, validated
from avr_bench.plugins.plugin_kinds import Format, Function
from avr_bench.support import files, ownership

_START = 2**16  # bytes by which a large file must be recognised


def read_profile(path: str | os.PathLike[str], **options: Any) -> Profile:
    """Read a ballot file. `format=` is a format plugin or its name, if the suffix will not do."""
    return read_with(installed(), Path(path), options)


def read_with(registry: Registry, path: Path, options: Mapping[str, Any]) -> Profile:
    """Read a ballot file with that registry's formats, and those options for the reader."""
    return read_file(path, registry, options)[1]


def read_file(path: Path, registry: Registry, options: Mapping[str, Any]) -> tuple[bytes, Profile]:
    """A ballot file's bytes, and the profile that they hold."""
    with located(path):
        given, formats = dict(options), formats_in(registry)
        if (name := given.pop("format", None)) is not None:
            formats = [_named(name, registry)]
        with located("encoding"):
            encoding = validated(given.pop("encoding", None), str | None)
        data = files.read_bytes(path, _size_limit(path, formats, name is not None) * 2**20)
        form, content, notes = _content_of(path, data, formats, name is not None, encoding)
        if not content.strip():
            raise InputError("the file is empty")
        parameters = parameters_of(form)
        for name, value in given.items():
            if name not in parameters:
                raise unknown(
                    f"option of the {form.name} format", name, [*parameters, "encoding", "format"]
                )
            with located(name):
                given[name] = validated(value, parameters[name].annotation)
        try:
            with Entry(form.name, form, {}).running():
                profile = form(content, **given)
                if not isinstance(profile, Profile):
                    raise TypeError(f"it returned {type(profile).__name__}, not a Profile")
        except PluginError as error:
            raise error.__cause__ if isinstance(error.__cause__, InputError) else error from None
        return data, replace(profile, notes=(*notes, *profile.notes))


def formats_in(registry: Registry) -> list[Format]:
    """The registry's file formats."""
    return [o.plugin for o in registry.of_kind("format") if isinstance(o.plugin, Format)]


def _named(name: Any, registry: Registry) -> Format:
    chosen = name if isinstance(name, Format) else registry.find("format", str(name)).plugin
    assert isinstance(chosen, Format)
    return chosen


def _size_limit(path: Path, formats: list[Format], named: bool) -> int:
    """In megabytes. A format's own limit holds if it is named, or recognises the file's start."""
    if named:
        return formats[0].megabytes
    usual = limits.BALLOT_FILE_MEGABYTES
    with suppress(OSError):
        if path.stat().st_size > usual * 2**20:
            with path.open("rb") as file:
                start = file.read(_START).decode(errors="replace").replace("\0", "")
            for form in (form for form in formats if path.suffix.lower() in form.suffixes):
                if form.megabytes > usual and (not form.recognises or form.recognises(start)):
                    return form.megabytes
    return usual


def _content_of(
    path: Path, data: bytes, formats: list[Format], named: bool, encoding: str | None
) -> tuple[Format, str | bytes, list[str]]:
    """The file's format, its content as that format takes it, and any note on its encoding."""
    suffix = path.suffix.lower()
    if binary := [form for form in formats if suffix in form.binary]:
        return _only(binary, formats), data, []
    text, found = files.decode(data, encoding)
    notes = []
    if not encoding and found not in ("utf-8", "ascii"):
        advice = "" if found.startswith("utf") else ": if names look wrong, set `encoding`"
        notes.append(f"the text is not UTF-8, and was read as {found}{advice}")
    if named:
        return formats[0], text, notes
    fitting = [form for form in formats if suffix in form.suffixes]
    # A format that recognises the text goes before one that takes anything with the suffix.
    sure = [form for form in fitting if form.recognises and form.recognises(text)]
    plain = [form for form in fitting if not form.recognises]
    # A suffix with a single format leaves it to that format to say what is wrong.
    return _only(sure or plain or fitting, formats), text, notes


def _only(choices: list[Format], formats: list[Format]) -> Format:
    if len(choices) == 1:
        return choices[0]
    if choices:
        names = " or ".join(form.name for form in choices)
        raise InputError(f"it could be {names}: say which with the option `format`")
    known = ", ".join(sorted({suffix for form in formats for suffix in form.suffixes}))
    raise InputError(f"no format reads this file: its name should end in one of {known}")


def write_profile(profile: Any, path: str | os.PathLike[str], force: bool = False) -> None:
    """Write a ballot file in the format that the suffix names.

    Without `force`, it replaces only a file that avr-bench wrote and nobody has edited since.
    """
    ownership.write_own(Path(path), encoded(as_profile(profile), Path(path)), force)


def encoded(profile: Profile, path: Path) -> bytes:
    """What a ballot file with that name would hold."""
    writer = writer_for(path)
    with located(path):
        return str(writer(profile, path.name)).encode()


def writer_for(path: Path) -> Function:
    """The function that writes the format which the suffix names."""
    writers = {s: f.write for f in formats_in(installed()) if f.write for s in f.suffixes}
    if path.suffix.lower() not in writers:
        raise InputError(f"{path}: its name should end in one of {', '.join(writers)}")
    return writers[path.suffix.lower()]


def natural_suffix(profile: Profile) -> str:
    """The narrowest PrefLib type that holds the profile."""
    if not profile.ranked:
        return ".cat"
    tied = any(isinstance(tier, list) for ranking in profile.rankings for tier in ranking)
    complete = profile.listed.all()
    return f".{'t' if tied else 's'}o{'c' if complete else 'i'}"
