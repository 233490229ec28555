"""Checkpoints between epochs, from which an interrupted training run resumes."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from pickle import UnpicklingError

import torch

from pipeline.errors import ChopboardError
from pipeline.training.domains.samples import Sample
from pipeline.training.domains.trainer import Trainer


class Checkpoint:
    """A checkpoint file, valid only for the same `samples`, `epoch_count` and `seed`."""

    def __init__(self, path: Path, samples: Sequence[Sample], epoch_count: int, seed: int) -> None:
        digest = hashlib.sha256(f"{epoch_count} {seed} {[sample.group_size for sample in samples]}".encode())
        for sample in samples:
            for array in (sample.trace.points, sample.trace.letters, sample.memberships, sample.folds):
                digest.update(array.tobytes())
        self._path = path
        self._run_checksum = digest.hexdigest()

    def restore(self, trainer: Trainer) -> None:
        if not self._path.exists():
            return
        try:
            checkpoint = torch.load(self._path, weights_only=True)
            if checkpoint["run"] != self._run_checksum:
                raise ValueError("the run's checksum differs")
            trainer.load_state(checkpoint["state"])
        except (ValueError, KeyError, RuntimeError, EOFError, UnpicklingError) as error:
            raise ChopboardError(
                f"{self._path}: not a checkpoint of a run with these chains, epochs and seed; remove it to restart"
            ) from error

    def save(self, trainer: Trainer) -> None:
        temporary_path = self._path.with_name(f"{self._path.name}.new")
        torch.save({"run": self._run_checksum, "state": trainer.get_state()}, temporary_path)
        temporary_path.replace(self._path)
