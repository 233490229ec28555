"""Running commands without worker processes, each of which takes seconds to start."""

from pipeline.processes.worker_process import WorkerProcess, call_catching_errors


def patch_workers_in_process(monkeypatch):
    """Make every `WorkerProcess` call its functions in the calling thread, with no limits."""
    monkeypatch.setattr(WorkerProcess, "start", lambda _: None)
    monkeypatch.setattr(WorkerProcess, "call", _call_in_process)


def _call_in_process(_process, function, item, **_options):
    return call_catching_errors(function, item)
