"""The consensus of the methods on a chain, and their refusals."""

from typing import NamedTuple

from sqlalchemy import Connection, column, select, table


class DomainConsensus(NamedTuple):
    """A row of the view `domain_consensus`: one domain of one method, with the methods that also find it."""

    chain_id: str
    method: str
    domain: int  # counted from 1
    ranges: str  # in TED notation
    methods: list[str]
    level: str  # low, medium or high


_CONSENSUS = table("domain_consensus", *map(column, DomainConsensus._fields))
_REFUSALS = table("refusals", *map(column, ("chain_id", "method", "is_default", "reason")))


def load_consensus(connection: Connection, chain_id: str) -> list[DomainConsensus]:
    query = select(_CONSENSUS).filter_by(chain_id=chain_id).order_by("method", "domain")
    return list(map(DomainConsensus._make, connection.execute(query)))


def load_refusals(connection: Connection, chain_id: str) -> dict[str, str]:
    """Return the reason, by method, for each method that refused the chain under its default parameters."""
    query = select(_REFUSALS.c.method, _REFUSALS.c.reason).filter_by(chain_id=chain_id, is_default=True)
    return dict(connection.execute(query).all())
