"""Killing processes and crashing the database during an ingestion."""

import os
import random
import signal
import subprocess
import time
from collections import Counter
from contextlib import suppress
from pathlib import Path

import psycopg

from tests.helpers import CHOPBOARD


def inject_faults(sources: Path, url: str, kills: int, crashes: int, pause: float, seed: int) -> Counter[str]:
    """Keep one `sync` and two workers running against the private server, and inject `kills` and `crashes`.

    The mean interval between faults is `pause` seconds. A last `sync` then runs without faults. Return the number of
    faults of each kind, and how many of them occurred while work was left.
    """
    rng = random.Random(seed)
    counts = Counter[str]()
    commands = {"sync": ["sync", sources], "worker 1": ["worker"], "worker 2": ["worker"]}
    running: dict[str, subprocess.Popen[bytes]] = {}
    events = ["kill"] * kills + ["crash"] * crashes
    rng.shuffle(events)
    try:
        for event in events:
            for name, arguments in commands.items():
                if name not in running or running[name].poll() is not None:
                    counts["unprovoked exits"] += name in running and running[name].returncode > 0
                    running[name] = subprocess.Popen([CHOPBOARD, *arguments, "--jobs", "1"], stderr=subprocess.DEVNULL)
            time.sleep(rng.expovariate(1 / pause))
            is_unfinished, counts["chains done by the last event"] = _read_progress(url)
            counts["with work left"] += is_unfinished
            counts[_crash_server(rng) if event == "crash" else _kill_client(running, rng)] += 1
    finally:
        for process in running.values():
            process.kill()
            process.wait()
    subprocess.run([CHOPBOARD, "sync", sources], check=True)
    return counts


def _read_progress(url: str) -> tuple[bool, int]:
    query = "SELECT (SELECT max(finished_at) IS NULL FROM run), (SELECT count(*) FROM chain WHERE status = 'done')"
    while True:
        with suppress(psycopg.OperationalError), psycopg.connect(url) as connection:
            return connection.execute(query).fetchone()
        time.sleep(0.1)  # until a client has restarted the server


def _kill_client(running: dict[str, subprocess.Popen[bytes]], rng: random.Random) -> str:
    name = rng.choice([name for name, process in running.items() if process.poll() is None])
    computing_pids = [pid for pid in _list_child_pids(running[name].pid) if "spawn_main" in _read_command_line(pid)]
    if computing_pids and rng.random() < 0.4:
        _send_sigkill(rng.choice(computing_pids))
        return "child kills"
    running[name].kill()
    running[name].wait()
    return f"{name.split()[0]} kills"


def _crash_server(rng: random.Random) -> str:
    """Kill the whole server, or one of its processes, which makes it drop all others and recover."""
    postmaster_pid = int(Path(os.environ["CHOPBOARD_HOME"], "postgresql/data/postmaster.pid").read_text().split()[0])
    backend_pids = _list_child_pids(postmaster_pid)
    checkpointer_pids = [pid for pid in backend_pids if "checkpointer" in _read_command_line(pid)]
    for pid in checkpointer_pids if checkpointer_pids and rng.random() < 0.3 else [postmaster_pid, *backend_pids]:
        _send_sigkill(pid)
    return "crashes"


def _list_child_pids(parent_pid: int) -> list[int]:
    child_pids = []
    for stat_path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            if int(stat_path.read_text().rpartition(")")[2].split()[1]) == parent_pid:
                child_pids.append(int(stat_path.parent.name))
    return child_pids


def _read_command_line(pid: int) -> str:
    with suppress(OSError):
        return Path(f"/proc/{pid}/cmdline").read_text()
    return ""


def _send_sigkill(pid: int) -> None:
    with suppress(ProcessLookupError):
        os.kill(pid, signal.SIGKILL)
