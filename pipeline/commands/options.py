"""Options that several commands share."""

import math
import os
import re
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import Any

import click

from pipeline.commands.output import FORMATS
from pipeline.errors import ChopboardError
from pipeline.processes.pool import count_available_cores
from pipeline.processes.worker_process import ResourceLimits

LOOPBACK_HOST = "127.0.0.1"
DEFAULT_PORT = 8000
DEFAULT_ADDRESS = f"http://{LOOPBACK_HOST}:{DEFAULT_PORT}"


class FiniteRange(click.FloatRange):
    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> float:
        number = super().convert(value, parameter, context)
        if not math.isfinite(number):
            self.fail(f"{value!r} is not a finite number", parameter, context)
        return number


class StructureSetPath(click.Path):
    """An existing directory, or a zip or tar archive."""

    def __init__(self) -> None:
        super().__init__(exists=True, path_type=Path)

    def convert(self, value: Any, parameter: click.Parameter | None, context: click.Context | None) -> Any:
        from pipeline.structure.file_names import is_archive_name

        path: Any = super().convert(value, parameter, context)
        if not (path.is_dir() or is_archive_name(path.name)):
            self.fail(f"{str(path)!r} is neither a directory nor a zip or tar archive", parameter, context)
        return path


paths_argument = click.argument("paths", nargs=-1, required=True, type=click.Path(path_type=Path, readable=False))
chain_option = click.option("--chain", help="Only the chain with this author id, which is case-sensitive.")
format_option = click.option("--format", "format_name", type=click.Choice(FORMATS, case_sensitive=False), default="tsv")
jobs_option = click.option(
    "--jobs",
    type=click.IntRange(1, 1024),
    default=count_available_cores,
    show_default="one a core",
    help="Processes to use.",
)
predicted_option = click.option(
    "--predicted/--experimental", "is_predicted", default=None, help="Whether B values are pLDDT. By default, detected."
)
model_option = click.option(
    "--model", type=click.Path(True, dir_okay=False, path_type=Path), help="From `train solubility`. By default, ours."
)
output_file_option = click.option(
    "--output",
    required=True,
    type=click.Path(dir_okay=False, path_type=Path),
    callback=lambda _context, _option, path: _validate_output_path(path),
    help="The file to write the model to.",
)
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0)
wait_option = click.option(
    "--wait/--no-wait",
    "should_wait",
    default=True,
    help="Compute the queued chains, or leave them to `chopboard worker`.",
)
port_option = click.option("--port", type=click.IntRange(0, 65535), default=DEFAULT_PORT, help="0 takes any free port.")
public_url_option = click.option(
    "--public-url",
    envvar="CHOPBOARD_PUBLIC_URL",
    callback=lambda _context, _option, url: url and _parse_public_url(url),
    help="The address that users open, such as https://domains.example.org, where it is not the local one.",
)


def _validate_output_path(path: Path) -> Path:
    """Check the directory before training starts, so that no run is lost."""
    if not os.access(path.parent, os.W_OK):
        raise ChopboardError(f"{path}: its directory is missing or not writable")
    return path


def _parse_public_url(url: str) -> str:
    if not re.fullmatch(
        r"https?://([a-z0-9_.-]+|\[[0-9a-f:]+\])(:\d{1,5})?", address := url.strip().lower().rstrip("/")
    ):
        raise click.BadParameter(f"{url!r} is not an address such as https://domains.example.org, with no path")
    return address


def add_measurement_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for reading a table of solubilities, and pass them as one `MeasurementOptions`."""

    @click.option(
        "--unit", type=click.Choice(["percent", "fraction"], False), help="Needed unless the table itself says which."
    )
    @click.option("--column", help="The column of solubilities. By default, the one that is named so.")
    @click.option("--sheet", help="The workbook's sheet. By default, the one that has such a column.")
    @wraps(command)
    def invoke_with_options(unit: str | None, column: str | None, sheet: str | None, **arguments: Any) -> None:
        from pipeline.solubility.measurements import MeasurementOptions, Unit

        command(measurement_options=MeasurementOptions(Unit(unit) if unit else None, column, sheet), **arguments)

    return invoke_with_options


def add_labelled_set_arguments[Command: Callable[..., Any]](command: Command) -> Command:
    command = click.argument("structures", type=StructureSetPath())(command)
    return click.argument("labels", type=click.Path(path_type=Path))(command)


def add_execution_options(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options for worker processes, and pass them as `jobs` and `limits`."""

    @jobs_option
    @click.option(
        "--time-limit",
        type=FiniteRange(0.001, 10**6),
        default=ResourceLimits.seconds,
        help="Seconds for one file or chain.",
    )
    @click.option(
        "--memory-limit",
        type=click.IntRange(1, 1 << 30),
        default=ResourceLimits.memory_mib,
        help="MiB for each process.",
    )
    @wraps(command)
    def invoke_with_limits(time_limit: float, memory_limit: int, **arguments: Any) -> None:
        command(limits=ResourceLimits(time_limit, memory_limit), **arguments)

    return invoke_with_limits
