import json
import os
import pickle
import signal
import subprocess
import sys
from contextlib import contextmanager
from functools import partial

import pytest

from pipeline.examples import STRUCTURES
from pipeline.ingestion.results import save_results
from pipeline.jobs.analysis import analyse_chain
from pipeline.store.jobs import job_queue, recovery
from pipeline.store.results.method_settings import load_settings
from pipeline.store.results.staleness import load_tasks
from tests.helpers import CHOPBOARD, get_example_path, read_atom_lines, write_lines
from tests.ingestion.structures import translate
from tests.jobs import faulty_workloads
from tests.polling import wait_until

STATUSES = "SELECT chain_id, status, reason FROM chains ORDER BY 1"
JOBS = "procrastinate.procrastinate_jobs"
TIMEOUT_SECONDS = 120


def write_models(directory, *names):
    for name in names:
        write_lines(directory / f"{name}.pdb", read_atom_lines("1pdo"))
    return directory


def load_task(database, chain_id):
    setting_ids = [setting_id for (setting_id,) in database("SELECT setting_id FROM method_setting")]
    with database.engine.connect() as connection:
        (task,) = load_tasks(connection, [chain_id], load_settings(connection, setting_ids))
    return task


@contextmanager
def start_worker(*arguments, **options):
    with subprocess.Popen([CHOPBOARD, "worker", *arguments], stderr=subprocess.PIPE, **options) as process:
        try:
            yield process
        finally:
            process.kill()


@pytest.fixture
def get_health(chopboard):
    return lambda: json.loads(chopboard("status", "--format", "json").out)


def test_a_worker_needs_only_the_database(database, chopboard, get_health, tmp_path):
    directory = write_models(tmp_path / "in", "a", "b")
    for _ in range(2):  # the second run queues nothing twice
        assert chopboard("ingest", directory, "--no-wait").err.endswith("; 2 queued\n")
    assert get_health()["chains"]["pending"] == 2
    assert get_health()["workers"] == []
    for path in directory.iterdir():
        path.unlink()

    environment = {"CHOPBOARD_DATABASE_URL": database.url, "HOME": str(tmp_path / "nowhere")}
    environment["PYTHONPATH"] = os.environ.get("PYTHONPATH", "")
    with start_worker("--jobs", "1", env=environment) as worker:
        wait_until(lambda: not database(f"SELECT id FROM {JOBS}"), TIMEOUT_SECONDS)
        chopboard("ingest", get_example_path("2gu3"), "--no-wait")
        wait_until(lambda: not database(f"SELECT id FROM {JOBS}"), TIMEOUT_SECONDS)
        health = get_health()
        assert health["queued"] == 0
        assert health["chains"]["done"] == 3
        assert f"pid {worker.pid}" in health["workers"][0]
        assert health["chains_per_second"] > 0
        worker.terminate()
        assert worker.wait() == 0
        assert worker.stderr.read() == b"working with 1 process\n"
    assert not (tmp_path / "nowhere").exists()


def test_faulty_chains_fail_alone_and_can_be_retried(database, chopboard, sync, get_health, tmp_path, monkeypatch):
    directory = write_models(tmp_path / "in", "crash", "hang", "exhaust-memory", "unstorable", "valid")
    monkeypatch.setattr(job_queue, "_MIN_JOB_COUNT", 1)
    chopboard("ingest", directory, "--no-wait")
    results = analyse_chain(load_task(database, "valid_A"))
    with monkeypatch.context() as patch:
        patch.setattr("pipeline.jobs.worker.analyse_chain", partial(faulty_workloads.analyse_with_faults, results))
        patch.setattr("pipeline.jobs.worker.warm_up", faulty_workloads.warm_up)
        result = chopboard("ingest", directory, "--time-limit", "2", "--memory-limit", "1024")
    assert result.status == 1
    assert len(result.errors) == 4
    assert [(chain_id, status, (reason or "")[:58]) for chain_id, status, reason in database(STATUSES)] == [
        ("crash_A", "failed", "its process crashed (Segmentation fault), in 3 tries"),
        ("exhaust-memory_A", "failed", "it ran out of memory (the limit is 1024 MiB), in 3 tries"),
        ("hang_A", "failed", "it took longer than the limit of 2 s, in 3 tries"),
        ("unstorable_A", "failed", 'its results cannot be stored (null value in column "second'),
        ("valid_A", "done", ""),
    ]
    assert database("SELECT DISTINCT chain_id FROM assignment") == [("valid_A",)]
    assert "hang_A: it took longer" in chopboard("status").out

    assert (
        len(sync('folders = "in"\nignore = ["hang_A", "exhaust-*_A"]').errors) == 2
    )  # it reports them, but does not retry them
    assert get_health()["failure_count"] == 4
    assert chopboard("ingest", directory / "exhaust-memory.pdb").err.endswith("1 unchanged; 1 computed\n")
    assert chopboard("retry", "valid_A", "crash_A", "--no-wait").errors == [
        "error: valid_A: no such failed chain; `chopboard status` lists them"
    ]
    assert chopboard("retry", "--no-wait").err == "chains: 2 tried again; 3 queued\n"
    assert chopboard("worker", "--until-empty").status == 0
    assert get_health()["chains"] == {"pending": 0, "done": 5, "skipped": 0, "failed": 0}


def test_a_chain_that_kills_workers_fails_alone(database, chopboard, tmp_path, monkeypatch):
    monkeypatch.setattr(job_queue, "_MIN_JOB_COUNT", 1)
    chopboard("ingest", write_models(tmp_path / "in", "a", "killer", "z"), "--no-wait")
    analyse = partial(faulty_workloads.kill_worker, analyse_chain(load_task(database, "a_A")))
    script = """
import manage, pickle, sys
from pipeline.jobs import worker
worker.analyse_chain, worker.warm_up = pickle.load(sys.stdin.buffer)
worker.MIN_INTERRUPTIONS_FOR_ISOLATION = 1
worker.MAX_INTERRUPTIONS = 2
manage.main()
"""
    command = [sys.executable, "-c", script, "worker", "--until-empty", "--jobs", "2"]
    replacements = pickle.dumps((analyse, faulty_workloads.warm_up))
    exit_codes = [subprocess.run(command, input=replacements, capture_output=True).returncode for _ in range(4)]
    assert exit_codes == [-signal.SIGKILL] * 3 + [1]
    assert database(STATUSES) == [
        ("a_A", "done", None),
        ("killer_A", "failed", "its worker died, in 2 tries"),
        ("z_A", "done", None),
    ]


def test_a_job_is_retried_when_its_worker_disconnects_or_misses_heartbeats(database, chopboard):
    chopboard("ingest", get_example_path("1pdo"), "--no-wait")

    @contextmanager
    def fetch_job_as_worker():
        ((worker_id,),) = database("INSERT INTO procrastinate.procrastinate_workers DEFAULT VALUES RETURNING id")
        with database.engine.connect() as connection:
            recovery.acquire_worker_lock(connection, worker_id, None)
            database(f"SET search_path = procrastinate; SELECT procrastinate_fetch_job_v2(NULL, {worker_id})")
            yield
            connection.invalidate()

    def retry_and_list_jobs():
        with database.engine.begin() as connection:
            recovery.retry_stalled_jobs(connection)
        return database(f"SELECT status::text, attempts FROM {JOBS}")

    with fetch_job_as_worker():
        assert retry_and_list_jobs() == [("doing", 0)]
    wait_until(lambda: retry_and_list_jobs() == [("todo", 1)])
    with fetch_job_as_worker():
        database("UPDATE procrastinate.procrastinate_workers SET last_heartbeat = now() - interval '61 s'")
        assert retry_and_list_jobs() == [("todo", 2)]


def test_a_stopped_worker_requeues_its_jobs_without_counting_an_attempt(database, chopboard):
    chopboard("ingest", STRUCTURES, "--no-wait", "--restarts", "100000")
    with start_worker("--jobs", "2") as worker:
        wait_until(lambda: database(f"SELECT id FROM {JOBS} WHERE status = 'doing'"), TIMEOUT_SECONDS)
        worker.terminate()
        assert worker.wait() == 0
    assert database(f"SELECT DISTINCT status::text, attempts, args->'interruptions' FROM {JOBS}") == [("todo", 0, 0)]


def test_results_for_replaced_atoms_are_discarded(database, chopboard, tmp_path):
    chopboard("ingest", write_lines(tmp_path / "model.pdb", read_atom_lines("1pdo")), "--no-wait")
    task = load_task(database, "model_A")
    chopboard("ingest", write_lines(tmp_path / "model.pdb", translate(read_atom_lines("1pdo"), 1)))
    expected_contents = database.contents()
    with database.engine.begin() as connection:
        assert save_results(connection, [(task, analyse_chain(task))], 1) == []
    assert database.contents() == expected_contents


def test_a_worker_of_another_version_computes_nothing(database, chopboard, monkeypatch):
    chopboard("ingest", get_example_path("1pdo"), "--no-wait")
    database("UPDATE method_setting SET version = 'other'")
    with monkeypatch.context() as patch:
        patch.setattr("pipeline.jobs.worker.warm_up", object)
        assert "which this Chopboard does not have" in chopboard("worker").errors[0]
    assert database(STATUSES) == [("1pdo_A", "pending", None)]
    assert database(f"SELECT status::text, attempts FROM {JOBS}") == [("todo", 0)]
    assert chopboard("retry").err.endswith("1 computed\n")


def test_a_memory_limit_too_low_to_start_fails_no_chain(database, chopboard):
    chopboard("ingest", get_example_path("1pdo"), "--no-wait")
    assert "no process for computing can start" in chopboard("worker", "--memory-limit", "1").errors[0]
    assert database(STATUSES) == [("1pdo_A", "pending", None)]
