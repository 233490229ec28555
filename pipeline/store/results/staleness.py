"""Finding the stale chains: those that are pending, or lack the current version of an analysis or a setting."""

from collections.abc import Collection, Sequence
from itertools import compress

from sqlalchemy import ColumnElement, Connection, exists, or_, select, union

from pipeline.analyses import ANALYSES, Analysis
from pipeline.store.chains.records import AnalysisTask, Setting
from pipeline.store.models import AssignmentRow, ChainRow, ChainStatus, StructureRow
from pipeline.store.models.bulk import get_table, match_any, match_any_or_all
from pipeline.store.results.entry_features import select_stale_first_chains


def list_stale_chain_ids(
    connection: Connection, settings: Sequence[Setting], chain_ids: Collection[str] | None = None
) -> list[str]:
    """Return the sorted stale ids among `chain_ids`, or among all chains if it is None.

    A failed chain is not stale until it is reset. The first chain of an entry with no current features is included.
    """
    chains = select(ChainRow.chain_id).where(match_any_or_all(ChainRow.chain_id, chain_ids))
    # In a UNION, each condition is planned as a join. Within an OR, it would be an index look-up for every chain.
    queries = map(chains.where, _list_staleness_conditions(settings))
    return sorted(connection.scalars(union(*queries, select_stale_first_chains(chain_ids))))


def load_tasks(connection: Connection, chain_ids: Collection[str], settings: Sequence[Setting]) -> list[AnalysisTask]:
    """Return a task for each of `chain_ids` that is still stale, with the `settings` and analyses that it lacks."""
    query = (
        select(ChainRow.chain_id, ChainRow.checksum, ChainRow.is_predicted, StructureRow.atoms)
        .add_columns(*map(_lacks_setting, settings), *map(_lacks_analysis, ANALYSES.values()))
        .join_from(ChainRow, StructureRow)
        .where(
            match_any(ChainRow.chain_id, chain_ids),
            match_any(StructureRow.chain_id, chain_ids),
            or_(*_list_staleness_conditions(settings)),
        )
    )
    return [
        AnalysisTask(
            chain_id,
            checksum,
            is_predicted,
            atoms,
            settings=list(compress(settings, missing_mask)),
            analyses=list(compress(ANALYSES.values(), missing_mask[len(settings) :])),
        )
        for chain_id, checksum, is_predicted, atoms, *missing_mask in connection.execute(query)
    ]


def _list_staleness_conditions(settings: Sequence[Setting]) -> list[ColumnElement[bool]]:
    """Return the conditions on `ChainRow`, any one of which makes a chain stale."""
    is_finished = ChainRow.status.in_([ChainStatus.DONE, ChainStatus.SKIPPED])
    conditions = [*map(_lacks_analysis, ANALYSES.values()), *map(_lacks_setting, settings)]
    return [ChainRow.status == ChainStatus.PENDING, *(is_finished & condition for condition in conditions)]


def _lacks_analysis(analysis: Analysis) -> ColumnElement[bool]:
    columns = get_table(analysis.table).c
    return ~exists().where(
        columns.chain_id == ChainRow.chain_id, columns[analysis.version_column] == analysis.get_version()
    )


def _lacks_setting(setting: Setting) -> ColumnElement[bool]:
    return ~exists().where(
        AssignmentRow.chain_id == ChainRow.chain_id,
        AssignmentRow.setting_id == setting.setting_id,
        AssignmentRow.method_version == setting.version,
    )
