import fcntl
import os
import re
import signal
import stat
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg
import pytest
from sqlalchemy.exc import OperationalError

from pipeline.maintenance.schema import open_database
from pipeline.store.postgres import cluster
from pipeline.store.postgres.cluster import PrivateCluster
from pipeline.store.postgres.database import resolve_database_url
from service.app import create_app
from tests.polling import wait_until


@pytest.fixture
def private_engine():
    with open_database() as engine:
        yield engine


@pytest.fixture(scope="module")
def empty_url(server):
    return server()


def kill_server(home):
    os.kill(int((home / "postgresql/data/postmaster.pid").read_text().split()[0]), signal.SIGKILL)
    wait_until(lambda: not PrivateCluster(home).is_running())


def test_the_demo_has_a_separate_private_and_persistent_database(chopboard, database, monkeypatch, tmp_path):
    tmp_path.chmod(0o700)
    demo_home = tmp_path / "home/demo"
    *_, instruction, last_line = chopboard("demo", "--no-serve").err.splitlines()
    assert f"CHOPBOARD_DATABASE_URL= CHOPBOARD_HOME={demo_home} chopboard" in instruction
    assert "/sign-in/" in last_line
    assert chopboard("sql", "SELECT count(*) FROM chains").rows == [{"count": "0"}]
    assert database("TABLE account") == []
    assert chopboard("db", "stop").err == "the demo's server has stopped\n"
    assert chopboard("db", "stop").err == "no private server runs\n"

    monkeypatch.setenv("CHOPBOARD_DATABASE_URL", "")
    assert f"The demo's database is at CHOPBOARD_HOME={demo_home}" in chopboard("status").err
    monkeypatch.setenv("CHOPBOARD_HOME", str(demo_home))
    assert chopboard("sql", "SELECT count(*) FROM chains").rows == [{"count": "37"}]
    with psycopg.connect(chopboard("db", "url").out.strip()) as connection:
        assert connection.execute("SHOW listen_addresses").fetchone() == ("",)
        assert connection.execute("SHOW is_superuser").fetchone() == ("off",)
    for directory in (tmp_path, demo_home / "postgresql", demo_home / "postgresql/data"):
        assert stat.S_IMODE(directory.stat().st_mode) == 0o700


def test_concurrent_starts_in_a_long_path_with_special_characters(tmp_path):
    home = tmp_path / ("Zoë's $data, " + "long " * 25)
    try:
        with ThreadPoolExecutor(3) as threads:
            (url,) = set(threads.map(lambda _: PrivateCluster(home).start(), range(3)))
        with psycopg.connect(url) as connection:
            assert connection.execute("SELECT current_database()").fetchone() == ("chopboard",)
    finally:
        assert PrivateCluster(home).stop()


def test_a_crashed_server_starts_again(chopboard, tmp_path):
    chopboard("db", "upgrade")
    kill_server(tmp_path / "home")
    assert chopboard("sql", "SELECT count(*) FROM chains").rows == [{"count": "0"}]


@pytest.mark.parametrize(
    "url", ["mysql://me:secret@localhost/db", "postgresql+psycopg://me:secret@/db?host={directory}"]
)
def test_an_invalid_url_is_reported_in_one_line_without_its_password(chopboard, monkeypatch, tmp_path, url):
    monkeypatch.setenv("CHOPBOARD_DATABASE_URL", url.format(directory=tmp_path))
    result = chopboard("sql", "SELECT 1")
    assert result.status == 1
    assert len(result.err.splitlines()) == 1
    assert "secret" not in result.err


def test_serve_restarts_a_crashed_server_but_not_a_stopped_one(private_engine, tmp_path):
    client = create_app(private_engine).test_client()
    assert client.get("/healthz").status_code == 200
    with psycopg.connect(resolve_database_url()) as busy_connection:
        # This backend outlives the postmaster, and holds the shared memory that a new one must claim.
        busy_connection.pgconn.send_query(b"DO $$ BEGIN FOR i IN 1..2000000000 LOOP END LOOP; END $$")
        kill_server(tmp_path / "home")
        wait_until(lambda: client.get("/healthz").status_code == 200)
        busy_connection.close()
    PrivateCluster(tmp_path / "home").stop()
    assert client.get("/healthz").status_code == 503


def test_a_restart_waits_for_another_process_only_until_the_timeout(private_engine, tmp_path, monkeypatch):
    monkeypatch.setattr(cluster, "_RESTART_TIMEOUT_SECONDS", 0)
    private_engine.dispose()
    kill_server(tmp_path / "home")
    with (tmp_path / "home/postgresql/lock").open() as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)
        with pytest.raises(OperationalError, match="another process is still starting"):
            private_engine.connect()


def test_the_private_server_limits_the_memory_of_a_query(chopboard, monkeypatch):
    query = "SELECT cardinality(array_agg(repeat('x', 1000) || n)) AS row_count FROM generate_series(1, 60000) AS n"
    chopboard("db", "upgrade")
    assert chopboard("sql", query).rows == [{"row_count": "60000"}]
    with psycopg.connect(resolve_database_url()) as connection:
        limits = Path(f"/proc/{connection.info.backend_pid}/limits").read_text()
    assert re.search(r"Max data size +(\d+)", limits)[1] == str(768 << 20)
    chopboard("db", "stop")
    monkeypatch.setenv("CHOPBOARD_SERVER_MIB", "48")
    assert "memory" in chopboard("sql", query).errors[0]
    assert chopboard("sql", "SELECT 1").status == 0


@pytest.mark.parametrize(
    "command",
    [
        "status",
        "sql SELECT",
        "retry",
        "labels list",
        "labels remove mine",
        "users list",
        "users link ada",
        "users token ada",
        "users reset ada",
        "users remove ada",
        "db url --reader",
        "db grant ada",
        "db backup out.dump",
        "train export-verdicts out",
    ],
)
def test_a_command_that_adds_no_data_creates_no_database(chopboard, monkeypatch, tmp_path, empty_url, command):
    monkeypatch.chdir(tmp_path)
    result = chopboard(*command.split())
    assert result.status == 1
    assert f"no Chopboard database in {tmp_path / 'home'};" in result.err
    monkeypatch.setenv("CHOPBOARD_DATABASE_URL", empty_url)
    assert 'no Chopboard database in "test_' in chopboard(*command.split()).err
    assert list(tmp_path.iterdir()) == []
