"""No stored structure is destroyed, and verdicts stay with the residues that were reviewed."""

import random
from dataclasses import replace

import gemmi
import pytest

from pipeline.structure.full_sequence import FullSequence
from tests.helpers import build_predicted_lines, overwrite_columns, read_atom_lines
from tests.ingestion.structures import Store, add_header, edit_atoms, relabel, renumber, select_residues, translate

FIRST = read_atom_lines("1pdo")  # 129 residues
SECOND = read_atom_lines("2gu3")  # 128 residues
THIRD = read_atom_lines("2qdl", "A")  # 154 residues
VERDICT = "2-60,61-130"


def test_overwritten_file_keeps_every_protein(store):
    store.ingest_lines("ranked_0.pdb", FIRST)
    store.add_verdict("ranked_0_A", VERDICT)
    for lines, length in ((SECOND, 128), (THIRD, 154), (translate(THIRD, 1), 154), (FIRST, 129)):
        assert store.ingest_lines("ranked_0.pdb", lines) == []
        assert store.query("SELECT length FROM chains WHERE NOT is_withdrawn") == [(length,)]
    assert store.get_lengths() == [("ranked_0-*_A", 128), ("ranked_0-*_A", 154), ("ranked_0_A", 129)]
    assert store.get_verdicts() == {"ranked_0_A": VERDICT}


def test_backbone_designs_of_equal_length_are_different_proteins(store):
    for lines in (select_residues(FIRST, 2, 61), renumber(select_residues(FIRST, 62, 121), -60)):
        backbone = [
            overwrite_columns(line, 17, "GLY") for line in lines if line[12:16].strip() in ("N", "CA", "C", "O")
        ]
        store.ingest_lines("design_0.pdb", backbone)
    assert store.get_lengths() == [("design_0-*_A", 60), ("design_0_A", 60)]


@pytest.mark.parametrize("options", [{"may_replace": True}, {"is_official": True}])
@pytest.mark.parametrize(("lines", "length"), [(SECOND, 128), (select_residues(FIRST, 60, 130), 71)])
def test_forced_replacement_renames_the_reviewed_chain(store, options, lines, length):
    store.ingest_lines("1pdo.pdb", FIRST, **options)
    store.add_verdict("1pdo_A", VERDICT)
    assert store.ingest_lines("1pdo.pdb", lines, **options) == []
    assert store.get_lengths() == [("1pdo-*_A", 129), ("1pdo_A", length)]
    assert store.get_verdicts() == {store.get_chain_id("length = 129 AND is_withdrawn"): VERDICT}


@pytest.mark.parametrize("is_official", [False, True])
def test_truncated_file_changes_nothing(store, is_official):
    lines = read_atom_lines("4at1", "B") + read_atom_lines("4at1", "D")
    store.ingest_lines("4at1.pdb", lines, is_official=is_official)
    expected_rows = store.query("SELECT * FROM chains ORDER BY 1")
    for last in (20, 100) if is_official else (20, 152):
        (error,) = store.ingest_lines(
            "4at1.pdb", select_residues(lines[: len(lines) // 2], 0, last), is_official=is_official
        )
        assert f"stops after {last - 7} of the 146 residues of 4at1_B" in error
        assert store.query("SELECT * FROM chains ORDER BY 1") == expected_rows
    assert store.ingest_lines("4at1.pdb", lines, is_official=is_official) == []


def test_complete_file_revises_a_truncated_chain_and_a_trimmed_file_does_not(store):
    store.ingest_lines("model.pdb", select_residues(FIRST, 2, 70))
    store.add_verdict("model_A", "2-30,31-70")
    store.ingest_lines("model.pdb", FIRST)
    assert store.get_lengths() == [("model_A", 129)]
    assert store.get_verdicts() == {"model_A": "2-30,31-70"}
    store.ingest_lines("model.pdb", select_residues(FIRST, 5, 130))
    assert store.get_lengths() == [("model-*_A", 126), ("model_A", 129)]


def test_official_entry_does_not_inherit_a_users_verdicts_or_results(demo_database, tmp_path):
    store = Store(demo_database, tmp_path)
    edited = add_header("3enl", translate(read_atom_lines("3enl"), 1))
    path = store.write("mine/3enl.pdb", edited)
    store.query("UPDATE chain SET source_file = %s WHERE chain_id = '3enl_A'", str(path))
    store.query("CREATE TABLE added_later (subject text REFERENCES chain)")
    store.query("INSERT INTO added_later VALUES ('3enl_A')")
    store.add_verdict("3enl_A", "1-130,131-436")
    store.add_verdict("1pdo_A", VERDICT, copied_from="3enl_A")
    answers_query = (
        "SELECT source, rank, chopping FROM choppings WHERE chain_id = %s AND source IN ('kludo', 'chopboard')"
    )
    expected_answers = sorted(store.query(answers_query, "3enl_A"))

    assert store.ingest_lines("pdb/3enl.pdb", edited, is_official=True) == []
    new_id = store.get_chain_id("chain_id LIKE '3enl-%' AND status = 'done' AND NOT is_wwpdb")
    assert store.get_verdicts() == {new_id: "1-130,131-436", "1pdo_A": VERDICT}
    assert store.query("SELECT copied_from FROM verdicts WHERE chain_id = '1pdo_A'") == [(new_id,)]
    assert store.query("TABLE added_later") == [(new_id,)]
    assert sorted(store.query(answers_query, new_id)) == expected_answers
    assert store.query("SELECT source FROM reference_placements WHERE chain_id = %s", new_id) == []
    assert store.query("SELECT sum(chains) FROM case_tally WHERE superfamily = ''") == store.query(
        "SELECT count(*) FROM review_case"
    )


def test_verdict_follows_its_residues_through_revisions(store):
    store.ingest_lines("model.pdb", select_residues(FIRST, 2, 20) + select_residues(FIRST, 25, 125))
    store.add_verdict("model_A", "2-60,61-125")
    mutant = edit_atoms(FIRST, lambda line: overwrite_columns(line, 17, "SER") if line[22:26] == "   2" else line)
    for lines, expected in (
        (renumber(translate(mutant, 1), 7), {"model_A": "9-67,68-132"}),
        (renumber(mutant, -1), {"model_A": "1-59,60-124"}),
        (relabel(translate(mutant, 2), "X"), {"model_X": "2-60,61-125"}),
    ):
        assert store.ingest_lines("model.pdb", lines) == []
        assert store.get_verdicts() == expected
    assert store.get_lengths() == [("model_X", 129)]


def test_verdicts_follow_chains_that_exchange_their_ids(store):
    store.ingest_lines("complex.pdb", FIRST + relabel(SECOND, "B"))
    store.add_verdict("complex_A", VERDICT)
    store.ingest_lines("complex.pdb", SECOND + relabel(FIRST, "B"))
    assert store.get_lengths() == [("complex_A", 128), ("complex_B", 129)]
    assert store.get_verdicts() == {"complex_B": VERDICT}


def test_unrelated_files_of_one_name_are_separate_entries(store):
    files = [FIRST, relabel(SECOND, "B"), FIRST + relabel(THIRD, "C"), FIRST + relabel(SECOND, "D")]
    paths = [store.write(f"job{index}/ranked_0.pdb", lines) for index, lines in enumerate(files)]
    assert store.ingest(*paths) == []
    chain_names = "SELECT string_agg(author_chain, '' ORDER BY author_chain) FROM chains GROUP BY entry_id ORDER BY 1"
    assert store.query(chain_names) == [("AC",), ("AD",), ("B",)]


@pytest.mark.parametrize("order", [1, -1])
def test_two_formats_of_one_model_are_one_protein(store, order):
    structure = gemmi.read_pdb_string("\n".join(relabel(FIRST, "B")))
    structure.setup_entities()
    mmcif = store.write("model.cif", [structure.make_mmcif_document().as_string()])
    without_b_values = store.write("model.pdb", edit_atoms(FIRST, lambda line: overwrite_columns(line, 60, "  0.00")))
    for path in [mmcif, without_b_values][::order]:
        assert store.ingest(path) == []
    assert store.query("SELECT chain_id, source_file FROM chains") == [("model_B", str(mmcif))]


def test_upload_shares_no_chain_with_a_file(store):
    def make_upload(entry):
        return replace(entry, name="model", source_file=f"upload:{entry.chains[0].checksum}/model.pdb")

    store.ingest_lines("first.pdb", add_header("1pdo", FIRST), edit_entry=make_upload)
    store.ingest_lines("same/model.pdb", FIRST, may_replace=True)
    store.ingest_lines("other/model.pdb", relabel(SECOND, "B"), may_replace=True)
    assert store.get_lengths() == [("model-*_A", 129), ("model-*_B", 128), ("model_A", 129)]
    assert store.get_chain_id("source_file LIKE 'upload:%'") == "model_A"
    assert store.query("SELECT DISTINCT is_wwpdb FROM chains") == [(False,)]


def test_alphafold_name_needs_a_matching_prediction(store):
    other_accession = [
        "TITLE     ALPHAFOLD MONOMER V2.0 PREDICTION FOR A KINASE (Q5T5X7)",
        *build_predicted_lines("2qdl", ())[1:],
    ]
    store.ingest_lines("a/AF-P00547-F1-model_v4.pdb", SECOND)
    store.ingest_lines("b/AF-P00547-F1-model_v5.pdb", other_accession)
    store.ingest_lines("c/AF-P00547-F1-model_v4.pdb", build_predicted_lines("1pdo", ()), is_official=True)
    store.ingest_lines("d/AF-P00547-F1-model_v9.pdb", build_predicted_lines("2gu3", ()))
    assert store.get_lengths() == [
        ("AF-P00547-F1-*_A", 128),
        ("AF-P00547-F1-model_v4_A", 128),
        ("AF-P00547-F1-model_v5_A", 154),
        ("AF-P00547-F1_A", 129),
    ]


def test_full_sequence_is_added_to_an_unchanged_chain(store):
    def add_full_sequence(entry):
        (chain,) = entry.chains
        full_sequence = FullSequence(f"M{chain.sequence}", list(range(2, 131)))
        return replace(entry, chains=[replace(chain, full_sequence=full_sequence)])

    store.ingest_lines("model.pdb", FIRST)
    store.query("UPDATE chain SET status = 'done'")
    store.ingest_lines("model.pdb", FIRST, edit_entry=add_full_sequence)
    query = "SELECT status, full_sequence = 'M' || sequence, label_seq_ids[129], residue_labels[1] FROM chains"
    assert store.query(query) == [("done", True, 130, "2")]


def test_no_series_of_ingestions_loses_a_protein_or_moves_its_verdict(store):
    generator = random.Random(0)
    proteins = [select_residues(FIRST, first, first + 29) for first in (2, 32, 62, 92)]
    reviewed_sequences = {}
    for _ in range(25):
        is_official = generator.random() < 0.2
        lines = renumber(translate(generator.choice(proteins), generator.randrange(2)), generator.choice([0, 5]))
        lines = relabel(lines, generator.choice("AAB"))
        store.ingest_lines(
            "mirror/1abc.pdb" if is_official else f"{generator.choice('xy')}/1abc.pdb",
            add_header("1abc", lines) if generator.random() < 0.3 else lines,
            is_official=is_official,
            may_replace=generator.random() < 0.2,
        )
        unreviewed_query = (
            "SELECT chain_id, sequence, residue_labels FROM chains WHERE chain_id NOT IN (SELECT chain_id FROM verdict)"
        )
        for chain_id, sequence, labels in store.query(unreviewed_query):
            store.add_verdict(chain_id, f"{labels[3]}-{labels[20]}")
            reviewed_sequences[len(reviewed_sequences) + 1] = sequence
        rows = store.query(
            """SELECT verdict_id, sequence FROM verdicts JOIN chains USING (chain_id)
            WHERE chopping = residue_labels[4] || '-' || residue_labels[21]"""
        )
        assert dict(rows) == reviewed_sequences
    assert len(set(reviewed_sequences.values())) == len(proteins)
