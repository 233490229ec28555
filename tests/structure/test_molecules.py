"""Which atoms form a residue, and which residues form a chain."""

import numpy as np
import pytest

from tests.helpers import overwrite_columns, read_atom_lines, read_example_chain
from tests.structure import rewrites
from tests.structure.rewrites import (
    get_checksums,
    get_name,
    get_number,
    read_data,
    renumber,
    set_chain_id,
    set_position,
    translate,
    write_mmcif,
    write_models,
)

LINES = read_atom_lines("1pdo")
COPY = translate(LINES, 60)
OTHER = read_atom_lines("2gu3")
CHECKSUM, COPY_CHECKSUM, OTHER_CHECKSUM = (
    read_data(lines).chains["A"].compute_checksum() for lines in (LINES, COPY, OTHER)
)
DEPOSITED_HEADER = "_entry.id 1PDO\n_exptl.method 'X-RAY DIFFRACTION'"
COPIES = {
    "with TER": [*LINES, "TER", *COPY, "TER"],
    "with one TER": [*LINES, "TER", *COPY],
    "without TER": LINES + COPY,
    "side chains last": rewrites.move_side_chains_last(LINES + COPY),
    "mmCIF": write_mmcif(LINES + COPY),
    "mmCIF assembly of an entry": write_mmcif(LINES + COPY, header=DEPOSITED_HEADER),
    "assembly operators": ["REMARK 350   BIOMT1   2  1.000000", *write_models(LINES, COPY)],
}


@pytest.mark.parametrize("variant", COPIES)
def test_copies_under_one_id_are_separate_chains(variant):
    assert get_checksums(read_data(COPIES[variant])) == {"A": CHECKSUM, "A-2": COPY_CHECKSUM}


def test_different_proteins_under_one_id_are_separate_chains():
    assert get_checksums(read_data(LINES + OTHER)) == {"A": CHECKSUM, "A-2": OTHER_CHECKSUM}


def test_copy_may_have_residues_that_the_first_lacks():
    first = [line for line in LINES if get_number(line) > 20]
    second = [line for line in COPY if get_number(line) not in range(10, 21)]
    assert [len(chain) for chain in read_data(first + second).chains.values()] == [110, 118]


def test_consecutively_numbered_copies_are_separate_chains():
    chains = read_data(renumber(LINES + COPY, 1)).chains
    assert [chain.sequence for chain in chains.values()] == [read_example_chain("1pdo_A").sequence] * 2


def test_renumbered_gap_with_ter_does_not_split_a_chain():
    before = renumber([line for line in LINES if get_number(line) < 50], 1)
    after = renumber([line for line in LINES if get_number(line) > 70], 49)
    assert list(read_data([*before, "TER", *after]).chains) == ["A"]


def test_fusion_numbering_does_not_split_a_chain():
    gapped = [line for line in LINES if get_number(line) not in (40, 80)]
    lines = [overwrite_columns(line, 22, "10") if 40 < get_number(line) < 80 else line for line in gapped]
    assert [len(chain) for chain in read_data(lines).chains.values()] == [127]


def test_only_an_assembly_file_has_its_copies_in_models():
    assert get_checksums(read_data(write_models(LINES, COPY), "1pdo.pdb1")) == {"A": CHECKSUM, "A-2": COPY_CHECKSUM}
    assert get_checksums(read_data(write_models(LINES, COPY), "poses.pdb")) == {"A": CHECKSUM}
    conformer = translate(LINES[:500], 0.3) + LINES[500:]
    assert get_checksums(read_data(write_models(LINES, conformer), "ensemble.pdb1")) == {"A": CHECKSUM}


@pytest.mark.parametrize("write", [write_models, write_mmcif])
def test_models_with_other_sequences_are_further_chains(write):
    mutant = [overwrite_columns(line, 17, "UNK") if get_number(line) == 50 else line for line in LINES]
    entry = read_data(write(LINES, COPY, OTHER, mutant, translate(OTHER, 1), LINES[:500]))
    assert list(entry.chains) == ["A", "A-3", "A-4"]
    assert entry.chains["A"].compute_checksum() == CHECKSUM
    assert entry.chains["A-3"].compute_checksum() == OTHER_CHECKSUM
    assert entry.model_count == 6


@pytest.mark.parametrize("write", [write_models, write_mmcif])
def test_later_model_keeps_an_unused_chain_id(write):
    entry = read_data(write(LINES, COPY + set_chain_id(OTHER, "B")))
    assert get_checksums(entry) == {"A": CHECKSUM, "B": OTHER_CHECKSUM}


def test_concatenated_files_with_one_chain_id_give_both_proteins():
    assert get_checksums(read_data([*LINES, "END", *OTHER, "END"])) == {"A": CHECKSUM, "A-2": OTHER_CHECKSUM}


@pytest.mark.parametrize("write", [list, write_mmcif])
def test_side_chains_may_follow_all_backbones(write):
    lines = rewrites.move_side_chains_last(LINES + set_chain_id(COPY, "B"))
    assert get_checksums(read_data(write(lines))) == {"A": CHECKSUM, "B": COPY_CHECKSUM}


def test_modified_residues_may_follow_the_ter_record():
    modified = rewrites.set_record_type([line for line in LINES if get_number(line) in (2, 50, 51)], "HETATM")
    others = [line for line in LINES if get_number(line) not in (2, 50, 51)]
    assert get_checksums(read_data([*others, "TER", *modified, "END"])) == {"A": CHECKSUM}


DUPLICATES = {
    "every record twice": [line for line in LINES for _ in range(2)],
    "a repeated block": LINES[:600] + LINES[400:],
    "a conformer without its id": [*LINES[:2], *translate(LINES[1:2], 0.3), *LINES[2:]],
    "second conformers last": [
        overwrite_columns(line, 16, id_) for id_, part in (("A", LINES), ("B", COPY)) for line in part
    ],
}


@pytest.mark.parametrize("variant", DUPLICATES)
def test_duplicate_atoms_are_read_once(variant):
    assert get_checksums(read_data(DUPLICATES[variant])) == {"A": CHECKSUM}


def test_successive_residues_may_share_label_and_name():
    sequence = read_example_chain("1pdo_A").sequence
    number = 2 + next(index for index in range(len(sequence)) if sequence[index] == sequence[index + 1])
    lines = [overwrite_columns(line, 22, f"{number:4}") if get_number(line) == number + 1 else line for line in LINES]
    assert read_data(lines).chains["A"].sequence == sequence


@pytest.mark.parametrize("write", [list, write_mmcif])
@pytest.mark.parametrize("placeholder", [(0, 0, 0), (9999.999,) * 3, (-999.999,) * 3, (-12.5, 3.25, 8)])
def test_placeholder_atoms_are_dropped(placeholder, write):
    def is_unknown(line):
        return get_name(line) not in rewrites.BACKBONE_NAMES or get_number(line) in range(50, 55)

    lines = [set_position(line, placeholder) if is_unknown(line) else line for line in LINES]
    expected = get_checksums(read_data([line for line in LINES if not is_unknown(line)]))
    assert get_checksums(read_data(write(lines))) == expected


@pytest.mark.parametrize("row", [0, 1, 500])
def test_real_atom_at_the_origin_is_kept(row):
    chain = read_data(translate(LINES, -rewrites.get_position(LINES[row]))).chains["A"]
    np.testing.assert_array_equal(chain.atom_names, read_example_chain("1pdo_A").atom_names)
