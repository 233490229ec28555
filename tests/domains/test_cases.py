import numpy as np
import pytest
from scipy.linalg import expm
from sklearn.decomposition import KernelPCA

from pipeline.domains.cases import CaseBuilder, SourceResult, SourceType
from pipeline.domains.kludo.pictures import compute_kernel_pictures
from pipeline.graphs.contacts import build_contact_graph
from pipeline.graphs.spectra import compute_laplacian
from pipeline.structure.reading import read_entry
from tests.helpers import build_predicted_lines, parse_chopping, read_example_chain, write_lines

ONE, TWO, THREE = map(parse_chopping, ["1-300", "1-150,151-300", "1-100,101-200,201-300"])


def build_cases(kludo, alternatives=(), verdict=None, chopboard=None, **references):
    results = {source: SourceResult(SourceType.REFERENCE, chopping) for source, chopping in references.items()}
    results["kludo"] = SourceResult(SourceType.METHOD, kludo, alternatives)
    if chopboard:
        results["chopboard"] = chopboard
    if verdict:
        results["verdict"] = SourceResult(SourceType.VERDICT, verdict)
    return {(case.method, case.reference): case for case in CaseBuilder(results).build_cases()}


@pytest.mark.parametrize(
    ("other_sources", "evidence"),
    [
        ({"scop": TWO, "ecod": TWO}, 4),
        ({"scop": TWO}, 2),
        ({"scop": THREE}, 1),
        ({}, 0),
        ({"verdict": TWO}, 0),
        ({"alternatives": [THREE, ONE]}, -1),
        ({"scop": ONE}, -2),
    ],
)
def test_evidence_against_a_reference(other_sources, evidence):
    assert build_cases(TWO, cath=ONE, **other_sources)["kludo", "cath"].evidence == evidence


def test_reference_is_not_compared_against_method():
    cases = build_cases(TWO, cath=ONE, scop=THREE, verdict=TWO)
    assert sorted(cases) == [
        *(("cath", reference) for reference in ("scop", "verdict")),
        *(("kludo", reference) for reference in ("cath", "scop", "scop_or_cath", "verdict")),
        *(("scop", reference) for reference in ("cath", "verdict")),
    ]
    joint = cases["kludo", "scop_or_cath"]
    assert joint.agreement.kind == "other"
    assert joint.reference_domains == 3
    assert joint.evidence == 1


def test_kernel_pictures_match_the_dense_kernel():
    chain = read_example_chain("1h4a_X")
    pictures = compute_kernel_pictures(chain)
    graph = build_contact_graph(chain, 4.0)
    kernel = expm(-pictures["bandwidth"] * compute_laplacian(graph).toarray())
    expected = np.abs(KernelPCA(3, kernel="precomputed", eigen_solver="dense").fit_transform(kernel))
    assert np.abs(pictures["components"]) == pytest.approx(expected / expected.max(), abs=1e-3)
    assert pictures["heat_map"] == pytest.approx((255 * kernel / np.quantile(kernel, 0.99)).clip(0, 255), abs=0.51)
    assert sum(count for *_, count in pictures["contacts"]) == graph.sum() / 2


def test_kernel_pictures_omit_disordered_residues(tmp_path):
    chain = read_entry(write_lines(tmp_path / "model.pdb", build_predicted_lines("1pdo", range(1, 21)))).chains["A"]
    pictures = compute_kernel_pictures(chain)
    assert [component is None for component in pictures["components"]] == (chain.residue_numbers <= 20).tolist()
    assert min(first_index for first_index, *_ in pictures["contacts"]) == 20
    assert max(pictures["heat_map"][0]) == 0


@pytest.mark.parametrize(
    ("chopping", "confidence", "is_trained_on", "evidence"),
    [(TWO, 0.9, False, 2), (TWO, 0.4, False, 1), (ONE, 0.9, False, -2), (ONE, 0.9, True, 0), (TWO, 0.9, True, 2)],
)
def test_model_votes_by_confidence_except_for_its_training_target(chopping, confidence, is_trained_on, evidence):
    result = SourceResult(SourceType.METHOD, chopping, confidence=confidence, is_trained_on=is_trained_on)
    assert build_cases(TWO, chopboard=result, cath=ONE)["kludo", "cath"].evidence == evidence


def test_evidence_rises_with_confidence_and_falls_with_ambiguity():
    answers = [
        SourceResult(SourceType.METHOD, TWO, (), confidence, ambiguity)
        for confidence, ambiguity in ((0.95, 0), (0.95, 0.5), (0.3, 0), (0.3, 0.9))
    ]
    assert [build_cases(ONE, chopboard=answer, cath=THREE)["chopboard", "cath"].evidence for answer in answers] == [
        5,
        3,
        2,
        1,
    ]
