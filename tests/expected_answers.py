"""The table of expected results on the bundled examples. `python -m tests.expected_answers` regenerates it.

Stored results become stale only when their version changes, so a result must never change without its version.
"""

import csv
import math
import sys
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import NamedTuple

import numpy as np

from pipeline.analyses import ANALYSES, Analysis
from pipeline.domains.methods import METHODS, load_method
from pipeline.structure.chain import Chain
from tests.helpers import read_example_chain

TABLE_PATH = Path(__file__).with_suffix(".tsv")
REGENERATE_COMMAND = "python -m tests.expected_answers"

_PREDICTED_ID = "1emd_A:predicted"  # with an artificial pLDDT, low in its C-terminal tail
_CHAIN_IDS = ("1pdo_A", "2gu3_A", "1bd2_E", "4at1_A", "2xhe_A", _PREDICTED_ID)
_ANALYSIS_CHAIN_IDS = ("4at1_A", _PREDICTED_ID)

type Value = str | float | None
type Results = dict[tuple[str, str], Value]  # by chain id and quantity


class Subject(NamedTuple):
    """A method or an analysis. The tolerances allow for the rounding of other CPUs and BLAS libraries."""

    get_version: Callable[[], str]
    compute: Callable[[Chain], dict[str, Value]]
    chain_ids: tuple[str, ...]
    relative_tolerance: float
    absolute_tolerance: float


def _compute_method_results(method_name: str, chain: Chain) -> dict[str, Value]:
    results: dict[str, Value] = {}
    for rank, candidate in enumerate(
        load_method(method_name).assign(chain, METHODS[method_name].default_parameters, True), 1
    ):
        results[f"chopping_{rank}"] = f"[{candidate.chopping.to_ted(chain.labels)}]"  # in brackets, so never a number
        results[f"score_{rank}"] = candidate.score
        if rank == 1:
            results |= {f"boundary_{index}": confidence for index, confidence in candidate.boundaries or ()}
    return results


def _compute_analysis_results(analysis: Analysis, chain: Chain) -> dict[str, Value]:
    """Nested values, such as the solubility's drivers, are omitted: they are rounded, so no tolerance applies."""
    return {
        column: value
        for row in analysis.compute_result(chain).values()
        for column, value in row.items()
        if isinstance(value, str | int | float | None)
    }


def _build_subjects() -> Iterator[tuple[str, Subject]]:
    for name in METHODS:
        yield name, Subject(load_method(name).get_version, partial(_compute_method_results, name), _CHAIN_IDS, 0, 5e-4)
    for name, analysis in ANALYSES.items():
        compute = partial(_compute_analysis_results, analysis)
        yield name, Subject(analysis.get_version, compute, _ANALYSIS_CHAIN_IDS, 2e-4, 2e-5)


SUBJECTS = dict(_build_subjects())


def _read_chain(chain_id: str) -> Chain:
    chain = read_example_chain(chain_id.partition(":")[0])
    if chain_id != _PREDICTED_ID:
        return chain
    return replace(chain, is_predicted=True, b_values=np.where(np.arange(len(chain)) < len(chain) - 30, 90.0, 35.0))


@cache
def compute_results(name: str) -> Results:
    subject = SUBJECTS[name]
    return {
        (chain_id, quantity): value
        for chain_id in subject.chain_ids
        for quantity, value in subject.compute(_read_chain(chain_id)).items()
    }


def read_expected_results(name: str) -> tuple[str | None, Results]:
    """Return the version and the results that the table has for `name`. The version is None if it has no row."""
    with TABLE_PATH.open(encoding="utf-8", newline="") as stream:
        rows = [row for row in csv.DictReader(stream, delimiter="\t") if row["subject"] == name]
    results = {(row["chain_id"], row["quantity"]): _parse_value(row["value"]) for row in rows}
    return rows[0]["version"] if rows else None, results


def _parse_value(text: str) -> Value:
    try:
        return float(text)
    except ValueError:
        return None if text == "null" else text


def _format_value(value: Value) -> str:
    if value is None:
        return "null"
    return value if isinstance(value, str) else f"{value:.7g}"


def _list_differences(subject: Subject, actual_results: Results, expected_results: Results) -> Iterator[str]:
    for key in expected_results | actual_results:
        actual = actual_results.get(key, "nothing")
        expected = expected_results.get(key, "nothing")
        if isinstance(expected, float) and not isinstance(actual, str | None):
            is_equal = math.isclose(
                actual, expected, rel_tol=subject.relative_tolerance, abs_tol=subject.absolute_tolerance
            )
        else:
            is_equal = actual == expected
        if not is_equal:
            yield f"  {' '.join(key)}: expected {_format_value(expected)}, got {_format_value(actual)}"


def describe_unversioned_change(name: str) -> str | None:
    """Return a message if the results of `name` differ from the table's while its version is the table's."""
    subject = SUBJECTS[name]
    version, expected_results = read_expected_results(name)
    if version != subject.get_version():
        return None
    if not (differences := list(_list_differences(subject, compute_results(name), expected_results))):
        return None
    summary = (
        f"The results of {name} changed, but its version is still {version}, so stored results would not be "
        f"recomputed. Revert the change, or increment the version and run `{REGENERATE_COMMAND}`."
    )
    return "\n".join([summary, *differences])


def regenerate_table() -> None:
    """Exit without writing if a result changed and its version did not. Delete the table to change the examples."""
    if TABLE_PATH.exists() and (messages := list(filter(None, map(describe_unversioned_change, SUBJECTS)))):
        sys.exit("\n".join(messages))
    rows = [
        (name, subject.get_version(), *key, _format_value(value))
        for name, subject in SUBJECTS.items()
        for key, value in compute_results(name).items()
    ]
    with TABLE_PATH.open("w", encoding="utf-8", newline="") as stream:
        writer = csv.writer(stream, delimiter="\t", lineterminator="\n")
        writer.writerows([("subject", "version", "chain_id", "quantity", "value"), *rows])


if __name__ == "__main__":
    regenerate_table()
