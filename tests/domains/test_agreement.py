from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import adjusted_rand_score

from pipeline.domains.agreement import combine_agreements, compare_choppings, match_domains
from pipeline.domains.chopping import Chopping, find_true_runs
from tests.helpers import build_labels, parse_chopping

memberships = st.lists(st.integers(0, 3), min_size=20, max_size=20).map(np.array)


def compare_ted(predicted, reference):
    return compare_choppings(parse_chopping(predicted), parse_chopping(reference))


@pytest.mark.parametrize(
    ("predicted", "reference", "kind", "overlap", "shift"),
    [
        ("1-200", "1-200", "correct", 1, 0),
        ("1-130,131-200", "1-100,101-200", "correct", 0.85, 30),
        ("1-131,132-200", "1-100,101-200", "boundary", 0.845, 31),
        ("1-50_156-200,51-155", "1-47_151-200,48-150", "correct", 0.96, 5),
        ("1-190,191-200", "1-200", "overcut", 0.95, None),
        ("1-200", "1-120,121-200", "undercut", 0.6, None),
        ("1-105,106-200", "11-100,111-190", "correct", 1, 0),  # residues unassigned in the reference are ignored
        ("41-200", "1-200", "boundary", 0.8, 40),  # residues unassigned only in the answer are errors
        ("", "1-200", "undercut", 0, None),
    ],
)
def test_kinds_and_measures(predicted, reference, kind, overlap, shift):
    result = compare_ted(predicted, reference)
    assert result.kind == kind
    assert result.overlap == pytest.approx(overlap)
    assert result.boundary_shift == shift


def test_empty_chopping_has_zero_rand_index():
    assert compare_ted("", "1-200").ari == 0


@pytest.mark.parametrize(
    ("cath", "scop", "kind"),
    [
        ("1-100,101-200", "1-200", "correct"),
        ("1-200", "1-200", "overcut"),
        ("1-50,51-99,100-200", "1-9,10-19,20-29,30-200", "undercut"),
        ("1-50,51-200", "1-200", "boundary"),
        ("1-90,91-110,111-200", "1-200", "other"),
    ],
)
def test_joint_kinds(cath, scop, kind):
    agreements = [compare_ted("1-100,101-200", reference) for reference in (cath, scop)]
    assert combine_agreements(agreements).kind == combine_agreements(agreements[::-1]).kind == kind


@given(memberships, memberships)
def test_measures_match_scikit_learn_and_brute_force(predicted, reference):
    result = compare_choppings(Chopping.from_membership(predicted), Chopping.from_membership(reference))
    assert result.ari == pytest.approx(adjusted_rand_score(reference, predicted))
    assert result.overlap == max((np.array(order)[predicted] == reference).mean() for order in permutations(range(4)))


@given(st.lists(st.integers(-1, 3), min_size=30, max_size=30).map(np.array))
def test_ted_notation_round_trips(membership):
    labels = [*build_labels(-12, 5), "5A", "5B", *build_labels(1001, 1005), *build_labels(6, 10)]
    original = Chopping.from_membership(membership)
    assert parse_chopping(original.to_ted(labels), labels) == original
    assert Chopping.from_membership(original.to_membership(30)) == original


@given(*[st.lists(st.integers(-1, 3), min_size=30, max_size=30).map(np.array)] * 2)
def test_matching_segments_equals_counting_residues(predicted, reference):
    first, second = map(Chopping.from_membership, (predicted, reference))
    matching = match_domains(first, second)
    rows = second.to_membership(30)
    columns = first.to_membership(30)
    assert matching.table == [
        [sum((rows == row) & (columns == column)) for column in (*range(len(first)), -1)] for row in range(len(second))
    ]
    partners = np.array([matching.partners.get(column, -1) for column in columns])
    assert matching.disputed == find_true_runs((rows >= 0) & (partners != rows))
