"""`ingest` and `sync` with remote inputs."""

import json

import pytest

from pipeline.sources.providers import DownloadSettings
from tests.helpers import build_predicted_lines, compress_lines, get_example_path, read_atom_lines, write_lines

SELECT_LENGTHS = "SELECT chain_id, length FROM chains ORDER BY 1"
CATH = ["1pdoA00 v4_2_0 3.40.50.510 2-130:A", "2gu3A00 v4_2_0 3.10.450.40 34-161:A"]


def publish_holdings(provider, holdings, removed, paths=("/holdings.json.gz", "/removed.json.gz")):
    dates = {entry: f"{day}T08:00:00+00:00" for entry, day in holdings.items()}
    removed_entries = {
        entry: {"obsolete_date": "2026-01-07T00:00:00+00:00", "superseded_by": successors}
        for entry, successors in removed.items()
    }
    provider.files[paths[0]] = compress_lines([json.dumps(dates)])
    provider.files[paths[1]] = compress_lines([json.dumps(removed_entries)])


def publish_model(provider, version, entry):
    path = f"/AF-P00547-F1-model_v{version}.cif.gz"
    isoform = {"uniprotAccession": "P00547-2", "cifUrl": f"{provider.url}/isoform.cif"}
    provider.files[path] = compress_lines(build_predicted_lines(entry, ()))
    provider.files["/api/P00547"] = json.dumps(
        [isoform, {"uniprotAccession": "P00547", "cifUrl": provider.url + path}]
    ).encode()


def pop_downloaded_paths(provider):
    return [path for path, status in provider.pop_log() if status == 200]


def test_ingest_downloads_ids_accessions_and_id_lists(database, chopboard, provider, tmp_path):
    provider.files |= {
        "/1a8o.cif.gz": get_example_path("1a8o").read_bytes(),
        "/pdb_10021abc.cif.gz": compress_lines(read_atom_lines("1pdo")),
    }
    provider.faults["/1a8o.cif.gz"].extend([503, "truncated", "html"])
    publish_model(provider, 4, "2gu3")
    id_list = write_lines(tmp_path / "ids.txt", ["PDB_10021ABC", "9zzz"])
    result = chopboard("ingest", "PDB_00001A8O", "p00547", id_list)
    assert result.status == 1
    assert result.errors == [f"error: {provider.url}/9zzz.cif.gz: not found (the server answers 404)"]
    assert database(SELECT_LENGTHS) == [("1a8o_A", 70), ("AF-P00547-F1_A", 128), ("pdb_10021abc_A", 129)]

    provider.pop_log()
    assert chopboard("ingest", "1a8o", "P00547").err == "chains: 0 new, 0 changed, 2 unchanged; 0 computed\n"
    assert provider.pop_log() == [("/1a8o.cif.gz", 304), ("/api/P00547", 200)]
    publish_model(provider, 6, "1pdo")
    assert chopboard("ingest", "P00547").err.endswith("chains: 0 new, 1 changed, 0 unchanged; 1 computed\n")


def test_ingest_selects_alphafold_models_by_id(database, chopboard, provider):
    def publish_prediction(model_id, entry, **fields):
        provider.files[f"/{model_id}-model_v1.cif.gz"] = compress_lines(build_predicted_lines(entry, ()))
        return {"modelEntityId": model_id, "cifUrl": f"{provider.url}/{model_id}-model_v1.cif.gz", **fields}

    monomer = publish_prediction("AF-P00547-F1", "2gu3", uniprotAccession="P00547")
    community_model = publish_prediction("AF-0000000365840314", "1pdo", uniprotAccession="P00547")
    dimer = publish_prediction("AF-0000000065889468", "2qdl", uniprotAccession="P00547", isComplex=True)
    provider.files["/api/P00547"] = json.dumps([dimer, community_model, monomer]).encode()
    provider.files["/api/AF-0000000065889468"] = json.dumps([dimer, dimer]).encode()  # one record for each chain

    assert chopboard("ingest", "AF-P00547-F1", "af-0000000065889468", "--no-wait").status == 0
    assert [path for path in pop_downloaded_paths(provider) if "api" not in path] == [
        "/AF-P00547-F1-model_v1.cif.gz",
        "/AF-0000000065889468-model_v1.cif.gz",
    ]
    assert database(SELECT_LENGTHS) == [("AF-0000000065889468_A", 154), ("AF-P00547-F1_A", 128)]
    assert chopboard("ingest", "P00547", "--no-wait").err.startswith("chains: 1 new, 0 changed, 1 unchanged")
    assert "no model AF-P00547-F2; it lists AF-0000000065889468," in chopboard("ingest", "AF-P00547-F2").errors[0]


@pytest.mark.parametrize("missing_status", [404, 403])
def test_the_default_paths_work_with_both_archives(database, sync, provider, monkeypatch, missing_status):
    for name in ("pdb_url", "holdings_url", "obsolete_url"):
        default_url = getattr(DownloadSettings, name)
        assert default_url.startswith("https://files.wwpdb.org/")
        monkeypatch.setenv(f"CHOPBOARD_{name.upper()}", default_url.replace("https://files.wwpdb.org", provider.url))
    provider.missing_status = missing_status
    names = ("released_structures_last_modified_dates.json.gz", "all_removed_entries.json.gz")
    sources = 'holdings = true\nids = "1pdo"'

    provider.files |= {
        f"/download/{entry}.cif.gz": compress_lines(read_atom_lines(entry)) for entry in ("1pdo", "2gu3")
    }
    holdings = {"1PDO": "2020-01-01", "2GU3": "2020-01-01"}
    publish_holdings(provider, holdings, {"116L": ["216L"]}, [f"/pub/pdb/holdings/{name}" for name in names])
    assert sync(sources, "--no-wait").status == 0

    # The legacy holdings remain, but are no longer updated.
    provider.files["/download/pdb_00001pdo.cif.gz"] = compress_lines(read_atom_lines("1pdo")[:-9])
    provider.files["/download/pdb_10021abc.cif.gz"] = compress_lines(read_atom_lines("2qdl"))
    del provider.files["/download/1pdo.cif.gz"], provider.files["/download/2gu3.cif.gz"]
    holdings = {"pdb_00001pdo": "2027-07-28", "PDB_10021ABC": "2027-07-28"}
    publish_holdings(
        provider, holdings, {"pdb_00002gu3": ["pdb_10021abc"]}, [f"/pub/wwpdb/pdb/holdings/{name}" for name in names]
    )
    assert sync(sources, "--no-wait").status == 0
    assert database("SELECT chain_id, length, successors FROM chains ORDER BY 1") == [
        ("1pdo_A", 128, None),
        ("2gu3_A", 128, ["pdb_10021abc"]),
        ("pdb_10021abc_A", 154, None),
    ]


def test_a_url_of_the_divided_layout_falls_back_to_the_entrys_directory():
    settings = DownloadSettings(pdb_url="/pub/pdb/data/structures/divided/mmCIF/{hash}/{id}.cif.gz")
    assert settings.build_entry_urls("1abc") == [
        "/pub/pdb/data/structures/divided/mmCIF/ab/1abc.cif.gz",
        "/pub/wwpdb/pdb/data/entries/ab/pdb_00001abc/structures/pdb_00001abc.cif.gz",
    ]


def test_download_with_wrong_entry_id_is_rejected(database, chopboard, provider):
    provider.files["/9abc.cif.gz"] = get_example_path("1a8o").read_bytes()
    assert "it holds 1a8o, and not 9abc" in chopboard("ingest", "9abc").errors[0]
    assert database(SELECT_LENGTHS) == []


def test_sync_applies_successive_holdings(database, sync, provider):
    provider.files |= {f"/{entry}.cif.gz": compress_lines(read_atom_lines(entry)) for entry in ("1pdo", "2gu3", "2qdl")}
    publish_holdings(provider, {"1PDO": "2026-01-01", "2GU3": "2026-01-01", "1OLD": "1999-01-01"}, {"116L": ["216L"]})
    sources = "holdings = true\nholdings_since = 2020-01-01"
    assert vars(sync(sources)) == {"status": 0, "out": "", "err": ""}
    assert pop_downloaded_paths(provider) == ["/removed.json.gz", "/holdings.json.gz", "/1pdo.cif.gz", "/2gu3.cif.gz"]
    assert sync(sources).status == 0
    assert pop_downloaded_paths(provider) == []

    # One entry is revised, and one is replaced by an entry whose download fails.
    provider.files["/1pdo.cif.gz"] = compress_lines(read_atom_lines("1pdo")[:-9])
    publish_holdings(
        provider, {"1PDO": "2026-01-08", "2QDL": "2026-01-08"}, {"116L": ["216L"], "2GU3": "3GU3", "3GU3": ["2QDL"]}
    )
    provider.faults["/2qdl.cif.gz"].extend([500] * 4)
    assert sync(sources).status == 1
    provider.pop_log()
    assert sync(sources).status == 0
    assert pop_downloaded_paths(provider) == ["/holdings.json.gz", "/2qdl.cif.gz"]
    assert database("SELECT chain_id, length, successors FROM chains ORDER BY 1") == [
        ("1pdo_A", 128, None),
        ("2gu3_A", 128, ["3gu3"]),
        ("2qdl_A", 154, None),
    ]
    assert database("SELECT current_successors FROM obsolete_entries WHERE entry_id = '2gu3'") == [(["2qdl"],)]


def test_the_holdings_fetch_only_what_a_mirror_lacks(database, sync, provider, tmp_path):
    write_lines(tmp_path / "pdb/pd/pdb1pdo.ent", read_atom_lines("1pdo"))
    provider.files["/2gu3.cif.gz"] = compress_lines(read_atom_lines("2gu3"))
    publish_holdings(provider, {"1PDO": "2020-01-01", "2GU3": "2020-01-01"}, {})
    assert sync('holdings = true\nobsolete = false\nmirrors = "pdb"', "--no-wait").status == 0
    assert pop_downloaded_paths(provider) == ["/holdings.json.gz", "/2gu3.cif.gz"]


def test_listed_entry_that_becomes_obsolete_is_marked(database, sync, provider):
    provider.files["/1pdo.cif.gz"] = compress_lines(read_atom_lines("1pdo"))
    sync('ids = "1pdo"', "--no-wait")
    del provider.files["/1pdo.cif.gz"]
    publish_holdings(provider, {}, {"1PDO": ["2PDO"], "116L": ["216L"]})
    (error,) = sync('ids = ["1pdo", "116l"]\nobsolete = true', "--no-wait").errors
    assert error.endswith("116l is obsolete, and replaced by 216l")
    assert database("SELECT chain_id, is_obsolete FROM chains") == [("1pdo_A", True)]


def test_reference_url_is_reloaded_only_when_changed_and_valid(database, sync, provider, chopboard):
    select_releases = "SELECT name, size, is_current FROM reference_releases ORDER BY release_id"
    provider.files["/cath-b.gz"] = compress_lines(CATH)
    sources = f'references = "{provider.url.replace("//", "//me:secret@")}/cath-b.gz?token=secret"'
    assert [sync(sources).status for _ in range(2)] == [0, 0]
    assert provider.pop_log() == [("/cath-b.gz", 200), ("/cath-b.gz", 304)]

    provider.files["/cath-b.gz"] = compress_lines([*CATH, "2qdlA00 v4_2_0 2.30.30.40 2-155:A"])
    provider.faults["/cath-b.gz"].extend(["html", "truncated", "truncated without length", "html"])
    result = sync(sources)
    assert result.status == 1
    assert database(select_releases) == [("cath-b of 2021-01-06", 2, True)]
    assert "secret" not in result.err + chopboard("status").out + str(database("SELECT * FROM input"))
    assert sync(sources).status == 0
    assert [row[1:] for row in database(select_releases)] == [(2, False), (3, True)]
    assert "was current already" in chopboard("references", "load", f"{provider.url}/cath-b.gz").err


def test_unavailable_host_does_not_block_other_inputs(database, sync, provider, tmp_path):
    ids = [f"9a{number:02}" for number in range(30)]
    for entry in ids:
        provider.faults[f"/{entry}.cif.gz"].extend([503] * 4)
    write_lines(tmp_path / "in/model.pdb", read_atom_lines("1pdo"))
    result = sync(f'ids = {json.dumps(ids)}\nfolders = "in"', "--no-wait")
    assert result.status == 1
    assert len(result.errors) == 6
    assert len(provider.log) == 20
    assert database(SELECT_LENGTHS) == [("model_A", 129)]
