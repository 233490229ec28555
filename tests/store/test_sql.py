"""Users' SQL through `chopboard sql`: its output, its limits and the reader role's privileges."""

import uuid

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict, make_conninfo

from pipeline.store.user_sql.views import VIEWS
from tests.helpers import get_example_path


def test_values_have_postgresql_text_format(database, chopboard):
    query = "SELECT -1.5 AS a, NULL AS b, true AS c, ARRAY[1, 2] AS d, E'é\\t100%' AS e, '=1+1' AS f, '-2-9_4-5' AS g;"
    assert chopboard("sql", query).rows == [
        {"a": "-1.5", "b": "", "c": "t", "d": "{1,2}", "e": "é\t100%", "f": "'=1+1", "g": "-2-9_4-5"}
    ]


def test_empty_result_has_a_header(database, chopboard):
    assert chopboard("sql", "SELECT chain_id, length FROM chains").out == "chain_id\tlength\n"


def test_all_rows_are_printed(database, chopboard):
    assert len(chopboard("sql", "SELECT generate_series(1, 5000)").rows) == 5000


REFUSED_QUERIES = [
    "DELETE FROM review_case",
    "DROP VIEW disagreements",
    "SELECT 1; COMMIT; DELETE FROM review_case; COMMIT",
    "WITH deleted AS (DELETE FROM review_case RETURNING 1) SELECT * FROM deleted",
    "SELECT set_config('transaction_read_only', 'off', false)",
    "SELECT nextval('run_run_id_seq')",
    "SELECT pg_read_file('PG_VERSION')",
    "SELECT lo_create(0)",
    "SELECT lo_from_bytea(0, 'text')",
    "SELECT lo_import('PG_VERSION')",
    "SELECT * FROM account",
    "SELECT * FROM credential",
    "SELECT * FROM secret",
    "SELECT * FROM chain",
    "SELECT * FROM procrastinate.procrastinate_jobs",
    "SELECT * FROM pg_authid",
    "SELECT query_to_xml('TABLE secret', true, true, '')",
    "SELECT set_config('role', 'chopboard', true)",
    "DO $$ BEGIN END $$",
    "COPY chains TO STDOUT",
    "SELECT repeat('x', 1000000) FROM generate_series(1, 100)",
    "SELECT unknown_column FROM chains",
    "",
]


def test_refused_query_prints_one_error_and_changes_nothing(demo_database, chopboard):
    initial_contents = demo_database.contents()
    for query in REFUSED_QUERIES:
        result = chopboard("sql", query)
        assert result.status == 1, query
        assert result.out == "", query
        assert len(result.err.splitlines()) == 1, query
        assert demo_database.contents() == initial_contents, query


def test_the_reader_can_read_every_view_and_no_table(database, chopboard):
    with psycopg.connect(chopboard("db", "url", "--reader").out.strip()) as reader:
        readable = reader.execute(
            """SELECT relname FROM pg_class WHERE relnamespace::regnamespace::text IN ('public', 'procrastinate')
            AND has_table_privilege(oid, 'SELECT, INSERT, UPDATE, DELETE, TRUNCATE')"""
        )
        assert sorted(name for (name,) in readable) == sorted(VIEWS)
        reader.execute("SET TRANSACTION READ ONLY; COMMIT; SET default_transaction_read_only = off; COMMIT")
        with pytest.raises(psycopg.errors.InsufficientPrivilege):
            reader.execute("DELETE FROM runs")


@pytest.mark.parametrize(
    "query",
    [
        "SELECT pg_sleep(30)",
        "SELECT set_config('statement_timeout', '0', false), pg_sleep(30)",
        "SELECT set_config('statement_timeout', '0', false), pg_sleep(n / 1500 * 30) FROM generate_series(1, 1500) n",
        "SELECT pg_sleep(0.4 * (n % 1000 = 0)::int) FROM generate_series(1, 100000) AS n",
    ],
)
def test_query_cannot_disable_its_timeout(database, chopboard, monkeypatch, query):
    monkeypatch.setenv("CHOPBOARD_SQL_SECONDS", "1")
    result = chopboard("sql", query)
    assert result.status == 1
    assert result.errors == ["error: the query ran past the limit of 1 s (CHOPBOARD_SQL_SECONDS)"]


def test_rows_past_the_limit_are_an_error(database, chopboard, monkeypatch):
    monkeypatch.setenv("CHOPBOARD_SQL_ROWS", "1500")
    assert chopboard("sql", "SELECT generate_series(1, 1500)").status == 0
    result = chopboard("sql", "SELECT generate_series(1, 1000000000000)")
    assert result.status == 1
    assert len(result.rows) == 1500
    assert "limit of 1,500 rows" in result.err
    monkeypatch.setenv("CHOPBOARD_SQL_ROWS", "many")
    assert "CHOPBOARD_SQL_ROWS must be" in chopboard("sql", "SELECT 1").err


def test_private_server_denies_functions_with_side_effects(chopboard):
    assert chopboard("db", "upgrade").status == 0
    for call in ("pg_advisory_lock(1)", "lo_create(0)", "set_config('work_mem', '1TB', true)", "pg_notify('a', 'b')"):
        assert "permission denied for function" in chopboard("sql", f"SELECT {call}").err
    assert chopboard("ingest", get_example_path("1pdo")).status == 0
    assert chopboard("sql", "SELECT count(*) FROM chains").rows == [{"count": "1"}]


@pytest.fixture
def admin_connection(server):
    with psycopg.connect(server(), user="postgres", autocommit=True) as connection:
        yield connection


@pytest.fixture
def create_role(admin_connection):
    """Return a function that creates a login role with `options`, and returns its name, which needs quoting."""

    def create_login_role(options=""):
        name = f"Role {uuid.uuid4()}"
        admin_connection.execute(f'CREATE ROLE "{name}" LOGIN {options}')
        return name

    return create_login_role


def test_owner_without_createrole_needs_a_configured_reader(
    server, admin_connection, create_role, chopboard, monkeypatch
):
    owner = create_role()
    url = server()
    admin_connection.execute(f'ALTER DATABASE {conninfo_to_dict(url)["dbname"]} OWNER TO "{owner}"')
    monkeypatch.setenv("CHOPBOARD_DATABASE_URL", make_conninfo(url, user=owner))
    assert chopboard("db", "upgrade").status == 0
    result = chopboard("sql", "SELECT 1")
    assert result.status == 1
    assert "may not create a read-only role" in result.err
    assert "CHOPBOARD_READER_URL" in result.err
    reader = create_role()
    monkeypatch.setenv("CHOPBOARD_READER_URL", make_conninfo(url, user=reader))
    assert chopboard("sql", "SELECT current_user, count(*) FROM chains").rows == [
        {"current_user": reader, "count": "0"}
    ]


def test_configured_reader_with_excess_privileges_is_refused(database, create_role, chopboard, monkeypatch):
    writer = create_role()
    credential_reader = create_role()
    database(
        f'GRANT UPDATE (note) ON verdict TO "{writer}"; GRANT SELECT (digest) ON credential TO "{credential_reader}"'
    )
    roles = [
        "postgres",
        "chopboard",
        writer,
        credential_reader,
        create_role(f'NOINHERIT IN ROLE "{credential_reader}"'),
    ]
    for role in [*roles, create_role("IN ROLE pg_read_server_files"), create_role("IN ROLE pg_read_all_data")]:
        monkeypatch.setenv("CHOPBOARD_READER_URL", make_conninfo(database.url, user=role))
        assert "has too many rights" in chopboard("sql", "SELECT 1").err, role
    monkeypatch.setenv("CHOPBOARD_READER_URL", make_conninfo(database.url, user="absent", password="s3cret"))
    result = chopboard("sql", "SELECT 1")
    assert "cannot sign in" in result.err
    assert "s3cret" not in result.err


def test_db_grant_lets_a_role_read_the_views(database, create_role, chopboard):
    role = create_role()
    assert chopboard("db", "grant", role).status == 0
    with psycopg.connect(database.url, user=role) as connection:
        assert connection.execute("SELECT count(*) FROM verdicts").fetchone() == (0,)
    assert "no role" in chopboard("db", "grant", "absent").err
