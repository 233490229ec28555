"""The qualifiers of chains, choppings and cases."""

from collections.abc import Iterable

from sqlalchemy import ColumnElement, Connection, case, column, func, select, table

from pipeline.domains.qualifiers import Qualifier
from pipeline.store.models import CaseRow, SettingRow, TallyRow
from pipeline.store.models.bulk import match_any
from pipeline.store.review.choppings import SourceChopping

_CHAIN_QUALIFIERS = table("chain_qualifiers", column("chain_id"), column("qualifiers"))


def load_chain_qualifiers(connection: Connection, chain_ids: Iterable[str]) -> dict[str, list[str]]:
    """Return the qualifiers of those of `chain_ids` that are obsolete or withdrawn."""
    query = select(_CHAIN_QUALIFIERS).where(match_any(_CHAIN_QUALIFIERS.c.chain_id, chain_ids))
    return {row.chain_id: row.qualifiers for row in connection.execute(query)}


def list_qualifiers(chopping: SourceChopping, chain_qualifiers: Iterable[str]) -> list[str]:
    """Return the qualifiers of `chopping`, followed by `chain_qualifiers`."""
    flags = {Qualifier.STALE: chopping.is_stale, Qualifier.TRAINED_ON: chopping.is_trained_on}
    return [*(qualifier.value for qualifier, applies in flags.items() if applies), *chain_qualifiers]


def select_case_qualifiers(model: type[CaseRow | TallyRow]) -> ColumnElement[list[str]]:
    """Return an expression for all the qualifiers of a row of `model`, including `stale`."""
    with_stale = func.array_prepend(Qualifier.STALE.value, model.qualifiers, type_=model.qualifiers.type)
    return case((_has_current_versions(model), model.qualifiers), else_=with_stale)


def is_unqualified(model: type[CaseRow | TallyRow]) -> ColumnElement[bool]:
    """Return the condition that a row of `model` has no qualifier."""
    return (model.qualifiers == []) & _has_current_versions(model)


def _has_current_versions(model: type[CaseRow | TallyRow]) -> ColumnElement[bool]:
    """Staleness is not stored, because a new version of a method would have to rewrite every case."""
    current_versions = select(SettingRow.version).where(SettingRow.is_default).correlate(None)
    return model.method_versions.contained_by(func.array(current_versions.scalar_subquery()))
