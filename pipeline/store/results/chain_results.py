"""Writing the results of the methods and the analyses."""

import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence

from sqlalchemy import JSON, Connection, Table, delete, select

from pipeline.analyses import Analysis, AnalysisResult
from pipeline.store.chains.failed_chains import ChainOutcome
from pipeline.store.chains.records import AnalysisTask, ChainResults
from pipeline.store.models import AssignmentRow, CandidateRow, ChainRow
from pipeline.store.models.bulk import copy_rows, get_table, match_any
from pipeline.store.named_sql import load_sql
from pipeline.store.results.chopping_columns import build_candidate_columns

type CompletedTask = tuple[AnalysisTask, ChainResults]


def limit_idle_time(connection: Connection) -> None:
    """Have the server end this transaction after 60 s of idleness, so that a frozen worker releases its locks."""
    connection.exec_driver_sql("SET LOCAL idle_in_transaction_session_timeout = '60s'")


def lock_task_chains(connection: Connection, chain_ids: Iterable[str]) -> set[tuple[str, str, bool]]:
    """Lock `chain_ids` in the order of their ids, and return the `AnalysisTask.input_key` that each has now."""
    query = select(ChainRow.chain_id, ChainRow.checksum, ChainRow.is_predicted)
    query = query.where(match_any(ChainRow.chain_id, chain_ids)).order_by(ChainRow.chain_id)
    rows = connection.execute(query.with_for_update(key_share=True))
    return {(row.chain_id, row.checksum, row.is_predicted) for row in rows}


def replace_assignments(connection: Connection, completed_tasks: Sequence[CompletedTask], run_id: int) -> None:
    """Replace the assignments and candidates for each task's settings. Those of other settings stay."""
    assignment_rows = []
    candidate_rows = []
    chain_ids_by_setting = defaultdict(list)
    for task, results in completed_tasks:
        for setting in task.settings:
            chain_ids_by_setting[setting.setting_id].append(task.chain_id)
            key = {"chain_id": task.chain_id, "setting_id": setting.setting_id}
            assignment_rows.append(
                {
                    **key,
                    "input_checksum": task.checksum,
                    "refusal": results.refusals.get(setting.setting_id),
                    "is_trained_on": results.is_trained_on.get(setting.setting_id),
                    "method_version": setting.version,
                    "run_id": run_id,
                }
            )
            candidate_rows += [
                {**key, "rank": rank, **build_candidate_columns(candidate, results.labels)}
                for rank, candidate in enumerate(results.candidates.get(setting.setting_id, ()), 1)
            ]
    for setting_id, chain_ids in chain_ids_by_setting.items():
        deletion = delete(AssignmentRow).filter_by(setting_id=setting_id)
        connection.execute(deletion.where(match_any(AssignmentRow.chain_id, chain_ids)))
    copy_rows(connection, AssignmentRow, assignment_rows)
    copy_rows(connection, CandidateRow, candidate_rows)


def replace_analysis_results(connection: Connection, completed_tasks: Sequence[CompletedTask]) -> None:
    """Replace the rows of each task's analyses. Those of other analyses stay."""
    results_by_analysis = defaultdict(list)
    for task, results in completed_tasks:
        for analysis in task.analyses:
            results_by_analysis[analysis].append((task, results.analyses[analysis.name]))
    for analysis, task_results in results_by_analysis.items():
        _replace_analysis_rows(connection, analysis, task_results)


def finish_chains(connection: Connection, chain_ids: Collection[str]) -> list[ChainOutcome]:
    """Set the status of `chain_ids` to done or skipped, according to their assignments."""
    rows = connection.execute(load_sql("finish_chains"), {"chain_ids": list(chain_ids)})
    return [ChainOutcome(*row) for row in rows]


def _replace_analysis_rows(
    connection: Connection, analysis: Analysis, task_results: Sequence[tuple[AnalysisTask, AnalysisResult]]
) -> None:
    table = get_table(analysis.table)
    connection.execute(delete(table).where(match_any(table.c.chain_id, (task.chain_id for task, _ in task_results))))
    version = {analysis.version_column: analysis.get_version()}
    rows = [
        {**result[table.name], **version, "chain_id": task.chain_id, "input_checksum": task.checksum}
        for task, result in task_results
    ]
    _copy_analysis_rows(connection, table, rows)
    for name in analysis.dependent_tables:
        rows = [{**result[name], "chain_id": task.chain_id} for task, result in task_results if name in result]
        _copy_analysis_rows(connection, get_table(name), rows)


def _copy_analysis_rows(connection: Connection, table: Table, rows: Sequence[Mapping[str, object]]) -> None:
    """COPY bypasses SQLAlchemy's types, so the values of JSON columns are serialised here."""
    json_names = [column.name for column in table.c if isinstance(column.type, JSON)]
    serialised_rows = [
        {**row, **{name: json.dumps(row[name]) for name in json_names if row.get(name) is not None}} for row in rows
    ]
    copy_rows(connection, table, serialised_rows)
