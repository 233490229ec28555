import json
from dataclasses import replace

import numpy as np
import pytest
from scipy.spatial.transform import Rotation
from sklearn.gaussian_process.kernels import Matern

from pipeline.commands.console import Console
from pipeline.evaluation.solubility.measured_set import load_protein, read_measured_files
from pipeline.examples import STRUCTURES
from pipeline.solubility import esm
from pipeline.solubility.features import compute_graph_features
from pipeline.solubility.measurements import MeasurementOptions, Unit
from pipeline.solubility.model import SHIPPED_ESM_MODEL, load_model
from pipeline.solubility.regressor import compute_matern_kernel
from pipeline.training.solubility.gaussian_process import fit_link, fit_relevances
from pipeline.training.solubility.regressors import train_model
from tests.corpus import SHARED, unpack_structures
from tests.helpers import get_example_path, keep_atoms, needs_shared, read_example_chain, write_lines
from tests.solubility.tiny_esm import write_tiny_esm


def assess_chain(chain):
    return load_model().predict_solubility(chain, compute_graph_features([chain]))


@pytest.fixture
def tiny_esm(monkeypatch, tmp_path):
    monkeypatch.setenv("CHOPBOARD_ESM_FOLDER", str(write_tiny_esm(tmp_path / "esm")))
    esm.load_network.cache_clear()
    yield
    esm.load_network.cache_clear()


@pytest.fixture
def assay_path(chopboard, tmp_path):
    """A synthetic assay in which short chains are soluble, saved with semicolons and decimal commas."""
    rows = chopboard("assign", STRUCTURES, "--numdomains", 1).rows
    lines = [
        f"{row['file'].rpartition('/')[2]};{row['chain']};{max(0, 1.2 - int(row['length']) / 300):.2f}".replace(
            ";0.", ";0,"
        )
        for row in rows
    ]
    return write_lines(tmp_path / "assay.csv", ["Our assay;;", "File;Chain;Solubility", *lines])


def test_matern_kernel_matches_scikit_learn():
    points = np.random.default_rng(0).normal(size=(20, 4))
    assert compute_matern_kernel(points, points[:5]) == pytest.approx(Matern(nu=1.5)(points, points[:5]), abs=1e-7)


def test_gaussian_process_finds_the_relevant_input_and_leave_one_out_prediction():
    rng = np.random.default_rng(0)
    inputs = rng.normal(size=(150, 6))
    targets = (0.5 + 0.4 * np.sin(2 * inputs[:, 2]) + rng.normal(0, 0.05, 150)).clip(0, 1)
    scales = fit_relevances(inputs, targets)
    assert scales[2] > 5 * np.delete(scales, 2).max()
    kernel = 32 * compute_matern_kernel(inputs * scales, inputs * scales)
    _, loo_predictions = fit_link(kernel, targets, 0, 1)
    coefficients, _ = fit_link(kernel[1:, 1:], targets[1:], 0, 1)
    assert loo_predictions[0] == pytest.approx(1 / (1 + np.exp(-kernel[0, 1:] @ coefficients)), abs=2e-3)


def test_prediction_is_invariant_to_pose_numbering_and_b_values():
    chain = read_example_chain("1ake_A")
    moved = Rotation.random(rng=0).apply(chain.coordinates) + 50
    other = replace(chain, coordinates=moved, residue_numbers=chain.residue_numbers + 7, b_values=chain.b_values[::-1])
    assert assess_chain(other)["predicted"] == pytest.approx(assess_chain(chain)["predicted"], abs=0.01)


def test_degenerate_chain_gets_a_prediction_with_a_wide_interval():
    chain = read_example_chain("3enl_A")
    trace_assessment = assess_chain(keep_atoms(chain, chain.atom_names == b"CA"))
    assert trace_assessment["predicted"] == pytest.approx(assess_chain(chain)["predicted"], abs=0.2)
    assert trace_assessment["eocc_membership"] is trace_assessment["eocc_soluble"] is None
    for length in (1, 2, 3, 4, 9):
        assessment = assess_chain(chain.select(np.arange(len(chain)) < length))
        assert assessment["predicted_low"] == 0
        assert assessment["predicted_high"] == 1
        assert 0 < assessment["predicted"] < 1
    assert 0 < assess_chain(replace(chain, residue_names=np.full(len(chain), b"UNK")))["predicted"] < 1


def test_command_output_matches_the_stored_predictions(chopboard, demo_database):
    rows = chopboard("solubility", get_example_path("4at1")).rows
    stored = demo_database("SELECT predicted, eocc_soluble FROM solubility WHERE chain_id ~ '^4at1' ORDER BY chain_id")
    assert [(float(row["solubility"]), row["eocc_soluble"] == "true") for row in rows] == [
        (round(predicted, 4), is_soluble) for predicted, is_soluble in stored
    ]
    assert list(rows[0])[:3] == ["file", "chain", "solubility"]
    (row,) = json.loads(chopboard("solubility", get_example_path("4at1"), "--chain", "B", "--format", "json").out)
    assert row["low"] < row["solubility"] < row["high"] <= 1
    assert row["drivers"]["short chain"] > 0
    assert "not a model" in chopboard("solubility", get_example_path("4at1"), "--model", get_example_path("4at1")).err


def test_model_can_be_trained_on_custom_measurements(chopboard, assay_path, tmp_path):
    arguments = "train", "solubility", assay_path, STRUCTURES, "--output", tmp_path / "own.npz", "--folds", 3
    assert "say which with --unit" in chopboard(*arguments).err
    (scores,) = chopboard(*arguments, "--unit", "fraction").rows
    assert scores["chains"] == "37"
    assert float(scores["r2"]) > 0.4
    short, long = (
        float(
            chopboard("solubility", get_example_path(entry_id), "--model", tmp_path / "own.npz").rows[0]["solubility"]
        )
        for entry_id in ("1a8o", "3enl")
    )
    assert short > 0.7 > 0.3 > long


def test_saved_model_matches_the_trained_model(assay_path, tmp_path):
    files = read_measured_files(assay_path, STRUCTURES, MeasurementOptions(Unit.FRACTION), Console())
    model = train_model(list(map(load_protein, files)), 0)
    model.save(tmp_path / "own.npz")
    chain = read_example_chain("2gu3_A")
    for variant in (chain, replace(chain, is_predicted=True), keep_atoms(chain, chain.atom_names == b"CA")):
        saved, trained = (
            predictor.predict_solubility(variant, compute_graph_features([variant]))
            for predictor in (load_model(tmp_path / "own.npz"), model)
        )
        assert saved.pop("drivers") == trained.pop("drivers")
        assert saved == pytest.approx(trained)


def test_evaluate_writes_the_papers_tables_and_figures(chopboard, assay_path, tmp_path):
    result = chopboard(
        "evaluate", assay_path, STRUCTURES, "--unit", "fraction", "--seeds", 2, "--output", tmp_path / "out"
    )
    assert "EOCC needs 11 of each class" in result.err
    lines = assay_path.read_text().splitlines()
    result = chopboard(
        "evaluate",
        write_lines(assay_path, lines + lines[2:]),
        STRUCTURES,
        "--unit",
        "fraction",
        "--seeds",
        2,
        "--output",
        tmp_path / "out",
    )
    assert result.status == 0
    assert [len(list((tmp_path / "out").glob(pattern))) for pattern in ("table-?-*.tsv", "figure-?-*.png")] == [4, 5]
    assert (tmp_path / "out/table-4-eocc.tsv").read_text() in result.out
    (edges,) = (line.split("\t") for line in result.out.splitlines() if line.startswith("V\tE\t"))
    assert float(edges[2]) == pytest.approx(0.99, abs=0.01)
    assert edges[3] == "0.992"
    assert chopboard("evaluate", assay_path, STRUCTURES, "--kernel", "MD").status == 2


def test_esm_embedding_matches_transformers(tiny_esm):
    """The values are from transformers' EsmModel on the same weights: its third hidden state's mean."""
    assert esm.embed_sequence("MKTAYIAKQRXQISFVKSHFSRQ") == pytest.approx(
        [4.53694, 1.33416, 1.02326, -0.57508, -0.22223, 0.45541, -0.19381, 2.31075], abs=1e-4
    )
    assert np.isfinite(esm.embed_sequence("ACDEFGHIKL" * 250)).all()


def test_model_can_be_trained_with_esm(chopboard, assay_path, tiny_esm, tmp_path, monkeypatch):
    model = tmp_path / "own.npz"
    options = "--unit", "fraction", "--esm", "--folds", 0, "--output", model
    assert chopboard("train", "solubility", assay_path, STRUCTURES, *options).status == 0
    assert load_model(model).needs_esm
    assert load_model(SHIPPED_ESM_MODEL).needs_esm
    assert not load_model().needs_esm
    assert float(chopboard("solubility", get_example_path("1a8o"), "--model", model).rows[0]["solubility"]) > 0.7
    esm.load_network.cache_clear()
    monkeypatch.setenv("CHOPBOARD_ESM_FOLDER", str(tmp_path / "missing"))
    result = chopboard("solubility", STRUCTURES, "--esm")
    assert len(result.errors) == 1
    assert result.out == ""
    assert "ESM-2 cannot be loaded" in result.err


@needs_shared
def test_shipped_model_fits_its_training_set(chopboard):
    """This fails if a descriptor has changed since training."""
    rows = [
        line.split("\t") for line in (SHARED / "corpus/labels/solubility-models.tsv").read_text().splitlines()[1::40]
    ]
    output_rows = chopboard("solubility", *(unpack_structures("solubility-models") / row[0] for row in rows)).rows
    errors = [
        float(output_row["solubility"]) - min(float(row[-1]) / 100, 1)
        for output_row, row in zip(output_rows, rows, strict=True)
    ]
    assert np.sqrt(np.mean(np.square(errors))) < 0.19
    assert abs(np.mean(errors)) < 0.04
