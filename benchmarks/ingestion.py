"""Time and memory of ingestion: loading, syncing what has not changed, and refusing what is too large."""

import gzip
import json
import os
import resource
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from unittest.mock import patch

import gemmi
import psycopg

from benchmarks.long_chains import write_long_chain
from benchmarks.timing import create_temporary_database, measure_command, read_peak_megabytes
from pipeline.domains.kludo.features import compute_kludo_features
from pipeline.domains.methods import METHODS, load_method
from pipeline.examples import STRUCTURES
from pipeline.processes.pool import count_available_cores, map_in_order
from pipeline.solubility.features import compute_graph_features
from pipeline.solubility.model import load_model
from tests.corpus import (
    CATH_B,
    CORPUS,
    ESOL,
    SCOPE,
    SIFTS,
    link_valid_training_structures,
    read_only_chain,
    unpack_structures,
)
from tests.helpers import CHOPBOARD

_UNCHANGED_FILES = 200_000
_MEMORY_CAP = 1 << 30  # bytes of address space, for each process


def benchmark_loading() -> Iterator[dict[str, object]]:
    """Filling an empty database with domains-train and the whole references, on all cores."""
    train = link_valid_training_structures()
    with tempfile.TemporaryDirectory() as directory:
        next_week = Path(directory, "cath-b-next.txt")
        lines = gzip.decompress(CATH_B.read_bytes()).splitlines(keepends=True)
        next_week.write_bytes(b"".join(line for number, line in enumerate(lines, 1) if number % 500))
        yield _without_a_database(sorted(train.iterdir()))
        with create_temporary_database():
            yield from _steps(
                {
                    "ingest": ["ingest", train],
                    "ingest again, unchanged": ["ingest", train],
                    "ingest one more file": ["ingest", STRUCTURES / "2xhe.cif.gz"],
                    "status": ["status"],
                    "references load CATH-B": ["references", "load", CATH_B],
                    "references load CATH-B's next release": ["references", "load", next_week],
                    "references diff": ["references", "diff", "cath"],
                    "references load SCOPe": ["references", "load", SCOPE],
                    "references load SIFTS": ["references", "load", SIFTS],
                    "labels load eSOL": ["labels", "load", *ESOL],
                    "references load Chainsaw": ["references", "load", CORPUS / "peers/chainsaw.tsv"],
                }
            )


def benchmark_worker_memory() -> Iterator[dict[str, object]]:
    """One worker's peak memory so far, as it computes domains-train and solubility-models."""
    with create_temporary_database() as url, psycopg.connect(url, autocommit=True) as connection:
        measure_command("references", "load", CATH_B, SCOPE)
        measure_command("ingest", link_valid_training_structures(), unpack_structures("solubility-models"), "--no-wait")
        count = "SELECT count(*) FILTER (WHERE status <> 'pending'), count(*) FROM chain"
        with subprocess.Popen([CHOPBOARD, "worker"], stderr=subprocess.DEVNULL) as worker:
            start = time.perf_counter()
            for eighths in range(1, 9):
                while (counts := connection.execute(count).fetchone())[0] < counts[1] * eighths / 8:
                    assert worker.poll() is None
                    time.sleep(1)
                child_ids = subprocess.check_output(["pgrep", "--parent", str(worker.pid)])
                children = [read_peak_megabytes(int(child_id)) for child_id in child_ids.split()]
                sizes = {"worker MB": read_peak_megabytes(worker.pid), "largest child MB": max(children)}
                yield {"chains": counts[0], "s": time.perf_counter() - start, **sizes}
            worker.terminate()


def benchmark_unchanged() -> Iterator[dict[str, object]]:
    """A sync over 200,000 files in 1,000 folders, each with a short peptide, first new and then unchanged."""
    atoms = [
        line for line in gzip.decompress((STRUCTURES / "1pdo.pdb.gz").read_bytes()).splitlines() if line[:4] == b"ATOM"
    ]
    peptide = b"\n".join(line for line in atoms if int(line[22:26]) < 5) + b"\n"
    with tempfile.TemporaryDirectory() as directory, create_temporary_database():
        for number in range(_UNCHANGED_FILES):
            path = Path(directory, f"files/{number % 1000}/model-{number}.pdb")
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(peptide)
        (sources := Path(directory, "sources.toml")).write_text('folders = "files"')
        yield from _steps({"sync, new": ["sync", sources], "sync, unchanged": ["sync", sources], "status": ["status"]})


def benchmark_limits() -> Iterator[dict[str, object]]:
    """`ingest` of files past each limit and of one the size of a ribosome, with 1 GiB of address space a process."""
    with tempfile.TemporaryDirectory() as name, create_temporary_database():
        directory = Path(name)
        atom = b"ATOM      1  CA  ALA A   1      11.104   6.134  -6.504  1.00  0.00           C  \n"
        (directory / "20 GiB of spaces.pdb.gz").write_bytes(gzip.compress(b" " * (64 << 20)) * 320)
        (directory / "6 million atoms.pdb.gz").write_bytes(gzip.compress(atom * 100_000) * 60)
        with (directory / "2 GiB, not compressed.pdb").open("wb") as sparse:
            sparse.truncate(2 << 30)
        train = sorted(link_valid_training_structures().iterdir())
        write_long_chain(train, 10_001, directory / "10,001 residues.cif")
        _write_assembly(train, 600_000, directory / "600,000 atoms.cif")
        for path in sorted(directory.iterdir()):
            start = time.perf_counter()
            result = subprocess.run([CHOPBOARD, "ingest", path], capture_output=True, text=True, preexec_fn=_cap_memory)
            outcome = result.stderr.splitlines()[0].rpartition(f"{path}: ")[2]
            yield {"file": path.name, "s": time.perf_counter() - start, "outcome": outcome}
        assert not json.loads(measure_command("status", "--format", "json").output)["chains"]["failed"]


def _without_a_database(files: list[Path]) -> dict[str, object]:
    start = time.perf_counter()
    with patch.dict(os.environ, OPENBLAS_NUM_THREADS="1"):
        assert all(done is True for _, done in map_in_order(_compute_everything, files, count_available_cores()))
    return {"step": "the same computation with no database", "s": time.perf_counter() - start, "MB": None}


def _compute_everything(path: Path) -> bool:
    chain = read_only_chain(path)
    compute_kludo_features(chain), load_model().predict_solubility(chain, compute_graph_features([chain]))
    for spec in METHODS.values():
        method = load_method(spec.name)
        method.was_trained_on(chain)
        method.assign(chain, spec.default_parameters, alternatives=True)
    return True


def _steps(steps: dict[str, list[object]]) -> Iterator[dict[str, object]]:
    for step, arguments in steps.items():
        result = measure_command(*arguments)
        yield {"step": step, "s": result.seconds, "MB": result.megabytes}


def _cap_memory() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (_MEMORY_CAP, _MEMORY_CAP))


def _write_assembly(sources: list[Path], atom_count: int, destination: Path) -> None:
    """Real chains under new ids. A human ribosome has about 220,000 atoms."""
    model, assembly = gemmi.Model(1), gemmi.Structure()
    for number, source in enumerate(sources):
        chain = gemmi.read_structure(str(source))[0][0].clone()
        chain.name = f"C{number}"
        model.add_chain(chain)
        if model.count_atom_sites() >= atom_count:
            break
    assembly.add_model(model)
    assembly.setup_entities()
    assembly.make_mmcif_document().write_file(str(destination))
