"""What the method chopboard adds to the views, the API and the pages."""

import json

import pytest

from pipeline.domains.chopboard.method import assign
from pipeline.evaluation.labelled import read_labelled_chains
from tests.helpers import get_example_path, read_atom_lines, read_example_chain, write_lines
from tests.service.helpers import extract_text, fetch_all_items, record_verdict


def test_stored_confidences_equal_the_output_of_assign(demo_database, chopboard):
    output_rows = json.loads(
        chopboard("assign", get_example_path("2xhe"), "--chain", "A", "--all", "--format", "json").out
    )
    stored_rows = demo_database(
        "SELECT chopping, confidence, ambiguity FROM confidences WHERE chain_id = '2xhe_A' ORDER BY rank"
    )
    assert [row[0] for row in stored_rows] == [row["chopping"] for row in output_rows]
    assert [row[1] for row in stored_rows] == pytest.approx([row["score"] for row in output_rows], abs=1e-4)
    assert [row[2] is None for row in stored_rows] == [False] + [True] * (len(stored_rows) - 1)
    assert demo_database("SELECT DISTINCT method FROM confidences") == [("chopboard",)]


def test_boundary_is_the_first_residue_of_the_next_domain(demo_database):
    ((chopping, position, residue, confidence),) = demo_database(
        """SELECT chopping, position, residue, boundaries.confidence FROM boundaries
        JOIN confidences USING (chain_id, method, rank) WHERE (chain_id, rank) = ('1bd2_D', 1)"""
    )
    assert chopping.split(",")[1].split("-")[0] == residue
    assert residue == read_example_chain("1bd2_D").labels[position - 1]
    assert 0.5 < confidence < 1


def test_consensus_counts_methods_and_tools_but_no_reference(demo_database, chopboard, tmp_path):
    levels_query = "SELECT method, domain, level FROM domain_consensus WHERE chain_id = %s ORDER BY 1, 2"
    assert demo_database(levels_query, "1pdo_A") == [("chopboard", 1, "medium"), ("kludo", 1, "medium")]
    for source, domains in (("merizo", "2\t0.9\t1.0\t2-30,31-130"), ("other", "2\t0.9\t1.0\t2-70,71-130")):
        results_path = write_lines(tmp_path / source, [f"1pdoA.pdb\t129\t129\t0\t{domains}"])
        assert chopboard("references", "load", results_path, "--source", source).status == 0
    assert demo_database(levels_query, "1pdo_A") == [
        *(("chopboard", 1, "high"), ("kludo", 1, "high")),
        *(("merizo", 1, "low"), ("merizo", 2, "high")),
        *(("other", 1, "low"), ("other", 2, "low")),
    ]


def test_api_and_chain_page_show_confidences(client, demo_database):
    ((confidence, is_trained_on),) = demo_database(
        "SELECT confidence, is_trained_on FROM confidences WHERE (chain_id, rank) = ('1bd2_D', 1)"
    )
    chain = client.get("/api/v1/chains/1bd2_D").json
    choppings = {item["key"]: item for item in chain["choppings"]}
    assert choppings["chopboard"]["confidence"] == pytest.approx(confidence)
    assert choppings["chopboard"]["is_trained_on"] == is_trained_on
    assert choppings["chopboard"]["boundaries"][0]["position"] == choppings["chopboard"]["domains"][1][0][0]
    assert choppings["kludo"]["confidence"] is None
    assert choppings["kludo"]["boundaries"] is None
    assert chain["refusals"] == {}
    assert {item["level"] for item in chain["consensus"]} == {"medium"}
    assert f"confidence {confidence:.2f}" in extract_text(client.get("/chains/1bd2_D"))


def test_review_queue_marks_training_chains(client, demo_database):
    training_id, *other_ids = (item["chain_id"] for item in fetch_all_items(client, "/api/v1/queue?reference=cath"))
    demo_database("UPDATE assignment SET is_trained_on = chain_id = %s WHERE is_trained_on IS NOT NULL", training_id)
    flags = [item["is_trained_on"] for item in fetch_all_items(client, "/api/v1/queue?reference=cath")]
    assert flags == [True] + [False] * len(other_ids)
    assert extract_text(client.get("/disagreements?reference=cath")).count("trained on") == 1


def test_refusal_of_one_method_is_shown_with_the_result_of_another(client, demo_database, chopboard, tmp_path):
    trace = write_lines(tmp_path / "trace.pdb", [line for line in read_atom_lines("3enl") if line[12:16] == " CA "])
    assert chopboard("ingest", trace).status == 0
    chain = client.get("/api/v1/chains/trace_A").json
    assert {item["source"] for item in chain["choppings"]} == {"chopboard"}
    assert list(chain["refusals"]) == ["kludo"]
    assert chain["refusals"]["kludo"] in extract_text(client.get("/chains/trace_A"))


def test_exported_verdicts_are_a_labelled_set(curator, chopboard, tmp_path):
    record_verdict(curator, "19hc_A", "edited", chopping="1-100,101-292", identical=True)
    record_verdict(curator, "1bd2_D", "accepted", source="chopboard")
    record_verdict(curator, "2gu3_A", "fragment")
    assert chopboard("train", "export-verdicts", tmp_path / "set").status == 0
    examples = {item.name: item.load() for item in read_labelled_chains(tmp_path / "set/labels.tsv", tmp_path / "set")}
    edited, accepted = examples.values()
    assert edited.references["reference"].to_ted(edited.chain.labels) == "1-100,101-292"
    assert accepted.chain.alpha_carbons == pytest.approx(read_example_chain("1bd2_D").alpha_carbons)
    assert accepted.references["reference"] == assign(accepted.chain)[0].chopping
    assert "not empty" in chopboard("train", "export-verdicts", tmp_path / "set").errors[0]
