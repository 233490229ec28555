"""The table of residues that two choppings' domains share."""

from dataclasses import dataclass

from pipeline.domains.agreement import match_domains
from pipeline.domains.chopping import Chopping


@dataclass(frozen=True)
class Overlaps:
    shared: list[list[int]]  # a row for each reference domain; the last column is for residues in no domain
    partners: list[int | None]  # the column that each row is paired with


def compute_overlaps(chopping: Chopping, reference: Chopping) -> Overlaps:
    matching = match_domains(chopping, reference)
    columns = {row: column for column, row in matching.partners.items()}
    return Overlaps(matching.table, [columns.get(row) for row in range(len(reference))])
