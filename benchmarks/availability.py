"""Timing one user's pages while another visitor overloads the service. All load goes to our server on loopback."""

import http.client
import json
import random
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import dataclass
from itertools import cycle, islice, repeat
from pathlib import Path

import numpy as np
import psycopg
import requests

from benchmarks.timing import create_temporary_database, measure_command, read_peak_megabytes
from tests.corpus import CATH_B, SCOPE, link_valid_training_structures
from tests.helpers import CHOPBOARD

_MAX_REQUESTS_PER_CLIENT = 5000
_TIMEOUT_SECONDS = 90
_SERVER_MEMORY_QUERY = (
    "SELECT cardinality(array_agg(a.sequence || b.sequence)) FROM chains a, chains b, generate_series(1, 20000)"
)


@dataclass(frozen=True)
class Visitor:
    """Each method makes one request on a connection of its own, and returns its outcome."""

    port: int
    headers: dict[str, str]

    def send_request(self, path: str, body: object = None, headers: dict[str, object] | None = None) -> object:
        with closing(self._start_request(path, body, headers)) as connection, connection.getresponse() as response:
            response.read()
            return response.status

    def run_query(self, query: str, path: str = "/api/v1/sql") -> object:
        return self.send_request(path, json.dumps({"sql": query}))

    def abandon_query(self, query: str, path: str, delay_seconds: float) -> object:
        """Read nothing, and disconnect after `delay_seconds`."""
        with closing(self._start_request(path, json.dumps({"sql": query}))):
            time.sleep(delay_seconds)
        return "abandoned"

    def guess_password(self) -> object:
        url = f"http://127.0.0.1:{self.port}/sign-in"
        with requests.Session() as session:
            token = re.search(r'name="csrf_token" value="(.*?)"', session.get(url, timeout=_TIMEOUT_SECONDS).text)
            form = {"name": f"unknown{time.monotonic_ns()}", "password": "wrong", "csrf_token": token and token[1]}
            return session.post(url, form, timeout=_TIMEOUT_SECONDS).status_code

    def hold_connections(self, count: int, seconds: float) -> object:
        with ExitStack() as connections:
            for _ in range(count):
                connections.enter_context(socket.create_connection(("127.0.0.1", self.port), _TIMEOUT_SECONDS))
            time.sleep(seconds)
        return "held"

    def _start_request(self, path: str, body, headers: dict[str, object] | None = None) -> http.client.HTTPConnection:
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=_TIMEOUT_SECONDS)
        all_headers = {"Content-Type": "application/json", **self.headers, **(headers or {})}
        connection.request("GET" if body is None else "POST", path, body, all_headers)
        return connection


def benchmark_availability(
    chain_count: int = 300, label_count: int = 300_000, seconds: float = 5
) -> Iterator[dict[str, object]]:
    """A signed-in user's pages under each load from another visitor, with 300 chains and 300,000 measurements."""
    with create_temporary_database() as url, ProcessPoolExecutor(1) as timing_process:
        chain_ids = _fill_database(url, chain_count, label_count)
        load_headers, page_headers = _create_user("heavy"), _create_user("curator")
        with _run_server() as (port, process_id):
            address = f"http://127.0.0.1:{port}"
            paths = ["/", "/disagreements", "/verdicts", "/healthz", "/chains?q=1a", "/sql"]
            page_urls = [address + path for path in (*paths, *(f"/chains/{chain_id}" for chain_id in chain_ids[:4]))]
            timing_process.submit(_time_pages, page_urls, page_headers, 0).result()  # compiles the templates
            loads = _list_loads(Visitor(port, load_headers), Visitor(port, {}), chain_ids, seconds)
            for name, (client_count, make_request) in loads.items():
                with ThreadPoolExecutor(max(client_count, 1)) as threads:
                    outcomes = _start_load(threads, client_count, make_request, seconds)
                    times = timing_process.submit(_time_pages, page_urls, page_headers, seconds).result()
                    query_status = Visitor(port, page_headers).run_query("SELECT 1")
                yield {
                    "load": name,
                    "its outcomes": dict(Counter(outcome for client in outcomes for outcome in client)),
                    "pages": len(times),
                    "p95 ms": 1000 * float(np.quantile(times, 0.95, method="higher")),
                    "worst ms": 1000 * max(times),
                    "the user's SQL": query_status,
                    "serve's peak MB": read_peak_megabytes(process_id),
                }


def _list_loads(
    user: Visitor, anonymous: Visitor, chain_ids: list[str], seconds: float
) -> dict[str, tuple[int, Callable[[], object]]]:
    """Return each load's number of concurrent clients, and the request that each repeats without pause."""
    choose = random.Random(0).choice
    scan_paths = ["/solubility", "/api/v1/queue/counts", "/api/v1/search?q=protein", "/api/v1/queue/export"]
    many_rows = "SELECT generate_series(1, 5000000), repeat('x', 100)"
    slow_query = "SELECT count(*) FROM (SELECT generate_series(1, 100000000000)) AS numbers"

    def post_large_body() -> object:
        return anonymous.send_request("/api/v1/uploads", repeat(bytes(1 << 20), 150), {"Content-Length": 150 << 20})

    return {
        "none": (0, object),
        "100 anonymous clients, pages": (100, lambda: anonymous.send_request(f"/chains/{choose(chain_ids)}")),
        "100 anonymous clients, pictures": (
            100,
            lambda: anonymous.send_request(f"/api/v1/chains/{choose(chain_ids)}/pictures"),
        ),
        "16 clients, sources of measurements": (16, lambda: user.send_request("/api/v1/solubility/sources")),
        "40 clients, summaries and exports": (40, lambda: user.send_request(choose(scan_paths))),
        "a query that fills the database's memory": (1, lambda: user.run_query(_SERVER_MEMORY_QUERY)),
        "a query with a 300 MB value": (1, lambda: user.run_query("SELECT repeat(repeat('x', 1000000), 300)")),
        "8 stalled CSV downloads": (8, lambda: user.abandon_query(many_rows, "/api/v1/sql/csv", seconds + 1)),
        "8 clients that reload a slow query": (8, lambda: user.abandon_query(slow_query, "/api/v1/sql", 0.5)),
        "4 anonymous clients, 150 MiB POST": (4, post_large_body),
        "20 anonymous clients, passwords": (20, anonymous.guess_password),
        "600 idle connections": (1, lambda: anonymous.hold_connections(600, seconds)),
    }


def _start_load(
    threads: Executor, client_count: int, make_request: Callable[[], object], seconds: float
) -> Iterator[list[object]]:
    deadline = time.monotonic() + seconds

    def run_client(_: int) -> list[object]:
        outcomes = []
        while time.monotonic() < deadline and len(outcomes) < _MAX_REQUESTS_PER_CLIENT:
            try:
                outcomes.append(make_request())
            except (OSError, http.client.HTTPException) as error:
                outcomes.append(type(error).__name__)
        return outcomes

    return threads.map(run_client, range(client_count))


def _time_pages(urls: list[str], headers: dict[str, str], seconds: float) -> list[float]:
    """Request every URL at least once. This runs in its own process, so that it shares no GIL with the load."""
    deadline, times = time.monotonic() + seconds, []
    for url in islice(cycle(urls), _MAX_REQUESTS_PER_CLIENT):
        if len(times) >= len(urls) and time.monotonic() > deadline:
            break
        start = time.perf_counter()
        requests.get(url, headers=headers, timeout=_TIMEOUT_SECONDS).raise_for_status()
        times.append(time.perf_counter() - start)
    return times


def _fill_database(url: str, chain_count: int, label_count: int) -> list[str]:
    """Return the chain ids. One measurement in ten is linked to a chain."""
    measure_command("references", "load", CATH_B, SCOPE)
    measure_command("ingest", *sorted(link_valid_training_structures().iterdir())[:chain_count])
    with psycopg.connect(url) as connection:
        chain_ids = [chain_id for (chain_id,) in connection.execute("SELECT chain_id FROM chains ORDER BY chain_id")]
    rows = (
        f",P{index % 100_000:05},50\n" if index % 10 else f"{chain_ids[index // 10 % len(chain_ids)]},,{index % 97}\n"
        for index in range(label_count)
    )
    with tempfile.TemporaryDirectory() as directory:
        (path := Path(directory, "screen.csv")).write_text("chain_id,uniprot,Solubility(%)\n" + "".join(rows))
        measure_command("labels", "load", path)
    return chain_ids


@contextmanager
def _run_server() -> Iterator[tuple[int, int]]:
    """Yield the port and the process id of a service that anonymous visitors can read."""
    process = subprocess.Popen([CHOPBOARD, "serve", "--port", "0", "--public-read"], stderr=subprocess.PIPE, text=True)
    with process, ThreadPoolExecutor(1) as log_thread:
        try:
            port = next(int(match[1]) for line in process.stderr if (match := re.search(r"127\.0\.0\.1:(\d+)", line)))
            log_thread.submit(sys.stderr.writelines, process.stderr)  # a full pipe would block the service
            yield port, process.pid
        finally:
            process.terminate()


def _create_user(name: str) -> dict[str, str]:
    """Return the headers that authenticate the new user."""
    measure_command("users", "add", name)
    return {"Authorization": f"Bearer {measure_command('users', 'token', name).output.strip()}"}
