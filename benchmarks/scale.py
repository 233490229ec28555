"""How time, memory and disk grow with the number of chains, through every interface to the database."""

import time
from collections.abc import Iterator

import psycopg

from benchmarks.page_timing import measure_concurrent_clients, run_server, time_requests
from benchmarks.synthetic import create_next_cath_release, measure_disk_bytes, multiply_chains, restore_database_on_exit
from benchmarks.timing import create_temporary_database, measure_command, measure_median_seconds, read_peak_megabytes
from service.console import EXAMPLES
from tests.corpus import CATH_B, CATH_NAMES, ESOL, SCOPE, SIFTS, link_valid_training_structures, unpack_structures

_COLUMNS = dict.fromkeys(["chains", "request", "median ms", "p95 ms", "worst ms", "MB"])


def benchmark_scale() -> Iterator[dict[str, object]]:
    """Pages, the API, SQL and commands: on 1,000 chains of domains-train, and on copies of all of it."""
    files = sorted(link_valid_training_structures().iterdir())
    with create_temporary_database() as url:
        measure_command("references", "load", CATH_B, CATH_NAMES, SCOPE, SIFTS)
        measure_command("labels", "load", *ESOL)
        measure_command("users", "add", "curator")
        for ingested, added in ((files[::5][:1000], 0), (files, 95_000), ((), 1_000_000)):
            if ingested:
                measure_command("ingest", *ingested)
            with restore_database_on_exit(url):
                chains = multiply_chains(url, added)
                yield from (_COLUMNS | {"chains": chains} | row for row in measure_interfaces(url))


def measure_interfaces(url: str) -> Iterator[dict[str, object]]:
    yield {"request": "disk", "MB": measure_disk_bytes(url) / 1e6}
    for example in EXAMPLES:
        yield {"request": f"SQL: {example['name']}", "median ms": 1000 * _time_query(url, example["sql"])}
        yield {
            "request": "the same by `sql`",
            "median ms": 1000 * measure_median_seconds("sql", example["sql"], repeats=3),
        }
    with run_server() as (address, process_id):
        yield from time_requests(url, address)
        yield {"request": "serve, after those", "MB": read_peak_megabytes(process_id)}
        yield measure_concurrent_clients(url, address)
    yield _time_command("status", "status")
    yield _time_command("ingest of an unchanged file", "ingest", unpack_structures("domains-test") / "1a91_A.pdb.gz")
    yield _time_command(
        "ingest of 300 new chains", "ingest", *sorted(unpack_structures("solubility-models").iterdir())[:300]
    )
    for one_in in (100, 4):
        release = create_next_cath_release(url, one_in)
        yield _time_command(f"a CATH release that changes one chain in {one_in}", "references", "use", release)


def _time_command(name: str, *arguments: object) -> dict[str, object]:
    result = measure_command(*arguments)
    return {"request": name, "median ms": 1000 * result.seconds, "MB": result.megabytes}


def _time_query(url: str, query: str) -> float:
    """The median of three, as psql would run it."""
    times = []
    with psycopg.connect(url) as connection:
        for _ in range(3):
            start = time.perf_counter()
            connection.execute(query)
            times.append(time.perf_counter() - start)
    return sorted(times)[1]
