"""Accuracy against CATH and SCOPe, by the corpus's own scorer."""

import tempfile
from collections.abc import Iterator
from pathlib import Path

from benchmarks.timing import measure_command
from pipeline.io.tables import read_table
from tests.corpus import CORPUS, score_answers, unpack_structures

_SETTINGS = {"chopboard": [], "kludo": ["--method", "kludo"], "majority-vote": ["--multi-threshold", "0.5"]}


def benchmark_accuracy() -> Iterator[dict[str, str]]:
    """Our methods on domains-test, and KluDo when it cuts on a majority vote. Then the peers."""
    with tempfile.TemporaryDirectory() as directory:
        for name, options in _SETTINGS.items():
            predictions = Path(directory, name)
            predictions.write_text(measure_command("assign", unpack_structures("domains-test"), *options).output)
            yield score_answers(predictions)
    for peer in ("kludo-told", "unidoc", "chainsaw", "merizo"):
        yield score_answers(CORPUS / f"peers/{peer}.tsv")


def benchmark_figure_11() -> Iterator[dict[str, str]]:
    """The alternatives for 1jx4_A with LED and KK."""
    printed = measure_command(
        "assign", unpack_structures("domains-train") / "1jx4_A.pdb.gz", "--clustering", "KK", "--all"
    ).output
    for _, row in read_table(printed.splitlines(), ["file"]):
        yield {name: row[name] for name in ("rank", "num_domains", "chopping", "score")}
