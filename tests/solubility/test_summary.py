"""The headline figures of the solubility page."""

import numpy as np
import pytest
from sklearn.metrics import r2_score

from pipeline.evaluation.solubility.training_set import is_training_sequence
from pipeline.structure.reading import read_entry
from service.presenters import solubility_summary
from tests.corpus import unpack_structures
from tests.helpers import needs_shared, read_example_chain, write_lines
from tests.service.helpers import extract_text


def test_training_sequences_are_recognised_with_a_tag_or_a_mutation():
    sequence = read_example_chain("4at1_A").sequence
    assert is_training_sequence(sequence)
    assert is_training_sequence("MHHHHHH" + sequence[:100] + "W" + sequence[101:])
    assert not is_training_sequence(sequence[::-1])
    assert not is_training_sequence("MK")


@needs_shared
def test_the_fingerprints_cover_the_training_set():
    for path in sorted(unpack_structures("solubility-models").iterdir())[::100]:
        assert is_training_sequence(read_entry(path).chains["A"].sequence), path.name


def test_the_demo_shows_no_r2_and_marks_training_proteins(client):
    summary = client.get("/api/v1/solubility/summary").json
    assert summary["r2"] is None
    assert summary["fractal_dimension"] is None
    assert summary["r2_chain_count"] + summary["excluded_counts"]["trained_on"] == 6
    assert "R² is not shown" in extract_text(client.get("/solubility"))
    assert client.get("/api/v1/chains/4at1_A").json["solubility"]["is_trained_on"] is True
    assert "so this prediction is no test of it" in extract_text(client.get("/chains/4at1_A"))
    assert "so this prediction is no test of it" not in extract_text(client.get("/chains/3enl_A"))


def test_r2_excludes_training_obsolete_withdrawn_and_stale_chains(
    client, demo_database, chopboard, tmp_path, monkeypatch
):
    predictions = demo_database("SELECT chain_id, predicted, is_trained_on FROM solubility ORDER BY chain_id")
    measured = np.random.default_rng(0).integers(0, 100, len(predictions))
    lines = [f"{chain_id},{value}" for (chain_id, *_), value in zip(predictions, measured, strict=True)]
    chopboard("labels", "load", write_lines(tmp_path / "lab.csv", ["chain_id,Solubility(%)", *lines]))
    chopboard("references", "load", write_lines(tmp_path / "obsolete.dat", ["OBSLTE    31-JUL-94 3ENL     4ENL"]))
    demo_database("UPDATE chain SET is_withdrawn = true WHERE chain_id = '1tii_D'")
    demo_database("UPDATE solubility_prediction SET model_version = 'old' WHERE chain_id IN ('1tii_E', '1tii_F')")
    excluded_ids = {"3enl_A", "1tii_D", "1tii_E", "1tii_F"}
    scored = [
        (value / 100, predicted)
        for (chain_id, predicted, is_trained_on), value in zip(predictions, measured, strict=True)
        if not is_trained_on and chain_id not in excluded_ids
    ]
    trained_count = len(predictions) - len(scored) - len(excluded_ids)
    monkeypatch.setattr(solubility_summary, "MIN_HEADLINE_SEQUENCES", 10)

    for sample_size in (len(scored), 2500):  # R² is the same if the plotted sample omits some of its chains
        monkeypatch.setattr(solubility_summary, "SAMPLE_SIZE", sample_size)
        summary = client.get("/api/v1/solubility/summary").json
        assert summary["r2"] == pytest.approx(r2_score(*np.transpose(scored)))
        assert summary["r2_chain_count"] == len(scored)
        assert summary["excluded_counts"] == {"trained_on": trained_count, "obsolete": 1, "withdrawn": 1, "stale": 2}
    assert f"It leaves out {trained_count + 4} chains" in extract_text(client.get("/solubility"))

    monkeypatch.setattr(solubility_summary, "MIN_HEADLINE_SEQUENCES", len(scored))  # identical chains count once
    assert client.get("/api/v1/solubility/summary").json["r2"] is None
