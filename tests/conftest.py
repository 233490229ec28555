import itertools
import signal
import sys

import psycopg
import pytest
from hypothesis import HealthCheck, settings
from psycopg.conninfo import make_conninfo
from threadpoolctl import threadpool_limits

import manage
from pipeline.commands.console import BLAS_THREAD_VARIABLES, Console
from pipeline.commands.demo import load_examples, report_sign_in_link
from pipeline.commands.options import DEFAULT_ADDRESS
from pipeline.maintenance.schema import upgrade_schema
from pipeline.settings import QUIET_VARIABLE
from pipeline.store.postgres.cluster import PrivateCluster
from pipeline.store.postgres.database import create_database_engine
from tests.helpers import CommandResult, write_lines
from tests.provider import Provider
from tests.snapshots import read_result_snapshot

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def limit_blas_threads():
    import scipy.linalg  # noqa: F401  its BLAS must be loaded before it can be limited

    with threadpool_limits(1), pytest.MonkeyPatch.context() as monkeypatch:
        for name in BLAS_THREAD_VARIABLES:  # for child processes, as in a command
            monkeypatch.setenv(name, "1")
        yield


@pytest.fixture(scope="session")
def provider_server():
    with Provider() as provider:
        yield provider


@pytest.fixture
def provider(provider_server):
    """Stands in for the wwPDB, AlphaFold DB and the references' hosts."""
    yield provider_server
    provider_server.reset()


@pytest.fixture(autouse=True)
def isolate_environment(monkeypatch, tmp_path, provider_server):
    for name, value in provider_server.settings.items():
        monkeypatch.setenv(f"CHOPBOARD_{name.upper()}", str(value))
    monkeypatch.setenv(QUIET_VARIABLE, "1")  # any test may be the first to compile
    monkeypatch.setenv("CHOPBOARD_HOME", str(tmp_path / "home"))
    for name in ("DATABASE_URL", "READER_URL", "PUBLIC_URL", "SOURCES", "SQL_ROWS", "SQL_SECONDS"):
        monkeypatch.delenv(f"CHOPBOARD_{name}", raising=False)
    yield
    PrivateCluster(tmp_path / "home").stop()
    PrivateCluster(tmp_path / "home/demo").stop()


def run_in_process(monkeypatch, arguments):
    monkeypatch.setattr(sys, "argv", ["chopboard", *map(str, arguments)])
    handlers = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}
    with pytest.raises(SystemExit) as exit_info:
        manage.main()
    for number, handler in handlers.items():
        signal.signal(number, handler)
    return exit_info.value.code or 0


@pytest.fixture
def chopboard(monkeypatch, capsys):
    """Runs a command. It uses one process unless told otherwise, since more take a second to start."""
    monkeypatch.setattr("os.sched_getaffinity", lambda _: {0}, raising=False)

    def run(*arguments):
        capsys.readouterr()
        return CommandResult(run_in_process(monkeypatch, arguments), *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    """A real PostgreSQL server. Calling it makes a database, whose owner is no superuser, and gives its address."""
    cluster = PrivateCluster(tmp_path_factory.mktemp("server"))
    url, numbers = cluster.start(), itertools.count()
    with psycopg.connect(url, user="postgres", autocommit=True) as admin:
        admin.execute("ALTER SYSTEM SET fsync = off")
        admin.execute("SELECT pg_reload_conf()")
        admin.execute("ALTER ROLE chopboard CREATEROLE")  # as on a managed server

        def create_database(template=None):
            name = f"test_{next(numbers)}"
            source = psycopg.conninfo.conninfo_to_dict(template)["dbname"] if template else "template0"
            admin.execute(f"CREATE DATABASE {name} OWNER chopboard TEMPLATE {source}")
            return make_conninfo(url, dbname=name)

        yield create_database
    cluster.stop()


@pytest.fixture(scope="session")
def migrated_template(server):
    url = server()
    engine = create_database_engine(url)
    upgrade_schema(engine)
    engine.dispose()
    return url


@pytest.fixture(scope="session")
def demo_template(server, migrated_template):
    url = server(migrated_template)
    engine = create_database_engine(url)
    with Console() as console:
        load_examples(engine, console)
    report_sign_in_link(engine, DEFAULT_ADDRESS)
    engine.dispose()
    return url


class Database:
    def __init__(self, url):
        self.url, self.engine = url, create_database_engine(url)

    def __call__(self, query, *parameters):
        with psycopg.connect(self.url) as connection:
            cursor = connection.execute(query, parameters or None)
            return cursor.fetchall() if cursor.description else None

    def contents(self):
        return read_result_snapshot(self.url)


@pytest.fixture
def use_database(server, monkeypatch):
    """Makes a database from a template, and points the commands at it."""
    databases = []

    def use(template=None):
        databases.append(Database(server(template)))
        monkeypatch.setenv("CHOPBOARD_DATABASE_URL", databases[-1].url)
        return databases[-1]

    yield use
    for database in databases:
        database.engine.dispose()


@pytest.fixture
def database(use_database, migrated_template):
    return use_database(migrated_template)


@pytest.fixture
def sync(chopboard, tmp_path):
    """Writes a sources file, and runs `sync` on it."""
    return lambda text, *options: chopboard("sync", write_lines(tmp_path / "sources.toml", [text]), *options)


@pytest.fixture
def demo_database(use_database, demo_template):
    return use_database(demo_template)
