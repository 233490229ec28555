"""Gradient descent on the network. The seed determines every step, so a resumed run equals an uninterrupted one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE
from pipeline.training.domains.losses import collate_samples, compute_loss
from pipeline.training.domains.network import Network
from pipeline.training.domains.samples import Sample, crop_sample, distort_trace

_MULTI_DOMAIN_FRACTION = 0.55  # of the samples drawn in an epoch
_MAX_PAIRS_PER_BATCH = 16_000
_MAX_CHAINS_PER_BATCH = 4
_BATCHES_PER_STEP = 6
_LEARNING_RATE = 2.5e-3
_WEIGHT_DECAY = 0.15
_WARMUP_FRACTION = 0.02
_DECAY_FRACTION = 0.7


@dataclass(frozen=True)
class BatchSpec:
    """The samples of one batch, which have similar lengths."""

    samples: list[Sample]
    fragment_count: int
    seed: int


class Trainer:
    def __init__(self, samples: Sequence[Sample], epoch_count: int, seed: int) -> None:
        torch.set_num_threads(1)  # batches run in parallel instead
        torch.manual_seed(seed)
        self.network = Network()
        self.completed_epoch_count = 0
        self._samples = samples
        self._epoch_count = epoch_count
        self._seed = seed
        self._weights = list(self.network.parameters())
        is_matrix = {weight: weight.ndim == 2 and min(weight.shape) >= 16 for weight in self._weights}
        self._optimisers = [
            torch.optim.Muon(
                filter(is_matrix.get, self._weights), weight_decay=_WEIGHT_DECAY, adjust_lr_fn="match_rms_adamw"
            ),
            torch.optim.AdamW(
                [weight for weight in self._weights if not is_matrix[weight]], weight_decay=0, fused=True
            ),
        ]

    def get_state(self) -> dict[str, Any]:
        """The keys are stored in checkpoints."""
        parts = [component.state_dict() for component in (self.network, *self._optimisers)]
        return {"epochs_done": self.completed_epoch_count, "parts": parts}

    def load_state(self, state: dict[str, Any]) -> None:
        """Tensors are matched by position, so that renaming a layer invalidates no checkpoint."""
        self.completed_epoch_count = state["epochs_done"]
        network_state, *optimiser_states = state["parts"]
        self.network.load_state_dict(dict(zip(self.network.state_dict(), network_state.values(), strict=True)))
        for optimiser, optimiser_state in zip(self._optimisers, optimiser_states, strict=True):
            optimiser.load_state_dict(optimiser_state)

    def run(self, jobs: int) -> Iterator[float]:
        """Train the remaining epochs, and yield the mean loss after each."""
        with ThreadPoolExecutor(jobs) as threads:
            while self.completed_epoch_count < self._epoch_count:
                rng = np.random.default_rng([self._seed, self.completed_epoch_count])
                batch_specs = _draw_batches(self._samples, rng)
                total_loss = 0.0
                for start in range(0, len(batch_specs), _BATCHES_PER_STEP):
                    step_specs = sorted(
                        batch_specs[start : start + _BATCHES_PER_STEP], key=lambda spec: -spec.fragment_count
                    )
                    losses, gradients = zip(*threads.map(self._compute_gradient, step_specs), strict=True)
                    progress = (self.completed_epoch_count + (start + 1) / len(batch_specs)) / self._epoch_count
                    self._apply_gradient(sum(gradients), progress)
                    total_loss += sum(losses)
                self.completed_epoch_count += 1
                yield total_loss / len(self._samples)

    def _compute_gradient(self, batch_spec: BatchSpec) -> tuple[float, Tensor]:
        rng = np.random.default_rng(batch_spec.seed)
        batch = collate_samples(
            [replace(sample, trace=distort_trace(sample.trace, rng)) for sample in batch_spec.samples],
            batch_spec.fragment_count,
        )
        with torch.autocast("cpu", enabled=torch.cpu.get_capabilities().get("avx512_bf16", False)):
            outputs = self.network(*batch.inputs)
        loss = compute_loss(outputs, batch)
        return loss.item(), torch.cat([gradient.flatten() for gradient in torch.autograd.grad(loss, self._weights)])

    def _apply_gradient(self, gradient: Tensor, progress: float) -> None:
        gradient /= gradient.norm() + 1e-6  # normalised, so that one wrong target cannot dominate
        weight_gradients = gradient.split([weight.numel() for weight in self._weights])
        for weight, weight_gradient in zip(self._weights, weight_gradients, strict=True):
            weight.grad = weight_gradient.view_as(weight)
        learning_rate = _LEARNING_RATE * min(progress / _WARMUP_FRACTION, 1, (1 - progress) / _DECAY_FRACTION)
        for optimiser in self._optimisers:
            optimiser.param_groups[0]["lr"] = learning_rate
            optimiser.step()


def _draw_batches(samples: Sequence[Sample], rng: np.random.Generator) -> list[BatchSpec]:
    """Draw one epoch's batches by systematic sampling, with a lower probability for the chains of a large group."""
    is_multi_domain = np.array([sample.is_multi_domain for sample in samples])
    probabilities = np.array([sample.group_size for sample in samples]) ** -0.5
    probabilities *= (
        np.where(is_multi_domain, _MULTI_DOMAIN_FRACTION, 1 - _MULTI_DOMAIN_FRACTION)
        / np.bincount(is_multi_domain, probabilities)[is_multi_domain * 1]
    )
    order = rng.permutation(len(samples))
    sampling_points = (np.arange(len(samples)) + rng.random()) / len(samples) * probabilities.sum()
    buckets = defaultdict(list)
    for index in rng.permutation(order[probabilities[order].cumsum()[:-1].searchsorted(sampling_points)]):
        sample = crop_sample(samples[index], rng)
        unpadded_count = int(sample.trace.compute_row_indices()[-1]) // FRAGMENT_SIZE + 1
        buckets[unpadded_count + -unpadded_count % (4 if unpadded_count <= 64 else 8)].append(sample)
    batch_specs = []
    for fragment_count, bucket in buckets.items():
        batch_size = np.clip(_MAX_PAIRS_PER_BATCH // fragment_count**2, 1, _MAX_CHAINS_PER_BATCH)
        starts = range(0, len(bucket), batch_size)
        batch_specs += [
            BatchSpec(bucket[start : start + batch_size], fragment_count, int(rng.integers(2**63))) for start in starts
        ]
    return [batch_specs[index] for index in rng.permutation(len(batch_specs))]
