"""The labelled corpus, which is kept outside the repository."""

import os
import subprocess
import sys
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path

from pipeline.io.tables import read_table
from pipeline.structure.chain import Chain
from pipeline.structure.reading import read_entry

SHARED = Path(os.environ.get("CHOPBOARD_SHARED") or Path(__file__).resolve().parents[2] / "shared")
CORPUS = SHARED / "corpus"
CATH_B = SHARED / "references/cath/cath-b-newest-all.gz"
SCOPE = SHARED / "references/scop/dir.cla.scope.2.07-rebuilt.txt.gz"
CATH_NAMES = SHARED / "references/cath/cath-names.txt.gz"
ESOL = [SHARED / "references/esol" / name for name in ("all_data_esol.tab", "b-number-to-uniprot.csv")]
SIFTS = SHARED / "references/wwpdb/pdb_chain_uniprot.tsv.gz"


@cache
def unpack_structures(set_name: str) -> Path:
    """Return the directory of the files of `set_name`, which is unpacked on first use."""
    directory = user_cache_path("chopboard-corpus")
    subprocess.run([sys.executable, CORPUS / "unpack", directory, set_name], check=True, capture_output=True)
    return directory / set_name


@cache
def link_valid_training_structures() -> Path:
    """Return a directory of links to the files of `domains-train`, except `2atc_A`, whose z coordinates are missing."""
    source_directory = unpack_structures("domains-train")
    directory = source_directory.with_name("domains-train-valid")
    directory.mkdir(exist_ok=True)
    for path in source_directory.iterdir():
        if not path.name.startswith("2atc_A.") and not (directory / path.name).exists():
            (directory / path.name).hardlink_to(path)
    return directory


def get_labels_path(set_name: str) -> Path:
    return CORPUS / f"labels/{set_name}.tsv"


def read_peer_rows(name: str) -> list[dict[str, str]]:
    return [row for _, row in read_table((CORPUS / f"peers/{name}.tsv").read_text().splitlines(), ["file"])]


def read_only_chain(path: Path) -> Chain:
    (chain,) = read_entry(path).chains.values()
    return chain


def score_answers(predictions: Path) -> dict[str, str]:
    """Return the corpus scorer's figures for a table of answers on `domains-test`."""
    command = [
        sys.executable,
        CORPUS / "score",
        get_labels_path("domains-test"),
        unpack_structures("domains-test"),
        predictions,
    ]
    printed = subprocess.run(command, check=True, capture_output=True, text=True).stdout
    return next(read_table(printed.splitlines(), ["either"]))[1]
