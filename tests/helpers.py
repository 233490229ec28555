"""What tests share, apart from fixtures."""

import csv
import gzip
import io
import os
import shutil
import sys
import tarfile
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path

import numpy as np
import pytest
from hypothesis import strategies as st

from pipeline.domains.chopping import parse_ted
from pipeline.examples import STRUCTURES
from pipeline.references.locating import Locator
from pipeline.structure.reading import read_entry
from tests.corpus import CORPUS, SHARED

CHOPBOARD = Path(sys.executable).with_name("chopboard")
ODD_ENTRIES = SHARED / "entries/odd"
needs_shared = pytest.mark.skipif(not CORPUS.exists(), reason="needs the labelled corpus")


@dataclass
class CommandResult:
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return list(csv.DictReader(io.StringIO(self.out), delimiter="\t"))

    @property
    def errors(self):
        return [line for line in self.err.splitlines() if line.startswith("error: ")]


def find_program_or_skip(name):
    """An outside program that tests compare with. CI installs them all, so there a missing one is a failure."""
    if path := shutil.which(name):
        return path
    return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")


def get_example_path(entry):
    (path,) = STRUCTURES.glob(f"{entry}.*")
    return path


def read_example_text(entry):
    return gzip.decompress(get_example_path(entry).read_bytes()).decode()


def read_atom_lines(entry, chain=None):
    lines = read_example_text(entry).splitlines()
    return [line for line in lines if line.startswith(("ATOM", "HETATM")) and chain in (None, line[21])]


def write_lines(path, lines):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def write_tar(path, members):
    with tarfile.open(path, "w:gz" if path.suffix == ".gz" else "w") as archive:
        for name, data in members.items():
            header = tarfile.TarInfo(name)
            header.size = len(data)
            archive.addfile(header, io.BytesIO(data))
    return path


def compress_lines(lines):
    return gzip.compress(("\n".join(lines) + "\n").encode(), mtime=0)


def overwrite_columns(line, column, text):
    """A PDB line with text put at a column, counted from 0."""
    return line[:column] + text + line[column + len(text) :]


def build_predicted_lines(entry, disordered):
    """An example's chain A as a predictor would write it, with more confidence in its core."""
    chain = read_example_chain(f"{entry}_A")
    burial = (np.linalg.norm(chain.alpha_carbons[:, None] - chain.alpha_carbons, axis=2) < 12).sum(axis=1)
    plddt = np.where(np.isin(chain.residue_numbers, disordered), 35, 78) + 20 * burial / burial.max()
    by_number = dict(zip(chain.residue_numbers.tolist(), plddt, strict=True))
    atoms = [overwrite_columns(line, 60, f"{by_number[int(line[22:26])]:6.2f}") for line in read_atom_lines(entry, "A")]
    return ["TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION", *atoms]


@cache
def read_example_chain(chain_id):
    entry, name = chain_id.split("_")
    return read_entry(get_example_path(entry)).chains[name]


def keep_atoms(chain, atom_mask):
    """Return `chain` with the atoms in `atom_mask`, and without the residues that have none left."""
    residues, atom_residues = np.unique(chain.atom_residues[atom_mask], return_inverse=True)
    per_residue = ("residue_names", "residue_numbers", "insertion_codes", "b_values")
    return replace(
        chain,
        **{name: getattr(chain, name)[residues] for name in per_residue},
        atom_residues=atom_residues,
        atom_names=chain.atom_names[atom_mask],
        coordinates=chain.coordinates[atom_mask],
    )


def build_labels(first, last):
    return [str(number) for number in range(first, last + 1)]


def parse_chopping(text, labels=tuple(build_labels(1, 1000))):  # noqa: B008
    return Locator(labels).locate_chopping(parse_ted(text))


def build_mutation_strategy(text, alphabet='019-:,;._Aa \t\n"()\0é'):
    """A strategy for fuzzing: the text with a few small edits."""
    edit = st.tuples(st.integers(0, len(text)), st.integers(0, 4), st.text(alphabet, max_size=4))

    def apply(edits):
        result = text
        for start, length, replacement in edits:
            result = result[:start] + replacement + result[start + length :]
        return result

    return st.lists(edit, max_size=4).map(apply)
