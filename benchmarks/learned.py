"""The method `chopboard`, beyond the scorer's figures."""

import tempfile
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import gemmi
import numpy as np
from sklearn.metrics import roc_auc_score

from benchmarks.timing import measure_command
from pipeline.domains.agreement import do_choppings_agree
from pipeline.domains.chopboard.method import assign, was_trained_on
from pipeline.domains.chopping import UNASSIGNED
from pipeline.evaluation.labelled import read_labelled_chains
from pipeline.io.tables import read_table
from pipeline.structure.confidence import get_plddt
from tests.corpus import (
    SHARED,
    get_labels_path,
    link_valid_training_structures,
    read_only_chain,
    score_answers,
    unpack_structures,
)


def benchmark_confidences() -> Iterator[dict[str, str]]:
    """Intervals, alternatives and calibration on domains-test."""
    printed = measure_command(
        "evaluate", get_labels_path("domains-test"), unpack_structures("domains-test"), "--table", "confidence"
    ).output
    yield from (row for _, row in read_table(printed.splitlines(), ["measure"]))


def benchmark_warning_signs() -> Iterator[dict[str, object]]:
    """On domains-test: how well the confidence and the ambiguity foretell trouble. And who is marked as trained on."""
    loaded = [
        item.load() for item in read_labelled_chains(get_labels_path("domains-test"), unpack_structures("domains-test"))
    ]
    answers = [(item, assign(item.chain)[0]) for item in loaded]
    hits = [any(do_choppings_agree(a.chopping, r) for r in item.references.values()) for item, a in answers]
    yield {
        "measure": "AUC of confidence for a correct answer",
        "value": roc_auc_score(hits, [a.score for _, a in answers]),
    }
    both = [(item, answer) for item, answer in answers if len(item.references) > 1]
    differ = [not do_choppings_agree(item.references["scop"], item.references["cath"]) for item, _ in both]
    area = roc_auc_score(differ, [answer.ambiguity for _, answer in both])
    yield {"measure": "AUC of ambiguity for CATH and SCOPe differing", "value": area}
    for name in ("domains-train", "domains-test"):
        marks = [
            was_trained_on(read_only_chain(path))
            for path in (
                link_valid_training_structures() if name == "domains-train" else unpack_structures(name)
            ).iterdir()
        ]
        yield {"measure": f"marked as trained on, in {name}", "value": float(np.mean(marks))}


def benchmark_reduced_chains() -> Iterator[dict[str, str]]:
    """domains-test with only some atoms, and with no sequence."""
    for name, atoms, residue in (
        ("backbone", "N,CA,C,O", None),
        ("C-alpha", "CA", None),
        ("C-alpha, UNK", "CA", "UNK"),
    ):
        with tempfile.TemporaryDirectory() as directory:
            for path in unpack_structures("domains-test").iterdir():
                structure = gemmi.Selection(f"/*/*/*/{atoms}").copy_structure_selection(gemmi.read_structure(str(path)))
                for item in structure[0][0]:
                    item.name = residue or item.name
                structure.write_pdb(str(Path(directory, path.name.removesuffix(".gz"))))
            (predictions := Path(directory, name)).write_text(
                measure_command("assign", directory).output.replace(".pdb\t", ".pdb.gz\t")
            )
            yield score_answers(predictions)


def benchmark_disorder() -> Iterator[dict[str, object]]:
    """The share of predicted models' residues that are in no domain, by their pLDDT; and with the pLDDT ignored."""
    sets = {
        "solubility-models": sorted(unpack_structures("solubility-models").iterdir()),
        "AF-Q5T5X7": sorted((SHARED / "entries/odd").glob("AF-Q5T5X7*"))[:1],
    }
    for name, paths in sets.items():
        chains = list(map(read_only_chain, paths))
        values = np.concatenate(list(map(get_plddt, chains)))
        for is_predicted in (True, False):
            answers = [assign(replace(item, is_predicted=is_predicted))[0].chopping for item in chains]
            memberships = [answer.to_membership(len(item)) for answer, item in zip(answers, chains, strict=True)]
            is_out = np.concatenate(memberships) == UNASSIGNED
            yield {
                "set": name,
                "reads_plddt": is_predicted,
                "below_50": is_out[values < 50].mean(),
                "50_to_70": is_out[(values >= 50) & (values < 70)].mean(),
                "from_70": is_out[values >= 70].mean(),
                "chains_with_no_domain": sum(not item for item in answers),
            }
