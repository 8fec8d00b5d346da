"""What every rule elected and violated on each profile of a chunk, and the file that holds it."""

import io
import json
import zipfile
import zlib
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np

from avr_bench.arrays import Array, Flags, Ints
from avr_bench.errors import InputError
from avr_bench.results.tally import Counts, Tally

FORMAT_VERSION = 1

_BY_RULE = (
    "claimed",
    "refuted_at",
    "tie_known",
    "tie_profiles",
    "tie_best",
    "tie_worst",
    "tie_mean",
)
_BY_PAIR = ("tie_differences",)


@dataclass(frozen=True)
class Outcome:
    name: str  # of its file, so that a file in the wrong place is noticed
    rules: tuple[str, ...]
    axioms: tuple[str, ...]
    m: int
    committees: Ints  # [rule, profile] masks
    violated: Flags  # [rule, axiom, profile]
    digest: int
    counts: Counts  # what cannot be worked out again from the arrays above

    def __len__(self) -> int:
        return int(self.committees.shape[1])

    @cached_property
    def _elected_bits(self) -> Array:
        """[rule, alternative, profile / 8]."""
        masks = self.committees.astype(np.min_scalar_type(2**self.m - 1))
        bits = 1 << np.arange(self.m, dtype=masks.dtype)
        return np.packbits(masks[:, None] & bits[:, None] != 0, axis=-1)

    @cached_property
    def violated_bits(self) -> Array:
        return np.packbits(self.violated, axis=-1)

    def violations(self) -> Ints:
        return count_bits(as_words(self.violated_bits))

    def tally(self) -> Tally:
        totals = self.violated.view(np.uint8).sum(axis=1, dtype=np.int16).astype(np.float64)
        elected = as_words(self._elected_bits.reshape(len(self.rules), -1))
        counts = {
            "violations": self.violations(),
            "products": (totals @ totals.T).astype(np.int64),
            "differences": np.array([count_bits(own & ~elected) for own in elected]),
        }
        return Tally(len(self), self.digest, {**counts, **self.counts})

    def of_rules(self, rules: Sequence[str]) -> "Outcome":
        kept = [self.rules.index(rule) for rule in rules]
        counts = dict(self.counts)
        counts |= {name: counts[name][kept] for name in _BY_RULE if name in counts}
        counts |= {name: counts[name][np.ix_(kept, kept)] for name in _BY_PAIR if name in counts}
        arrays = {"committees": self.committees[kept], "violated": self.violated[kept]}
        return replace(self, rules=tuple(rules), counts=counts, **arrays)  # type: ignore[arg-type]

    def to_bytes(self) -> bytes:
        """An .npz file, written by hand so that it holds no timestamp."""
        about = {
            "format_version": FORMAT_VERSION,
            "name": self.name,
            "rules": self.rules,
            "axioms": self.axioms,
            "profiles": len(self),
            "digest": f"{self.digest:x}",
            "counts": {name: count.tolist() for name, count in self.counts.items()},
        }
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w") as archive:
            for name, array in (
                (
                    "about",
                    np.frombuffer(json.dumps(about, separators=(",", ":")).encode(), np.uint8),
                ),
                ("elected", self._elected_bits),
                ("violated", self.violated_bits),
            ):
                np.save(member := io.BytesIO(), array, allow_pickle=False)
                archive.writestr(
                    zipfile.ZipInfo(f"{name}.npy"), member.getvalue(), zipfile.ZIP_DEFLATED, 1
                )
        return buffer.getvalue()

    @classmethod
    def load(cls, path: Path) -> "Outcome":
        try:
            with np.load(io.BytesIO(path.read_bytes()), allow_pickle=False) as archive:
                about = json.loads(archive["about"].tobytes())
                elected, violated = (
                    np.unpackbits(archive[name], axis=-1, count=about["profiles"])
                    for name in ("elected", "violated")
                )
            if Path(about["name"]).name != path.name or about["format_version"] != FORMAT_VERSION:
                raise ValueError("it belongs elsewhere")
        except OSError as error:
            raise InputError(f"cannot read {path}: {error.strerror or error}") from None
        except (
            ValueError,
            KeyError,
            TypeError,
            EOFError,
            RuntimeError,
            zipfile.BadZipFile,
            zlib.error,
        ):
            raise InputError(f"{path} is damaged: run the suite again") from None
        m = elected.shape[1]
        return cls(
            about["name"],
            tuple(about["rules"]),
            tuple(about["axioms"]),
            m,
            np.einsum("rap,a->rp", elected, 1 << np.arange(m)),
            violated.view(bool),
            int(about["digest"], 16),
            {name: np.array(count, np.int64) for name, count in about["counts"].items()},
        )


def as_words(bits: Array) -> Array:
    """Bytes as 64-bit words along the last axis."""
    words = np.zeros((*bits.shape[:-1], -(-bits.shape[-1] // 8)), np.uint64)
    words.view(np.uint8)[..., : bits.shape[-1]] = bits
    return words


def count_bits(words: Array) -> Ints:
    counts: Ints = np.bitwise_count(words).sum(axis=-1, dtype=np.int64)
    return counts
