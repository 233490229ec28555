"""Admission control and timeouts, through the app."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace

import psycopg
import pytest

from pipeline.errors import BusyError, InputError, LimitError
from pipeline.processes.worker_process import Failure, WorkerProcess
from pipeline.store.postgres.database import create_database_engine
from service import computing, connection, limits
from service.app import create_app
from service.concurrency import ConcurrencyLimit, ConcurrencyLimiter
from tests.helpers import read_example_chain


@pytest.fixture
def no_queues(monkeypatch):
    """Must precede the fixture `app`. The excess is refused without waiting."""
    for name in ("QUERIES", "EXPORTS", "PASSWORD_CHECKS"):
        original = getattr(limits, name)
        monkeypatch.setattr(limits, name, replace(original, queue_size=0))
        for route, limit in limits.ROUTE_LIMITS.items():
            if limit == original:
                monkeypatch.setitem(limits.ROUTE_LIMITS, route, getattr(limits, name))


def test_limiter_applies_visitor_and_total_limits_and_releases_slots():
    limiter = ConcurrencyLimiter(ConcurrencyLimit("jobs", 1, 2, 1, 0.01))
    for _ in range(2):
        with limiter.acquire_slot("first"), limiter.acquire_slot("second"):
            with pytest.raises(BusyError, match="You have too many jobs"), limiter.acquire_slot("first"):
                pass
            with pytest.raises(BusyError, match="at its limit of 2 jobs"), limiter.acquire_slot("third"):
                pass


def test_every_limited_route_exists(database):
    routes = {
        (method, rule.rule) for rule in create_app(database.engine).url_map.iter_rules() for method in rule.methods
    }
    assert limits.ROUTE_LIMITS.keys() - routes == set()


def test_excess_pictures_are_refused_and_other_requests_are_served(curator, add_curator, monkeypatch):
    other_user = add_curator("other")
    is_released = threading.Event()
    refusals = threading.Semaphore(0)
    admitted_count = limits.COMPUTATIONS.max_per_visitor + limits.COMPUTATIONS.queue_size

    def compute_slowly(function_name, _):
        return {"is_released": function_name == computing.GRAPH_FUNCTION or is_released.wait(60)}

    def request_pictures():
        response = curator.get("/api/v1/chains/1pdo_A/pictures")
        refusals.release()
        return response

    monkeypatch.setattr(computing, "compute_in_worker_process", compute_slowly)
    with ThreadPoolExecutor(admitted_count + 3) as threads, ExitStack() as cleanup:
        cleanup.callback(is_released.set)
        futures = [threads.submit(request_pictures) for _ in range(admitted_count + 3)]
        assert all(refusals.acquire(timeout=60) for _ in range(3))
        assert curator.get("/api/v1/chains/1pdo_A").status_code == 200
        assert other_user.get("/api/v1/chains/1pdo_A/graph").status_code == 200
    responses = sorted((future.result() for future in futures), key=lambda response: response.status_code)
    assert [response.status_code for response in responses] == [200] * admitted_count + [429] * 3
    assert responses[-1].headers["Retry-After"] == "2"


def test_only_successful_computations_are_cached(monkeypatch):
    results = [Failure("its process crashed"), {"edges": []}]
    monkeypatch.setattr(WorkerProcess, "call", lambda *_, **__: results.pop(0))
    with pytest.raises(InputError, match="its process crashed"):
        computing.compute_in_worker_process("tests:function", read_example_chain("1pdo_A"))
    for _ in range(2):
        assert computing.compute_in_worker_process("tests:function", read_example_chain("1pdo_A")) == {"edges": []}


def test_open_downloads_count_against_their_user_only(no_queues, curator, add_curator, chopboard, monkeypatch):
    other_user = add_curator("other")
    second_token = {"Authorization": f"Bearer {chopboard('users', 'token', 'first').out.strip()}"}
    csv_request = {"path": "/api/v1/sql/csv", "method": "POST", "json": {"sql": "SELECT generate_series(1, 5000)"}}
    for request in (csv_request, {"path": "/api/v1/queue/export"}):
        with curator.open(**request), curator.open(**request):
            assert curator.open(**request, headers=second_token).status_code == 429
            with other_user.open(**request) as response:
                assert response.status_code == 200
        with curator.open(**request) as response:
            assert response.status_code == 200
    monkeypatch.setattr(limits, "MAX_DOWNLOAD_SECONDS", -1)
    with pytest.raises(LimitError, match="the download ran past"):
        curator.get("/api/v1/queue/export")


def test_anonymous_password_checks_are_limited_by_address(no_queues, app):
    def sign_in(address):
        return app.test_client().post("/sign-in", environ_base={"REMOTE_ADDR": address}).status_code

    def check_password_with_concurrent_requests():
        if not is_running.is_set():
            is_running.set()
            with ThreadPoolExecutor(1) as thread:
                statuses.extend(thread.map(sign_in, ["2001:db8::2", "2001:db8:1::1", "192.0.2.1"]))
        return ""

    statuses = []
    is_running = threading.Event()
    app.config["WTF_CSRF_METHODS"] = []
    app.before_request(check_password_with_concurrent_requests)
    assert sign_in("2001:db8::1") == 200
    assert statuses == [429, 200, 200]


def test_pool_and_statement_timeouts_give_503(demo_database, curator, monkeypatch):
    monkeypatch.setattr(connection, "STATEMENT_TIMEOUT_SECONDS", 0.5)
    engine = create_database_engine(demo_database.url, pool_size=1, max_overflow=0, pool_timeout=0.05)
    client = create_app(engine).test_client()
    client.environ_base = curator.environ_base
    with engine.connect():
        for path in ("/healthz", "/disagreements"):
            response = client.get(path)
            assert response.status_code == 503
            assert "All database connections are in use" in response.text
    with psycopg.connect(demo_database.url) as blocker:
        blocker.execute("LOCK label_set")
        response = client.get("/api/v1/solubility/sources")
    assert response.status_code == 503
    assert "did not answer within" in response.json["message"]
    assert response.headers["Retry-After"] == "10"
    assert client.get("/healthz").status_code == 200
    engine.dispose()
