"""Staleness, computing, saving and invalidation follow from the registration of an analysis."""

import os
import subprocess
import sys
from collections import Counter
from dataclasses import replace

import pytest

from pipeline.analyses import ANALYSES, register_analysis
from pipeline.ingestion.results import save_results
from pipeline.jobs.analysis import analyse_chain
from pipeline.store.models import Base
from pipeline.store.models.bulk import get_table
from pipeline.store.results.method_settings import build_own_settings
from pipeline.store.results.staleness import list_stale_chain_ids, load_tasks
from tests.helpers import read_atom_lines, read_example_chain
from tests.ingestion import toy_analysis
from tests.ingestion.structures import translate

LINES = read_atom_lines("1pdo")
ANALYSIS_TABLES = ("chain_annotation", "kludo_feature_set", "solubility_prediction", "graph_feature_set")


@pytest.fixture
def registered_toy_analysis(database):
    table = toy_analysis.define_table()
    table.create(database.engine)
    register_analysis(toy_analysis.ANALYSIS)
    yield
    del ANALYSES[toy_analysis.ANALYSIS.name]
    Base.metadata.remove(table)


def get_row_versions(store, tables):
    """Return the id of the transaction that wrote each row of `tables`."""
    return {table: store.query(f"SELECT xmin::text FROM {table} ORDER BY ctid") for table in tables}


@pytest.mark.usefixtures("registered_toy_analysis")
def test_registered_analysis_is_computed_recomputed_and_invalidated(store, chopboard):
    path = store.write("model.pdb", LINES)
    assert chopboard("ingest", path).err.endswith("; 1 computed\n")
    ((counts, process_id),) = store.query("SELECT counts, process_id FROM composition")
    assert counts == Counter(read_example_chain("1pdo_A").sequence)
    assert process_id != os.getpid()
    assert store.query("SELECT version, input_checksum FROM composition") == store.query(
        "SELECT '1', checksum FROM chain"
    )
    assert chopboard("ingest", path).err.endswith("; 0 computed\n")

    other_tables = (*ANALYSIS_TABLES, "assignment", "candidate")
    row_versions = get_row_versions(store, other_tables)
    assert all(row_versions.values())
    ANALYSES["composition"] = replace(toy_analysis.ANALYSIS, version="2")
    assert chopboard("ingest", path).err.endswith("; 1 computed\n")
    assert store.query("SELECT version FROM composition") == [("2",)]
    assert get_row_versions(store, other_tables) == row_versions

    assert store.ingest_lines("model.pdb", translate(LINES, 1)) == []
    for table in ("composition", *other_tables):
        assert store.query(f"TABLE {table}") == []


def test_task_without_analyses_leaves_them_as_stored(store):
    store.ingest_lines("model.pdb", LINES)
    store.compute_stale_chains()
    store.query("UPDATE chain_annotation SET features_version = 'old'")
    store.query("DELETE FROM assignment")
    row_versions = get_row_versions(store, ANALYSIS_TABLES)
    with store.engine.begin() as connection:
        settings = build_own_settings(connection, [])
        (task,) = load_tasks(connection, ["model_A"], settings)
        assert [analysis.name for analysis in task.analyses] == ["annotation"]
        task = task.without_analyses()
        save_results(connection, [(task, analyse_chain(task))], 1)
        assert list_stale_chain_ids(connection, settings) == ["model_A"]
    assert store.query("SELECT count(*) FROM assignment") == [(len(settings),)]
    assert get_row_versions(store, ANALYSIS_TABLES) == row_versions


@pytest.mark.parametrize("analysis", ANALYSES.values(), ids=ANALYSES)
def test_tables_of_an_analysis_cascade_from_the_chain(analysis):
    assert {"input_checksum", analysis.version_column} <= set(get_table(analysis.table).c.keys())
    parents = {analysis.table: "chain", **dict.fromkeys(analysis.dependent_tables, analysis.table)}
    for table, parent in parents.items():
        (foreign_key,) = get_table(table).c.chain_id.foreign_keys
        assert foreign_key.column.table.name == parent
        assert foreign_key.ondelete == "CASCADE"


def test_result_for_an_undeclared_table_is_rejected():
    analysis = replace(toy_analysis.ANALYSIS, table="other")
    with pytest.raises(ValueError, match=r"returned rows for \['composition'\]; expected 'other'"):
        analysis.compute_result(read_example_chain("1pdo_A"))


def test_duplicate_name_is_rejected():
    with pytest.raises(ValueError, match="'solubility' is registered already"):
        register_analysis(replace(toy_analysis.ANALYSIS, name="solubility"))


def test_registry_imports_no_computing_or_database_library():
    code = "import sys, pipeline.analyses; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"numba", "onnxruntime", "sklearn", "sqlalchemy"}.isdisjoint(modules)
