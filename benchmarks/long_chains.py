"""Building a very long chain out of real ones, since the labelled sets stop at 1,287 residues."""

from collections.abc import Iterable
from pathlib import Path

import gemmi
import numpy as np
from scipy.spatial import KDTree


def write_long_chain(sources: Iterable[Path], length: int, destination: Path, seed: int = 0) -> None:
    """Dock the sources' chains onto a growing lump, each from a random side, and number them as one chain."""
    random = np.random.default_rng(seed)
    joined, placed = gemmi.Chain("A"), np.empty((0, 3))
    for source in sources:
        structure = gemmi.read_structure(str(source))
        residues = list(structure[0][0])[: length - len(joined)]
        if not residues:
            break
        points = np.array([atom.pos.tolist() for residue in residues for atom in residue])
        shift = -points.mean(axis=0)
        if len(placed):
            direction = random.normal(size=3)
            direction /= np.linalg.norm(direction)
            shift += 400 * direction
            tree = KDTree(placed)
            while (gap := tree.query(points + shift)[0].min()) > 2.6:
                shift -= (gap - 2.5) * direction
        placed = np.vstack([placed, points + shift])
        for residue in residues:
            residue.seqid = gemmi.SeqId(len(joined) + 1, " ")
            for atom in residue:
                atom.pos += gemmi.Position(*shift)
            joined.add_residue(residue)
    model, result = gemmi.Model(1), gemmi.Structure()
    model.add_chain(joined)
    result.add_model(model)
    result.setup_entities()
    result.make_mmcif_document().write_file(str(destination))
