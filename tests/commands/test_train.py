import numpy as np
import pytest

from pipeline.commands import evaluate, train
from pipeline.domains.kludo.classifier import load_forest
from pipeline.evaluation.reports import TABLES
from pipeline.training.kludo.classifier import RESAMPLERS, convert_to_forest, cross_validate, fit_bagging
from pipeline.training.kludo.examples import Example
from tests.helpers import get_example_path, read_atom_lines, write_lines


@pytest.fixture
def labelled_fragments(tmp_path):
    """Fragments of a two-domain chain: 30 within its first domain, and 60 that span both."""
    lines = read_atom_lines("1h4a")
    rows = ["file\tcath\tgroup"]
    for index in range(90):
        first, last = (1 + index % 10, 80 + index // 10) if index < 30 else (index % 20 + 1, 170 + index // 20)
        write_lines(tmp_path / f"fragment{index}.pdb", [line for line in lines if first <= int(line[22:26]) <= last])
        rows.append(
            f"fragment{index}.pdb\t{f'{first}-{last}' if index < 30 else f'{first}-83,84-{last}'}\t{index % 15}"
        )
    return write_lines(tmp_path / "labels.tsv", rows), tmp_path


def test_option_choices_match_the_resamplers_and_tables():
    assert tuple(RESAMPLERS) == train._RESAMPLER_NAMES
    assert tuple(TABLES) == evaluate._TABLE_NAMES


def test_shipped_classifier_has_190_trees():
    assert len(load_forest().roots) == 190


def test_saved_forest_matches_scikit_learn(tmp_path):
    rng = np.random.default_rng(0)
    features = rng.normal(size=(400, 78)).round(1)
    is_multi_domain = features[:, :3].sum(axis=1) + rng.normal(size=400) > 1
    bagging = fit_bagging(features[:300], is_multi_domain[:300], "smote", 15, seed=0, jobs=1)
    convert_to_forest(bagging, 0.6).save(tmp_path / "forest.npz")
    forest = load_forest(tmp_path / "forest.npz")
    np.testing.assert_allclose(
        [forest.compute_vote(row) for row in features], bagging.predict_proba(features)[:, 1], atol=1e-6
    )
    assert forest.threshold == 0.6


def test_cross_validation_keeps_groups_together():
    """Each group is ten copies of one noise vector with a random label, so only a leak could score well."""
    rng = np.random.default_rng(0)
    groups = [Example(rng.normal(size=78), index % 3 == 0, str(index), False, True) for index in range(60)]
    (point,) = cross_validate(groups * 10, "smote", [10], seed=0, jobs=1)
    assert point.auc < 0.75


def test_classifier_training_is_deterministic_and_assign_loads_it(chopboard, labelled_fragments, tmp_path):
    outputs = [tmp_path / "first.npz", tmp_path / "second.npz"]
    for output in outputs:
        result = chopboard("train", "classifier", *labelled_fragments, "--output", output, "--trees", "10")
        assert result.status == 0
        assert result.rows[0]["auc"] == "1.0000"
    assert load_forest(outputs[0]).compute_checksum() == load_forest(outputs[1]).compute_checksum()
    assert chopboard("assign", get_example_path("1h4a"), "--classifier", outputs[0]).rows[0]["num_domains"] == "2"


def test_grid_search(chopboard, labelled_fragments, tmp_path, monkeypatch):
    monkeypatch.setattr(train, "_RESAMPLER_NAMES", ("smote", "undersample"))
    options = ["--output", tmp_path / "best.npz", "--trees", "20", "--grid-search"]
    result = chopboard("train", "classifier", *labelled_fragments, *options)
    assert [row["resampler"] + row["trees"] for row in result.rows] == [
        "smote10",
        "smote20",
        "undersample10",
        "undersample20",
    ]
    best = max(result.rows, key=lambda row: float(row["either"]))
    assert len(load_forest(tmp_path / "best.npz").roots) == int(best["trees"])


def test_too_few_chains_are_rejected(chopboard, tmp_path):
    labels = write_lines(tmp_path / "labels.tsv", ["file\tcath", "1pdo.pdb.gz\t2-130"])
    result = chopboard(
        "train", "classifier", labels, get_example_path("1pdo").parent, "--output", tmp_path / "none.npz"
    )
    assert result.errors == ["error: training needs 25 single-domain and 25 multi-domain chains, and has 1 and 0"]
    assert not (tmp_path / "none.npz").exists()


def test_invalid_classifier_file_is_rejected(chopboard):
    result = chopboard("assign", get_example_path("4at1"), "--classifier", get_example_path("1pdo"))
    assert result.status == 1
    assert len(result.errors) == 1
