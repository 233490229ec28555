"""Dividing a run's inputs into steps, each of which is idempotent."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from pipeline.errors import InputError
from pipeline.ingestion.conflicts import Change
from pipeline.ingestion.loader import Loader
from pipeline.ingestion.local_sources import load_archive, load_mirror, load_paths
from pipeline.ingestion.reference_sources import sync_reference
from pipeline.ingestion.remote_sources import load_holdings, load_ids
from pipeline.references.releases import ReleaseOptions
from pipeline.sources.config import LocalInput, Sources
from pipeline.sources.downloads import Downloader, format_location, remove_credentials
from pipeline.sources.identifiers import read_id_list
from pipeline.structure.inputs import is_archive_file


class Step(NamedTuple):
    subjects: Sequence[object]  # the inputs that it reads; a failure of the whole step is attributed to the first
    run: Callable[[], object]


def plan_steps(loader: Loader, sources: Sources) -> Iterator[Step]:
    """Yield the steps for `sources`: references, then official files, then users' files.

    In this order, a new chain is compared only once, and an official file has the first use of its entry's name.
    """
    settings = sources.downloads
    downloader = Downloader(settings)

    def build_reference_step(location: str, options: ReleaseOptions) -> Step:
        return Step([format_location(location)], partial(sync_reference, loader, downloader, location, options))

    def load_mirror_with_obsolete_lists(directory: Path) -> None:
        for path in load_mirror(loader, directory):
            options = ReleaseOptions("wwpdb-obsolete" if path.suffix == ".dat" else "wwpdb-removed")
            run_step(loader, build_reference_step(str(path), options))

    def load_id_list(path: Path) -> None:
        load_ids(loader, downloader, read_id_list(path, loader.failures.add_input_failure))

    if sources.follows_obsolete:
        yield build_reference_step(settings.obsolete_url, ReleaseOptions())
    for location, options in sources.references:
        yield build_reference_step(location, options)
    for directory in sources.mirrors:
        yield Step([directory], partial(load_mirror_with_obsolete_lists, directory))
    if since := sources.holdings_since:
        yield Step([remove_credentials(settings.holdings_url)], partial(load_holdings, loader, downloader, since))
    if sources.ids:
        yield Step(["ids"], partial(load_ids, loader, downloader, sources.ids))
    for path in sources.id_lists:
        yield Step([path.absolute()], partial(load_id_list, path))
    yield from _plan_local_steps(loader, sources.paths)
    yield Step([], partial(_reload_invalidated_inputs, loader, sources.paths))


def run_step(loader: Loader, step: Step) -> None:
    """Run `step`, and save its failures. An `InputError` fails only this step."""
    try:
        step.run()
    except InputError as error:
        loader.failures.add_input_failure(step.subjects[0], str(error))
    loader.save_failures(step.subjects)


def _plan_local_steps(loader: Loader, inputs: Sequence[LocalInput]) -> Iterator[Step]:
    """Yield a step for each archive, and one for each series of other paths that have the same options."""
    listed_archives = {local.path.resolve() for local in inputs if is_archive_file(local.path)}
    for (are_archives, options), group in groupby(inputs, lambda local: (is_archive_file(local.path), local.options)):
        paths = [local.path for local in group]
        if are_archives:
            yield from (Step([path.absolute()], partial(load_archive, loader, path, options)) for path in paths)
        else:
            subjects = [path.absolute() for path in paths]
            yield Step(subjects, partial(load_paths, loader, paths, options, listed_archives))


def _reload_invalidated_inputs(loader: Loader, inputs: Sequence[LocalInput]) -> None:
    """Repeat the local steps if a file that was skipped shared its chain with a file that has since changed it."""
    if loader.has_invalidated_inputs and not loader.may_replace:
        unchanged_count = loader.changes[Change.UNCHANGED]
        for step in _plan_local_steps(loader, inputs):
            run_step(loader, step)
        loader.changes[Change.UNCHANGED] = unchanged_count
