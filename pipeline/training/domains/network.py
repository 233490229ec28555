"""The only definition of the network. The shipped model is its export to ONNX.

Residues exchange messages with their spatial neighbours, and are pooled into fragments. Each block then learns
transition matrices over the fragments, and diffuses both the fragments' states and the pair map through them. The last
pair map is the kernel: the logit that two fragments share a domain.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from pipeline.domains.chopboard.inputs import (
    EDGE_FEATURE_COUNT,
    FRAGMENT_SIZE,
    NEIGHBOUR_COUNT,
    PAIR_FEATURE_COUNT,
    RESIDUE_FEATURE_COUNT,
    UNKNOWN_LETTER,
)
from pipeline.training.domains.samples import FOLD_CLASS_COUNT

RESIDUE_WIDTH = 48
EDGE_WIDTH = 32
FRAGMENT_WIDTH = 96
PAIR_WIDTH = 32
HEAD_COUNT = 8
BLOCK_COUNT = 8
_MASK_LOGIT = -1e4


class Outputs(NamedTuple):
    same_domain_logits: Tensor  # (batch, 2, fragments, fragments), for CATH and for SCOP
    neighbour_weights: Tensor  # (batch, rows, NEIGHBOUR_COUNT): the affinity to each neighbour's fragment; sums to 1
    unassigned_logits: Tensor  # (batch, rows)
    intermediate_logits: Tensor  # `same_domain_logits` after half the blocks; for training only
    fold_logits: Tensor  # (batch, fragments, FOLD_CLASS_COUNT), over CATH's topologies; for training only


class PairLinear(nn.Linear):
    """A linear layer without bias over (batch, channels, pairs), since the diffusion needs channels first."""

    def __init__(self, input_width: int, output_width: int) -> None:
        super().__init__(input_width, output_width, bias=False)

    def forward(self, pairs: Tensor) -> Tensor:
        return torch.bmm(self.weight.expand(pairs.shape[0], -1, -1), pairs)


class MessagePassing(nn.Module):
    """One round of message passing between neighbouring residues."""

    def __init__(self, edge_width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(RESIDUE_WIDTH)
        self.source = nn.Linear(RESIDUE_WIDTH, EDGE_WIDTH)
        self.target = nn.Linear(RESIDUE_WIDTH, EDGE_WIDTH)
        self.edge = nn.Linear(edge_width, EDGE_WIDTH, bias=False)

    def forward(self, residues: Tensor, edges: Tensor, neighbours: Tensor) -> Tensor:
        normed = self.norm(residues)
        neighbour_states = self.target(normed).index_select(0, neighbours).view(-1, NEIGHBOUR_COUNT, EDGE_WIDTH)
        return (self.edge(edges) + self.source(normed)[:, None] + neighbour_states).relu()


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.first_norm, self.second_norm, self.third_norm = (nn.LayerNorm(FRAGMENT_WIDTH) for _ in range(3))
        self.read_pairs = PairLinear(PAIR_WIDTH, 2 * HEAD_COUNT)
        self.query_key_value = nn.Linear(FRAGMENT_WIDTH, 3 * FRAGMENT_WIDTH)
        self.attention_output = nn.Linear(FRAGMENT_WIDTH + 2 * HEAD_COUNT, FRAGMENT_WIDTH)
        self.feed_forward = _build_perceptron(FRAGMENT_WIDTH, 2 * FRAGMENT_WIDTH, FRAGMENT_WIDTH)
        self.to_pairs = nn.Linear(FRAGMENT_WIDTH, 4 * PAIR_WIDTH)
        self.mix = PairLinear(PAIR_WIDTH + 4 * HEAD_COUNT, 2 * PAIR_WIDTH)
        self.write_pairs = PairLinear(2 * PAIR_WIDTH, PAIR_WIDTH)

    def forward(self, fragments: Tensor, pairs: Tensor, fragment_mask: Tensor) -> tuple[Tensor, Tensor]:
        batch_size, fragment_count = fragments.shape[:2]
        biases, signals = (
            self.read_pairs(pairs).view(batch_size, -1, fragment_count, fragment_count).split(HEAD_COUNT, dim=1)
        )
        projections = (
            self.query_key_value(self.first_norm(fragments))
            .view(batch_size, fragment_count, 3 * HEAD_COUNT, -1)
            .transpose(1, 2)
        )
        queries, keys, values = projections.split(HEAD_COUNT, dim=1)
        similarities = (queries * (HEAD_COUNT / FRAGMENT_WIDTH) ** 0.5) @ keys.mT
        transitions = (similarities + biases + ((1 - fragment_mask) * _MASK_LOGIT)[:, None, None]).softmax(dim=-1)

        # Sums, unlike means, encode the size of a fragment's domain.
        sizes = (signals.relu() @ fragment_mask[:, None, :, None]).squeeze(-1) / 16
        summaries = torch.cat([sizes, (transitions * signals).sum(dim=-1)], dim=1).mT
        diffused = (transitions @ values).transpose(1, 2).flatten(2)
        fragments = fragments + self.attention_output(torch.cat([diffused, summaries], dim=-1))
        fragments = fragments + self.feed_forward(self.second_norm(fragments))

        diffused_signals = transitions @ signals
        diffused_pairs = torch.cat(
            [diffused_signals, diffused_signals.mT, diffused_signals @ transitions.mT, similarities], dim=1
        ).flatten(2)
        rows, columns = self.to_pairs(self.third_norm(fragments)).mT.contiguous().split(2 * PAIR_WIDTH, dim=1)
        mixed = self.mix(torch.cat([pairs, diffused_pairs], dim=1)).view(batch_size, -1, fragment_count, fragment_count)
        hidden = (mixed + rows[..., None] + columns[:, :, None]).relu()
        return fragments, pairs + self.write_pairs(hidden.flatten(2))


class Network(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.letter_embedding = nn.Embedding(UNKNOWN_LETTER + 1, RESIDUE_WIDTH)
        self.geometry_embedding = _build_perceptron(RESIDUE_FEATURE_COUNT, RESIDUE_WIDTH, RESIDUE_WIDTH)
        self.message_layers = nn.ModuleList([MessagePassing(EDGE_FEATURE_COUNT), MessagePassing(EDGE_WIDTH)])
        self.updates = nn.ModuleList(
            _build_perceptron(EDGE_WIDTH, RESIDUE_WIDTH, RESIDUE_WIDTH) for _ in self.message_layers
        )
        self.pool = nn.Linear(FRAGMENT_SIZE * RESIDUE_WIDTH, FRAGMENT_WIDTH)
        self.pair_embedding = PairLinear(PAIR_FEATURE_COUNT + EDGE_WIDTH, PAIR_WIDTH)
        self.blocks = nn.ModuleList(Block() for _ in range(BLOCK_COUNT))
        self.kernel_head = PairLinear(PAIR_WIDTH, 2)
        self.last_norm = nn.LayerNorm(FRAGMENT_WIDTH)
        self.fold_head = nn.Linear(FRAGMENT_WIDTH, FOLD_CLASS_COUNT)
        self.unpool = nn.Linear(FRAGMENT_WIDTH, FRAGMENT_SIZE * RESIDUE_WIDTH)
        self.last_message_layer = MessagePassing(EDGE_WIDTH)
        self.neighbour_head = nn.Linear(EDGE_WIDTH, 1, bias=False)
        self.unassigned_head = _build_perceptron(RESIDUE_WIDTH, RESIDUE_WIDTH, 1)
        nn.init.normal_(self.letter_embedding.weight, std=0.3)

    def forward(self, letters: Tensor, features: Tensor, neighbours: Tensor, edges: Tensor, pairs: Tensor) -> Outputs:
        """The arguments are the fields of `Inputs`, each with a leading batch axis."""
        batch_size = pairs.shape[0]
        fragment_count = pairs.shape[-1]
        row_mask = features[..., 0].reshape(batch_size, fragment_count, FRAGMENT_SIZE)
        flat_neighbours = (
            neighbours + fragment_count * FRAGMENT_SIZE * torch.arange(batch_size)[:, None, None]
        ).flatten()
        residues = (self.letter_embedding(letters) + self.geometry_embedding(features)).flatten(0, 1)
        edges = edges.flatten(0, 1)
        for message_layer, update in zip(self.message_layers, self.updates, strict=True):
            edges = message_layer(residues, edges, flat_neighbours)
            residues = residues + update(edges.mean(dim=1))

        # A pair of fragments starts from the sum of the edges between them.
        flat_row_mask = row_mask.reshape(-1, 1)
        fragments = self.pool((residues * flat_row_mask).view(batch_size, fragment_count, -1))
        neighbour_fragments = torch.where(features[..., :1] > 0, neighbours // FRAGMENT_SIZE, -1).view(
            batch_size, fragment_count, 1, -1
        )
        incidence = (neighbour_fragments == torch.arange(fragment_count)[:, None]).to(edges.dtype)
        contacts = (incidence @ edges.view(batch_size, fragment_count, -1, EDGE_WIDTH)).permute(0, 3, 1, 2) / 4
        pairs = self.pair_embedding(torch.cat([pairs, contacts], dim=1).flatten(2))

        fragment_mask = row_mask.amax(dim=-1)
        for index, block in enumerate(self.blocks):
            if index == BLOCK_COUNT // 2:
                intermediate_logits = self._compute_same_domain_logits(pairs, fragment_count)
            fragments, pairs = block(fragments, pairs, fragment_mask)

        fragments = self.last_norm(fragments)
        residues = residues + self.unpool(fragments).view(-1, RESIDUE_WIDTH)
        neighbour_logits = self.neighbour_head(self.last_message_layer(residues, edges, flat_neighbours)).view(
            batch_size, -1, NEIGHBOUR_COUNT
        )
        unassigned_logits = self.unassigned_head(functional.layer_norm(residues, [RESIDUE_WIDTH])).view(batch_size, -1)
        return Outputs(
            self._compute_same_domain_logits(pairs, fragment_count),
            neighbour_logits.softmax(dim=-1),
            unassigned_logits,
            intermediate_logits,
            self.fold_head(fragments),
        )

    def _compute_same_domain_logits(self, pairs: Tensor, fragment_count: int) -> Tensor:
        logits = self.kernel_head(pairs).view(-1, 2, fragment_count, fragment_count)
        return logits + logits.mT


def _build_perceptron(input_width: int, hidden_width: int, output_width: int) -> nn.Sequential:
    return nn.Sequential(nn.Linear(input_width, hidden_width), nn.ReLU(), nn.Linear(hidden_width, output_width))
