"""The files in which a result folder keeps the trained models of its learned rules.

A model is a dict of arrays. Each is a safetensors file in the subfolder `models`, named after the
model's *key*, which is a digest of all that shaped its training. The manifest lists the models, and
has a digest of each file, by which damage is noticed.
"""

from pathlib import Path

import safetensors.numpy

from avr_bench.kernels.arrays import Array
from avr_bench.results.formats.layout import MODELS, stored_path
from avr_bench.support.ownership import Digests, content_digest

# safetensors writes several items of metadata in a random order. With only this one, a model always
# gives the same bytes.
_METADATA = {"format_version": "1"}


def model_file_name(key: str) -> str:
    """Return the path, within a result folder, of the model with this key."""
    return f"{MODELS}/{key}.safetensors"


def encode_model(model: dict[str, Array]) -> bytes:
    """Return the contents of a model's file."""
    return safetensors.numpy.save(model, _METADATA)


def read_model_file(folder: Path, key: str, digests: Digests) -> bytes | None:
    """Return the contents of a stored model's file, or None if it is missing or was changed.

    `digests` are those that the folder's manifest has for its files.
    """
    name = model_file_name(key)
    if name not in digests:
        return None
    try:
        data = stored_path(folder, name).read_bytes()
    except OSError:
        return None
    return data if content_digest(data) == digests[name] else None


def read_stored_model(folder: Path, key: str, digests: Digests) -> dict[str, Array] | None:
    """Return the arrays of a stored model, or None where `read_model_file` gives None."""
    data = read_model_file(folder, key, digests)
    return None if data is None else safetensors.numpy.load(data)
