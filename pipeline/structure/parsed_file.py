"""What the parser of each format returns."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

import gemmi

from pipeline.arrays import Ints
from pipeline.structure.atoms import Atoms
from pipeline.structure.full_sequence import StatedSequence

NO_ATOMS_MESSAGE = "no atoms found; is it a PDB or mmCIF file?"
TRUNCATED_MESSAGE = "the file is cut short: it ends among its atom records"
HEADER_BYTES = 1 << 18

type Model = dict[str, Atoms]  # by author chain id, in file order


@dataclass(frozen=True)
class ParsedFile:
    header: bytes  # the start of the file, as text
    header_id: str
    title: str
    experimental_method: str
    cell: gemmi.UnitCell
    model_count: int
    # Each model with its position in the file, from 1. A model that repeats an earlier one's residues is omitted,
    # unless `is_assembly` is set.
    models: Iterable[tuple[int, Model]]
    # Takes an author chain id and the `row` values of a molecule's Cα atoms.
    get_stated_sequence: Callable[[str, Ints], StatedSequence | None]
    is_assembly: bool = False  # later models may be symmetry copies
