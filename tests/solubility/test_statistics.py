import numpy as np
import pytest
from scipy.stats import gaussian_kde
from sklearn.decomposition import PCA
from sklearn.metrics import r2_score, roc_auc_score
from sklearn.preprocessing import scale
from sklearn.utils.estimator_checks import check_estimator

from pipeline.solubility import statistics
from pipeline.solubility.eocc import EOCC
from pipeline.training.solubility.one_class import compute_split_sizes, run_trial


def test_loadings_are_correlations_with_scikit_learns_components():
    generator = np.random.default_rng(0)
    variable_features = generator.normal(size=(200, 7)) @ generator.normal(size=(7, 7))
    factors = statistics.Factors.fit(np.column_stack([variable_features, np.ones(200)]))
    pca = PCA(5).fit(scale(variable_features))
    expected = np.corrcoef(variable_features.T, pca.transform(scale(variable_features)).T)[:7, 7:]
    assert np.abs(factors.loadings) == pytest.approx(np.abs(np.vstack([expected, np.zeros(5)])))
    assert factors.variance_fractions == pytest.approx(pca.explained_variance_ratio_)


def test_mutual_information_matches_scipy_densities():
    generator = np.random.default_rng(0)
    first = generator.normal(size=454)
    second = first**2 + first + generator.normal(size=454)
    joint, *marginals = (gaussian_kde(sample, 454 ** (-1 / 6))(sample) for sample in ([first, second], first, second))
    expected = np.sqrt(1 - np.exp(-2 * np.mean(np.log(joint / np.prod(marginals, axis=0)))))
    assert statistics.compute_information_correlation(first, second) == pytest.approx(expected, abs=1e-3)
    assert statistics.compute_information_correlation(first, 2 * first) == 1
    assert np.isnan(statistics.compute_information_correlation(first, np.ones(454)))


def test_scores_match_scikit_learn():
    generator = np.random.default_rng(0)
    measured = generator.random(100)
    predicted = (measured + generator.normal(0, 0.3, 100)).round(1)
    scores = statistics.compute_regression_scores(measured, predicted, predicted - 0.3, predicted + 0.3)
    assert scores["r2"] == pytest.approx(r2_score(measured, predicted))
    assert scores["auc"] == pytest.approx(roc_auc_score(measured >= 0.5, predicted))


def test_scaling_dimension_of_a_power_law():
    lengths = np.arange(50, 500)
    assert statistics.fit_scaling_dimension(lengths, 2 * lengths ** (1 / 2.6)) == pytest.approx((2.6, 1))


def test_eocc_is_a_scikit_learn_estimator():
    results = check_estimator(EOCC(population=5, generations=1, random_state=0), on_skip=None)
    assert sum(result["status"] == "passed" for result in results) > 40


def test_eocc_weights_the_informative_feature():
    generator = np.random.default_rng(0)
    is_target = np.arange(300) < 100
    patterns = generator.normal(size=(300, 3)) * [1, 10, 10]
    patterns[:, 0] += np.where(is_target, generator.choice([-8, 8], 300), 0)
    classifier = EOCC(random_state=0).fit(patterns[:50], validation=(patterns[50:200:2], is_target[50:200:2]))
    assert classifier.regions_.weights.argmax() == 0
    assert roc_auc_score(is_target[51::2], classifier.score_samples(patterns[51::2])) > 0.95
    assert classifier.predict([classifier.regions_.patterns[0] + 1000]).tolist() == [-1]
    assert 1 in classifier.predict(patterns[:50])


def test_split_sizes_match_the_paper_and_control_auc_is_one_half():
    assert [sizes.tolist() for sizes in compute_split_sizes(110, 1200)] == [[50, 7, 20], [0, 50, 327]]
    is_soluble = np.arange(454) < 77
    scores = np.random.default_rng(0).normal(size=(454, 5)) + 3 * is_soluble[:, None]
    normal, control = (run_trial(scores, -scores[:, 0], is_soluble, is_control, 0) for is_control in (False, True))
    assert len(normal.is_target) == 347
    assert normal.is_target.sum() == 20
    assert normal.measures["auc"] > 0.9
    assert normal.length_auc > 0.9
    assert control.measures["auc"] == pytest.approx(0.5, abs=0.2)
