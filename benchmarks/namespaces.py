"""Workers on hosts of their own, as network namespaces. This needs root and iproute2."""

import json
import os
import secrets
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psycopg

from benchmarks.timing import create_temporary_database, measure_command
from tests.corpus import unpack_structures
from tests.helpers import CHOPBOARD
from tests.snapshots import read_result_snapshot

_WORKERS = (1, 2)


def benchmark_namespaces() -> Iterator[dict[str, object]]:
    """Two workers reach the server by TCP from namespaces of their own, and one's cable is pulled until the end."""
    chains = unpack_structures("solubility-entries")
    with create_temporary_database() as url:
        measure_command("ingest", chains)
        clean = read_result_snapshot(url)
    with _network() as hosts, create_temporary_database() as url, ExitStack() as workers:
        password = _listen_in(hosts[0], url)
        measure_command("ingest", chains, "--no-wait")
        for number in _WORKERS:
            environment = {"CHOPBOARD_DATABASE_URL": f"postgresql://chopboard:{password}@10.77.{number}.1/chopboard"}
            command = ["ip", "netns", "exec", hosts[number], CHOPBOARD, "worker", "--jobs", "1"]
            worker = workers.enter_context(
                subprocess.Popen(command, env=os.environ | environment, stderr=subprocess.DEVNULL)
            )
            workers.callback(worker.kill)
        yield _await("both workers have jobs", lambda now: len(now["workers"]) == 2 and now["chains"]["done"])
        _ip("-n", hosts[0], "link", "set", "to1", "down")
        yield _await("after the cut, the other has finished all", lambda now: not now["queued"])
        _ip("-n", hosts[0], "link", "set", "to1", "up")
        yield _await("after the repair, the first is back", lambda now: len(now["workers"]) == 2)
        assert read_result_snapshot(url) == clean


def _await(event: str, has_happened: Callable[[dict], object]) -> dict[str, object]:
    start = time.perf_counter()
    while not has_happened(now := json.loads(measure_command("status", "--format", "json").output)):
        assert time.perf_counter() - start < 300, now
    return {"event": event, "s": time.perf_counter() - start, "workers": len(now["workers"]), **now["chains"]}


@contextmanager
def _network() -> Iterator[list[str]]:
    """The server's namespace, then each worker's, with a cable to the server. None is joined to this machine's."""
    hosts = [f"chopboard-{os.getpid()}-{number}" for number in (0, *_WORKERS)]
    with ExitStack() as made:
        for host in hosts:
            _ip("netns", "add", host)
            made.callback(_ip, "netns", "delete", host)
        for number in _WORKERS:
            _ip("-n", hosts[0], "link", "add", f"to{number}", "type", "veth", "peer", "eth0", "netns", hosts[number])
            for end, (host, device) in enumerate([(hosts[0], f"to{number}"), (hosts[number], "eth0")], 1):
                _ip("-n", host, "address", "add", f"10.77.{number}.{end}/24", "dev", device)
                _ip("-n", host, "link", "set", device, "up")
        yield hosts


def _listen_in(host: str, url: str) -> str:
    """Restart the private server in this namespace, open to TCP with the password that this returns."""
    password = secrets.token_hex()
    with psycopg.connect(url, user="postgres", autocommit=True) as admin:
        admin.execute(f"ALTER ROLE chopboard PASSWORD '{password}'")
        admin.execute("ALTER SYSTEM SET listen_addresses = '*'")
    with Path(os.environ["CHOPBOARD_HOME"], "postgresql/data/pg_hba.conf").open("a") as rules:
        rules.write("host chopboard chopboard 10.77.0.0/16 scram-sha-256\n")
    measure_command("db", "stop")
    _ip("netns", "exec", host, str(CHOPBOARD), "db", "url")
    return password


def _ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True, stdout=subprocess.DEVNULL)
