import os
import stat
import subprocess
from contextlib import contextmanager
from pathlib import Path

import psycopg

from pipeline.store.accounts.secrets import get_or_create_secret
from pipeline.store.models import Base
from pipeline.store.postgres.dump_file import replace_atomically
from pipeline.store.postgres.programs import find_program, run_program
from service.app import create_app
from tests.helpers import CHOPBOARD, read_atom_lines, write_lines
from tests.polling import wait_until
from tests.references.samples import SAMPLES

RELEASE_BACKUP = Path(__file__).parents[1] / "store/release-0.3.0.dump"


def read_as_sql(backup):
    return run_program(find_program("pg_restore"), ["--file=-", str(backup)])


def dump_database(database, path):
    run_program(find_program("pg_dump"), [f"--dbname={database.url}", "--format=custom", f"--file={path}"])
    return path


@contextmanager
def kill_while_blocked(database, blocking_statement, *arguments):
    """Run a command until its PostgreSQL client waits for the lock of `blocking_statement`, then send it SIGKILL."""
    with psycopg.connect(database.url) as blocker:
        blocker.execute(blocking_statement)
        with subprocess.Popen([CHOPBOARD, *arguments]) as command:
            query = """SELECT pid FROM pg_stat_activity WHERE datname = current_database()
                AND application_name IN ('pg_dump', 'pg_restore') AND wait_event_type = 'Lock'"""
            try:
                wait_until(lambda: database(query))
            finally:
                command.kill()
        yield
        blocker.rollback()


def test_backup_and_restore(chopboard, demo_database, use_database, tmp_path):
    for name, (text, *_) in SAMPLES.items():
        result = chopboard("references", "load", write_lines(tmp_path / "unidoc.tsv", [text]), "--replace")
        assert result.status == 0, name
    chopboard(
        "ingest", write_lines(tmp_path / "model.pdb", read_atom_lines("1pdo")), tmp_path / "missing.pdb", "--no-wait"
    )
    assert chopboard("labels", "load", write_lines(tmp_path / "loci.csv", ["b0474,P69441"])).status == 0
    headers = {"Authorization": f"Bearer {chopboard('users', 'token', 'demo').out.strip()}"}
    client = create_app(demo_database.engine).test_client()
    for path, body in {
        "chains/1pdo_A/verdicts": {"decision": "edited", "chopping": "2-50,51-130", "note": "Zoë's"},
        "chains/1pdo_A/reruns": {"kernel": "MD"},
        "sql/queries": {"name": "one", "sql": "SELECT 1"},
        "sql": {"sql": "SELECT 1"},
    }.items():
        assert client.post(f"/api/v1/{path}", json=body, headers=headers).status_code < 300
    demo_database("INSERT INTO upload SELECT 'model', account_id FROM account")
    with demo_database.engine.begin() as connection:
        secret_values = [get_or_create_secret(connection, name) for name in ("session_key", "reader_password")]
    backup = tmp_path / "backup.dump"
    assert chopboard("db", "backup", backup).status == 0
    assert stat.S_IMODE(backup.stat().st_mode) == 0o600
    backup_sql = read_as_sql(backup)
    assert [value for value in secret_values if value in backup_sql] == []
    assert "not empty" in chopboard("db", "restore", backup).err

    restored = use_database()
    assert chopboard("db", "upgrade").status == 0
    assert chopboard("sql", "SELECT 1").status == 0
    assert chopboard("db", "restore", backup).status == 0
    for table in [*Base.metadata.tables.keys() - {"outdated_cases", "secret"}, "procrastinate.procrastinate_jobs"]:
        query = f"SELECT row::text FROM {table} AS row ORDER BY 1"
        assert restored(query) == demo_database(query) != [], table
    assert chopboard("sql", "SELECT note FROM verdicts").rows == [{"note": "Zoë's"}]
    assert chopboard("worker", "--until-empty").err.endswith("chains: 1 computed\n")


def test_an_empty_database_never_replaces_a_backup_with_data(chopboard, database, tmp_path):
    backup = tmp_path / "backup.dump"
    assert chopboard("users", "add", "ada").status == 0
    assert chopboard("db", "backup", backup).status == 0
    assert chopboard("db", "backup", backup).status == 0
    for content in (RELEASE_BACKUP.read_bytes(), b"PGDMP in a format that is too new"):
        backup.write_bytes(content)
        result = chopboard("db", "backup", backup)
        assert result.status == 1
        assert f"{backup}: not replaced" in result.err
        assert backup.read_bytes() == content


def test_a_backup_follows_a_link_and_rejects_a_special_file(chopboard, database, tmp_path):
    (tmp_path / "latest.dump").symlink_to("monday.dump")
    assert chopboard("db", "backup", tmp_path / "latest.dump").status == 0
    assert (tmp_path / "monday.dump").read_bytes().startswith(b"PGDMP")
    os.mkfifo(tmp_path / "fifo")
    assert "not a regular file" in chopboard("db", "backup", tmp_path / "fifo").err


def test_an_invalid_backup_is_rejected_before_a_database_is_created(chopboard, use_database, monkeypatch, tmp_path):
    other_database = use_database()
    without_schema = dump_database(other_database, tmp_path / "empty.dump")
    other_database("CREATE TABLE alembic_version AS SELECT '9999' AS version_num")
    too_new = dump_database(other_database, tmp_path / "new.dump")
    truncated = tmp_path / "truncated.dump"
    truncated.write_bytes(RELEASE_BACKUP.read_bytes()[:-5000])
    monkeypatch.delenv("CHOPBOARD_DATABASE_URL")
    for backup, expected_cause in {
        without_schema: "the backup holds no Chopboard database",
        too_new: "the backup is at revision 9999",
        truncated: "it cannot be read as a backup",
        write_lines(tmp_path / "notes.txt", ["SELECT 1"]): "it cannot be read as a backup",
    }.items():
        result = chopboard("db", "restore", backup)
        assert result.status == 1
        assert f"{backup}: {expected_cause}" in result.err
    assert not (tmp_path / "home").exists()


def test_a_killed_backup_leaves_only_the_previous_file(demo_database, tmp_path):
    backup = write_lines(tmp_path / "backups/backup.dump", ["previous"])
    with kill_while_blocked(demo_database, "LOCK TABLE verdict", "db", "backup", backup):
        assert list(backup.parent.iterdir()) == [backup]
    assert backup.read_text() == "previous\n"


def test_without_anonymous_files_the_next_backup_removes_an_abandoned_one(monkeypatch, tmp_path):
    monkeypatch.delattr(os, "O_TMPFILE")
    (tmp_path / ".chopboard-backup-abandoned").touch()
    with replace_atomically(tmp_path / "first") as descriptor, replace_atomically(tmp_path / "second"):
        os.write(descriptor, b"content")
    assert sorted(path.name for path in tmp_path.iterdir()) == ["first", "second"]
    assert (tmp_path / "first").read_text() == "content"


def test_a_killed_restore_can_be_repeated_and_drops_an_older_backups_secrets(
    chopboard, database, use_database, tmp_path
):
    with database.engine.begin() as connection:
        session_key = get_or_create_secret(connection, "session_key")
    backup = dump_database(database, tmp_path / "backup.dump")
    assert session_key in read_as_sql(backup)
    target = use_database()
    with kill_while_blocked(target, "CREATE TABLE verdict ()", "db", "restore", backup):
        assert "no Chopboard database" in chopboard("status").err
    clients = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'pg_restore'"
    wait_until(lambda: not target(clients))
    assert target("SELECT to_regclass('chain')") == [(None,)]
    assert chopboard("db", "restore", backup).status == 0
    with target.engine.begin() as connection:
        assert get_or_create_secret(connection, "session_key") != session_key
