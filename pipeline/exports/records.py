"""The record that every export format is written from."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from pipeline.domains.chopping import Chopping
from pipeline.references.placement import PlacementState
from pipeline.structure.chain import Chain
from pipeline.structure.full_sequence import FullSequence

# Okabe and Ito's colours stay distinct with colour blindness. Paul Tol's muted ones follow, for rare long chains.
PALETTE = (
    *("#56b4e9", "#e69f00", "#009e73", "#cc79a7", "#f0e442", "#0072b2", "#d55e00", "#999999"),
    *("#332288", "#ddcc77", "#882255", "#44aa99", "#999933", "#aa4499", "#117733", "#661100"),
)


@dataclass(frozen=True)
class ExportRecord:
    """One source's chopping of a chain, with everything that an export must state about it."""

    chain_id: str
    entry_id: str
    is_wwpdb: bool
    sequence: str
    labels: Sequence[str]
    source: str
    rank: int
    chopping: Chopping
    score: float | None = None
    state: str = PlacementState.COMPLETE
    qualifiers: Sequence[str] = ()
    is_official: bool = False  # the stored atoms are those of the archive's own file
    full_sequence: FullSequence | None = None
    packed_atoms: bytes | None = None  # from `Chain.pack`; the tables of choppings do not need them

    def unpack_chain(self) -> Chain:
        assert self.packed_atoms is not None
        return Chain.unpack(self.packed_atoms)

    @property
    def description(self) -> str:
        """The source, rank, state and qualifiers, as one line that is safe in a header or a comment."""
        qualifiers = f" qualifiers={','.join(self.qualifiers)}" if self.qualifiers else ""
        return f"{sanitise_name(self.source)} rank={self.rank} state={self.state}{qualifiers}"

    @property
    def chain_name(self) -> str:
        return self.chain_id[len(self.entry_id) + 1 :]

    def get_domain_name(self, index: int) -> str:
        return f"{sanitise_name(self.chain_id)}_{index + 1:02}"


def sanitise_name(text: str) -> str:
    """Return `text` as a single token that is safe in any file or script.

    >>> sanitise_name("AF-P00547-F1_A"), sanitise_name("-my model; quit")
    ('AF-P00547-F1_A', '_my_model__quit')
    """
    return re.sub(r"^-|[^A-Za-z0-9_-]", "_", text)
