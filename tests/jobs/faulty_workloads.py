"""Replacements for `analyse_chain` that inject the fault after which a chain is named.

They return results that the test has computed in advance, so that their processes restart without loading the methods.
"""

import os
import signal

from tests.processes.test_worker_process import inject_fault


def warm_up():
    """Unpickling this function imports the module, which then counts against no time limit."""


def analyse_with_faults(results, task):
    fault = task.chain_id.removesuffix("_A")
    inject_fault(fault.replace("-", " "))
    if fault == "unstorable":
        results.analyses["annotation"]["chain_annotation"]["secondary_structure"] = None
    return results


def kill_worker(results, task):
    if task.chain_id == "killer_A":
        os.kill(os.getppid(), signal.SIGKILL)
    return results
