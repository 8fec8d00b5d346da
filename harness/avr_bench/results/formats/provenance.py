"""The file beside each chunk that says what shaped it, by which a later run can reuse its parts.

Results open without these files. One that is missing, damaged or of another version only means
that its chunk is computed again.
"""

import hashlib
import json
from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path, PurePosixPath

import numpy as np
import safetensors.numpy

from avr_bench.kernels.arrays import Array
from avr_bench.results.formats.layout import REUSE

_MAGIC = b"avr-bench provenance 3\n"
PROFILES, ASSEMBLY = "profiles", "assembly"


@dataclass(frozen=True)
class Provenance:
    """What shaped a chunk's profiles, each entry's answers, and the way they were put together."""

    start: int
    stop: int
    # Digests, under PROFILES, ASSEMBLY and names such as `rule borda`. A name has None if its
    # work must not be reused.
    keys: dict[str, str | None]

    def shared_with(self, other: "Provenance") -> frozenset[str]:
        """Return the names that are known to have been shaped in the same way in both."""
        same = self.keys.items() & other.keys.items()
        return frozenset(name for name, key in same if key is not None)

    def without(self, names: Collection[str]) -> "Provenance":
        """The same, but vouching for none of those names."""
        return replace(self, keys=self.keys | dict.fromkeys(names))


@dataclass(frozen=True)
class SavedChunk:
    """A chunk's two files, which are known to belong together."""

    chunk: bytes
    beside: bytes

    @classmethod
    def of(cls, chunk: bytes, provenance: Provenance, tables: Mapping[str, Array]) -> "SavedChunk":
        """The chunk's file, with a second one made for it."""
        about = json.dumps(asdict(provenance), sort_keys=True).encode()
        body = about + b"\n" + safetensors.numpy.save(dict(tables))
        return cls(chunk, _seal(chunk, body) + body)

    @classmethod
    def read(cls, folder: Path, name: str) -> "SavedChunk | None":
        """The chunk with that name in a result folder, if both its files are as they were saved."""
        try:
            saved = cls((folder / name).read_bytes(), (folder / name_beside(name)).read_bytes())
        except OSError:
            return None
        return saved if saved.beside.startswith(_seal(saved.chunk, saved._body)) else None

    @property
    def _body(self) -> bytes:
        return self.beside[len(_MAGIC) + hashlib.sha256().digest_size :]

    def provenance(self) -> Provenance:
        """What shaped it."""
        return Provenance(**json.loads(self._body.partition(b"\n")[0]))

    def without(self, names: Collection[str]) -> "SavedChunk":
        """The same chunk, but with nothing of those names left to be reused."""
        return SavedChunk.of(self.chunk, self.provenance().without(names), self.tables())

    def tables(self) -> dict[str, Array]:
        """What the diagnostics need of it, and the chunk's own file lacks."""
        tables: dict[str, np.ndarray] = safetensors.numpy.load(self._body.partition(b"\n")[2])
        return tables


def name_beside(chunk_name: str) -> str:
    """The name of the file that goes with that chunk's."""
    return f"{REUSE}/{PurePosixPath(chunk_name).stem}"


def _seal(chunk: bytes, body: bytes) -> bytes:
    return _MAGIC + hashlib.sha256(chunk + body).digest()
