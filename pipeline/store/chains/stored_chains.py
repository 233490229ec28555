"""Loading the stored chains that a file may collide with, or that were read from it earlier."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property, partial

from sqlalchemy import Connection, exists, select, union

from pipeline.store.chains.records import is_upload
from pipeline.store.models import ChainRow, StructureRow, VerdictRow
from pipeline.store.models.bulk import match_any
from pipeline.structure.chain import Chain
from pipeline.structure.identity import Evidence


@dataclass(eq=False)
class StoredChain:
    """A row of the table `chain`. Its atoms are loaded when they are first used."""

    chain_id: str
    entry_id: str
    author_chain: str | None
    checksum: str
    length: int
    source_file: str | None
    is_predicted: bool
    is_official: bool
    is_withdrawn: bool
    entry_evidence: str | None  # None if release 0.3.0 or an earlier one stored it
    has_verdict: bool
    load_atoms: Callable[[], Chain] = field(repr=False)

    @cached_property
    def atoms(self) -> Chain:
        return self.load_atoms()

    @property
    def is_example(self) -> bool:
        return self.source_file is None

    @property
    def is_upload(self) -> bool:
        return is_upload(self.source_file)

    @property
    def is_legacy(self) -> bool:
        return self.entry_evidence is None

    @property
    def evidence(self) -> Evidence:
        """The stored evidence. A legacy chain from a user's file has only its name."""
        if self.entry_evidence:
            return Evidence(self.entry_evidence)
        return Evidence.RECORDS if self.is_official or self.is_example else Evidence.CHAIN_FILE_NAME


class StoredChains:
    """An index of locked chains, by entry and by id."""

    def __init__(self, connection: Connection, entry_ids: Collection[str], chain_ids: Collection[str]) -> None:
        """Lock and load `chain_ids` and all chains of `entry_ids`. Every writer locks chains in the order of ids."""
        selected_ids = union(
            select(ChainRow.chain_id).where(match_any(ChainRow.entry_id, entry_ids)),
            select(ChainRow.chain_id).where(match_any(ChainRow.chain_id, chain_ids)),
        )
        column_names = list(StoredChain.__dataclass_fields__)[:-2]  # all but `has_verdict` and `load_atoms`
        has_verdict = exists().where(VerdictRow.chain_id == ChainRow.chain_id)
        query = select(*(getattr(ChainRow, name) for name in column_names), has_verdict)
        query = query.where(ChainRow.chain_id.in_(selected_ids))
        rows = connection.execute(query.order_by(ChainRow.chain_id).with_for_update(key_share=True, of=ChainRow))
        self.by_id = {row.chain_id: StoredChain(*row, partial(_load_atoms, connection, row.chain_id)) for row in rows}
        self._by_entry_id = defaultdict(list)
        for chain in self.by_id.values():
            self._by_entry_id[chain.entry_id].append(chain)

    def list_chains(self, entry_ids: Iterable[str]) -> list[StoredChain]:
        return [chain for entry_id in dict.fromkeys(entry_ids) for chain in self._by_entry_id.get(entry_id, ())]


def _load_atoms(connection: Connection, chain_id: str) -> Chain:
    return Chain.unpack(connection.execute(select(StructureRow.atoms).filter_by(chain_id=chain_id)).scalar_one())
