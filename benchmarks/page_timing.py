"""Timing the pages and the API."""

import random
import re
import subprocess
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psycopg
import requests

from benchmarks.requests_mix import build_request_paths
from benchmarks.timing import measure_command
from tests.corpus import unpack_structures
from tests.helpers import CHOPBOARD

_CLIENTS = 20


def time_requests(url: str, address: str) -> Iterator[dict[str, object]]:
    with _create_session("curator") as session:
        for request_kind, paths in build_request_paths(url).items():
            times = [_get_elapsed_seconds(session.get(address + path), check=True) for path in paths]
            yield {"request": request_kind, **_summarise_times(times)}


def measure_concurrent_clients(url: str, address: str) -> dict[str, object]:
    """Clients that never pause browse and record verdicts, for as long as domains-test takes to ingest."""
    paths = [path for item in build_request_paths(url).values() for path in item]
    names = [f"client{index}" for index in range(_CLIENTS)]  # one user each, since requests are limited by user
    for name in names:
        measure_command("users", "add", name)
    sessions = list(map(_create_session, names))
    with psycopg.connect(url) as connection:
        contested = [id_ for (id_,) in connection.execute("SELECT chain_id FROM cases WHERE evidence > 0 LIMIT 200")]

    def run_client(seed: int) -> list[tuple[int, float]]:
        generator, answers = random.Random(seed), []
        with sessions[seed] as session:
            while ingestion.poll() is None:
                responses = [session.get(address + path) for path in generator.sample(paths, 5)]
                responses.append(seen := session.get(f"{address}/api/v1/chains/{generator.choice(contested)}"))
                verdict = {"decision": "ambiguous", "identical": True, "replaces": seen.json()["replaces"]}
                responses.append(session.post(f"{seen.url}/verdicts", json=verdict))
                answers += [(item.status_code, _get_elapsed_seconds(item)) for item in responses]
        return answers

    command = [CHOPBOARD, "ingest", unpack_structures("domains-test")]
    with subprocess.Popen(command, stderr=subprocess.DEVNULL) as ingestion, ThreadPoolExecutor(_CLIENTS) as threads:
        answers = [answer for item in threads.map(run_client, range(_CLIENTS)) for answer in item]
    statuses = dict(Counter(status for status, _ in answers))
    outcome = f"{_CLIENTS} clients, with statuses {statuses}, and the ingestion's {ingestion.returncode}"
    return {"request": outcome, **_summarise_times([seconds for _, seconds in answers])}


@contextmanager
def run_server() -> Iterator[tuple[str, int]]:
    """Run `serve`, and yield its address and its process id."""
    with subprocess.Popen([CHOPBOARD, "serve", "--port", "0"], stderr=subprocess.PIPE, text=True) as process:
        try:
            address = next(match[0] for line in process.stderr if (match := re.search(r"http://[\d.:]+", line)))
            yield address, process.pid
        finally:
            process.terminate()


def _create_session(user_name: str) -> requests.Session:
    session = requests.Session()
    session.headers["Authorization"] = f"Bearer {measure_command('users', 'token', user_name).output.strip()}"
    return session


def _get_elapsed_seconds(response: requests.Response, check: bool = False) -> float:
    if check:
        response.raise_for_status()
    return sum(item.elapsed.total_seconds() for item in [*response.history, response])


def _summarise_times(times: list[float]) -> dict[str, float]:
    times = sorted(times)
    ranks = {"median ms": len(times) // 2, "p95 ms": -(-len(times) * 95 // 100) - 1, "worst ms": -1}
    return {name: 1000 * times[rank] for name, rank in ranks.items()}
