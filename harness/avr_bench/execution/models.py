"""The cache of fitted models."""

import hashlib
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path

import safetensors.numpy
from platformdirs import user_cache_path
from safetensors import SafetensorError, safe_open

from avr_bench import text_files
from avr_bench.engine.electing import Fitted
from avr_bench.engine.training import Fit, Model
from avr_bench.errors import InputError

FORMAT_VERSION = "1"


class ModelStore:
    """Models go to the cache folder or, if that cannot be written, to `fallback`."""

    def __init__(self, say: Callable[[str], None], fallback: Path | None = None) -> None:
        cache = Path(os.environ.get("AVR_BENCH_CACHE") or user_cache_path("avr-bench"), "models")
        self.say, self.folders = say, [cache, *([fallback] if fallback else [])]

    def load(self, fit: Fit) -> Model | None:
        for path in (folder / f"{fit.key}.safetensors" for folder in self.folders):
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
        about = {
            "format_version": FORMAT_VERSION,
            "sha256": _checksum(fit.key, model),
            "rule": fit.rule.plugin.name,
            "trained_on": str(fit.cell),
        }
        data = safetensors.numpy.save(model, about)
        for folder in list(self.folders):
            try:
                return text_files.write_atomically(folder / f"{fit.key}.safetensors", data)
            except OSError as error:
                self.say(
                    f"Cannot keep models in {folder}: {error.strerror}. Set AVR_BENCH_CACHE to "
                    "another folder."
                )

    def fitted(self, fits: Sequence[Fit], train_here: bool = False) -> Fitted:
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
    with safe_open(path, "numpy") as file:
        about = file.metadata() or {}
    model = safetensors.numpy.load_file(path)
    if (about.get("format_version"), about.get("sha256")) != (
        FORMAT_VERSION,
        _checksum(path.stem, model),
    ):
        raise ValueError(f"{path} is not what was saved")
    return model


def _checksum(key: str, model: Model) -> str:
    digest = hashlib.sha256(key.encode())
    for name, array in sorted(model.items()):
        digest.update(json.dumps([name, array.dtype.str, array.shape]).encode() + array.tobytes())
    return digest.hexdigest()
