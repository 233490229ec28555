"""The command `ingest` with files on disk."""

import shutil

import pytest

from pipeline.commands.console import Console
from pipeline.commands.demo import load_examples
from pipeline.examples import STRUCTURES
from tests.helpers import (
    SHARED,
    build_predicted_lines,
    compress_lines,
    get_example_path,
    needs_shared,
    overwrite_columns,
    read_atom_lines,
    write_lines,
    write_tar,
)
from tests.ingestion.structures import renumber, translate


def test_stored_results_equal_the_output_of_assign_and_features(demo_database, chopboard):
    def get_chain_id(row):
        return f"{row['file'].rsplit('/', 1)[1][:4]}_{row['chain']}"

    for method in ("kludo", "chopboard"):
        rows = chopboard("assign", STRUCTURES, "--all", "--method", method).rows
        stored = demo_database("SELECT chain_id, rank, chopping FROM choppings WHERE source = %s", method)
        assert set(stored) == {(get_chain_id(row), int(row["rank"]), row["chopping"]) for row in rows}
    printed_values = {
        get_chain_id(row): float(row["weighted_betweenness_variance"]) for row in chopboard("features", STRUCTURES).rows
    }
    stored = dict(demo_database("SELECT chain_id, weighted_betweenness_variance FROM kludo_features"))
    assert stored == pytest.approx(printed_values)


def test_segments_can_be_queried_by_position(demo_database):
    query = "SELECT chopping, domains::text FROM choppings WHERE chain_id = '3fhk_A' AND source = 'cath'"
    assert demo_database(query) == [("-2-24,25-144", '{"{[1,28)}","{[28,148)}"}')]


@pytest.mark.usefixtures("in_process_workers")
def test_only_new_and_changed_chains_are_computed(database, chopboard, tmp_path):
    path = write_lines(tmp_path / "4at1.pdb", read_atom_lines("4at1", "A") + read_atom_lines("4at1", "B"))
    assert chopboard("ingest", path).err == "chains: 2 new, 0 changed, 0 unchanged; 2 computed\n"
    assert chopboard("ingest", path).err == "chains: 0 new, 0 changed, 2 unchanged; 0 computed\n"
    write_lines(path, read_atom_lines("4at1", "A") + renumber(read_atom_lines("4at1", "B"), 100))
    assert chopboard("ingest", path).err == "chains: 0 new, 1 changed, 1 unchanged; 1 computed\n"
    assert database("SELECT DISTINCT left(chopping, 4) FROM choppings WHERE chain_id = '4at1_B'") == [("108-",)]
    assert database("SELECT bool_and(input_checksum = checksum) FROM assignment JOIN chain USING (chain_id)") == [
        (True,)
    ]


@pytest.mark.usefixtures("in_process_workers")
def test_a_new_method_version_recomputes_without_the_files(demo_database, chopboard, monkeypatch):
    monkeypatch.setattr("pipeline.domains.kludo.method._ALGORITHM_VERSION", "next")
    expected_comparisons = demo_database.contents()["all_comparisons"]
    assert chopboard("ingest", get_example_path("1pdo")).err.endswith("37 computed\n")
    assert demo_database("SELECT DISTINCT left(version, 4) FROM choppings WHERE source = 'kludo'") == [("next",)]
    assert demo_database.contents()["all_comparisons"] == expected_comparisons


@pytest.mark.usefixtures("in_process_workers")
def test_files_with_different_chains_share_an_entry(database, chopboard, tmp_path):
    for name in "AB":
        write_lines(tmp_path / f"in/4AT1_{name}.pdb", read_atom_lines("4at1", name))
    assert chopboard("ingest", tmp_path / "in").status == 0
    assert database("SELECT chain_id, status FROM chains ORDER BY 1") == [("4at1_A", "done"), ("4at1_B", "done")]


@pytest.mark.usefixtures("in_process_workers")
def test_models_of_one_name_do_not_overwrite_each_other(database, chopboard, tmp_path):
    paths = [write_lines(tmp_path / f"{entry}/ranked_0.pdb", read_atom_lines(entry)) for entry in ("1pdo", "2gu3")]
    for arguments in (paths, paths[::-1]):
        assert chopboard("ingest", *arguments).status == 0
        first, second = database("SELECT chain_id, length FROM chains ORDER BY length DESC")
        assert first == ("ranked_0_A", 129)
        assert second[0].startswith("ranked_0-")
        assert second[1] == 128


@pytest.mark.usefixtures("in_process_workers")
def test_a_moved_file_keeps_its_chains(database, chopboard, tmp_path):
    chopboard("ingest", write_lines(tmp_path / "old/model.pdb", read_atom_lines("1pdo")))
    shutil.move(tmp_path / "old", tmp_path / "new")
    chopboard("ingest", tmp_path / "new")
    chopboard("ingest", write_lines(tmp_path / "new/model.pdb", renumber(read_atom_lines("1pdo"), 10)))
    assert database("SELECT chain_id, residue_labels[1] FROM chains") == [("model_A", "12")]


@pytest.mark.usefixtures("in_process_workers")
def test_another_file_replaces_an_entry_only_with_replace(demo_database, chopboard, tmp_path):
    real = write_lines(tmp_path / "mirror/1pdo.pdb", read_atom_lines("1pdo")[:-30])
    edited = write_lines(tmp_path / "mine/1pdo.pdb", translate(read_atom_lines("1pdo"), 1))
    source_file_query = "SELECT source_file FROM chains WHERE chain_id = '1pdo_A'"
    assert chopboard("ingest", real).status == 0  # any file may replace a bundled example
    load_examples(demo_database.engine, Console())  # which does not restore the example
    refused = chopboard("ingest", edited)
    assert refused.status == 1
    assert demo_database(source_file_query) == [(str(real),)]
    assert f"1pdo_A is stored with other atoms, from {real}" in refused.err
    assert chopboard("ingest", edited, "--replace").status == 0
    assert demo_database(source_file_query) == [(str(edited),)]


def test_invalid_files_and_chains_do_not_stop_the_run(database, chopboard, tmp_path):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/page.pdb").write_text("<html>")
    coincident_atoms = [overwrite_columns(line, 30, "   0.000" * 3) for line in read_atom_lines("4at1", "B")]
    alpha_carbon_trace = [line for line in read_atom_lines("4at1", "C") if line[12:16] == " CA "]
    write_lines(tmp_path / "in/mixed.pdb", read_atom_lines("4at1", "A") + coincident_atoms + alpha_carbon_trace)
    result = chopboard("ingest", tmp_path / "in")
    assert result.status == 1
    assert len(result.errors) == 2
    assert "mixed.pdb: chain B: " in result.err
    assert database("SELECT chain_id, status, left(reason, 21) FROM chains ORDER BY 1") == [
        ("mixed_A", "done", None),
        ("mixed_C", "done", None),
    ]
    assert database("SELECT chain_id, method, left(reason, 21) FROM refusals") == [
        ("mixed_C", "kludo", "the chain has only Cα")
    ]
    assert database("SELECT source, num_domains FROM choppings WHERE (chain_id, rank) = ('mixed_C', 1)") == [
        ("chopboard", 2)
    ]
    assert chopboard("ingest", get_example_path("1pdo")).status == 0


def test_archive_given_as_an_argument_is_ingested(database, chopboard, tmp_path):
    archive = write_tar(
        tmp_path / "models.tar.gz", {"run/model.pdb.gz": compress_lines(read_atom_lines("1pdo")), "bad.pdb": b"\0"}
    )
    result = chopboard("ingest", archive, "--no-wait")
    assert result.errors == [f"error: {archive}/bad.pdb: not a PDB or mmCIF file: it holds binary data"]
    assert database("SELECT chain_id, source_file FROM chains") == [("model_A", f"{archive}/run/model.pdb.gz")]


@pytest.mark.usefixtures("in_process_workers")
def test_other_parameters_are_stored_for_the_named_chains_only(demo_database, chopboard):
    assert chopboard("ingest", get_example_path("3enl"), "--numdomains", "3").err.endswith("1 unchanged; 1 computed\n")
    non_default_query = "SELECT chain_id, num_domains FROM all_choppings WHERE NOT is_default"
    assert demo_database(non_default_query) == [("3enl_A", 3)]


@pytest.mark.usefixtures("in_process_workers")
def test_zero_domains_differ_from_a_pending_result(database, chopboard, tmp_path):
    path = write_lines(tmp_path / "model.pdb", build_predicted_lines("1pdo", range(200)))
    answer_query = "SELECT DISTINCT status, num_domains, chopping FROM chains LEFT JOIN choppings USING (chain_id)"
    for options, expected in [
        (["--no-wait"], ("pending", None, None)),
        ([], ("done", 0, "")),
        (["--experimental"], ("done", 1, "2-130")),
    ]:
        assert chopboard("ingest", path, *options).status == 0
        assert database(answer_query) == [expected]


@pytest.mark.usefixtures("in_process_workers")
def test_unprintable_file_name_fails_only_that_file(database, chopboard, tmp_path):
    for name in ("caf\udce9.pdb", "two\nlines.pdb", "Zoë's $(model) 100%.pdb"):
        write_lines(tmp_path / "in" / name, read_atom_lines("1pdo"))
    assert len(chopboard("ingest", tmp_path / "in", "--no-wait").errors) == 2
    assert database("SELECT chain_id FROM chains") == [("Zoë's $(model) 100%_A",)]


@needs_shared
def test_every_real_entry_has_an_answer_or_a_reason(database, chopboard):
    result = chopboard("ingest", SHARED / "entries", "--jobs", "2")
    missing_coordinate = "a coordinate is missing, or not a number within ±100000 Å"
    assert sorted(line.rpartition("/")[2] for line in result.errors) == [
        "133d.pdb.gz: no protein chain found",
        f"2atc.pdb.gz: chain A: {missing_coordinate}, in atom N of ALA 1",  # the file's z column is blank
        f"2atc.pdb.gz: chain B: {missing_coordinate}, in atom N of MET 1",
        "header.pdb.gz: no atoms found; is it a PDB or mmCIF file?",
    ]
    assert database("SELECT DISTINCT status FROM chains") == [("done",)]
    assert database("SELECT chain_id, method FROM refusals") == [("1ubi_A", "kludo")]
    assert database("SELECT entry_id FROM chains WHERE is_predicted ORDER BY 1") == [
        ("AF-P00547-F1",),
        ("AF-Q5T5X7-F1",),
    ]
    assert database("SELECT DISTINCT model_count FROM chains WHERE entry_id = '1adz'") == [(30,)]
