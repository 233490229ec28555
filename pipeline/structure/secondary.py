"""Secondary structure from backbone hydrogen bonds, by the rules of DSSP (Kabsch and Sander 1983).

The states are H (α helix), G (3-10 helix), I (π helix), E (strand), B (lone bridge) and `-`. As in mkdssp, a π helix
takes precedence over an α helix. DSSP's turns, bends and polyproline helices are all `-`.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from pipeline.arrays import Ints, Mask
from pipeline.structure.atoms import MAX_PEPTIDE_BOND_LENGTH, compute_distances
from pipeline.structure.chain import Chain
from pipeline.structure.neighbours import find_neighbours

_BACKBONE_ATOM_NAMES = (b"N", b"CA", b"C", b"O")
_MAX_BONDED_CA_DISTANCE = 9.0  # Å between the Cα atoms
_COUPLING = 0.42 * 0.20 * 332  # the partial charges, in kcal Å / mol
_MAX_BOND_ENERGY = -0.5  # kcal / mol


def filter_complete_backbone(chain: Chain) -> Mask:
    """Return the (residues,) mask of the residues that have N, CA, C and O."""
    return np.bincount(chain.atom_residues[np.isin(chain.atom_names, _BACKBONE_ATOM_NAMES)], minlength=len(chain)) == 4


def annotate_secondary_structure(chain: Chain) -> str:
    """Return one character of `HGIEB-` per residue."""
    return _run_dssp(chain)[0]


def count_bridges(chain: Chain) -> tuple[int, int]:
    """Return the numbers of parallel and of antiparallel β bridges."""
    ladders = _run_dssp(chain)[1]
    parallel_count = sum(ladder.bridge_count for ladder in ladders if ladder.is_parallel)
    return parallel_count, sum(ladder.bridge_count for ladder in ladders) - parallel_count


@lru_cache(maxsize=1)  # shared by the store, the solubility model and every parameter set of KluDo
def _run_dssp(chain: Chain) -> tuple[str, list[_Ladder]]:
    backbone = _Backbone(chain)
    states = np.full(len(chain), b"-")
    ladders = _find_ladders(backbone)
    for ladder in ladders:
        for first, last in (ladder.first_strand, ladder.second_strand):
            strand = states[first : last + 1]
            strand[strand != b"E"] = b"E" if ladder.bridge_count > 1 else b"B"

    for state, pitch, replaceable in ((b"H", 4, b"-BEH"), (b"G", 3, b"-G"), (b"I", 5, b"-HI")):
        starts = np.arange(len(chain) - pitch)
        turns = backbone.filter_bonded(starts, starts + pitch) & backbone.filter_unbroken(starts, starts + pitch)
        # A minimal helix is two consecutive turns.
        helices = np.flatnonzero(turns[:-1] & turns[1:])[:, None] + np.arange(1, pitch + 1)
        is_free = np.isin(states[helices], np.frombuffer(replaceable, "S1")).all(axis=1)
        states[helices[is_free]] = state
    return states.tobytes().decode(), ladders


class _Backbone:
    """A chain's hydrogen bonds and breaks."""

    def __init__(self, chain: Chain) -> None:
        nitrogens, _, carbons, oxygens = (chain.get_atom_positions(name) for name in _BACKBONE_ATOM_NAMES)
        is_complete = filter_complete_backbone(chain)
        is_linked = (
            is_complete[:-1]
            & is_complete[1:]
            & (compute_distances(carbons[:-1], nitrogens[1:]) <= MAX_PEPTIDE_BOND_LENGTH)
        )
        self._fragment_indices = np.concatenate(([0], (~is_linked).cumsum()))

        starts, acceptors = find_neighbours(chain.alpha_carbons, _MAX_BONDED_CA_DISTANCE)
        donors = np.repeat(np.arange(len(chain)), np.diff(starts))
        self.close_pairs = donors, acceptors

        can_donate = is_complete & (np.frombuffer(chain.sequence.encode(), "S1") != b"P")
        can_donate[0] = False
        is_candidate = can_donate[donors] & is_complete[acceptors] & (donors != acceptors + 1)
        donors, acceptors = donors[is_candidate], acceptors[is_candidate]
        with np.errstate(divide="ignore", invalid="ignore"):
            # The hydrogen lies 1 Å from its nitrogen, opposite to the preceding carbonyl.
            carbonyls = (carbons - oxygens) / compute_distances(carbons, oxygens)[:, None]
            n, h = nitrogens[donors], nitrogens[donors] + carbonyls[donors - 1]
            c, o = carbons[acceptors], oxygens[acceptors]
            energies = (
                1 / compute_distances(o, n)
                + 1 / compute_distances(c, h)
                - 1 / compute_distances(o, h)
                - 1 / compute_distances(c, n)
            )
        energies = np.round(_COUPLING * energies, 3)

        # Each donor keeps its two strongest bonds.
        bonds = np.flatnonzero(energies < _MAX_BOND_ENERGY)
        bonds = bonds[np.lexsort((energies[bonds], donors[bonds]))]
        ranks = np.arange(len(bonds)) - np.searchsorted(donors[bonds], donors[bonds])
        self._acceptors = np.full((2, len(chain)), -1)
        self._acceptors[ranks[ranks < 2], donors[bonds[ranks < 2]]] = acceptors[bonds[ranks < 2]]

    def __len__(self) -> int:
        return len(self._fragment_indices)

    def filter_bonded(self, acceptors: Ints, donors: Ints) -> Mask:
        """Mark the pairs in which the acceptor's C=O has a hydrogen bond to the donor's N-H."""
        return (self._acceptors[0, donors] == acceptors) | (self._acceptors[1, donors] == acceptors)

    def filter_unbroken(self, first: Ints | int, last: Ints | int) -> Mask:
        """Mark the residue ranges from `first` to `last` that contain no chain break."""
        return self._fragment_indices[first] == self._fragment_indices[last]


@dataclass
class _Ladder:
    is_parallel: bool
    first_strand: tuple[int, int]  # the first and last residue of the strand that comes first in the chain
    second_strand: tuple[int, int]
    bridge_count: int = 1

    def compute_gaps(self, later: _Ladder) -> tuple[int, int]:
        """Return the index difference along each strand from the end of this ladder to the start of `later`."""
        second_gap = (
            later.second_strand[0] - self.second_strand[1]
            if self.is_parallel
            else self.second_strand[0] - later.second_strand[1]
        )
        return later.first_strand[0] - self.first_strand[1], second_gap

    def join(self, later: _Ladder) -> _Ladder:
        second_strand = (
            min(self.second_strand[0], later.second_strand[0]),
            max(self.second_strand[1], later.second_strand[1]),
        )
        return _Ladder(
            self.is_parallel,
            (self.first_strand[0], later.first_strand[1]),
            second_strand,
            self.bridge_count + later.bridge_count,
        )


def _find_bridges(backbone: _Backbone) -> list[_Ladder]:
    """Return each β bridge as a ladder of length 1, in chain order."""
    i, j = backbone.close_pairs
    is_interior = (i > 0) & (j >= i + 3) & (j < len(backbone) - 1)
    i, j = i[is_interior], j[is_interior]
    filter_bonded = backbone.filter_bonded
    parallel = filter_bonded(i - 1, j) & filter_bonded(j, i + 1) | filter_bonded(j - 1, i) & filter_bonded(i, j + 1)
    antiparallel = filter_bonded(i, j) & filter_bonded(j, i) | filter_bonded(i - 1, j + 1) & filter_bonded(j - 1, i + 1)
    is_bridge = (
        (parallel | antiparallel) & backbone.filter_unbroken(i - 1, i + 1) & backbone.filter_unbroken(j - 1, j + 1)
    )
    bridges = sorted(zip(i[is_bridge].tolist(), j[is_bridge].tolist(), parallel[is_bridge].tolist(), strict=True))
    return [_Ladder(is_parallel, (first, first), (second, second)) for first, second, is_parallel in bridges]


def _find_ladders(backbone: _Backbone) -> list[_Ladder]:
    """Return the runs of bridges, joined across bulges of up to one residue on one strand and four on the other."""
    open_ladders: list[_Ladder] = []
    closed_ladders: list[_Ladder] = []
    for bridge in _find_bridges(backbone):
        closed_ladders += [ladder for ladder in open_ladders if ladder.compute_gaps(bridge)[0] > 5]
        open_ladders = [ladder for ladder in open_ladders if ladder.compute_gaps(bridge)[0] <= 5]
        for index, ladder in enumerate(open_ladders):
            first_gap, second_gap = ladder.compute_gaps(bridge)
            is_within_bulge = first_gap > 0 and 0 <= second_gap <= 5 and min(first_gap, second_gap) <= 2
            if ladder.is_parallel == bridge.is_parallel and is_within_bulge:
                joined = ladder.join(bridge)
                if backbone.filter_unbroken(*joined.first_strand) and backbone.filter_unbroken(*joined.second_strand):
                    open_ladders[index] = joined
                    break
        else:
            open_ladders.append(bridge)
    return closed_ladders + open_ladders
