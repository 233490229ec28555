"""Storing graph features, predicted solubilities and measurements."""

import re

import pytest

from pipeline.jobs.entry_features import compute_entry_features
from pipeline.processes.worker_process import Failure
from pipeline.solubility.feature_names import GRAPH_COLUMNS
from tests.helpers import build_predicted_lines, get_example_path, read_atom_lines, read_example_chain, write_lines
from tests.ingestion.workers import patch_workers_in_process
from tests.service.helpers import extract_text, fetch_all_items

SIFTS = "PDB\tCHAIN\tSP_PRIMARY\tRES_BEG\tRES_END\tPDB_BEG\tPDB_END\tSP_BEG\tSP_END"


@pytest.fixture(autouse=True)
def in_process_workers(monkeypatch):
    patch_workers_in_process(monkeypatch)


@pytest.fixture
def load_measurements(chopboard, demo_database, tmp_path):
    chopboard("labels", "remove", "eSOL, examples only")
    return lambda name, lines, *options: chopboard("labels", "load", write_lines(tmp_path / name, lines), *options)


def get_measurements(database):
    return {
        row[0]: row[1:]
        for row in database("SELECT chain_id, measured, linked_by FROM solubility WHERE measured IS NOT NULL")
    }


def test_rows_link_by_any_name_in_any_order_and_the_rest_are_reported(
    load_measurements, chopboard, demo_database, tmp_path
):
    rows = [
        "1pdo_A,,,,10",
        "19hc,,,,20",
        f",,,{read_example_chain('1a8o_A').sequence},30",
        ",P00924,,,40",
        ",,b0001,,147",
    ]
    unusable_rows = ["4at1,,,,1", ",,b0002,,2", ",P0A001,,,3", ",P0A003,,,4", "9zzz_A,,,,5", ",,b0009,,6"]
    first_load = load_measurements(
        "lab.csv", ["chain_id,uniprot,B number,sequence,Solubility(%)", *rows, *unusable_rows]
    )
    assert first_load.status == 0
    assert "11 values; 3 linked to 4 chains, 1 ambiguous, 7 unlinked" in first_load.err

    segments = [("3enl", "P00924", 2, 437), ("1emd", "P0A001", 1, 150), ("1emd", "P0A002", 151, 312)]
    segments += [("2gu3", "P0A003", 1, 128), ("8zzz", "P0A003", 1, 900), ("1a5z", "P0A004", 1, 312)]
    sifts = [
        f"{entry}\tA\t{name}\t{start}\t{end}\t{start}\t{end}\t{start}\t{end}" for entry, name, start, end in segments
    ]
    chopboard("references", "load", write_lines(tmp_path / "sifts.tsv", [SIFTS, *sifts]))
    chopboard("ingest", write_lines(tmp_path / "AF-P69797-F1-model_v4.pdb", build_predicted_lines("1pdo", [])))
    report = load_measurements("loci.csv", [",0", "b0001,P69797", "b0002,P0A004", "b0002,P0A005"])
    assert get_measurements(demo_database) == {
        "1pdo_A": (0.1, "chain id"),
        **dict.fromkeys(["19hc_A", "19hc_B"], (0.2, "entry id")),
        "1a8o_A": (0.3, "sequence"),
        "3enl_A": (0.4, "UniProt"),
        "AF-P69797-F1_A": (1, "B number"),
    }
    assert demo_database("SELECT measured_values, measured_units FROM solubility WHERE measured = 1") == [
        ([147], ["percent"])
    ]
    causes = [
        "chains that differ",
        "several accessions",
        "a fusion",
        "only a part",
        "no ingested chain",
        "has no accession",
    ]
    assert [row["state"] for row in report.rows] == ["ambiguous"] * 4 + ["unlinked"] * 2
    for row, cause in zip(report.rows, causes, strict=True):
        assert cause in row["reason"]


def test_replicates_are_averaged_and_measurement_sets_can_be_replaced(load_measurements, chopboard, demo_database):
    header = "chain_id,solubility (fraction)"
    assert "take the mean" in load_measurements("lab.csv", [header, "1pdo_A,0.2", "1pdo_A,0.4"]).err
    assert load_measurements("lab.csv", [header, "1pdo_A,0.2", "1pdo_A,0.4"]).status == 0
    assert "use --source to keep both" in load_measurements("lab.csv", [header, "1pdo_A,0.9"]).err
    assert get_measurements(demo_database)["1pdo_A"][0] == pytest.approx(0.3)
    partial_load = load_measurements("lab.csv", [header, "3enl_A,high", "1pdo_A,0.9"], "--source", "later")
    assert partial_load.status == 1
    assert "lab.csv: line 2: 'high' is not a number" in partial_load.err
    assert get_measurements(demo_database)["1pdo_A"][0] == 0.9
    assert chopboard("labels", "remove", "later").status == 0
    assert load_measurements("lab.csv", [header, "1pdo_A,0.5"], "--replace").status == 0
    assert get_measurements(demo_database)["1pdo_A"][0] == 0.5
    assert [(row["source"], row["linked"]) for row in chopboard("labels", "list").rows] == [("lab.csv", "1")]
    assert "no header line" in load_measurements("other.csv", ["a,b", "1,2"]).err


def test_stored_features_equal_the_output_of_features(chopboard, demo_database):
    columns = ", ".join(GRAPH_COLUMNS)
    for options, query in (
        (["--chain", "C"], f"SELECT {columns} FROM graph_features WHERE chain_id = '1tii_C'"),
        (["--whole-entry"], f"SELECT {columns} FROM entry_graph_features WHERE entry_id = '1tii'"),
    ):
        (row,) = chopboard("features", get_example_path("1tii"), *options).rows
        assert [float(row[name]) for name in GRAPH_COLUMNS] == pytest.approx(demo_database(query)[0], rel=1e-8)
    assert row["num_chains"] == "7"
    assert demo_database("SELECT count(*), sum(num_chains) FROM entry_graph_features") == [(20, 37)]


def test_an_entrys_features_follow_its_file(database, chopboard, tmp_path):
    def get_entry_members():
        return database("SELECT chain_ids, num_chains FROM entry_graph_features")

    for names in ("DE", "DEF", "EF"):
        chopboard(
            "ingest",
            write_lines(tmp_path / "ring.pdb", [line for name in names for line in read_atom_lines("1tii", name)]),
        )
        assert get_entry_members() == [([f"ring_{name}" for name in names], len(names))]
    # Another file of that name is another entry.
    chopboard("ingest", write_lines(tmp_path / "other/ring.pdb", read_atom_lines("1pdo")))
    assert sorted(count for _, count in get_entry_members()) == [1, 2]
    assert (["ring_E", "ring_F"], 2) in get_entry_members()
    assert chopboard("retry").err.endswith(" 0 computed\n")


def test_an_entry_that_fails_keeps_its_chains_and_can_be_retried(demo_database, chopboard):
    class CrashingProcess:
        def call(self, *_):
            return Failure("it crashed")

    demo_database("DELETE FROM entry_graph_feature_set WHERE entry_id = '4at1'")
    assert compute_entry_features(demo_database.engine, CrashingProcess(), ["4at1_A", "4at1_B"]) == {
        "4at1": "it crashed"
    }
    outcome_query = "SELECT reason, num_chains FROM entry_graph_features WHERE entry_id = '4at1'"
    assert demo_database(outcome_query) == [("it crashed", None)]
    assert demo_database("TABLE failures") == []
    assert chopboard("retry").status == 0
    assert demo_database(outcome_query) == [(None, 4)]


def test_page_and_api_show_predictions_and_measurements(client, chopboard):
    measured_chain_ids = ["1ake_A", "1ake_B", "4at1_A", "4at1_B", "4at1_C", "4at1_D"]
    assert sorted(set(re.findall(r'href="/chains/(\w+)"', client.get("/solubility").text))) == measured_chain_ids
    assert [
        item["chain_id"] for item in fetch_all_items(client, "/api/v1/solubility?measured=true&limit=4")
    ] == measured_chain_ids
    assert len(fetch_all_items(client, "/api/v1/solubility?limit=20")) == 37
    summary = client.get("/api/v1/solubility/summary?measured=false").json
    assert len(summary["points"]) == sum(summary["distributions"]["energy"]["counts"]) > 20
    assert summary["loadings"]["num_vertices"][0] > 0.9
    measurements = fetch_all_items(client, "/api/v1/solubility/labels?source=eSOL, examples only&limit=2")
    assert [item["value"] for item in measurements] == [105, 79, 79, 117, 117]

    chain = client.get("/api/v1/chains/4at1_A").json
    graph = client.get("/api/v1/chains/4at1_A/graph").json
    assert chain["solubility"]["measured"] == 0.79
    assert chain["graph_features"]["num_edges"] == len(graph["edges"])
    page = extract_text(client.get("/chains/4at1_A"))
    assert f"Predicted {chain['solubility']['predicted']:.2f}" in page
    assert "the very soluble, with a membership of" in page
    chopboard("labels", "remove", "eSOL, examples only")
    assert "chopboard labels load" in client.get("/solubility?measured=true").text
    assert client.get("/solubility").text.count("<circle") == 2 * len(summary["points"])
