"""Polling for a condition that another process or thread makes true."""

import time


def wait_until(condition, timeout_seconds=60):
    deadline = time.monotonic() + timeout_seconds
    while not condition():
        assert time.monotonic() < deadline, f"the condition was still false after {timeout_seconds} s"
        time.sleep(0.02)
