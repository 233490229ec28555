"""Printing rows for every protein chain of many files, with no database."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from operator import attrgetter
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from pipeline.commands.console import Console
from pipeline.commands.output import write_rows
from pipeline.processes.pool import ProcessPool, map_in_order
from pipeline.processes.worker_process import Failure, call_catching_errors

if TYPE_CHECKING:
    from pipeline.arrays import Floats
    from pipeline.structure.chain import Chain
    from pipeline.structure.inputs import StructureInput

type Rows = list[dict[str, object]]
type RowBuilder = Callable[[Chain, Floats | None], Rows]  # takes a chain and its PAE matrix


@dataclass(frozen=True)
class ChainOptions:
    chain_name: str | None = None  # by default, every protein chain
    is_predicted: bool | None = None  # by default, detected
    with_pae: bool = False


class _FileResult(NamedTuple):
    rows_by_chain: dict[str, Rows | Failure]
    pae_error: str | None


def get_structure_kind(chain: Chain) -> str:
    return "predicted" if chain.is_predicted else "experimental"


def print_chain_rows(
    build_rows: RowBuilder,
    columns: Sequence[str],
    paths: Sequence[Path],
    options: ChainOptions,
    jobs: int,
    format_name: str,
) -> None:
    def generate_rows() -> Iterator[dict[str, object]]:
        process_file = partial(_process_file, build_rows, options)
        for location, result in map_structures(console, process_file, paths, jobs, options.with_pae):
            if result.pae_error:
                console.log_failure(location, result.pae_error)
            for name, rows in result.rows_by_chain.items():
                if isinstance(rows, Failure):
                    console.log_failure(f"{location}: chain {name}", rows.reason)
                else:
                    yield from ({"file": str(location), "chain": name, **row} for row in rows)

    with Console() as console:
        write_rows(["file", "chain", *columns], generate_rows(), format_name)


def map_structures[Result](
    console: Console,
    function: Callable[[StructureInput], Result],
    paths: Sequence[Path],
    jobs: int,
    with_pae: bool = False,
) -> Iterator[tuple[Path, Result]]:
    """Yield the location and result of each structure in `paths`, in order, and report failures to `console`."""
    from pipeline.structure.inputs import StructureInputs

    inputs = StructureInputs(paths, console.log_failure, with_pae)
    with ExitStack() as stack:
        if inputs.has_archives and jobs > 1:  # members wait in memory, so the queue is bounded by their size
            results = stack.enter_context(ProcessPool(jobs, None)).map(function, inputs, attrgetter("memory_bytes"))
        else:
            results = map_in_order(function, inputs, jobs)
        needs_progress = inputs.total_count != 1 and not sys.stdout.isatty()  # rows on a terminal show the progress
        show_progress = stack.enter_context(console.show_progress("Structures")) if needs_progress else None
        for completed_count, (structure, result) in enumerate(results, 1):
            if isinstance(result, Failure):
                console.log_failure(structure.location, result.reason)
            else:
                yield structure.location, result
            if show_progress:
                show_progress(completed_count, inputs.total_count)


def _process_file(build_rows: RowBuilder, options: ChainOptions, structure: StructureInput) -> _FileResult:
    from pipeline.structure.aligned_error import find_pae_file, read_pae_matrices
    from pipeline.structure.reading import read_entry

    entry = read_entry(structure.file, options.is_predicted)
    matrices = {}
    pae_error = None
    if options.with_pae and (pae_file := find_pae_file(structure.file)):
        result = call_catching_errors(lambda file: read_pae_matrices(file, structure.file, entry.chains), pae_file)
        if isinstance(result, Failure):
            pae_error = f"PAE file {pae_file.name}: {result.reason}"
        else:
            matrices = result
    names = entry.chain_names if options.chain_name is None else [options.chain_name]
    rows = {
        name: call_catching_errors(lambda name: build_rows(entry.get_chain(name), matrices.get(name)), name)
        for name in names
    }
    return _FileResult(rows, pae_error)
