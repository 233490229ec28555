"""Conversion of labelled chains to samples, and the split into training and held-out sets."""

import zlib
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pipeline.arrays import Ints
from pipeline.domains.chopboard.inputs import Trace
from pipeline.domains.chopping import UNASSIGNED, Chopping
from pipeline.errors import ChopboardError, InputError
from pipeline.evaluation.labelled import LabelledChain
from pipeline.references.locating import Locator
from pipeline.training.domains.samples import FOLD_CLASS_COUNT, Sample

_HOLDOUT_MODULUS = 8
_COMMON_TOPOLOGY_COUNT = 220  # rarer topologies are hashed by architecture into the remaining classes
_MIN_CHAIN_LENGTH = 25  # residues


@dataclass(frozen=True)
class Example:
    trace: Trace
    sequence: str
    memberships: Ints  # (2, residues), as in `Sample`
    topologies: list[str]  # of the first reference's domains; empty if they are not known
    group: str


def build_example(labelled: LabelledChain) -> Example:
    """The first target is the column `reference`, such as a curator's verdict, or else CATH, or else SCOP."""
    loaded = labelled.load()
    if (length := len(loaded.chain)) < _MIN_CHAIN_LENGTH:
        raise InputError(f"a training chain needs {_MIN_CHAIN_LENGTH} residues, and this one has {length}")
    target_name = next(name for name in ("reference", "cath", "scop") if name in loaded.references)
    memberships = np.stack(
        [loaded.references.get(name, Chopping(())).to_membership(length) for name in (target_name, "scop")]
    )
    topologies = []
    if target_name == "cath" and len(labelled.superfamilies) == len(labelled.references[target_name]):
        starts = map(min, Locator(loaded.chain.labels).locate_domains(labelled.references[target_name]))
        topologies = [code.rpartition(".")[0] for _, code in sorted(zip(starts, labelled.superfamilies, strict=True))]
    sequence = loaded.chain.sequence
    return Example(Trace.from_chain(loaded.chain), sequence, memberships, topologies, labelled.group or sequence)


def merge_sets(example_sets: Iterable[Sequence[Example]]) -> list[Example]:
    """Concatenate the sets. A later example replaces earlier ones with the same sequence, and takes their group."""
    merged: list[Example] = []
    for later_examples in example_sets:
        groups = {example.sequence: example.group for example in merged}
        replaced_sequences = {example.sequence for example in later_examples}
        merged = [example for example in merged if example.sequence not in replaced_sequences]
        merged += [replace(example, group=groups.get(example.sequence, example.group)) for example in later_examples]
    return merged


def split_samples(examples: Sequence[Example]) -> tuple[list[Sample], list[Sample]]:
    """Return the training and held-out samples. A group's split depends only on its name, so it is stable."""
    group_sizes = Counter(example.group for example in examples)
    is_held_out = {group: zlib.crc32(group.encode()) % _HOLDOUT_MODULUS == 0 for group in group_sizes}
    topology_groups = sorted(
        {(code, example.group) for example in examples if not is_held_out[example.group] for code in example.topologies}
    )
    common_topologies = Counter(code for code, _ in topology_groups).most_common(_COMMON_TOPOLOGY_COUNT)
    classes = {code: index for index, (code, _) in enumerate(common_topologies)}

    def get_fold_class(code: str) -> int:
        architecture = zlib.crc32(code.rpartition(".")[0].encode())
        return classes.get(code, _COMMON_TOPOLOGY_COUNT + architecture % (FOLD_CLASS_COUNT - _COMMON_TOPOLOGY_COUNT))

    splits: tuple[list[Sample], list[Sample]] = [], []
    for example in examples:
        fold_classes = np.full(len(example.trace), UNASSIGNED)
        for domain_index, code in enumerate(example.topologies):
            fold_classes[example.memberships[0] == domain_index] = get_fold_class(code)
        splits[is_held_out[example.group]].append(
            Sample(example.trace, example.memberships, fold_classes, group_sizes[example.group])
        )
    if not all(any(sample.is_multi_domain for sample in split) for split in splits):
        raise ChopboardError(
            f"too few chains: one group in {_HOLDOUT_MODULUS} is held out, and both splits need a multi-domain chain"
        )
    return splits
