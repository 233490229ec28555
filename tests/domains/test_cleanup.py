import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from pipeline.domains.chopping import find_runs
from pipeline.domains.kludo.cleanup import keep_helices_whole, merge_segments


def parse_digits(text):
    return np.array([int(digit) for digit in text])


def merge_digits(text, min_size, max_count=99, positions=None):
    factor = parse_digits(positions or text)[:, None].astype(float)
    return "".join(map(str, merge_segments(parse_digits(text), factor, min_size, max_count)))


def test_helix_is_assigned_to_its_majority_or_first_cluster():
    assert (
        keep_helices_whole(parse_digits("0011110011"), [(1, 5), (6, 10)]).tolist()
        == parse_digits("0111110000").tolist()
    )


@pytest.mark.parametrize(
    ("before", "positions", "after"),
    [
        ("100000", None, "000000"),  # a terminal segment merges into its only neighbour
        ("0001000", None, "0000000"),  # between two segments of one cluster, all three merge
        ("0001222", "0002999", "0000222"),  # otherwise it merges into the nearer neighbour
        ("0001222", "0007999", "0002222"),
        ("00011011222", "00011011999", "00011111222"),  # the shortest segment merges first
        ("0011222", "0011999", "1111222"),  # on a tie, the earliest merges first
    ],
)
def test_short_segments_are_merged(before, positions, after):
    assert merge_digits(before, 3, positions=positions) == after


def test_excess_segments_are_merged():
    assert merge_digits("0000011110001111", 3, max_count=3) == "0000011111111111"


@given(st.text("012", min_size=1, max_size=60), st.integers(1, 10), st.floats(1, 6))
def test_merged_segments_satisfy_the_limits(text, min_size, max_count):
    segments = find_runs(parse_digits(merge_digits(text, min_size, max_count)))
    assert len(segments) <= max_count
    assert len(segments) == 1 or all(stop - start >= min_size for start, stop in segments)
