from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial import KDTree

from pipeline.domains.agreement import compare_choppings
from pipeline.domains.kludo.clusterability import compute_binned_dip, compute_hopkins
from pipeline.domains.kludo.feature_names import FEATURES, build_feature_dict
from pipeline.domains.kludo.features import compute_kludo_features
from pipeline.domains.kludo.method import assign
from pipeline.domains.kludo.parameters import CLUSTERING_NAMES, KERNEL_NAMES, KludoParameters
from pipeline.errors import UnsuitableChainError
from tests.corpus import read_only_chain, score_answers, unpack_structures
from tests.domains import upstream
from tests.helpers import keep_atoms, needs_shared, parse_chopping, read_example_chain

COMBINATIONS = list(product(KERNEL_NAMES, CLUSTERING_NAMES))


def list_domain_counts(chain_id, **parameters):
    return [
        len(candidate.chopping)
        for candidate in assign(read_example_chain(chain_id), KludoParameters(**parameters), True)
    ]


@pytest.mark.parametrize(("kernel", "clustering"), COMBINATIONS)
def test_every_combination_finds_the_cath_domains_of_a_receptor_chain(kernel, clustering):
    chain = read_example_chain("1bd2_E")
    (answer,) = assign(chain, KludoParameters(kernel, clustering))
    assert compare_choppings(answer.chopping, parse_chopping("3-118,119-244", chain.labels)).overlap > 0.95
    assert len(answer.chopping) == 2


def test_a_single_domain_chain_has_alternatives():
    first, *others = assign(read_example_chain("1ake_A"), KludoParameters(multi_domain_threshold=1), alternatives=True)
    assert len(first.chopping) == 1
    assert first.score is None
    assert others
    assert [candidate.score for candidate in others] == sorted((candidate.score for candidate in others), reverse=True)


def test_domain_counts_can_be_fixed_or_bounded():
    assert list_domain_counts("2xhe_A")[0] == 4
    assert list_domain_counts("2xhe_A")[-1] == 1
    assert list_domain_counts("2xhe_A", min_domains=3, max_domains=3) == [3]
    assert sorted(list_domain_counts("2xhe_A", min_domains=3, max_domains=5)) == [3, 4, 5]
    assert sorted(list_domain_counts("2xhe_A", max_domains=2)) == [1, 2]
    assert list_domain_counts("2xhe_A", max_domains=1) == [1]


def test_infeasible_chopping_raises_only_if_min_domains_requires_it():
    assert list_domain_counts("1bd2_E", min_domain_size=121) == [1]
    assert list_domain_counts("1bd2_E", min_hydrophobicity=5) == [1]
    with pytest.raises(UnsuitableChainError, match="feasible"):
        list_domain_counts("1bd2_E", min_domain_size=121, min_domains=2)


@pytest.mark.parametrize(
    "change",
    [
        {"min_segment_size": 50},
        {"min_domain_size": 60},
        {"max_helix_size": 0},
        {"max_segment_ratio": 1},
        {"bandwidth_a": 0.04},
        {"bandwidth_b": 1},
        {"contact_distance": 5},
        {"min_hydrophobicity": 4},
        {"restarts": 1},
    ],
)
def test_each_parameter_has_an_effect(change):
    chain = read_example_chain("2xhe_A")
    assert assign(chain, KludoParameters(**change), True) != assign(chain, KludoParameters(), True)


@settings(max_examples=60)
@given(
    start=st.integers(0, 400),
    length=st.integers(1, 160),
    missing_indices=st.lists(st.integers(0, 560), max_size=25),
    combination=st.sampled_from(COMBINATIONS),
    sizes=st.tuples(st.integers(1, 30), st.integers(1, 30)),
    bandwidth=st.sampled_from([None, 1e-9, 1e6]),
)
def test_any_fragment_gives_valid_and_deterministic_candidates(
    start, length, missing_indices, combination, sizes, bandwidth
):
    full_chain = read_example_chain("2xhe_A")
    chain = keep_atoms(
        full_chain,
        np.isin(full_chain.atom_residues, [start, *set(range(start, start + length)) - set(missing_indices)]),
    )
    parameters = KludoParameters(*combination, 1, 12, *sizes, bandwidth_a=bandwidth, restarts=5)
    candidates = assign(chain, parameters, alternatives=True)
    assert candidates == assign(replace(chain), parameters, alternatives=True)
    assert candidates[:1] == assign(chain, parameters)
    for candidate in candidates:
        membership = candidate.chopping.to_membership(len(chain))
        assert membership.min() == 0
        if len(candidate.chopping) > 1:
            segments = [stop - first for domain in candidate.chopping.domains for first, stop in domain]
            assert min(segments) >= parameters.min_segment_size
            assert np.bincount(membership).min() >= parameters.min_domain_size
            assert len(segments) <= 1.5 * len(candidate.chopping)
            assert -1 <= candidate.score <= 1


@pytest.mark.parametrize(("atoms", "cause"), [(b"CA", "only Cα"), (b"N CA C O CB", "only its backbone")])
def test_chain_without_side_chains_is_rejected(atoms, cause):
    chain = read_example_chain("3enl_A")
    with pytest.raises(UnsuitableChainError, match=cause):
        assign(keep_atoms(chain, np.isin(chain.atom_names, atoms.split())))


def test_a_peptide_lacks_only_its_last_eigenvalues():
    features = build_feature_dict(compute_kludo_features(read_example_chain("1bd2_C")))
    assert len(features) == len(FEATURES) == 78
    assert [name for name, value in features.items() if value is None] == ["eigenvalue_10", "eigenvalue_11"]


def test_hopkins_matches_random_sampling():
    points = read_example_chain("4at1_B").alpha_carbons
    tree = KDTree(points)
    probes = np.random.default_rng(0).uniform(points.min(0), points.max(0), (100_000, 3))
    point_distance = tree.query(points, 2)[0][:, 1].mean()
    probe_distance = tree.query(probes)[0].mean()
    assert compute_hopkins(points) == pytest.approx(point_distance / (point_distance + probe_distance), abs=0.003)


def test_dip_distinguishes_unimodal_from_bimodal():
    assert compute_binned_dip(np.random.default_rng(0).normal(0, 200, 10_000)) < 0.01
    assert compute_binned_dip(np.r_[0:40.0, 4000:4040.0]) == pytest.approx(0.25, abs=0.005)  # the largest possible


@needs_shared
def test_features_match_upstream():
    assert [row["outside"] for row in upstream.compare_features()] == [0, 0, 0, 0]


@needs_shared
def test_spectral_answers_match_upstream():
    fractions = [row["close"] for row in upstream.compare_candidates() if row["clustering"] == "SP"]
    assert len(fractions) == 4
    assert min(fractions) >= 0.9


@needs_shared
def test_accuracy_of_the_whole_method(chopboard, tmp_path):
    answers = tmp_path / "answers.tsv"
    answers.write_text(chopboard("assign", unpack_structures("domains-test"), "--method", "kludo").out)
    assert float(score_answers(answers)["either"]) >= 0.76


@needs_shared
def test_figure_11_of_the_paper():
    chain = read_only_chain(unpack_structures("domains-train") / "1jx4_A.pdb.gz")
    by_count = {
        len(candidate.chopping): candidate.chopping for candidate in assign(chain, KludoParameters("LED", "KK"), True)
    }
    assert set(by_count) == {1, 2, 3, 4}
    for published in ("2-240,241-341", "2-77,78-166,167-233,244-341"):
        expected = parse_chopping(published, chain.labels)
        assert compare_choppings(by_count[len(expected)], expected).overlap > 0.95
