"""Collation of samples into tensors, and the training loss."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE, build_inputs
from pipeline.domains.chopping import UNASSIGNED
from pipeline.training.domains.network import Outputs
from pipeline.training.domains.samples import Sample

_SCOP_WEIGHT = 0.4
_INTERMEDIATE_WEIGHT = 0.2
_RESIDUE_WEIGHT = 0.5
_UNASSIGNED_WEIGHT = 0.2
_FOLD_WEIGHT = 0.05


class Batch(NamedTuple):
    inputs: list[Tensor]
    memberships: Tensor  # (batch, 2, rows)
    folds: Tensor  # (batch, rows)


def collate_samples(samples: Sequence[Sample], fragment_count: int) -> Batch:
    """Stack `samples`, each padded to `fragment_count` fragments."""
    sample_inputs = [build_inputs(sample.trace, fragment_count) for sample in samples]
    targets = np.full((len(samples), 3, fragment_count * FRAGMENT_SIZE), UNASSIGNED)
    for row, sample in zip(targets, samples, strict=True):
        row[:, sample.trace.compute_row_indices()] = np.vstack([sample.memberships, sample.folds])
    inputs = [torch.from_numpy(np.stack(arrays)) for arrays in zip(*sample_inputs, strict=True)]
    return Batch(inputs, torch.from_numpy(targets[:, :2]), torch.from_numpy(targets[:, 2]))


def compute_loss(outputs: Outputs, batch: Batch) -> Tensor:
    """Return the loss summed over the chains. Pairs with a residue that is unassigned in the reference are ignored."""
    same_domain_logits, neighbour_weights, unassigned_logits, intermediate_logits, fold_logits = (
        output.float() for output in outputs
    )
    row_mask = batch.inputs[1][..., 0]
    neighbours = batch.inputs[2]
    residue_targets = functional.one_hot(batch.memberships + 1, int(batch.memberships.max()) + 2)[..., 1:].float()
    fragment_targets = residue_targets.unflatten(2, (-1, FRAGMENT_SIZE)).mean(dim=3)
    pair_targets, pair_weights = _compute_pair_targets(fragment_targets, fragment_targets)
    final_losses = _compute_cross_entropy(same_domain_logits, pair_targets, pair_weights)
    intermediate_losses = _compute_cross_entropy(intermediate_logits, pair_targets, pair_weights)
    reference_losses = final_losses + _INTERMEDIATE_WEIGHT * intermediate_losses

    # A residue's kernel row is the weighted mean of the rows of its neighbours' fragments.
    fragment_weights = torch.zeros(*neighbour_weights.shape[:2], same_domain_logits.shape[-1]).scatter_add(
        2, neighbours // FRAGMENT_SIZE, neighbour_weights
    )
    residue_logits = (fragment_weights @ same_domain_logits[:, 0].sigmoid()).logit(eps=1e-4)
    residue_losses = _compute_cross_entropy(
        residue_logits, *_compute_pair_targets(residue_targets[:, 0], fragment_targets[:, 0])
    )

    is_unassigned = (batch.memberships[:, :1] == UNASSIGNED).float()
    target_mask = row_mask[:, None] * (batch.memberships[:, :1] >= 0).any(dim=-1, keepdim=True)
    topologies = batch.folds[:, FRAGMENT_SIZE // 2 :: FRAGMENT_SIZE]
    fold_losses = functional.cross_entropy(fold_logits.mT, topologies, ignore_index=UNASSIGNED, reduction="none")
    chain_losses = (
        reference_losses[:, 0]
        + _SCOP_WEIGHT * reference_losses[:, 1]
        + _RESIDUE_WEIGHT * residue_losses
        + _UNASSIGNED_WEIGHT * _compute_cross_entropy(unassigned_logits[:, None], is_unassigned, target_mask)
        + _FOLD_WEIGHT * fold_losses.sum(dim=1) / (topologies >= 0).sum(dim=1).clamp(min=1)
    )
    return (chain_losses * (row_mask.sum(dim=1) / 250).sqrt()).sum()


def _compute_pair_targets(first: Tensor, second: Tensor) -> tuple[Tensor, Tensor]:
    """From per-domain fractions, return the fraction of known pairs that share a domain, and the known fraction."""
    known_fractions = first.sum(dim=-1, keepdim=True) @ second.sum(dim=-1, keepdim=True).mT
    return first @ second.mT / known_fractions.clamp(min=1e-6), known_fractions


def _compute_cross_entropy(logits: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Return the weighted mean over the last two axes."""
    terms = functional.binary_cross_entropy_with_logits(logits, targets, weights, reduction="none")
    return terms.sum(dim=(-1, -2)) / weights.sum(dim=(-1, -2)).clamp(min=1e-6)
