import pytest

from pipeline.references.locating import MisfitError
from pipeline.references.placement import place_reference
from pipeline.references.records import ReferenceDomain, Role
from tests.helpers import build_labels, parse_chopping

FUSION = [*build_labels(-2, 100), *build_labels(1001, 1100), *build_labels(121, 200)]  # another protein is inserted


@pytest.mark.parametrize(
    ("published", "observed"),
    [
        ("-2-100_121-200,1001-1100", "-2-100_121-200,1001-1100"),
        ("1050-150", "1050-150"),  # runs backwards
        ("-9-205", "-2-200"),
        ("1-110,111-200", "1-100,121-200"),  # the boundary is in a gap
        ("1-100_105-110", "1-100"),
        ("50A-99A", "51-99"),
    ],
)
def test_ranges_follow_chain_order_and_are_clipped_to_observed_residues(published, observed):
    assert parse_chopping(published, FUSION).to_ted(FUSION) == observed


@pytest.mark.parametrize("published", ["1-60,60-100", "1-100,301-400", "1-100,191-300"])
def test_ranges_for_other_coordinates_raise_misfit_error(published):
    with pytest.raises(MisfitError):
        parse_chopping(published, FUSION)


def build_domain(ranges, ordinal=None, role=Role.DOMAIN):
    return ReferenceDomain("1abc_A", f"name-{ranges}", ranges, "", role, ordinal)


@pytest.mark.parametrize(
    ("records", "expected_state", "expected_chopping"),
    [
        ([build_domain("")], "complete", "1-300"),
        ([build_domain("5-140", 1), build_domain("150-290", 2)], "complete", "5-140,150-290"),
        ([build_domain("1-250", 0)], "complete", "1-250"),  # declared to be the only domain
        ([build_domain("1-100", 0)], "partial", "1-100"),
        ([build_domain("1-140", 1), build_domain("160-300", 3)], "partial", "1-140,160-300"),
        (
            [build_domain("1-140", 1), build_domain("141-255", 2)],
            "partial",
            "1-140,141-255",
        ),  # a last domain may be missing
        ([build_domain("1-80", role=Role.TAG), build_domain("81-300")], "complete", "81-300"),
        ([build_domain("1-9", role=Role.TAG)], "tag", None),
        ([build_domain("1-100"), build_domain("101-300", role=Role.MULTICHAIN)], "multichain", None),
        ([build_domain("501-800")], "misfit", None),
        ([build_domain(""), build_domain("1-50")], "misfit", None),
    ],
)
def test_placement_state_and_chopping(records, expected_state, expected_chopping):
    labels = build_labels(1, 300)
    placement = place_reference(records, labels)
    assert placement.state == expected_state
    assert (placement.chopping and placement.chopping.to_ted(labels)) == expected_chopping


def test_domains_are_in_chopping_order():
    placement = place_reference([build_domain("101-300", 1), build_domain("1-100", 2)], build_labels(1, 300))
    assert [domain.ordinal for domain in placement.domains] == [2, 1]
