"""The command `sync` with inputs on disk."""

import os
import random
import shutil

import pytest

from pipeline.processes.worker_process import WorkerProcess
from tests.helpers import (
    build_predicted_lines,
    compress_lines,
    get_example_path,
    read_atom_lines,
    write_lines,
    write_tar,
)
from tests.ingestion.structures import translate

pytestmark = pytest.mark.usefixtures("in_process_workers")

LENGTHS_QUERY = "SELECT chain_id, length FROM chains ORDER BY 1"
DNA_LINES = [line[:17] + " DA" + line[20:] for line in read_atom_lines("1pdo") if line[12:16] == " C  "]


def read_truncated_lines(entry, residue_count=100):
    lines = read_atom_lines(entry, "A")
    return [line for line in lines if int(line[22:26]) < int(lines[0][22:26]) + residue_count]


def test_sync_is_quiet_and_reads_only_changed_files(database, sync, tmp_path, monkeypatch):
    model = write_lines(tmp_path / "in/model.pdb", read_atom_lines("1pdo"))
    write_lines(tmp_path / "in/dna.pdb", DNA_LINES)
    assert vars(sync('folders = "in"')) == {"status": 0, "out": "", "err": ""}
    with monkeypatch.context() as patched:
        patched.setattr(WorkerProcess, "start", None)
        patched.setattr(WorkerProcess, "call", None)
        assert sync('folders = "in"', "--verbose").err == "chains: 0 new, 0 changed, 1 unchanged; 0 computed\n"

    old_stat = model.stat()  # the size and modification time stay the same, as after `cp -p`
    model.write_text(model.read_text().replace("THR A   2", "SER A   2"))
    os.utime(model, ns=(old_stat.st_atime_ns, old_stat.st_mtime_ns))
    assert sync('folders = "in"', "--verbose").err == "chains: 0 new, 1 changed, 0 unchanged; 1 computed\n"


@pytest.mark.parametrize("key", ["folders", "mirrors"])
def test_missing_or_empty_directory_fails_and_deletes_nothing(demo_database, sync, tmp_path, key):
    write_lines(tmp_path / "in/9abc.pdb", read_atom_lines("1pdo"))
    assert sync(f'{key} = "in"').status == 0
    expected_contents = demo_database.contents()
    for remove_input in (lambda: (tmp_path / "in/9abc.pdb").unlink(), lambda: (tmp_path / "in").rmdir()):
        remove_input()
        result = sync(f'{key} = "in"')
        assert result.status == 1
        assert len(result.errors) == 1
        assert str(tmp_path / "in") in result.err
    assert demo_database.contents() == expected_contents


def test_failure_is_reported_until_it_is_fixed_or_ignored(database, sync, chopboard, tmp_path):
    invalid_file = write_lines(tmp_path / "in/bad.pdb", ["<html>"])
    os.mkfifo(tmp_path / "in/pipe.pdb")
    for _ in range(2):
        assert sync('folders = "in"').status == 1
        assert len(database("SELECT * FROM failures")) == 2
    assert f"{invalid_file}: the file is an HTML page" in chopboard("status").out
    write_lines(invalid_file, read_atom_lines("1pdo"))
    assert sync('folders = "in"\nignore = "pipe.*"').status == 0
    assert database("SELECT * FROM failures") == []


def test_chain_removed_from_its_file_is_withdrawn_and_not_deleted(database, sync, tmp_path):
    withdrawn_query = "SELECT chain_id FROM chains WHERE is_withdrawn"
    write_lines(tmp_path / "in/4at1.pdb", read_atom_lines("4at1", "A") + read_atom_lines("4at1", "B"))
    sync('folders = "in"', "--no-wait")
    write_lines(tmp_path / "in/4at1.pdb", read_atom_lines("4at1", "A"))
    sync('folders = "in"', "--no-wait")
    assert len(database(LENGTHS_QUERY)) == 2
    assert database(withdrawn_query) == [("4at1_B",)]
    write_lines(tmp_path / "in/4at1_B.pdb", read_atom_lines("4at1", "B"))
    sync('folders = "in"', "--no-wait")
    assert database(withdrawn_query) == []


def test_mirror_loads_one_file_for_each_entry_and_its_obsolete_list(database, sync, tmp_path):
    tree = tmp_path / "pdb/data/structures"
    for name in ("divided/mmCIF/a8/1a8o.cif.gz", "all/mmCIF/1a8o.cif.gz"):
        (tree / name).parent.mkdir(parents=True)
        shutil.copy(get_example_path("1a8o"), tree / name)
    write_lines(tree / "divided/pdb/a8/pdb1a8o.ent", read_atom_lines("2gu3"))
    write_lines(tree / "divided/pdb/pd/pdb1pdo.ent", read_atom_lines("1pdo"))
    write_lines(tree / "divided/pdb/33/pdb133d.ent", DNA_LINES)
    write_lines(tree / "divided/structure_factors/pd/r1pdosf.ent", ["data_r1pdosf"])
    write_lines(tree / "obsolete/pdb/gu/pdb2gu3.ent", read_atom_lines("2gu3"))
    write_lines(tmp_path / "pdb/data/entries/ab/pdb_10021abc/structures/pdb_10021abc.pdb", read_atom_lines("2gu3"))
    write_lines(tmp_path / "pdb/data/status/obsolete.dat", [" LIST OF OBSOLETE", "OBSLTE    31-JUL-94 1PDO     2PDO"])
    assert vars(sync('mirrors = "pdb"')) == {"status": 0, "out": "", "err": ""}
    assert database("SELECT chain_id, length, is_obsolete, successors FROM chains ORDER BY 1") == [
        ("1a8o_A", 70, False, None),
        ("1pdo_A", 129, True, ["2pdo"]),
        ("pdb_10021abc_A", 128, False, None),
    ]


def test_a_users_model_never_replaces_the_wwpdbs_entry(database, sync, tmp_path):
    write_lines(tmp_path / "pdb/pd/pdb1pdo.ent", read_atom_lines("1pdo"))
    write_lines(tmp_path / "mine/1pdo.pdb", read_truncated_lines("1pdo"))
    result = sync('folders = "mine"\nmirrors = "pdb"', "--no-wait")
    assert result.status == 1
    assert "--as-model" in result.err
    assert database(LENGTHS_QUERY) == [("1pdo_A", 129)]
    assert sync('folders = { path = "mine", as_model = true }\nmirrors = "pdb"', "--no-wait").status == 0
    assert database(LENGTHS_QUERY) == [("1pdo-model_A", 100), ("1pdo_A", 129)]


def test_official_entry_renames_a_users_model(database, sync, tmp_path):
    write_lines(tmp_path / "mine/1pdo.pdb", read_truncated_lines("1pdo"))
    sync('folders = "mine"')
    write_lines(tmp_path / "pdb/pd/pdb1pdo.ent", read_atom_lines("1pdo"))
    for _ in range(2):
        assert sync('folders = "mine"\nmirrors = "pdb"').status == 0
        model, official = database("SELECT chain_id, length, status FROM chains ORDER BY 1")
        assert model[0].startswith("1pdo-")
        assert model[1:] == (100, "done")
        assert official == ("1pdo_A", 129, "done")


def test_a_mirror_that_has_moved_still_revises_its_entries(database, sync, tmp_path):
    write_lines(tmp_path / "old/pd/pdb1pdo.ent", read_atom_lines("1pdo"))
    write_lines(tmp_path / "new/pd/pdb1pdo.ent", read_truncated_lines("1pdo", 125))
    assert sync('mirrors = "old"', "--no-wait").status == 0
    assert sync('mirrors = "new"', "--no-wait").status == 0
    assert database(LENGTHS_QUERY) == [("1pdo_A", 125)]


def test_latest_version_of_a_proteome_is_stored(database, sync, tmp_path):
    def write_proteome(version, lines):
        both_formats = {f"AF-P00547-F1-model_v{version}.{kind}.gz": compress_lines(lines) for kind in ("cif", "pdb")}
        return write_tar(tmp_path / f"UP1_v{version}.tar", {**both_formats, "README": b"Read me"})

    write_proteome(4, build_predicted_lines("1pdo", ()))
    assert sync('archives = "*.tar"', "--verbose").err == "chains: 1 new, 0 changed, 0 unchanged; 1 computed\n"
    write_proteome(6, translate(build_predicted_lines("1pdo", ())[:-9], 6))
    write_proteome(2, translate(build_predicted_lines("1pdo", ()), 2))
    for _ in range(2):
        assert sync('archives = "*.tar"').status == 0
        assert database("SELECT chain_id, length, is_predicted FROM chains") == [("AF-P00547-F1_A", 128, True)]


@pytest.mark.parametrize("second_header_bytes", [0, 100, 1000])
def test_truncated_archive_fails_but_its_complete_members_are_stored(database, sync, tmp_path, second_header_bytes):
    members = {
        "../a/ranked_0.pdb.gz": compress_lines(read_atom_lines("1pdo")),
        "b/ranked_0.pdb.gz": compress_lines(read_atom_lines("2gu3")),
    }
    archive_bytes = write_tar(tmp_path / "runs.tar", members).read_bytes()
    (tmp_path / "runs.tar").write_bytes(archive_bytes[: archive_bytes.index(b"b/ranked_0") + second_header_bytes])
    assert "cut short" in sync('archives = "runs.tar"', "--no-wait").errors[0]
    assert database(LENGTHS_QUERY) == [("ranked_0_A", 129)]
    (tmp_path / "runs.tar").write_bytes(archive_bytes)
    assert sync('archives = "runs.tar"', "--no-wait", "--verbose").err.startswith("chains: 1 new, 0 changed, 1 unch")


def test_all_eight_parameter_combinations_are_stored(database, sync, chopboard, tmp_path):
    path = write_lines(tmp_path / "in/3enl.pdb", read_atom_lines("3enl"))
    write_lines(tmp_path / "cath.txt", ["3enlA01 v4 3.30.390.10 1-126:A", "3enlA02 v4 3.20.20.120 127-436:A"])
    sources = 'folders = "in"\nreferences = "cath.txt"\n'
    sync(sources)
    default_choppings = database("SELECT * FROM choppings")
    default_comparisons = database("SELECT * FROM comparisons ORDER BY reference")
    sources += '[[methods]]\nname = "kludo"\nkernel = ["LED", "MD", "MED", "RL"]\nclustering = ["SP", "kk"]'
    assert sync(sources, "--verbose").err.endswith("1 computed\n")
    assert sync(sources, "--verbose").err.endswith("0 computed\n")
    stored = database(
        """SELECT parameters->>'kernel', parameters->>'clustering', chopping FROM all_choppings
        WHERE rank = 1 AND parameters ? 'kernel'"""
    )
    assert len(stored) == 8
    for kernel, clustering, chopping in stored:
        assert chopboard("assign", path, "--kernel", kernel, "--clustering", clustering).rows[0]["chopping"] == chopping
    assert database("SELECT count(*), count(DISTINCT run_id) FROM assignment") == [(8 + 1, 2)]
    assert database("SELECT count(*) FROM all_comparisons WHERE reference = 'cath'") == [(8 + 1,)]
    assert database("SELECT * FROM choppings") == default_choppings
    assert database("SELECT * FROM comparisons ORDER BY reference") == default_comparisons


def test_no_order_of_edits_loses_or_duplicates_a_model(database, sync, tmp_path):
    """Three files and an archive's member share a name, and at times their atoms."""
    generator = random.Random(0)
    lengths = dict.fromkeys(["a", "b", "c", "tar"], 31)
    edited_locations = list(lengths)
    for step in range(14):
        for location in edited_locations:
            lines = translate(read_truncated_lines("1pdo", lengths[location]), lengths[location])
            if location == "tar":
                write_tar(tmp_path / "runs.tar", {"model.pdb.gz": compress_lines(lines)})
            else:
                write_lines(tmp_path / f"in/{location}/model.pdb", lines)
        assert sync('folders = "in"\narchives = "runs.tar"', "--no-wait").status == 0
        stored = [length for _, length in database(LENGTHS_QUERY)]
        assert set(lengths.values()) <= set(stored), step
        assert len(stored) <= len(lengths)
        edited_locations = generator.sample(sorted(lengths), generator.randint(1, 2)) if step else ["a"]
        lengths |= {location: generator.choice([31, 32, 33]) for location in edited_locations}


def test_sources_file_is_found_through_the_environment(database, chopboard, tmp_path, monkeypatch):
    assert str(tmp_path / "home/sources.toml") in chopboard("sync").errors[0]
    write_lines(tmp_path / "etc/in/model.pdb", read_atom_lines("1pdo"))
    monkeypatch.setenv("CHOPBOARD_SOURCES", str(write_lines(tmp_path / "etc/mine.toml", ['folders = "in"'])))
    assert chopboard("sync", "--no-wait").status == 0
    assert database(LENGTHS_QUERY) == [("model_A", 129)]
