"""A file is a wwPDB entry only on evidence, and chains that an earlier release misidentified are corrected."""

from dataclasses import fields, replace
from pathlib import Path

import numpy as np
import pytest

from pipeline.errors import InputError
from pipeline.ingestion.comparisons import refresh_comparisons
from pipeline.maintenance.schema import upgrade_schema
from pipeline.store.chains.records import PackedChain
from pipeline.store.postgres.programs import find_program, run_program
from pipeline.structure.identity import Evidence
from tests.helpers import SHARED, build_predicted_lines, needs_shared, read_atom_lines
from tests.ingestion.structures import Store, add_header, relabel, renumber, select_residues, translate

ENTRY = read_atom_lines("1pdo")  # residues 2 to 130
OTHER = renumber(read_atom_lines("2qdl", "A"), -1)  # residues 1 to 154
CATH = ["1pdoA01 v4 3.40.50.510 2-60:A", "1pdoA02 v4 3.40.50.510 61-130:A"]
SCOP = ["d1pdoa_\t1pdo\tA:\tc.54.1.1\t1\tcl=0"]
SIFTS = [
    "PDB\tCHAIN\tSP_PRIMARY\tRES_BEG\tRES_END\tPDB_BEG\tPDB_END\tSP_BEG\tSP_END",
    "1pdo\tA\tP69797\t1\t132\t2\tNone\t2\t133",
]
OBSOLETE = [" LIST OF OBSOLETE", "OBSLTE    31-JUL-94 1PDO     2PDO"]
STATES_QUERY = "SELECT source, state FROM reference_placements ORDER BY 1"
COMPLETE = [("cath", "complete"), ("scop", "complete")]
MISFIT = [("cath", "misfit"), ("scop", "misfit")]


@pytest.fixture
def load_references(store, chopboard):
    def load_files(*files):
        for lines in files:
            assert chopboard("references", "load", store.write("reference.txt", lines)).status == 0

    return load_files


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("file_name", "lines", "expected_states", "is_wwpdb"),
    [
        ("1pdo.pdb", ENTRY, COMPLETE, True),
        ("1pdo.pdb", OTHER, [], False),
        ("1pdo.pdb", build_predicted_lines("1pdo", ()), [], False),
        ("1pdo_A.pdb", renumber(ENTRY, -1), MISFIT, False),
        ("copy.pdb", add_header("1pdo", select_residues(ENTRY, 2, 125)), COMPLETE, True),
        ("copy.pdb", add_header("1pdo", renumber(ENTRY, 1)), MISFIT, True),
    ],
    ids=["fits", "other protein", "predicted", "renumbered", "records", "records and renumbered"],
)
def test_references_need_evidence_in_any_order(
    store, load_references, order, file_name, lines, expected_states, is_wwpdb
):
    for step in [lambda: load_references(SCOP, CATH, SIFTS, OBSOLETE), lambda: store.ingest_lines(file_name, lines)][
        ::order
    ]:
        step()
    with store.engine.begin() as connection:
        refresh_comparisons(connection, ["1pdo_A"] if file_name == "copy.pdb" else [])  # as the worker does
    assert store.query(STATES_QUERY) == expected_states
    assert store.query("SELECT chain_id, is_wwpdb, is_obsolete FROM chains") == [("1pdo_A", is_wwpdb, is_wwpdb)]
    for view in ("uniprot_segments", "reference_domains", "obsolete_entries"):
        key = "entry_id" if view == "obsolete_entries" else "chain_id"
        assert store.query(f"SELECT EXISTS (SELECT FROM chains JOIN {view} USING ({key}))") == [(is_wwpdb,)]


def test_confirmation_ends_with_its_release_and_tools_need_none(store, load_references, chopboard):
    store.ingest(store.write("1pdo.pdb", ENTRY), store.write("100ns.pdb", ENTRY), store.write("10001.pdb", ENTRY))
    load_references(CATH)
    assert chopboard("references", "remove", "1").status == 0
    assert store.query("SELECT DISTINCT is_wwpdb FROM chains") == [(False,)]
    load_references([f"{name}.pdb\t129\t129\t0\t1\t0.9\t1.0\t2-130" for name in ("1pdo", "100ns", "10001")])
    placed = store.query("SELECT chain_id FROM reference_placements WHERE state = 'complete' ORDER BY 1")
    assert placed == [("10001_A",), ("100ns_A",), ("1pdo_A",)]


def test_renumbering_a_stored_entry_needs_confirmation(store, load_references):
    load_references(SCOP, ["1pdoA00 v4 3.40.50.510 10-120:A"])  # these ranges would fit with a small offset too
    store.ingest_lines("1pdo.pdb", add_header("1pdo", ENTRY))
    store.ingest_lines("1pdo.pdb", translate(ENTRY, 1))
    assert store.query(STATES_QUERY) == COMPLETE
    store.ingest_lines("1pdo.pdb", add_header("1pdo", renumber(ENTRY, 3)))
    assert store.query(STATES_QUERY) == MISFIT


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    "lines", [OTHER, relabel(OTHER, "B"), build_predicted_lines("1pdo", ())], ids=["A", "B", "predicted"]
)
def test_model_neither_blocks_nor_replaces_the_entry_with_its_name(store, order, lines):
    model = store.write("mine/1pdo.pdb", lines)
    entry = store.write("real/1pdo.pdb", add_header("1pdo", ENTRY))
    assert store.ingest(*[model, entry][::order]) == []
    assert store.ingest(model, may_replace=True) == []
    rows = store.query("SELECT source_file, left(entry_id, 5), is_wwpdb FROM chains ORDER BY 1")
    assert rows == [(str(model), "1pdo-", False), (str(entry), "1pdo", True)]
    assert store.query("SELECT location, entry_id FROM input ORDER BY 1") == store.query(
        "SELECT source_file, entry_id FROM chains ORDER BY 1"
    )


@pytest.mark.parametrize("file_exists", [True, False])
def test_legacy_model_named_like_an_entry_loses_its_references(store, load_references, file_exists):
    path = store.write("1pdo.pdb", OTHER)
    store.ingest_as_old_release(path)
    store.add_verdict("1pdo_A", "1-154")
    load_references(SCOP, CATH)
    store.query("UPDATE chain SET status = 'done'")
    assert store.query(STATES_QUERY) == COMPLETE
    if not file_exists:
        path.unlink()
    store.ingest()
    assert store.query(STATES_QUERY) == []
    assert store.query("SELECT status, is_wwpdb FROM chains") == [("done", False)]
    assert store.get_verdicts() == {"1pdo_A": "1-154"}


def test_legacy_model_under_an_entrys_id_is_renamed(store):
    path = store.write("1pdo_model.pdb", build_predicted_lines("1pdo", ()))
    store.ingest_as_old_release(path, name="1pdo", is_predicted=False, evidence=Evidence.RECORDS)
    store.add_verdict("1pdo_A", "2-130")
    assert store.ingest_lines("1pdo.pdb", add_header("1pdo", translate(ENTRY, 1))) == []
    rows = store.query("SELECT chain_id, is_predicted, is_wwpdb FROM chains ORDER BY 1")
    assert rows == [("1pdo_A", False, True), ("1pdo_model_A", True, False)]
    assert store.get_verdicts() == {"1pdo_model_A": "2-130"}


def pack_chain(name, chain):
    return PackedChain(name, chain.sequence, chain.labels, chain.compute_checksum(), chain.pack())


def test_legacy_fragments_of_one_chain_are_merged(store):
    def split_chain(entry):
        chain = entry.chains[0].unpacked
        is_first = chain.residue_numbers < 40
        return replace(
            entry, chains=[pack_chain(".1", chain.select(is_first)), pack_chain(".2", chain.select(~is_first))]
        )

    store.ingest_as_old_release(store.write("receptor.pdb", ENTRY), split_chain)
    store.add_verdict("receptor_.1", "2-39")
    assert store.ingest() == []
    assert store.get_lengths() == [("receptor_A", 129)]
    assert store.get_verdicts() == {"receptor_A": "2-39"}
    assert store.query("SELECT sum(new_chains) FROM run") == [(1,)]  # `status` counts the chains by this sum


def test_legacy_chain_of_two_copies_is_split(store):
    def merge_chains(entry):
        first, second = (chain.unpacked for chain in entry.chains)
        second = replace(second, atom_residues=second.atom_residues + len(first))
        names = [field.name for field in fields(first) if isinstance(getattr(first, field.name), np.ndarray)]
        merged = replace(first, **{name: np.concatenate([vars(first)[name], vars(second)[name]]) for name in names})
        return replace(entry, chains=[pack_chain("A", merged)])

    second_copy = relabel(renumber(translate(ENTRY, 60), 129), "B")
    store.ingest_as_old_release(store.write("dimer.pdb", ENTRY + second_copy), merge_chains)
    store.add_verdict("dimer_A", "2-130,131-259")
    assert store.ingest() == []
    assert store.get_lengths() == [("dimer_A", 129), ("dimer_B", 129)]
    assert store.get_verdicts() == {"dimer_A": "2-130"}


def test_legacy_corrupted_chain_is_replaced(store):
    def corrupt_chain(entry):
        chain = entry.chains[0].unpacked
        corrupted = replace(chain, coordinates=chain.coordinates * 2, residue_numbers=chain.residue_numbers + 500)
        return replace(entry, chains=[pack_chain("X", corrupted.select(chain.residue_numbers < 125))])

    store.ingest_as_old_release(store.write("model.pdb", ENTRY), corrupt_chain)
    store.add_verdict("model_X", "502-560")
    assert store.ingest() == []
    assert store.get_lengths() == [("model_A", 129)]
    assert store.get_verdicts() == {"model_A": "2-60"}


def test_legacy_chain_whose_file_is_now_refused_is_withdrawn(store):
    def reject_file(entry):
        raise InputError("the columns are shifted")

    store.ingest_as_old_release(store.write("model.pdb", ENTRY))
    assert store.ingest(edit_entry=reject_file) == ["the columns are shifted"]
    assert store.query("SELECT is_withdrawn FROM chains") == [(True,)]


def test_database_of_release_0_3_0_is_corrected(use_database, tmp_path):
    store = Store(use_database(), tmp_path)
    dump = Path(__file__).parents[1] / "store/release-0.3.0.dump"
    run_program(find_program("pg_restore"), [f"--dbname={store.query.url}", "-O", str(dump)])
    upgrade_schema(store.engine)
    result_queries = ["SELECT * FROM reference_placements ORDER BY 1, 2", "SELECT * FROM assignment ORDER BY 1, 2"]
    expected_rows = list(map(store.query, result_queries))
    store.ingest()
    assert list(map(store.query, result_queries)) == expected_rows
    assert store.query("SELECT is_wwpdb FROM chains WHERE entry_id IN ('3enl', '3mer') ORDER BY chain_id") == [
        (True,),
        (False,),
    ]
    assert store.ingest_lines("3mer.pdb", add_header("3mer", OTHER)) == []
    assert store.query("SELECT left(chain_id, 5) FROM verdicts WHERE decision = 'unpacked'") == [("3mer-",)]


@needs_shared
def test_real_files_that_are_named_like_entries(store, load_references):
    load_references(
        ["3merA00 v4 3.40.50.150 16-197:A", "1a1rB01 v4 2.40.10.120 33-120:B", "1a1rB02 v4 2.40.10.10 121-205:B"]
    )
    names = ("3mer.pdb.gz", "1a1r_B.pdb.gz", "6bj9_model.cif.gz", "6bj9.cif.gz")
    assert store.ingest(*(SHARED / "cases" / name for name in names)) == []
    assert store.query("SELECT chain_id, state FROM reference_placements") == [("1a1r_B", "misfit")]
    assert store.query("SELECT DISTINCT entry_id, is_wwpdb FROM chains ORDER BY 1") == [
        ("1a1r", False),
        ("3mer", False),
        ("6bj9", True),
        ("6bj9_model", False),
    ]
