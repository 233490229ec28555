"""Archives and compressed files, in every command that takes structures."""

import bz2
import gzip
import lzma
from compression import zstd

import pytest

from pipeline.evaluation.labelled import read_labelled_chains
from tests.archive_helpers import build_pdb_bytes, write_archive
from tests.helpers import SHARED, get_example_path, needs_shared, write_lines

MEMBERS = {"run/1pdo.pdb": build_pdb_bytes("1pdo"), "run/2gu3.pdb.zst": zstd.compress(build_pdb_bytes("2gu3"))}


def get_column(result, name):
    return [row[name] for row in result.rows]


@pytest.mark.parametrize("command", [["assign"], ["solubility"], ["features"], ["features", "--whole-entry"]])
def test_member_gives_the_rows_of_the_extracted_file(chopboard, tmp_path, command):
    (tmp_path / "1pdo.pdb").write_bytes(MEMBERS["run/1pdo.pdb"])
    archive = write_archive(tmp_path / "models.zip", MEMBERS)
    result = chopboard(*command, tmp_path / "1pdo.pdb", archive)
    assert result.status == 0
    assert get_column(result, "file")[1:] == [f"{archive}/{path}" for path in MEMBERS]
    assert result.rows[1] | {"file": ""} == result.rows[0] | {"file": ""}


@pytest.mark.parametrize(("extension", "module"), [("zst", zstd), ("bz2", bz2), ("xz", lzma)])
def test_compressed_file_is_read_and_a_truncated_one_is_refused(chopboard, tmp_path, extension, module):
    data = module.compress(MEMBERS["run/1pdo.pdb"])
    (tmp_path / f"complete.pdb.{extension}").write_bytes(data)
    (tmp_path / f"truncated.pdb.{extension}").write_bytes(data[:-20])
    result = chopboard("assign", tmp_path)
    assert get_column(result, "chopping") == ["2-130"]
    (error,) = result.errors
    assert f"truncated.pdb.{extension}: corrupt" in error


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_directory_reports_every_structure_that_it_cannot_read(chopboard, tmp_path, jobs):
    write_archive(tmp_path / "a.tar.zst", {"bad.pdb": b"", **MEMBERS})
    write_archive(tmp_path / "figures.zip", {"figure.png": b"PNG"})
    write_archive(tmp_path / "extracted.zip/b.tar", {"b.pdb": MEMBERS["run/1pdo.pdb"]})
    for name in ("broken.zip", "1abc.mmtf", "templates/fold_x_template_hit_0_chains_a.cif"):
        write_lines(tmp_path / name, ["text"])
    result = chopboard("assign", tmp_path, tmp_path / "a.tar.zst", "--jobs", jobs)
    assert result.status == 1
    assert get_column(result, "length") == ["129", "128", "129"]
    assert sorted(error.split(": ")[1] for error in result.errors) == [
        f"{tmp_path}/{name}" for name in ("1abc.mmtf", "a.tar.zst/bad.pdb", "broken.zip")
    ]


def test_path_without_any_structure_is_an_error(chopboard, tmp_path):
    archive = write_archive(tmp_path / "figures.zip", {"figure.png": b"PNG"})
    directory_error, archive_error = chopboard("assign", tmp_path, archive).errors
    assert directory_error.startswith(f"error: {tmp_path}: the directory has no .pdb")
    assert archive_error.startswith(f"error: {archive}: the archive has no .pdb")


def test_kludo_prints_a_line_for_each_member(chopboard, tmp_path):
    result = chopboard("kludo", "--pdb", write_archive(tmp_path / "models.tgz", MEMBERS), "--chainid", "A")
    assert result.out == "1PDO\tA\t1\t(2-130)\n2GU3\tA\t1\t(34-161)\n"


def test_labels_name_members_by_any_unambiguous_path_suffix(tmp_path):
    archive = write_archive(tmp_path / "set/models.zip", {**MEMBERS, "old/1pdo.pdb": MEMBERS["run/1pdo.pdb"]})
    rows = ["2gu3.pdb.zst\t34-161", "run/1pdo.pdb\t2-130", "1pdo.pdb\t2-130"]
    labels = write_lines(tmp_path / "labels.tsv", ["file\tcath", *rows])
    for structures in (archive, archive.parent):
        errors = {}
        chains = read_labelled_chains(labels, structures, errors.__setitem__)
        assert [len(chain.load().chain) for chain in chains] == [128, 129]
        assert errors[structures / "1pdo.pdb"].startswith("ambiguous")


def test_evaluate_reads_an_archive_as_it_reads_a_directory(chopboard, tmp_path):
    labels = write_lines(tmp_path / "labels.tsv", ["file\tcath", "1pdo.pdb.gz\t2-130"])
    archive = write_archive(tmp_path / "set.tar", {"set/1pdo.pdb.gz": get_example_path("1pdo").read_bytes()})
    options = ["--table", "methods", "--kernel", "LED", "--clustering", "SP"]
    result = chopboard("evaluate", labels, archive, *options)
    assert result.status == 0
    assert result.out == chopboard("evaluate", labels, get_example_path("1pdo").parent, *options).out
    assert chopboard("evaluate", labels, labels).status == 2


def test_ingest_finds_archives_in_a_directory(database, chopboard, tmp_path):
    model = gzip.compress(MEMBERS["run/1pdo.pdb"])
    archive = write_archive(tmp_path / "in/job.zip", {"job/model.pdb.gz": model})
    unrelated = write_archive(tmp_path / "in/figures/figures.tar", {"figure.png": b"PNG"})
    for expected_counts in ("1 new, 0 changed, 0 unchanged", "0 new, 0 changed, 1 unchanged"):
        result = chopboard("ingest", tmp_path / "in", "--no-wait")
        assert result.status == 0
        assert expected_counts in result.err
    assert database("SELECT source_file FROM chains") == [(f"{archive}/job/model.pdb.gz",)]
    (directory_error,) = chopboard("ingest", unrelated.parent, "--no-wait").errors
    (archive_error,) = chopboard("ingest", unrelated, "--no-wait").errors
    assert "the directory has no" in directory_error
    assert "the archive has no" in archive_error


@needs_shared
def test_real_zstd_model_alone_and_in_a_tar(chopboard, tmp_path):
    path = SHARED / "cases/AF-0000000365840314-model_v1.cif.zst"
    alone, member = chopboard("assign", path, write_archive(tmp_path / "a.tar", {path.name: path.read_bytes()})).rows
    assert alone["structure_kind"] == "predicted"
    assert member | {"file": ""} == alone | {"file": ""}
