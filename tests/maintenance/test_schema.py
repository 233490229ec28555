import shutil
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from sqlalchemy.orm import Session

from pipeline.domains.kludo.feature_names import FEATURES
from pipeline.jobs.submission_worker import SubmissionWorker, create_computing_process
from pipeline.maintenance import schema
from pipeline.maintenance.schema import drop_schema, upgrade_schema
from pipeline.solubility.feature_names import GRAPH_FEATURES
from pipeline.store.accounts.users import check_password
from pipeline.store.chains.records import compute_sequence_key
from pipeline.store.postgres.programs import find_program, run_program
from pipeline.store.user_sql.views import VIEWS

ROOT = Path(__file__).parents[2]
DOCUMENTED_COLUMNS = {
    "chains": ["chain_id", "length", "status"],
    "choppings": ["chain_id", "source", "rank", "num_domains", "chopping", "score"],
    "comparisons": ["chain_id", "method", "reference", "kind", "overlap", "ari", "boundary_shift"],
    "disagreements": ["chain_id", "method", "reference", "kind", "overlap", "ari", "boundary_shift"],
    "kludo_features": ["chain_id", *FEATURES],
    "graph_features": ["chain_id", *GRAPH_FEATURES],
    "entry_graph_features": ["entry_id", *GRAPH_FEATURES],
    "solubility": ["chain_id", "measured", "predicted", "eocc_membership", "eocc_soluble"],
}
COMPARISON_COLUMNS = "chain_id, method, reference, kind, overlap, ari, boundary_shift, iou"
RELATIONS = "pg_class WHERE relnamespace = 'public'::regnamespace AND relkind IN ('r', 'v')"


def test_alembic_check_finds_no_drift(use_database):
    use_database()
    for arguments in (["upgrade", "head"], ["check"]):
        result = subprocess.run([sys.executable, "-m", "alembic", *arguments], cwd=ROOT, capture_output=True, text=True)
        assert result.returncode == 0, result.stdout + result.stderr


def test_a_dropped_schema_can_be_created_again(demo_database, monkeypatch, tmp_path):
    function = "CREATE FUNCTION {}() RETURNS int LANGUAGE sql RETURN 1"
    (tmp_path / "function.sql").write_text(function.format("from_migration"))
    shutil.copytree(schema._SQL_DIRECTORY, tmp_path / "sql")
    monkeypatch.setattr(schema, "_SQL_DIRECTORY", tmp_path)
    demo_database(f"{function.format('from_migration')}; {function.format('from_user')}")
    demo_database("CREATE SCHEMA IF NOT EXISTS visible; CREATE VIEW visible.example AS TABLE chain")
    with demo_database.engine.begin() as connection:
        drop_schema(connection)
    assert demo_database("SELECT nspname FROM pg_namespace WHERE nspname !~ '^(pg|information)_'") == [("public",)]
    assert demo_database("SELECT proname FROM pg_proc WHERE pronamespace = 'public'::regnamespace") == [("from_user",)]
    assert demo_database(f"SELECT relname FROM {RELATIONS}") == []
    upgrade_schema(demo_database.engine)
    assert demo_database("SELECT count(*) FROM chains") == [(0,)]


@pytest.mark.parametrize("view", DOCUMENTED_COLUMNS)
def test_views_have_the_documented_columns(database, view):
    names = database("SELECT attname FROM pg_attribute WHERE attrelid = %s::regclass ORDER BY attnum", view)
    assert [name for (name,) in names][: len(DOCUMENTED_COLUMNS[view])] == DOCUMENTED_COLUMNS[view]


def test_user_sql_covers_every_view(database):
    assert sorted(VIEWS) == [
        name for (name,) in database(f"SELECT relname FROM {RELATIONS} AND relkind = 'v' ORDER BY 1")
    ]


def test_every_table_view_and_column_has_a_comment(database):
    uncommented = database(
        f"""SELECT relname, attname FROM pg_attribute JOIN (SELECT oid, relname FROM {RELATIONS}) AS r ON oid = attrelid
        WHERE attnum > 0 AND (col_description(oid, attnum) IS NULL OR obj_description(oid, 'pg_class') IS NULL)"""
    )
    assert uncommented == [("alembic_version", "version_num")]


@pytest.mark.parametrize(
    "statement",
    [
        "UPDATE chain SET status = 'failed'",
        "UPDATE chain SET length = length + 1",
        "UPDATE candidate SET num_domains = num_domains + 1",
        "UPDATE review_case SET kind = 'wrong'",
        "UPDATE review_case SET overlap = 'NaN'",
        "UPDATE reference_placement SET state = 'misfit', reason = 'none'",
        "UPDATE reference_release SET source = 'cath', checksum = release_id::text",
    ],
)
def test_constraints_reject_inconsistent_rows(demo_database, statement):
    with pytest.raises(psycopg.IntegrityError):
        demo_database(statement)


def test_an_empty_server_is_migrated_but_an_older_one_needs_db_upgrade(use_database, chopboard):
    use_database()
    assert chopboard("users", "add", "ada").status == 0
    assert chopboard("sql", "SELECT count(*) FROM chains").rows == [{"count": "0"}]
    use_database()
    subprocess.run([sys.executable, "-m", "alembic", "upgrade", "0002"], cwd=ROOT, check=True)
    assert "run `chopboard db upgrade`" in chopboard("sql", "SELECT 1").err
    assert chopboard("db", "upgrade").status == 0
    assert chopboard("sql", "SELECT * FROM chains").status == 0


def test_a_newer_database_is_not_changed(database, chopboard):
    database("UPDATE alembic_version SET version_num = '9999'")
    for result in (chopboard("db", "upgrade"), chopboard("sql", "SELECT 1")):
        assert result.status == 1
        assert "newer Chopboard" in result.err


@pytest.mark.parametrize(
    ("release", "view_count", "empty_views"),
    [
        ("0.1.0", 7, set()),  # two models of one name, and two CATH releases
        ("0.2.0", 15, set()),  # a tool, a rerun and a queued job
        ("0.3.0", 28, {"classifications", "failures", "obsolete_entries", "refusals"}),  # verdicts, users and uploads
    ],
    ids=["0.1.0", "0.2.0", "0.3.0"],
)
def test_a_database_of_an_earlier_release_opens_whole(use_database, chopboard, release, view_count, empty_views):
    database = use_database()
    backup = Path(__file__).parents[1] / f"store/release-{release}.dump"
    run_program(find_program("pg_restore"), [f"--dbname={database.url}", "-O", str(backup)])
    columns = "SELECT table_name, string_agg(column_name, ', ') FROM information_schema.columns"
    views = dict(database(f"{columns} NATURAL JOIN information_schema.views WHERE table_schema = 'public' GROUP BY 1"))
    create_user_view = "CREATE VIEW mine AS SELECT chain_id, role FROM chains JOIN reference_domains USING (chain_id)"
    database(create_user_view)

    def read_views():
        queries = {view: f"SELECT {names} FROM {view}" for view, names in (views | {"mine": "*"}).items()}
        if "cases" in views:  # the two uploads become private, and so have no cases
            condition = "WHERE chain_id !~ '^(construct|trial)-'"
            queries["cases"] += f" {condition}"
            queries["agreement"] = f"SELECT method, reference, kind, count(*) FROM cases {condition} GROUP BY 1, 2, 3"
        return {view: sorted(map(repr, database(query))) for view, query in queries.items()}

    def assert_same_content():
        for view, rows in read_views().items():
            assert rows == expected_rows[view], view
        if release == "0.3.0":
            assert_accounts_survive(database)
            owners = database(
                "SELECT left(entry_id, -11), name, is_shared FROM upload JOIN account USING (account_id) ORDER BY 1"
            )
            assert owners == [("construct", "second", False), ("trial", "first", False)]
            assert database("SELECT sum(chains) FROM agreement") == database(
                "SELECT count(*) FROM cases WHERE qualifiers = '{}'"
            )

    expected_rows = read_views()
    assert len(views) == view_count
    assert {view for view in views if not expected_rows[view]} - {"uniprot_segments"} == empty_views
    assert chopboard("db", "upgrade").status == 0
    assert_same_content()
    assert set(database(f"SELECT {COMPARISON_COLUMNS} FROM comparisons")) < set(
        database(f"SELECT {COMPARISON_COLUMNS} FROM cases")
    )
    sequences = database("SELECT sequence, sequence_key FROM chain JOIN sequence USING (sequence_key)")
    assert [compute_sequence_key(sequence) for sequence, _ in sequences] == [key for _, key in sequences]
    assert len(sequences) == len(database("TABLE chain"))
    assert chopboard("status").out.split()[1] == f"{len(sequences) - len(database('TABLE upload'))}:"
    assignments = database("SELECT * FROM assignment ORDER BY 1, 2")
    if release == "0.3.0":  # its job was queued under Procrastinate 3.10
        assert chopboard("worker", "--until-empty").err.endswith("chains: 1 computed\n")
        assert database("SELECT status FROM chains WHERE chain_id = 'design_1_A'") == [("done",)]
        assert_waiting_upload_is_queued(database)
    assert chopboard("retry").status == 0
    assert set(assignments) <= set(database("TABLE assignment"))  # only what is new is computed
    assert database("SELECT count(predicted) FROM solubility") == [(len(sequences),)]
    assert len(database("TABLE entry_graph_features")) == len(database("TABLE entry"))
    assert chopboard("retry").err.endswith(" 0 computed\n")
    if release == "0.1.0":
        assert chopboard("references", "diff", "cath").rows[-1]["change"] == "boundaries"

    database = use_database()
    assert chopboard("db", "restore", backup).status == 0
    database(create_user_view)
    assert_same_content()
    if release == "0.3.0":
        with SubmissionWorker(database.engine, create_computing_process()) as worker:
            worker.consume_jobs(until_empty=True)
        assert database("SELECT state FROM submission WHERE file_name = 'waiting.pdb'") == [("done",)]


def assert_waiting_upload_is_queued(database):
    jobs = """SELECT task_name, file_name FROM procrastinate.procrastinate_jobs
        LEFT JOIN submission ON args->>'submission_id' = submission_id::text AND lock = 'account:' || account_id"""
    assert database(jobs) == [("start_submission", "waiting.pdb")]


def assert_accounts_survive(database):
    """Check the content of release 0.3.0 that no view shows."""
    with Session(database.engine) as session:
        for name in ("first", "second"):
            assert check_password(session, name, f"{name}-password-0.3.0")
    assert database("SELECT name FROM saved_query") == [("Long chains",)]
    assert database("SELECT name, file_name, state FROM submission JOIN account USING (account_id) ORDER BY 2") == [
        ("second", "construct.pdb", "done"),
        ("first", "trial.pdb", "done"),
        ("first", "waiting.pdb", "waiting"),
        ("first", None, "done"),
    ]
