"""Collecting the protein molecules of a file's models, and giving each a chain name."""

from collections.abc import Container, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import count, product
from string import ascii_uppercase

import numpy as np

from pipeline.errors import InputError, LimitError
from pipeline.structure.amino_acids import get_one_letter_code
from pipeline.structure.atoms import Atoms, compute_distances, get_alpha_carbons, get_label_keys
from pipeline.structure.identifiers import BLANK_CHAIN_NAME
from pipeline.structure.molecules import split_molecules
from pipeline.structure.parsed_file import Model, ParsedFile
from pipeline.structure.selection import select_protein
from pipeline.structure.simulation import unwrap_periodic_box

MAX_CHAIN_COUNT = 20_000
_MIN_SHARED_RESIDUE_SHARE = 0.9
_RIGID_TOLERANCE = 0.02  # Å
_MIN_COPY_DISPLACEMENT = 3.0  # Å; successive layers of a fibril are 4.7 Å apart


@dataclass(frozen=True)
class Molecule:
    chain_id: str  # the author's
    atoms: Atoms
    error: str = ""  # why the atoms cannot be used

    @cached_property
    def alpha_carbons(self) -> Atoms:
        return get_alpha_carbons(self.atoms)

    @cached_property
    def sequence(self) -> str:
        return "".join(map(get_one_letter_code, self.alpha_carbons["residue_name"].tolist()))

    @cached_property
    def letter_by_label(self) -> dict[int, str]:
        return dict(zip(get_label_keys(self.alpha_carbons).tolist(), self.sequence, strict=True))


def collect_molecules(parsed: ParsedFile, is_deposited: bool) -> dict[str, Molecule]:
    """Return the first model's molecules by chain name, then those of later models that are not frames of them."""
    molecules: dict[str, Molecule] = {}
    first_by_name: dict[str, Molecule] = {}
    seen_sequences: set[tuple[str, str]] = set()
    box = np.array(parsed.cell.orth.mat.tolist()).T
    chain_count = 0
    for model_number, model in parsed.models:
        molecules_by_id = _extract_molecules(model, box, is_deposited)
        chain_count += max(len(model), sum(map(len, molecules_by_id.values())))
        if chain_count > MAX_CHAIN_COUNT:
            raise LimitError(f"more than the limit of {MAX_CHAIN_COUNT:,} chains")
        for name, molecule in _name_molecules(molecules_by_id):
            if (first := first_by_name.setdefault(name, molecule)) is not molecule:
                key = (name, molecule.sequence)
                is_copy = parsed.is_assembly and _is_symmetry_copy(molecule, first)
                if not is_copy and (key in seen_sequences or _is_frame(molecule, first)):
                    continue
                seen_sequences.add(key)
            molecules[_find_free_name(name, model_number, molecules) if name in molecules else name] = molecule
    return molecules


def _extract_molecules(model: Model, box: np.ndarray, is_deposited: bool) -> dict[str, list[Molecule]]:
    """Return the molecules by author chain id. The cell of a deposited entry is not a periodic box."""
    if len(model) > MAX_CHAIN_COUNT:
        raise LimitError(f"more than the limit of {MAX_CHAIN_COUNT:,} chains")
    molecules = {}
    for chain_id, atoms in model.items():
        try:
            protein = select_protein(atoms)
        except InputError as error:
            molecules[chain_id] = [Molecule(chain_id, atoms, str(error))]
            continue
        if not len(protein):
            continue
        if not is_deposited:
            unwrap_periodic_box(protein, box)
        molecules[chain_id] = [
            Molecule(chain_id, part) for part in split_molecules(protein, bool(chain_id), is_deposited)
        ]
    return molecules


def _name_molecules(molecules: dict[str, list[Molecule]]) -> Iterator[tuple[str, Molecule]]:
    """Name the molecules that share a chain id by their segment ids, or else `A`, `A-2` and so on.

    Those without a chain id take the free letters instead.
    """
    used_names = set(molecules)
    letters = ("".join(letters) for length in count(1) for letters in product(ascii_uppercase, repeat=length))
    for chain_id, parts in molecules.items():
        if len(parts) == 1:  # a blank id is shown as A, unless that would merge two chains
            yield chain_id or ("_" if BLANK_CHAIN_NAME in molecules else BLANK_CHAIN_NAME), parts[0]
            continue
        if len(molecules.get("", ())) == 1:
            used_names |= {BLANK_CHAIN_NAME, "_"}
        segments = [part.atoms["segment"][0].decode() for part in parts]
        has_segments = all(segments) and len(
            {name for name in segments if name == chain_id or name not in used_names}
        ) == len(parts)
        for index, (segment, part) in enumerate(zip(segments, parts, strict=True)):
            if has_segments:
                name = segment
            elif chain_id:
                name = _find_free_name(chain_id, index + 1, used_names) if index else chain_id
            else:
                name = next(letter for letter in letters if letter not in used_names)
            used_names.add(name)
            yield name, part


def _find_free_name(name: str, first_suffix: int, used_names: Container[str]) -> str:
    return next(candidate for suffix in count(first_suffix) if (candidate := f"{name}-{suffix}") not in used_names)


def _is_frame(molecule: Molecule, first: Molecule) -> bool:
    """Test whether `molecule` has the sequence of `first`, or differs only in which residues are observed."""
    shared_labels = [label for label in molecule.letter_by_label if label in first.letter_by_label]
    return molecule.sequence == first.sequence or (
        len(shared_labels) >= _MIN_SHARED_RESIDUE_SHARE * len(molecule.sequence)
        and all(molecule.letter_by_label[label] == first.letter_by_label[label] for label in shared_labels)
    )


def _is_symmetry_copy(molecule: Molecule, first: Molecule) -> bool:
    """Test whether `molecule` is `first`, moved elsewhere as a rigid body."""
    current, original = molecule.alpha_carbons["position"], first.alpha_carbons["position"]
    if len(current) != len(original) or not len(current):
        return False
    radii, first_radii = (compute_distances(positions, positions.mean(axis=0)) for positions in (current, original))
    is_rigid = np.abs(radii - first_radii).max() < _RIGID_TOLERANCE
    return bool(is_rigid and compute_distances(current, original).mean() > _MIN_COPY_DISPLACEMENT)
