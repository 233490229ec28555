"""`chopboard status`"""

import json
from collections.abc import Iterator
from dataclasses import asdict
from datetime import datetime, timedelta
from typing import TYPE_CHECKING

import click

from pipeline.errors import sanitise_text

if TYPE_CHECKING:
    from pipeline.store.jobs.health import Health, RunSummary

_MAX_FAILURES = 20


@click.command()
@click.option("--format", "format_name", type=click.Choice(["text", "json"], case_sensitive=False), default="text")
def status(format_name: str) -> None:
    """Show progress, the workers and their rate, the latest runs, the current releases, and the failures."""
    from pipeline.maintenance.schema import open_database
    from pipeline.store.jobs.health import measure_health

    with open_database(create=False) as engine, engine.connect() as connection:
        health = measure_health(connection, _MAX_FAILURES)
    if format_name == "json":
        print(json.dumps(asdict(health), default=datetime.isoformat, indent=2))
        return
    for heading, lines in _build_sections(health):
        for index, line in enumerate(lines or ["none"]):
            print(f"{'' if index else heading:<10}{sanitise_text(line)}")


def _build_sections(health: Health) -> Iterator[tuple[str, list[str]]]:
    counts = ", ".join(f"{count:,} {status}" for status, count in health.chains.items())
    yield "Chains", [f"{sum(health.chains.values()):,}: {counts}"]
    yield (
        "Queue",
        [f"{health.queued:,} chains, {health.in_progress:,} of them in progress" if health.queued else "empty"],
    )
    idle_hint = ["none; `chopboard worker` works through the queue"] if health.queued else []
    yield "Workers", health.workers or idle_hint
    remaining_time = f"; about {timedelta(seconds=round(health.seconds_left))} left" if health.seconds_left else ""
    yield "Rate", [f"{health.chains_per_second:.1f} chains a second, in the last minute of work{remaining_time}"]
    yield "Runs", list(map(_describe_run, health.runs))
    yield "Releases", [f"{release['source']} {release['content']}: {release['name']}" for release in health.releases]
    failures = [f"{failure['subject']}: {failure['reason']}" for failure in health.failures]
    if omitted_count := health.failure_count - len(failures):
        failures.append(f'and {omitted_count:,} more: chopboard sql "SELECT * FROM failures"')
    yield "Failures", failures


def _describe_run(run: RunSummary) -> str:
    name = " ".join(filter(None, (run["command"], run["sources_file"])))
    if not run["finished_at"]:
        return f"{name}: started {run['started_at'].astimezone():%Y-%m-%d %H:%M}, and is running or was interrupted"
    description = f"{name}: ended {run['finished_at'].astimezone():%Y-%m-%d %H:%M}"
    if (count := run["failure_count"]) is None:
        return description
    return f"{description} with {count:,} failures" if count > 1 else f"{description} with {count or 'no'} failure"
