"""Keep the fitted models of learned rules on disk, so that they need not be trained again.

A `Fit` describes one model to train, and its key is a digest (a hash) of all that is declared to
shape that model. The model is a dict of arrays, and is saved as a safetensors file that is named
after the key. A checksum in the file shows whether it has been damaged or renamed.

The key can be trusted in a later run only if the rule and its training distribution promise to
depend on nothing undeclared. The fit is then *cacheable*, and its model goes into the user's cache.
Any other model is kept in a folder that ends with its run. A finished run also stores copies of all
its models with its results, and a later run into that folder falls back on the cacheable ones.
"""

import hashlib
import json
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path

import safetensors.numpy
from safetensors import SafetensorError, safe_open

from avr_bench.calling.electing import Fitted
from avr_bench.calling.training import Fit, Model
from avr_bench.errors import InputError
from avr_bench.plugins.entries import are_sources_unchanged
from avr_bench.results.folder.inventory import run_files
from avr_bench.results.formats.stored_models import read_stored_model
from avr_bench.support import files
from avr_bench.support.ownership import Digests, cache_folder

FORMAT_VERSION = "1"


class ModelCache:
    """The saved models that one run, or one call such as `ab.elect`, may use.

    `say` shows a message to the user. `run_folder` takes the models that cannot go into the user's
    cache. `results_folder` may hold the results of an earlier run, with its models. If `fresh` is
    true, only the models that this object has saved are loaded.
    """

    def __init__(
        self,
        say: Callable[[str], None],
        run_folder: Path | None = None,
        fresh: bool = False,
        results_folder: Path | None = None,
    ) -> None:
        self.say = say
        self.run_folder = run_folder
        self.fresh = fresh
        self.results_folder = results_folder
        self._saved_paths: dict[str, Path] = {}  # of the models that this object saved, by key

    def load(self, fit: Fit) -> Model | None:
        """Return the saved model for a fit, or None if it is missing or damaged."""
        if fit.key in self._saved_paths:
            paths = [self._saved_paths[fit.key]]
        elif self.fresh:
            paths = []
        else:
            paths = self._paths(fit, use_cache=fit.is_cacheable)

        for path in paths:
            try:
                return read_model(path)
            except (ValueError, TypeError, SafetensorError):
                self.say(
                    f"The cached model of {fit.rule.label} for {fit.cell} is damaged: training it "
                    "again."
                )
                return None
            except OSError:  # The file is not there, or cannot be read.
                continue

        if self.results_folder and fit.is_cacheable and not self.fresh:
            return read_stored_model(self.results_folder, fit.key, self._stored_digests)
        return None

    @cached_property
    def _stored_digests(self) -> Digests:
        """Return the digests of the files that an earlier run stored in the result folder."""
        return run_files(self.results_folder) if self.results_folder else {}

    def save(self, fit: Fit, model: Model) -> None:
        """Save a model that has just been fitted, in the first place that can be written."""
        metadata = {
            "format_version": FORMAT_VERSION,
            "sha256": model_checksum(fit.key, model),
            "rule": fit.rule.plugin.name,
            "trained_on": str(fit.cell),
        }
        data = safetensors.numpy.save(model, metadata)

        # If a plugin's source was edited during training, the key may not describe this model.
        use_cache = fit.is_cacheable and are_sources_unchanged(fit.entries)
        for path in self._paths(fit, use_cache):
            try:
                files.write_atomically(path, data)
            except OSError as error:
                self.say(
                    f"Cannot keep models in {path.parent}: {error.strerror}. Set AVR_BENCH_CACHE "
                    "to another folder."
                )
            else:
                self._saved_paths[fit.key] = path
                return

    def _paths(self, fit: Fit, use_cache: bool) -> list[Path]:
        """Return the places where a model may be kept, the preferred one first."""
        folders = []
        if use_cache:
            folders.append(cache_folder() / "models")
        if self.run_folder is not None:
            folders.append(self.run_folder)
        return [folder / f"{fit.key}.safetensors" for folder in folders]

    def fitted(self, fits: Sequence[Fit], train_here: bool = False) -> Fitted:
        """Return a rule's models for one setting. With `train_here`, fit any that are missing."""
        return as_fitted(fits, [self.require(fit, train_here) for fit in fits])

    def require(self, fit: Fit, may_train: bool = False) -> Model:
        """Return a fit's saved model. If there is none, train it if allowed, and else raise."""
        model = self.load(fit)
        if model is not None:
            return model
        if not may_train:
            # A run trains all its models before it uses any. So saving this one must have failed.
            raise InputError(
                f"the model of {fit.rule.label} could not be kept on disk: free some space"
            )
        self.say(f"Training {fit.rule.label} on {fit.cell}.")
        model = fit.run()
        self.save(fit, model)
        return model


def as_fitted(fits: Sequence[Fit], models: Sequence[Model]) -> Fitted:
    """Return a rule's models for one setting, given the model of each of its fits there.

    There is usually one fit. A rule that learns from real elections has two, each on half of them,
    so that no election is decided by a model that was trained on it. The second model serves the
    elections that the first has seen, and the first serves all others.
    """
    if len(models) == 1:
        return Fitted(models[0])
    seen_by_first = tuple(election.identity for election in fits[0].source.elections())
    return Fitted(models[0], trained_on_elections=seen_by_first, other=models[1])


def read_model(path: Path) -> Model:
    """Return the arrays of a saved model. Raise ValueError if its file is not as it was saved."""
    with safe_open(path, "numpy") as file:
        metadata = file.metadata() or {}
    model = safetensors.numpy.load_file(path)

    # Only files from version 0.2.0 have the entry "reads", which their checksum covers too.
    key = path.stem
    checksum = model_checksum(key + metadata.get("reads", ""), model)
    if metadata.get("format_version") != FORMAT_VERSION or metadata.get("sha256") != checksum:
        raise ValueError(f"{path} is not what was saved")
    return model


def model_checksum(key: str, model: Model) -> str:
    """Return a digest of a key together with a model's arrays, in hexadecimal."""
    digest = hashlib.sha256(key.encode())
    for name, array in sorted(model.items()):
        description = json.dumps([name, array.dtype.str, array.shape]).encode()
        digest.update(description + array.tobytes())
    return digest.hexdigest()
