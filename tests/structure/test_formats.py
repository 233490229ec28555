"""PDBQT, PQR, BinaryCIF, and PDB records whose fields overflow their columns."""

from dataclasses import replace

import msgpack
import numpy as np
import pytest

from pipeline.errors import InputError, LimitError
from pipeline.structure.reading import read_entry
from tests.helpers import (
    ODD_ENTRIES,
    SHARED,
    build_labels,
    get_example_path,
    needs_shared,
    overwrite_columns,
    read_atom_lines,
    read_example_chain,
    read_example_text,
)
from tests.structure import rewrites
from tests.structure.rewrites import get_checksums, get_name, get_number, read_data, renumber, set_chain_id

LINES = read_atom_lines("1pdo")
CHAIN = read_example_chain("1pdo_A")
PQR_WRITERS = {
    "fixed columns": rewrites.write_pqr,
    "padded columns": rewrites.write_padded_pqr,
    "single spaces": rewrites.write_spaced_pqr,
    "tabs": lambda lines: rewrites.write_spaced_pqr(lines, "\t"),
}


@pytest.mark.parametrize("chain_id", ["A", " ", "1"])
@pytest.mark.parametrize("layout", PQR_WRITERS)
def test_pqr_has_the_same_atoms_and_no_b_values(layout, chain_id):
    chain = read_example_chain("1a0j_A")  # has insertion codes
    text = "\n".join(PQR_WRITERS[layout](set_chain_id(read_atom_lines("1a0j", "A"), chain_id)))
    expected = replace(chain, b_values=np.zeros(len(chain))).compute_checksum()
    assert get_checksums(read_data(text)) == {chain_id.strip() or "A": expected}


@pytest.mark.parametrize("layout", PQR_WRITERS)
def test_pqr_chain_id_may_touch_the_residue_number(layout):
    assert read_data(PQR_WRITERS[layout](renumber(LINES, 950))).chains["A"].labels == build_labels(950, 1078)


@pytest.mark.parametrize("layout", ["fixed columns", "padded columns"])
def test_charmm_patch_names_do_not_split_residues(layout):
    lines = [overwrite_columns(line, 16, "NTER") for line in LINES[:2]] + LINES[2:]
    chain = read_data(PQR_WRITERS[layout](lines)).chains["A"]
    assert chain.sequence == CHAIN.sequence
    np.testing.assert_array_equal(chain.coordinates, CHAIN.coordinates)


def test_pdbqt_charges_are_not_segment_ids():
    gapped = [line for line in LINES if get_number(line) % 30]
    assert get_checksums(read_data(rewrites.write_pdbqt(gapped))) == get_checksums(read_data(gapped))


def test_pdbqt_torsion_tree_is_sorted_into_residues():
    lines = rewrites.write_pdbqt(LINES)
    chain = read_data(["ROOT", *lines[500:], "ENDROOT", "BRANCH 1 2", *lines[:500], "ENDBRANCH 1 2"]).chains["A"]
    assert chain.labels == CHAIN.labels
    assert len(chain.coordinates) == len(CHAIN.coordinates)
    np.testing.assert_allclose(chain.residue_centres, CHAIN.residue_centres)


@pytest.mark.parametrize("chain_id", ["AB", "ABL", "A1", "heavy_chain"])
def test_long_chain_id_shifts_the_columns(chain_id):
    assert get_checksums(read_data(set_chain_id(LINES, chain_id))) == {chain_id: CHAIN.compute_checksum()}


SHIFTED_RECORDS = {
    "six-digit serial numbers": [f"ATOM  {99_500 + index:5}{line[11:]}" for index, line in enumerate(LINES)],
    "no column for the chain id": set_chain_id(LINES, ""),
    "a garbled ligand": [*LINES, overwrite_columns(LINES[0], 12, "C1  A1LAB ?? 1 x")],
    "no-break spaces": [line.replace(" ", "\N{NO-BREAK SPACE}") for line in LINES],
    "byte order marks": ["\N{BYTE ORDER MARK}" + line for line in LINES],
    "indented records": [" " + line for line in LINES],
    "four decimals": [
        line[:30] + "".join(f"{value:10.4f}" for value in rewrites.get_position(line)) + line[54:] for line in LINES
    ],
}


@pytest.mark.parametrize("variant", SHIFTED_RECORDS)
def test_shifted_records_give_the_same_chain(variant):
    assert get_checksums(read_data(SHIFTED_RECORDS[variant])) == {"A": CHAIN.compute_checksum()}


@pytest.mark.parametrize("offset", [-1020, 9970])
def test_coordinates_may_overflow_their_columns(offset):
    chain = read_data(rewrites.translate(LINES, offset)).chains["A"]
    np.testing.assert_allclose(chain.coordinates, CHAIN.coordinates + offset, atol=1e-6)


def test_record_within_a_line_is_not_dropped_silently():
    with pytest.raises(InputError, match="does not start its line"):
        read_data([LINES[0] + LINES[1], *LINES[2:]])


def test_unparsable_record_is_quoted():
    with pytest.raises(InputError, match=r"'ATOM 7 CA 1\.0 2\.0 3\.0' has shifted columns"):
        read_data([*LINES, "ATOM 7 CA 1.0 2.0 3.0", "END"])


@pytest.mark.parametrize("chain_id", ["A", " "])
@pytest.mark.parametrize("number_format", rewrites.OVERFLOW_FORMATS)
def test_residue_numbers_continue_after_9999(number_format, chain_id):
    lines = renumber(set_chain_id(LINES, chain_id), 9950, rewrites.OVERFLOW_FORMATS[number_format])
    chains = read_data(lines).chains
    assert list(chains) == ["A"]
    assert chains["A"].labels == build_labels(9950, 10078)
    np.testing.assert_array_equal(chains["A"].coordinates, CHAIN.coordinates)


@pytest.mark.parametrize("number_format", rewrites.OVERFLOW_FORMATS)
def test_each_copy_overflows_separately(number_format):
    copies = [rewrites.translate(LINES[:200], offset) for offset in (0, 60)]
    lines = [line for copy in copies for line in renumber(copy, 9990, rewrites.OVERFLOW_FORMATS[number_format])]
    first, second = read_data(lines).chains.values()
    assert first.labels == second.labels == build_labels(9990, 9989 + len(first))


def test_residue_numbers_may_overflow_into_the_chain_column():
    lines = [line[:21] + line[22:] for line in renumber(LINES, 9950, "{:5} ".format)]
    assert read_data(lines).chains["A"].labels == build_labels(9950, 10078)


@pytest.mark.parametrize("number_format", ["hybrid-36", "OpenMM hexadecimal", "VMD hexadecimal"])
def test_chain_may_start_after_9999_and_precede_a_decimal_chain(number_format):
    lines = renumber(LINES, 10_020, rewrites.OVERFLOW_FORMATS[number_format])
    chains = read_data(lines + renumber(set_chain_id(LINES, "B"), 2710)).chains
    assert chains["A"].labels == build_labels(10_020, 10_148)
    assert chains["B"].labels == build_labels(2710, 2838)


@pytest.mark.parametrize("entry_name", ["1a8o", "1lcd"])
def test_binary_cif_equals_its_mmcif_twin(entry_name):
    entry, expected = (
        read_data(rewrites.write_binary_cif(read_example_text(entry_name))),
        read_entry(get_example_path(entry_name)),
    )
    assert get_checksums(entry) == get_checksums(expected)
    assert entry.header_id == expected.header_id
    assert entry.title == expected.title
    assert entry.experimental_method == expected.experimental_method


def test_truncated_binary_cif_is_refused():
    with pytest.raises(InputError, match="BinaryCIF"):
        read_data(rewrites.write_binary_cif(read_example_text("1a8o"))[:-100])


def test_binary_cif_cannot_expand_without_limit():
    message = rewrites.build_binary_cif(read_example_text("1a8o"))
    message["dataBlocks"][0]["categories"][0]["rowCount"] = 2_000_000_000
    with pytest.raises(LimitError, match="expands"):
        read_data(msgpack.packb(message))


def test_long_label_asym_id_is_read():
    text = rewrites.write_mmcif([line for line in LINES if get_name(line) == "CA"]).replace(" A A ", " heavy_chain A ")
    assert read_data(text).chains["A"].labels == CHAIN.labels


@needs_shared
def test_real_binary_cif_equals_its_mmcif_twin():
    entry, expected = read_entry(SHARED / "cases/1gbt.bcif.gz"), read_entry(ODD_ENTRIES / "1GBT.cif.gz")
    assert get_checksums(entry) == get_checksums(expected)
    assert entry.full_sequences == expected.full_sequences
    assert entry.title == expected.title


@needs_shared
def test_real_pdbqt_receptor_is_one_chain():
    chains = read_entry(SHARED / "cases/vina_receptor.pdbqt.gz").chains
    assert {name: len(chain) for name, chain in chains.items()} == {"A": 148}
