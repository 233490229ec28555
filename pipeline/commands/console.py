"""What all commands share: one-line errors, exit statuses and progress."""

import gc
import io
import os
import signal
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import NoReturn, Self

import click

from pipeline.errors import ChopboardError, sanitise_text
from pipeline.processes.pool import map_in_order
from pipeline.processes.worker_process import Failure
from pipeline.settings import QUIET_VARIABLE

BLAS_THREAD_VARIABLES = ("OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "OMP_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
_STOP_SIGNALS = (signal.SIGINT, signal.SIGTERM)
_LOG_INTERVAL_SECONDS = 30  # between progress lines, where there is no terminal


def run_command(command: click.Command) -> NoReturn:
    """Run `command`, and exit with status 0 on success, 1 on failure, 2 on a usage error or 130 on interruption."""
    # Chains run in parallel, so threads inside each would only compete. This must precede the import of numpy.
    os.environ.update(dict.fromkeys(BLAS_THREAD_VARIABLES, "1"))
    gc.set_threshold(50_000)  # at the default, the collector traverses each batch of rows repeatedly
    for signal_number in _STOP_SIGNALS:
        signal.signal(signal_number, _raise_interrupt)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # file names need not be valid text
    try:
        sys.exit(command.main(standalone_mode=False))
    except click.exceptions.NoArgsIsHelpError as error:
        error.show()
        sys.exit(2)
    except click.ClickException as error:
        report_error(error.format_message())
        sys.exit(error.exit_code)
    except (ChopboardError, OSError) as error:
        report_error(str(error))
        sys.exit(1)
    except click.Abort:
        report_error("interrupted")
        sys.exit(130)


def _raise_interrupt(*_: object) -> NoReturn:
    """Restore the default handlers too, since a second exception would interrupt the clean-up after the first."""
    for signal_number in _STOP_SIGNALS:
        signal.signal(signal_number, signal.SIG_DFL)
    raise KeyboardInterrupt


def print_message(message: str) -> None:
    """Write `message` to standard error as one line, without control characters."""
    sys.stderr.write(f"{sanitise_text(message)}\n")


def report_error(message: str) -> None:
    print_message(f"error: {message}")


class Console:
    """Reports progress and the inputs that fail, and ends the command with status 1 if any did."""

    def __init__(self, quiet: bool = False) -> None:
        self._is_quiet = quiet
        self.has_failures = False
        if quiet:
            os.environ[QUIET_VARIABLE] = "1"

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error_type: type[BaseException] | None, *_: object) -> None:
        if self.has_failures and not error_type:
            raise click.exceptions.Exit(1)

    def log_info(self, message: str) -> None:
        if not self._is_quiet:
            print_message(message)

    def log_failure(self, subject: object, reason: str) -> None:
        self.has_failures = True
        report_error(f"{subject}: {reason}")

    @contextmanager
    def show_progress(self, activity: str) -> Iterator[Callable[[int, int | None], None]]:
        """Yield a callback for the completed and total counts. It updates a bar on a terminal, and otherwise logs."""
        if sys.stderr.isatty() and not self._is_quiet:
            from rich.console import Console as RichConsole
            from rich.progress import MofNCompleteColumn, Progress

            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            console = RichConsole(stderr=True, soft_wrap=True)
            # Rich would expand the tabs of results, so only errors pass through it.
            with Progress(*columns, console=console, transient=True, redirect_stdout=False) as bar:
                task = bar.add_task(activity, total=None, visible=False)
                yield lambda completed, total: bar.update(task, completed=completed, total=total, visible=True)
            return
        last_log_time = time.monotonic()

        def log_progress(completed: int, total: int | None) -> None:
            nonlocal last_log_time
            if time.monotonic() - last_log_time > _LOG_INTERVAL_SECONDS:
                last_log_time = time.monotonic()
                self.log_info(f"{activity}: {completed}" + (f" of {total}" if total else ""))

        yield log_progress

    def track[Item](self, items: Iterable[Item], total: int, activity: str) -> Iterator[Item]:
        if total < 2:
            yield from items
            return
        with self.show_progress(activity) as update_progress:
            for completed, item in enumerate(items, 1):
                yield item
                update_progress(completed, total)

    def map[Item, Result](
        self,
        function: Callable[[Item], Result],
        items: Sequence[Item],
        jobs: int,
        activity: str,
        name: Callable[[Item], object] = str,
        prints_results: bool = False,
    ) -> Iterator[tuple[Item, Result]]:
        """Yield each item with its result, from `jobs` processes. An item that fails is logged under `name(item)`.

        With `prints_results`, no progress is shown if standard output is a terminal.
        """
        results = map_in_order(function, items, jobs)
        if not (prints_results and sys.stdout.isatty()):
            results = self.track(results, len(items), activity)
        for item, result in results:
            if isinstance(result, Failure):
                self.log_failure(name(item), result.reason)
            else:
                yield item, result
