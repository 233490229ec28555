"""Structures with measured solubilities."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

import numpy as np

from pipeline.arrays import Floats, Ints, Mask
from pipeline.errors import ChopboardError, InputError
from pipeline.evaluation.structure_set import find_by_entry, find_by_path
from pipeline.solubility.descriptors import compute_sequence_descriptors
from pipeline.solubility.feature_names import GRAPH_FEATURES
from pipeline.solubility.features import compute_graph_features
from pipeline.solubility.graph import ResidueGraph
from pipeline.solubility.measurements import Measurement, MeasurementOptions, read_measurements
from pipeline.solubility.model import load_model
from pipeline.solubility.regressor import Observation
from pipeline.solubility.residues import Residues
from pipeline.structure.chain import Chain
from pipeline.structure.confidence import filter_resolvable
from pipeline.structure.inputs import StructureInput
from pipeline.structure.reading import read_entry

# The thresholds of the paper's classes, as fractions of the set's highest measurement.
INSOLUBLE_THRESHOLD = 0.3
SOLUBLE_THRESHOLD = 0.7


class ProblemLogger(Protocol):
    def log_info(self, message: str) -> None: ...

    def log_failure(self, subject: object, reason: str) -> None: ...


@dataclass(frozen=True)
class MeasuredFile:
    structure: StructureInput
    measurement: Measurement

    def __str__(self) -> str:
        return f"{self.structure.location}" + (f": chain {self.measurement.chain}" if self.measurement.chain else "")

    def load(self) -> tuple[Chain, list[Chain]]:
        """Return the measured chain, and all chains of its file."""
        entry = read_entry(self.structure.file)
        if not self.measurement.chain and len({chain.sequence for chain in entry.chains.values()}) > 1:
            raise InputError("the file has chains that differ, so the measurements need a `chain` column")
        return entry.get_chain(self.measurement.chain or entry.chain_names[0]), list(entry.chains.values())


@dataclass(frozen=True)
class Protein:
    """A training example."""

    share: float  # the measured solubility as a fraction, which may exceed 1
    group: str
    features: dict[str, float | None]  # of the chain
    whole: Observation
    trimmed: Observation  # without the residues that an experiment would not resolve
    sequence_descriptor_names: list[str]

    @property
    def solubility(self) -> float:
        return min(self.share, 1)


@dataclass(frozen=True)
class Molecule:
    """A sample of the paper's analysis."""

    share: float  # the measured solubility as a fraction, which may exceed 1
    length: int  # of the measured chain, in residues
    features: dict[str, float | None]  # of the whole file
    degree_counts: Ints
    distance_counts: Ints
    assessment: dict[str, float | None]  # of the chain, by a trained model


def read_measured_files(
    table_path: Path, structures: Path, options: MeasurementOptions, logger: ProblemLogger
) -> list[MeasuredFile]:
    """Match each row of a table of measurements to a file in `structures`: by path, entry id or UniProt accession."""
    try:
        table = read_measurements(table_path, options)
    except InputError as error:
        raise ChopboardError(f"{table_path}: {error}") from error
    for problem in table.problems:
        logger.log_failure(table_path, problem)
    by_path = find_by_path(
        structures, [measurement.file for measurement in table.measurements if measurement.file], logger.log_failure
    )
    entry_names = [_get_entry_name(measurement) for measurement in table.measurements if not measurement.file]
    by_entry = find_by_entry(structures, entry_names, logger.log_failure)
    measured_files = []
    for measurement in table.measurements:
        if measurement.file:
            candidates = [by_path[measurement.file]] if measurement.file in by_path else []
        else:
            candidates = by_entry[_get_entry_name(measurement)]
        chain_files = [
            structure for structure in candidates if f"_{measurement.chain}." in structure.name
        ] or candidates
        measured_files += [MeasuredFile(structure, measurement) for structure in chain_files[:1]]
    if not measured_files:
        raise ChopboardError(
            f"{table_path}: no row names a file in {structures}, by a column file, pdb, chain_id or uniprot"
        )
    if missing_count := len(table.measurements) - len(measured_files):
        logger.log_info(f"{table_path}: {missing_count:,} rows have no structure in {structures}")
    return measured_files


def _get_entry_name(measurement: Measurement) -> str:
    return measurement.entry_id or f"AF-{measurement.accession}-F1"


def load_protein(measured_file: MeasuredFile, with_esm: bool = False) -> Protein:
    chain, _ = measured_file.load()
    measurement = measured_file.measurement
    if not chain.has_side_chains:
        raise InputError("the chain has no side chains, which training needs")
    whole = Observation.from_chain(chain, with_esm)
    is_resolvable = filter_resolvable(chain)
    trimmed = whole if is_resolvable.all() else Observation.from_chain(chain.select(is_resolvable), with_esm)
    group = measurement.group or measurement.accession or chain.sequence
    descriptor_names = list(compute_sequence_descriptors(Residues(chain)))
    return Protein(measurement.share, group, compute_graph_features([chain]), whole, trimmed, descriptor_names)


def load_molecule(measured_file: MeasuredFile, model_path: Path) -> Molecule:
    chain, chains = measured_file.load()
    features = compute_graph_features(chains)
    graph = ResidueGraph.from_chains(chains)
    assessment = load_model(model_path).predict_solubility(
        chain, features if len(chains) == 1 else compute_graph_features([chain])
    )
    return Molecule(
        measured_file.measurement.share, len(chain), features, graph.degree_counts, graph.distance_counts, assessment
    )


def build_feature_table(samples: Sequence[Protein | Molecule]) -> Floats:
    """Return the graph features, of shape (samples, 15)."""
    return np.array([[sample.features[name] for name in GRAPH_FEATURES] for sample in samples], float)


def assign_paper_classes(samples: Sequence[Protein | Molecule]) -> tuple[Mask, Mask]:
    """Return two masks of shape (samples,): the samples in either extreme class, and those in the soluble one."""
    solubilities = np.array([sample.share for sample in samples])
    is_soluble = solubilities >= SOLUBLE_THRESHOLD * solubilities.max()
    return is_soluble | (solubilities <= INSOLUBLE_THRESHOLD * solubilities.max()), is_soluble
