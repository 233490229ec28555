import json
import os
import shutil
import signal
import subprocess
import time

import pytest

from pipeline.domains.chopboard.model import SHIPPED_MODEL
from pipeline.domains.kludo.feature_names import FEATURES
from pipeline.examples import STRUCTURES
from pipeline.solubility.feature_names import GRAPH_COLUMNS
from tests.helpers import (
    CHOPBOARD,
    ODD_ENTRIES,
    get_example_path,
    needs_shared,
    overwrite_columns,
    read_atom_lines,
    write_lines,
)


@pytest.mark.parametrize(("options", "peptide"), [([], "C0"), (["--method", "kludo"], "C1")])
def test_every_protein_chain_gets_a_row(chopboard, options, peptide):
    result = chopboard("assign", get_example_path("1bd2"), get_example_path("1lcd"), *options)
    assert result.status == 0
    assert result.err == ""
    assert list(result.rows[0])[:5] == ["file", "chain", "num_domains", "chopping", "score"]
    assert [row["chain"] + row["num_domains"] for row in result.rows] == ["A2", "B1", peptide, "D2", "E2", "A1"]


def test_alternatives_as_json(chopboard):
    rows = json.loads(
        chopboard("assign", get_example_path("2gu3"), "--method", "kludo", "--all", "--format", "json").out
    )
    assert [row["rank"] for row in rows] == list(range(1, len(rows) + 1))
    assert rows[0]["chopping"] == "34-161"
    assert rows[0]["score"] is None
    assert rows[1]["num_domains"] > 1


def test_invalid_inputs_are_reported_and_others_are_processed(chopboard, tmp_path):
    (tmp_path / "empty.pdb").touch()
    (tmp_path / "directory").mkdir()
    trace_lines = [overwrite_columns(line, 21, "Z") for line in read_atom_lines("3enl") if line[12:16] == " CA "]
    mixed_path = write_lines(tmp_path / "mixed.pdb", trace_lines + read_atom_lines("1pdo"))
    paths = [tmp_path / "empty.pdb", tmp_path / "missing.cif", tmp_path / "directory", mixed_path]
    result = chopboard("assign", *paths, "--method", "kludo")
    assert result.status == 1
    assert [row["chopping"] for row in result.rows] == ["2-130"]
    assert [line.removeprefix(f"error: {tmp_path}/")[:42] for line in result.err.splitlines()] == [
        "empty.pdb: the file is empty",
        "missing.cif: no such file or directory",
        "directory: the directory has no .pdb, .ent",
        "mixed.pdb: chain Z: the chain has only Cα ",
    ]


def test_chain_ids_are_case_sensitive(chopboard):
    assert [row["chain"] for row in chopboard("assign", get_example_path("4at1"), "--chain", "B").rows] == ["B"]
    result = chopboard("assign", get_example_path("4at1"), "--chain", "b")
    assert result.status == 1
    assert result.rows == []
    assert result.err.endswith("chain b: no such protein chain; the file has A, B, C, D\n")


@pytest.mark.parametrize(
    "options",
    [
        ["--kernal", "LED"],
        ["--kernel", "XYZ"],
        ["--method", "guess"],
        ["--jobs", "0"],
        ["--bw_a", "nan"],
        ["--bw_a", "0"],
        ["--maxsegdomratio", "0.5"],
        *(["--numdomains", value] for value in ("0", "3-2", "two", "", "100", "1-2-3", "-0")),
    ],
)
def test_invalid_option_gives_one_error_line_and_status_2(chopboard, options):
    result = chopboard("assign", get_example_path("1pdo"), *options)
    assert result.status == 2
    assert result.out == ""
    assert len(result.err.splitlines()) == 1
    assert options[0] in result.err


@pytest.mark.parametrize(("value", "counts"), [("3", {3}), ("2-3", {2, 3}), ("-2", {1, 2}), ("8-", {8, 9})])
def test_domain_count_ranges(chopboard, value, counts):
    result = chopboard(
        "assign", get_example_path("2xhe"), "--chain", "A", "--all", "--numdomains", value, "--method", "kludo"
    )
    assert {int(row["num_domains"]) for row in result.rows} == counts
    result = chopboard("assign", get_example_path("2xhe"), "--chain", "A", "--all", "--numdomains", value)
    assert result.rows
    assert {int(row["num_domains"]) for row in result.rows} <= counts


def test_kludo_specific_option_selects_kludo(chopboard):
    implicit_result, explicit_result = (
        chopboard("assign", get_example_path("3enl"), *options)
        for options in (["--kernel", "LED"], ["--method", "kludo"])
    )
    assert implicit_result.out == explicit_result.out != chopboard("assign", get_example_path("3enl")).out


@pytest.mark.parametrize(
    "options", [["--method", "chopboard", "--kernel", "MD"], ["--method", "kludo", "--model", SHIPPED_MODEL]]
)
def test_option_of_another_method_is_rejected(chopboard, options):
    result = chopboard("assign", get_example_path("1pdo"), *options)
    assert result.status == 2
    assert result.out == ""
    assert options[2] in result.err


def test_file_names_are_escaped(chopboard, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in ("=SUM(A1).pdb.gz", "two\tcells\n.pdb.gz"):
        shutil.copy(get_example_path("1pdo"), name)
    assert [row["file"] for row in chopboard("assign", ".").rows] == ["'=SUM(A1).pdb.gz", "two\tcells\n.pdb.gz"]


def test_the_installed_command_gives_the_same_output_on_two_cores(chopboard):
    process = subprocess.run([CHOPBOARD, "assign", STRUCTURES, "--all", "--jobs", "2"], capture_output=True, text=True)
    assert process.returncode == 0
    assert process.stderr == ""
    assert process.stdout == chopboard("assign", STRUCTURES, "--all").out


def test_repeated_interrupts_terminate_the_command():
    arguments = [CHOPBOARD, "assign", STRUCTURES, "--jobs", "2", "--all", "--restarts", "3000"]
    with subprocess.Popen(arguments, stdout=subprocess.PIPE, env={**os.environ, "PYTHONUNBUFFERED": "1"}) as process:
        try:
            assert process.stdout.readline().startswith(b"file")
            assert process.stdout.readline()
            for _ in range(2):
                process.send_signal(signal.SIGINT)
                time.sleep(0.05)
            process.communicate(timeout=60)  # returns only after the workers, which share the pipe, have exited
        finally:
            process.kill()
    assert process.returncode in (130, -signal.SIGINT)


def test_features_prints_the_selected_columns(chopboard):
    (row,) = chopboard("features", get_example_path("1pdo")).rows
    assert list(row) == ["file", "chain", *FEATURES, *GRAPH_COLUMNS]
    assert row["residues"] == "129"
    (kludo_row,) = chopboard("features", get_example_path("1pdo"), "--set", "kludo").rows
    assert list(kludo_row) == ["file", "chain", *FEATURES]
    (peptide,) = json.loads(chopboard("features", get_example_path("1bd2"), "--chain", "C", "--format", "json").out)
    assert peptide["eigenvalue_11"] is None


def test_kludo_prints_the_original_line_format(chopboard):
    result = chopboard("kludo", "--pdb", get_example_path("2xhe"), "--chainid", "A", "--dssppath", "/nowhere/dssp")
    assert result.out == "2XHE\tA\t4\t(0-129)\t(130-239,476-616)\t(240-356)\t(357-475)\n"


def test_kludo_prints_the_original_table_format(chopboard):
    lines = chopboard("kludo", "--pdb", get_example_path("1bd2"), "--chainid", "E", "--dispall").out.splitlines()
    rows = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines if line.startswith("|")]
    assert rows[:2] == [["PDB ID: 1BD2   Chain ID: E"], ["Num. domains", "Domain decomposition", "Sil. score"]]
    assert rows[2][0] == "2"
    assert rows[-1][::2] == ["1", "----"]
    assert len(set(map(len, lines))) == 1


@pytest.mark.parametrize(
    ("options", "cause"),
    [(["--chainid", "a"], "no such protein chain"), (["--chainid", "A", "--numdomains", "2-"], "feasible")],
)
def test_kludo_errors(chopboard, options, cause):
    result = chopboard("kludo", "--pdb", get_example_path("1lcd"), *options)
    assert result.status == 1
    assert result.out == ""
    (error,) = result.errors
    assert "1lcd.cif.gz" in error
    assert cause in error


@needs_shared
@pytest.mark.parametrize(("method", "unsuitable"), [("chopboard", []), ("kludo", ["pdb1ubi_ca.pdb.gz"])])
def test_every_unusual_file_gives_rows_or_an_error(chopboard, method, unsuitable):
    result = chopboard("assign", ODD_ENTRIES, "--method", method)
    rejected_paths = {line.split(": ")[1] for line in result.errors}
    unreadable = ("133d.pdb.gz", "2atc.pdb.gz", "header.pdb.gz")  # this copy of 2atc has no z coordinates
    assert rejected_paths == {str(ODD_ENTRIES / name) for name in (*unreadable, *unsuitable)}
    assert {row["file"] for row in result.rows} | rejected_paths == set(map(str, ODD_ENTRIES.iterdir()))
