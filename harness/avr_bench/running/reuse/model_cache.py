"""The cache of fitted models."""

import hashlib
import json
from collections.abc import Callable, Sequence
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError, safe_open

from avr_bench.calling.electing import Fitted
from avr_bench.calling.training import Fit, Model
from avr_bench.errors import InputError
from avr_bench.plugins.entries import is_unchanged
from avr_bench.support import files
from avr_bench.support.ownership import cache_folder

FORMAT_VERSION = "1"


class ModelCache:
    """Keeps lasting models in the user's cache, and all others only as long as their run."""

    def __init__(
        self, say: Callable[[str], None], of_run: Path | None = None, fresh: bool = False
    ) -> None:
        self.say, self.of_run, self.fresh = say, of_run, fresh
        self.saved: dict[str, Path] = {}  # by key; a `fresh` run uses no others

    def load(self, fit: Fit) -> Model | None:
        """The saved model, unless it is missing or damaged."""
        paths = [] if self.fresh else self._paths(fit, fit.lasting)
        for path in [self.saved[fit.key]] if fit.key in self.saved else paths:
            try:
                return read_model(path)
            except (ValueError, TypeError, SafetensorError):
                self.say(
                    f"The cached model of {fit.rule.label} for {fit.cell} is damaged: training it "
                    "again."
                )
            except OSError:  # not there, or out of reach
                continue
        return None

    def save(self, fit: Fit, model: Model) -> None:
        """Keep a model that has just been fitted."""
        about = {
            "format_version": FORMAT_VERSION,
            "sha256": checksum(fit.key, model),
            "rule": fit.rule.plugin.name,
            "trained_on": str(fit.cell),
        }
        data = safetensors.numpy.save(model, about)
        for path in self._paths(fit, fit.lasting and is_unchanged(fit.entries)):
            try:
                files.write_atomically(path, data)
            except OSError as error:
                self.say(
                    f"Cannot keep models in {path.parent}: {error.strerror}. Set AVR_BENCH_CACHE "
                    "to another folder."
                )
            else:
                self.saved[fit.key] = path
                return

    def _paths(self, fit: Fit, lasting: bool) -> list[Path]:
        folders = cache_folder() / "models" if lasting else None, self.of_run
        return [folder / f"{fit.key}.safetensors" for folder in folders if folder]

    def fitted(self, fits: Sequence[Fit], train_here: bool = False) -> Fitted:
        """A rule's models for one cell. With `train_here`, missing ones are fitted now."""
        models = []
        for fit in fits:
            model = self.load(fit)
            if model is None and train_here:
                self.say(f"Training {fit.rule.label} on {fit.cell}.")
                self.save(fit, model := fit.run())
            if model is None:
                raise InputError(
                    f"the model of {fit.rule.label} could not be kept on disk: free some space"
                )
            models.append(model)
        if len(models) == 1:
            return Fitted(models[0])
        return Fitted(models[0], tuple(e.identity for e in fits[0].source.elections()), models[1])


def read_model(path: Path) -> Model:
    """A stored model's arrays, or a ValueError if the file is not as it was saved."""
    with safe_open(path, "numpy") as file:
        about = file.metadata() or {}
    model = safetensors.numpy.load_file(path)
    # Version 0.2.0 listed the files that a fit had read, and its checksum covers that list.
    expected = FORMAT_VERSION, checksum(path.stem + about.get("reads", ""), model)
    if (about.get("format_version"), about.get("sha256")) != expected:
        raise ValueError(f"{path} is not what was saved")
    return model


def checksum(key: str, model: Model) -> str:
    """A digest of a key and of a model's arrays."""
    digest = hashlib.sha256(key.encode())
    for name, array in sorted(model.items()):
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode() + array.tobytes())
    return digest.hexdigest()
