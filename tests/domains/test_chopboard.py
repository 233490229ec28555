import itertools
import os
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation
from sklearn.calibration import calibration_curve

from pipeline.domains.agreement import do_choppings_agree
from pipeline.domains.chopboard.inputs import FRAGMENT_SIZE, WINDOW_SIZE, Trace
from pipeline.domains.chopboard.kernel import compute_learned_kernel
from pipeline.domains.chopboard.method import assign
from pipeline.domains.chopboard.model import load_model
from pipeline.domains.chopboard.parameters import ChopboardParameters
from pipeline.domains.chopboard.partitions import Partitioner
from pipeline.domains.chopboard.proposals import _find_viterbi_path, find_boundaries
from pipeline.domains.chopboard.sketches import SequenceSketches
from pipeline.domains.chopping import UNASSIGNED, Chopping
from pipeline.errors import UnsuitableChainError
from pipeline.evaluation.confidence import compute_calibration_error, has_boundary_near
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import get_plddt
from pipeline.structure.reading import read_entry
from tests.helpers import ODD_ENTRIES, keep_atoms, needs_shared, parse_chopping, read_example_chain


def build_trace_chain(points):
    count = len(points)
    return Chain(
        *(np.full(count, b"ALA"), np.arange(count) + 1, np.full(count, b""), np.zeros(count)),
        *(np.arange(count), np.full(count, b"CA"), np.asarray(points, float)),
    )


def compute_chopping(chain, **parameters):
    return assign(chain, ChopboardParameters(**parameters))[0].chopping


@pytest.mark.parametrize(
    ("chain_id", "cath"),
    [("1pdo_A", "2-130"), ("1bd2_D", "1-116,117-203"), ("1emd_A", "1-145,146-312"), ("3enl_A", "1-126,127-436")],
)
def test_finds_cath_domains(chain_id, cath):
    chain = read_example_chain(chain_id)
    assert do_choppings_agree(compute_chopping(chain), parse_chopping(cath, chain.labels))


def test_finds_a_discontinuous_domain():
    outer_domain = read_example_chain("1pdo_A").alpha_carbons
    inserted_domain = read_example_chain("1bd2_B").alpha_carbons
    inserted_domain = inserted_domain - inserted_domain.mean(axis=0) + outer_domain.mean(axis=0) + [38, 0, 0]
    actual = compute_chopping(build_trace_chain(np.vstack([outer_domain[:60], inserted_domain, outer_domain[60:]])))
    expected = Chopping.from_membership(np.repeat([0, 1, 0], [60, len(inserted_domain), len(outer_domain) - 60]))
    assert do_choppings_agree(actual, expected)


@pytest.mark.parametrize("chain_id", ["1bd2_D", "3enl_A", "2xhe_A"])
def test_result_is_invariant_to_rotation_numbering_and_side_chains(chain_id):
    chain = read_example_chain(chain_id)
    expected = assign(chain, alternatives=True)
    rotated = (Rotation.random(rng=1).apply(chain.coordinates) + np.array([900, -40, 7])).round(3)
    for variant in (
        replace(chain, coordinates=rotated),
        replace(chain, residue_numbers=-3 * chain.residue_numbers, b_values=chain.b_values[::-1]),
        keep_atoms(chain, chain.atom_names == b"CA"),
    ):
        actual = assign(variant, alternatives=True)
        assert [candidate.chopping for candidate in actual] == [candidate.chopping for candidate in expected]
        assert [candidate.score for candidate in actual] == pytest.approx(
            [candidate.score for candidate in expected], abs=0.01
        )


def test_alternatives_are_distinct_and_ranked_with_their_boundaries():
    chain = read_example_chain("2xhe_A")
    candidates = assign(chain, alternatives=True)
    scores = [candidate.score for candidate in candidates]
    assert len(candidates) >= 3
    assert assign(chain) == candidates[:1]
    assert 1 > scores[0] > scores[-1] > 0
    assert scores == sorted(scores, reverse=True)
    assert [candidate.ambiguity for candidate in candidates] == [scores[1] / scores[0], *[None] * (len(candidates) - 1)]
    assert not any(
        do_choppings_agree(later.chopping, earlier.chopping) for earlier, later in itertools.combinations(candidates, 2)
    )
    for candidate in candidates:
        assert [position for position, _ in candidate.boundaries] == find_boundaries(
            candidate.chopping.to_membership(len(chain))
        )
        assert all(0 < confidence < 1 for _, confidence in candidate.boundaries)


@pytest.mark.parametrize("count", [1, 2, 3, 4])
def test_fixed_domain_count_is_respected(count):
    assert len(compute_chopping(read_example_chain("2xhe_A"), min_domains=count, max_domains=count)) == count


def test_infeasible_domain_count_raises():
    with pytest.raises(UnsuitableChainError, match="no chopping into 9 domains"):
        compute_chopping(read_example_chain("1pdo_A"), min_domains=9)


def test_long_chain_is_processed_in_windows():
    domain = read_example_chain("1pdo_A").alpha_carbons
    offsets = [np.array(cell) * 42 for cell in itertools.product(range(3), range(2), range(2))]
    chain = build_trace_chain(
        np.vstack(
            [Rotation.random(rng=seed).apply(domain - domain.mean(0)) + offset for seed, offset in enumerate(offsets)]
        )
    )
    sizes = []

    def run_and_record_size(inputs):
        sizes.append(len(inputs.letters))
        return load_model().network(inputs)

    kernel = compute_learned_kernel(Trace.from_chain(chain), run_and_record_size)
    assert set(sizes) == {WINDOW_SIZE * FRAGMENT_SIZE}
    assert kernel.neighbour_weights.sum(axis=1) == pytest.approx(1, abs=1e-4)
    assert do_choppings_agree(compute_chopping(chain), Chopping.from_membership(np.repeat(range(12), len(domain))))


def test_extended_tail_of_an_experimental_chain_is_unassigned():
    domain = read_example_chain("1pdo_A").alpha_carbons
    outward = (domain[-1] - domain.mean(axis=0)) / np.linalg.norm(domain[-1] - domain.mean(axis=0))
    steps = np.arange(1, 21)[:, None]
    tail = domain[-1] + 3.3 * steps * outward + 1.9 * (steps % 2) * np.cross(outward, [0.6, 0.8, 0])
    membership = compute_chopping(build_trace_chain(np.vstack([domain, tail]))).to_membership(len(domain) + 20)
    assert (membership[5:120] == 0).all()
    assert (membership[-10:] == UNASSIGNED).all()


def test_disorder_is_unassigned_only_in_a_predicted_model():
    chain = read_example_chain("1bd2_D")
    is_disordered = np.arange(len(chain)) >= 112
    model = replace(chain, is_predicted=True, b_values=np.where(is_disordered, 35.0, 90.0))
    assert len(compute_chopping(model)) == 1
    assert (compute_chopping(model).to_membership(len(chain))[is_disordered] == UNASSIGNED).all()
    assert len(compute_chopping(replace(model, is_predicted=False))) == len(compute_chopping(model, min_plddt=0)) == 2
    assert not compute_chopping(replace(model, b_values=np.full(len(chain), 35.0)))


@needs_shared
def test_a_mostly_disordered_alphafold_model():
    (chain,) = read_entry(next(ODD_ENTRIES.glob("AF-Q5T5X7*"))).chains.values()
    membership = (chopping := compute_chopping(chain)).to_membership(len(chain))
    assert len(chopping) >= 3
    assert (membership[get_plddt(chain) < 50] == UNASSIGNED).mean() > 0.9
    assert (membership[get_plddt(chain) > 85] != UNASSIGNED).mean() > 0.9


@settings(max_examples=40)
@given(st.integers(1, 120), st.sampled_from([0, 0.01, 2.2, 300]), st.booleans(), st.integers(0, 99))
def test_any_trace_gives_valid_candidates(length, step, is_straight, seed):
    steps = np.ones((length, 3)) if is_straight else np.random.default_rng(seed).normal(size=(length, 3))
    candidates = assign(build_trace_chain(step * steps.cumsum(axis=0)), alternatives=True)
    assert bool(candidates[0].chopping) == (length >= 27)
    for candidate in candidates[: length >= 27]:
        assert 0 <= candidate.score <= 1
        assert all(sum(stop - start for start, stop in domain) >= 27 for domain in candidate.chopping.domains)


@given(st.lists(st.integers(6, 20), min_size=1, max_size=6), st.integers(0, 99))
def test_planted_partition_is_recovered(sizes, seed):
    rng = np.random.default_rng(seed)
    part_indices = rng.permutation(np.repeat(range(len(sizes)), sizes))
    noise = rng.normal(0, 0.5, (len(part_indices),) * 2)
    logits = (np.where(part_indices[:, None] == part_indices, 4, -4) + noise + noise.T).astype(np.float32)
    expected = {tuple(np.flatnonzero(part_indices == index)) for index in range(len(sizes))}
    assert Partitioner(logits, 6).find_best_partition(1, 99) == expected


@given(st.integers(0, 999))
def test_viterbi_path_matches_exhaustive_search(seed):
    scores = np.random.default_rng(seed).normal(size=(6, 3))
    paths = itertools.product(range(3), repeat=6)
    best = max(paths, key=lambda path: scores[range(6), path].sum() - 0.7 * np.count_nonzero(np.diff(path)))
    assert tuple(_find_viterbi_path(scores, 0.7)) == best


def test_sketches_match_near_duplicates_only():
    training_sequence = read_example_chain("3enl_A").sequence
    unrelated_sequence = read_example_chain("2xhe_A").sequence
    sketches = SequenceSketches.from_text(SequenceSketches.from_sequences([training_sequence, "ACD"]).to_text())
    assert sketches.contains(training_sequence)
    assert sketches.contains(f"MHHHHHH{training_sequence[9:200]}W{training_sequence[201:-12]}")
    assert sketches.contains(unrelated_sequence + training_sequence)
    assert not any(map(sketches.contains, [unrelated_sequence, training_sequence[::-1], "ACD", ""]))


def test_calibration_error_matches_scikit_learn():
    rng = np.random.default_rng(0)
    probabilities = rng.random(500)
    hits = rng.random(500) < probabilities**2
    observed, expected = calibration_curve(hits, probabilities, n_bins=10)
    counts = np.histogram(probabilities, 10, (0, 1))[0]
    assert compute_calibration_error(probabilities, hits) == pytest.approx(
        np.average(abs(observed - expected), weights=counts)
    )


def test_every_linker_residue_counts_as_a_boundary():
    memberships = np.repeat([0, UNASSIGNED, 1], [50, 30, 50])[None]
    assert [has_boundary_near(memberships, position) for position in (41, 42, 65, 88, 89)] == [
        False,
        True,
        True,
        True,
        False,
    ]


def test_inference_imports_no_pytorch_and_disables_telemetry(tmp_path):
    script = (
        "import os, sys; from pipeline.domains.chopboard.model import load_model; load_model(); "
        "assert 'torch' not in sys.modules and os.environ['ORT_DISABLE_TELEMETRY'] == '1'"
    )
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("ORT_", "XDG_", "CI"))}
    subprocess.run([sys.executable, "-c", script], env={**inherited, "HOME": str(tmp_path)}, check=True)
    assert not list(tmp_path.iterdir())  # where onnxruntime would store its device id
