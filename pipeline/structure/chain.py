"""A protein chain as arrays."""

import hashlib
import io
import zlib
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from pipeline.arrays import Floats, Ints, Mask, Names
from pipeline.structure.amino_acids import get_atomic_mass, get_hydrophobicity, get_one_letter_code

_STEPS_PER_ANGSTROM = 1000
_ALANINE_ATOM_COUNT = 5
_MIN_SIDE_CHAIN_FRACTION = 0.25  # of the residues; every training chain has more than a third


@dataclass(frozen=True, eq=False)
class Chain:
    """The heavy atoms of one conformer of a protein chain. Every residue has an atom named CA.

    Residues are addressed by index, from 0. Their author labels are only for display: they can skip, descend
    and repeat.
    """

    residue_names: Names  # (residues,)
    residue_numbers: Ints  # (residues,)
    insertion_codes: Names  # (residues,), empty where there is none
    b_values: Floats  # (residues,), of the Cα atom; pLDDT in a predicted model
    atom_residues: Ints  # (atoms,), ascending residue indices
    atom_names: Names  # (atoms,)
    coordinates: Floats  # (atoms, 3), in Å, to three decimals
    is_predicted: bool = False  # inferred from the file, so not part of the checksum or the packed form

    def __len__(self) -> int:
        return len(self.residue_names)

    @cached_property
    def labels(self) -> list[str]:
        """Each residue's author number and insertion code, such as `-3` or `52A`."""
        pairs = zip(self.residue_numbers.tolist(), self.insertion_codes.tolist(), strict=True)
        return [f"{number}{code.decode()}" for number, code in pairs]

    @cached_property
    def sequence(self) -> str:
        """One letter per residue. A modified residue has the letter of its parent."""
        return "".join(map(get_one_letter_code, self.residue_names.tolist()))

    @cached_property
    def hydrophobicity(self) -> Floats:
        """The (residues,) Kyte-Doolittle indices."""
        return np.fromiter(map(get_hydrophobicity, self.sequence), float, len(self))

    @cached_property
    def alpha_carbons(self) -> Floats:
        """The (residues, 3) Cα positions in Å."""
        return self.get_atom_positions(b"CA")

    @cached_property
    def has_side_chains(self) -> bool:
        """Whether at least a quarter of the residues have more atoms than alanine."""
        return bool(np.mean(np.bincount(self.atom_residues) > _ALANINE_ATOM_COUNT) >= _MIN_SIDE_CHAIN_FRACTION)

    @cached_property
    def atom_masses(self) -> Floats:
        """The (atoms,) masses in daltons."""
        return np.array([get_atomic_mass(name) for name in self.atom_names.tolist()])

    @cached_property
    def residue_centres(self) -> Floats:
        """The (residues, 3) centres of mass in Å."""
        moments = [np.bincount(self.atom_residues, self.atom_masses * axis) for axis in self.coordinates.T]
        return np.column_stack(moments) / np.bincount(self.atom_residues, self.atom_masses)[:, None]

    @cached_property
    def radius_of_gyration(self) -> float:
        """The root mean square distance of the atoms from their centre of mass, in Å."""
        offsets = self.coordinates - np.average(self.coordinates, axis=0, weights=self.atom_masses)
        return float(np.sqrt((offsets**2).sum() / len(offsets)))

    def get_atom_positions(self, atom_name: bytes) -> Floats:
        """Return the (residues, 3) positions of the atom `atom_name` in Å, with NaN for the residues that lack it."""
        is_selected = self.atom_names == atom_name
        positions = np.full((len(self), 3), np.nan)
        positions[self.atom_residues[is_selected]] = self.coordinates[is_selected]
        return positions

    def select(self, residue_mask: Mask) -> Chain:
        """Return a chain with only the residues that the (residues,) `residue_mask` marks."""
        atom_mask = residue_mask[self.atom_residues]
        return replace(
            self,
            residue_names=self.residue_names[residue_mask],
            residue_numbers=self.residue_numbers[residue_mask],
            insertion_codes=self.insertion_codes[residue_mask],
            b_values=self.b_values[residue_mask],
            atom_residues=(residue_mask.cumsum() - 1)[self.atom_residues[atom_mask]],
            atom_names=self.atom_names[atom_mask],
            coordinates=self.coordinates[atom_mask],
        )

    def compute_checksum(self) -> str:
        """Return the SHA-256 of the residues and atoms, which is independent of the file format. It is stored."""
        digest = hashlib.sha256()
        for array in self._encode_arrays():
            digest.update(array.tobytes())
        return digest.hexdigest()

    def pack(self) -> bytes:
        """Serialise the chain for the database, as seven consecutive `.npy` arrays compressed with zlib."""
        stream = io.BytesIO()
        for array in self._encode_arrays():
            np.save(stream, array)
        return zlib.compress(stream.getvalue(), 1)

    @classmethod
    def unpack(cls, packed: bytes, is_predicted: bool = False) -> Chain:
        stream = io.BytesIO(zlib.decompress(packed))
        names, numbers, codes, b_values, atom_counts, atom_names, planes = (np.load(stream) for _ in range(7))
        zigzag = np.ascontiguousarray(planes.T).view("<i4").reshape(-1, 3)
        steps = (zigzag >> 1) ^ -(zigzag & 1)
        return cls(
            residue_names=names,
            residue_numbers=numbers,
            insertion_codes=codes,
            b_values=b_values,
            atom_residues=np.repeat(np.arange(len(names)), atom_counts),
            atom_names=atom_names,
            coordinates=steps.cumsum(axis=0) / _STEPS_PER_ANGSTROM,
            is_predicted=is_predicted,
        )

    def _encode_arrays(self) -> list[np.ndarray]:
        # Coordinates are delta-encoded, zigzag-encoded and split into byte planes, which compresses well.
        steps = np.diff(np.rint(self.coordinates * _STEPS_PER_ANGSTROM), axis=0, prepend=0).astype("<i4", order="C")
        zigzag = (steps << 1) ^ (steps >> 31)
        return [
            self.residue_names.astype("S8"),
            self.residue_numbers.astype("<i4"),
            self.insertion_codes.astype("S1"),
            self.b_values.astype("<f4"),
            np.bincount(self.atom_residues).astype("<i4"),
            self.atom_names.astype("S8"),
            np.ascontiguousarray(zigzag.view(np.uint8).reshape(-1, 4).T),
        ]
