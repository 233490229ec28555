import io
import json
import re
import subprocess
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from Bio import SeqIO
from Bio.PDB import MMCIFParser

from pipeline.domains.chopping import Chopping
from pipeline.exports import coordinates, sequences, tables, viewers
from pipeline.exports.records import ExportRecord
from pipeline.structure.reading import read_entry
from tests.helpers import find_program_or_skip, keep_atoms, read_atom_lines, read_example_chain, write_lines
from tests.structure.rewrites import write_seqres


def build_record(chain, segments, chain_id="1abc_A", **fields):
    entry_id = chain_id.rpartition("_")[0]
    chopping = Chopping.from_segments(segments)
    is_wwpdb = entry_id in ("1abc", "pdb_00011b5f")
    return ExportRecord(
        chain_id,
        entry_id,
        is_wwpdb,
        chain.sequence,
        chain.labels,
        "kludo",
        1,
        chopping,
        packed_atoms=chain.pack(),
        **fields,
    )


def find_pymol_command():
    """Debian's package python3-pymol has only the module, for the system's Python."""
    if Path("/usr/lib/python3/dist-packages/pymol").exists():
        return ["/usr/bin/python3", "-I", "-m", "pymol"]
    return [find_program_or_skip("pymol")]


def read_fasta(record):
    return list(SeqIO.parse(io.StringIO("".join(sequences.format_fasta([record]))), "fasta"))


@pytest.mark.parametrize("chain_id", ["1a0j_A", "1a8o_A", "3fhk_A"])  # insertion codes, MSE, negative numbers
def test_domain_coordinates_round_trip_here_and_in_biopython(tmp_path, chain_id):
    chain = read_example_chain(chain_id)
    record = build_record(chain, [[(0, 20), (45, len(chain))], [(20, 45)]], "model_AAA")
    expected = chain.select(record.chopping.to_membership(len(chain)) == 0)
    (tmp_path / "domain.cif").write_text(text := coordinates.format_domains_cif(record, 0))
    assert read_entry(tmp_path / "domain.cif").chains["AAA"].compute_checksum() == expected.compute_checksum()
    parsed = MMCIFParser(QUIET=True).get_structure("", io.StringIO(text))[0]["AAA"]
    assert [f"{residue.id[1]}{residue.id[2].strip()}" for residue in parsed] == expected.labels
    assert np.allclose([atom.coord for atom in parsed.get_atoms()], expected.coordinates, atol=1e-3)


@pytest.fixture
def gapped_entry(tmp_path):
    """1pdo with its whole sequence in SEQRES, but no coordinates for residues 2-4 and 50-59."""
    seqres = write_seqres([name.decode() for name in read_example_chain("1pdo_A").residue_names])
    atoms = [line for line in read_atom_lines("1pdo") if int(line[22:26]) not in (2, 3, 4, *range(50, 60))]
    return read_entry(write_lines(tmp_path / "gapped.pdb", [*seqres, *atoms, "END"]))


def test_exported_coordinates_keep_the_full_sequence_and_both_numberings(tmp_path, gapped_entry):
    chain = gapped_entry.chains["A"]
    (tmp_path / "model.cif").write_text(
        coordinates.format_chain_cif("model", chain, "A", gapped_entry.full_sequences["A"])
    )
    exported = read_entry(tmp_path / "model.cif")
    assert exported.full_sequences["A"].residues == read_example_chain("1pdo_A").sequence
    assert exported.full_sequences["A"].label_seq_ids == [number - 1 for number in chain.residue_numbers]
    assert exported.chains["A"].compute_checksum() == chain.compute_checksum()


def test_fasta_has_the_unobserved_residues_or_marks_their_positions(gapped_entry):
    chain = gapped_entry.chains["A"]
    record = build_record(chain, [[(0, len(chain))]])
    sequence = read_example_chain("1pdo_A").sequence
    (full,) = read_fasta(replace(record, full_sequence=gapped_entry.full_sequences["A"]))
    assert full.description == "1abc_A_01 5-130 kludo rank=1 state=complete unobserved=10"
    assert full.seq == sequence[3:]
    (marked,) = read_fasta(record)
    assert marked.description.endswith(" unknown=10")
    assert marked.seq == sequence[3:48] + "X" * 10 + sequence[58:]


def test_a_gap_is_marked_only_where_the_backbone_is_broken():
    trypsin = read_example_chain("1a0j_A")  # its numbering skips where the backbone is whole
    assert sequences.mark_gaps(trypsin).residues == trypsin.sequence
    gapped = keep_atoms(trypsin, (trypsin.atom_residues < 50) | (trypsin.atom_residues >= 54))
    renumbered = replace(gapped, residue_numbers=np.arange(len(gapped)))
    assert re.fullmatch(
        f"{gapped.sequence[:50]}X{{1,4}}{gapped.sequence[50:]}", sequences.mark_gaps(renumbered).residues
    )


def test_scripts_select_by_number_exactly():
    labels = ["-3", "-2", "-1", "1B", "1A", "1", "2", "3", "1001", "1002", "4", "5"]
    record = replace(build_record(read_example_chain("1pdo_A"), [[(0, 4)], [(4, 12)]]), labels=labels)
    pymol_ranges = re.findall(r"resi (.*)", viewers.format_pymol_script(record, [0, 1]))
    assert pymol_ranges == [r"\-3-\-1+1B", "1A+1+2-3+1001-1002+4-5"]
    chimerax_ranges = re.findall(r"& :(.*)", viewers.format_chimerax_script(record, [0, 1]))
    assert chimerax_ranges == ["-3--1,1B", "1A,1,2-3,1001-1002,4-5"]


def test_pymol_opens_the_stored_atoms_from_any_directory(tmp_path):
    chain = read_example_chain("1a0j_A")
    record = build_record(chain, [[(0, 20), (145, len(chain))], [(20, 145)]], is_official=True)
    report = "print(__import__('json').dumps([cmd.count_atoms(f'chain_1abc_A{s}') for s in ('', '_01', '_02')]))"
    (tmp_path / "domains.pml").write_text(viewers.format_pymol_script(record, [0, 1]) + report + "\n")
    command = [*find_pymol_command(), "-cq", tmp_path / "domains.pml"]
    output = subprocess.run(command, cwd="/", capture_output=True, text=True, check=True)
    atom_domain_indices = record.chopping.to_membership(len(chain))[chain.atom_residues]
    assert json.loads(output.stdout.splitlines()[-1]) == [len(atom_domain_indices), *np.bincount(atom_domain_indices)]


@pytest.mark.parametrize(
    ("chain_id", "fields", "expected"),
    [
        ("1abc_A", {"is_official": True}, "pdb:1abc"),
        ("pdb_00011b5f_A", {"is_official": True}, "pdb:00011b5f"),
        ("1abc_A", {}, "1abc_A.cif"),
        ("1abc_A", {"is_official": True, "qualifiers": ["obsolete"]}, "1abc_A.cif"),
        ("3mer_A", {}, "3mer_A.cif"),
    ],
)
def test_chimerax_fetches_only_the_entry_that_is_stored(chain_id, fields, expected):
    script = viewers.format_chimerax_script(
        build_record(read_example_chain("1pdo_A"), [[(0, 9)]], chain_id, **fields), [0]
    )
    assert re.findall(r"(?m)^open (\S+)", script) == [expected]


@pytest.mark.parametrize("chain_id", ['x"; system touch y; #_A', "1abc_A;quit", "/print(1)\n_`A"])
def test_chain_ids_cannot_inject_commands(chain_id):
    record = build_record(read_example_chain("1pdo_A"), [[(0, 2)]], chain_id)
    scripts = [viewers.format_pymol_script(record, [0]), viewers.format_chimerax_script(record, [0])]
    scripts[0] = re.sub(
        r'(?m)^cmd.load_raw\(zlib.decompress\(base64.b64decode\("""[\w+/=\n]+"""\)\), "cif", "\w+"\)$', "", scripts[0]
    )
    for text in (*scripts, *sequences.format_fasta([record]), *tables.format_domall([record])):
        assert not re.search(r"[;`()]|system touch|(?m:^/)", text.replace("(127)", ""))
