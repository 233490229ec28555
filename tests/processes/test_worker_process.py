import ctypes
import os
import signal
import time
from functools import partial

import pytest

from pipeline.errors import ChopboardError
from pipeline.processes.pool import map_in_order
from pipeline.processes.worker_process import Failure, ResourceLimits, WorkerProcess


def invert(number):
    if number == 13:
        os._exit(1)
    return 1 / number


def inject_fault(fault):
    if fault == "crash":
        ctypes.string_at(0)
    if fault == "hang":
        ctypes.PyDLL(None).sleep(60)  # in native code that holds the GIL
    if fault == "exhaust memory":
        return len(bytearray(2 << 30))
    return fault


def kill_self_until_fifth_attempt(directory):
    (directory / str(time.monotonic_ns())).touch()
    if len(list(directory.iterdir())) < 5:
        os.kill(os.getpid(), signal.SIGKILL)
    return "survived"


@pytest.mark.parametrize("jobs", [1, 2])
def test_exception_fails_only_its_item(jobs):
    failure = Failure("unexpected ZeroDivisionError: division by zero")
    assert list(map_in_order(invert, [1, 0, 2], jobs)) == [(1, 1), (0, failure), (2, 0.5)]


def test_crash_fails_only_its_item():
    results = list(map_in_order(invert, range(1, 200), 2))
    assert results.pop(12) == (13, Failure("its process crashed (exit status 1), in 3 tries"))
    assert results == [(number, 1 / number) for number in range(1, 200) if number != 13]


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("crash", "its process crashed (Segmentation fault), in 3 tries"),
        ("hang", "it took longer than the limit of 0.5 s, in 3 tries"),
        ("exhaust memory", "it ran out of memory (the limit is 1024 MiB), in 3 tries"),
    ],
)
def test_process_exit_reports_its_reason_and_next_call_succeeds(fault, reason):
    worker = WorkerProcess(ResourceLimits(seconds=0.5, memory_mib=1024), warm_up=partial(inject_fault, "none"))
    assert worker.call(inject_fault, fault) == Failure(reason)
    assert worker.call(inject_fault, "none") == "none"
    worker.close()


def test_external_kill_gets_more_attempts(tmp_path):
    worker = WorkerProcess()
    assert worker.call(kill_self_until_fifth_attempt, tmp_path) == "survived"
    worker.close()


def test_start_failure_raises_instead_of_failing_the_item():
    with pytest.raises(ChopboardError, match=r"can start: .*division by zero"):
        WorkerProcess(warm_up=partial(invert, 0)).call(invert, 1)
