"""A chopping's state, rank and qualifiers reach every export, count and page."""

import csv
import io

import pytest

from tests.helpers import read_example_text, write_lines
from tests.service.helpers import extract_links, extract_text, fetch_all_items

TEXT_FORMATS = ["ted", "domall", "fasta", "mmcif", "pymol", "chimerax"]


def fetch_export(client, chain_id, source, format_name):
    return client.get(f"/api/v1/chains/{chain_id}/export?source={source}&format={format_name}")


def count_tallied_chains(database, method):
    query = "SELECT coalesce(sum(chains), 0) FROM agreement WHERE method = %s AND reference = 'cath'"
    return database(query, method)[0][0]


def test_exports_state_the_state_and_the_rank(client, chopboard, demo_database, tmp_path):
    partial = write_lines(tmp_path / "cath-b", ["3enlA01 v4_2_0 3.30.390.10 1-126:A"])
    assert chopboard("references", "load", partial, "--replace").status == 0
    for source, rank, state in [("cath", 1, "partial"), ("chopboard:2", 2, "complete")]:
        (row,) = fetch_export(client, "3enl_A", source, "json").json
        assert (row["rank"], row["state"]) == (rank, state)
        for format_name in ("tsv", "ted"):
            (row,) = csv.DictReader(
                io.StringIO(fetch_export(client, "3enl_A", source, format_name).text), delimiter="\t"
            )
            assert (row["rank"], row["state"]) == (str(rank), state)
        for format_name in TEXT_FORMATS[1:]:
            assert f"rank={rank} state={state}" in fetch_export(client, "3enl_A", source, format_name).text
    assert all(line.startswith("#") for line in fetch_export(client, "3enl_A", "cath", "domall").text.splitlines())

    for source, format_names in {"cath": ("tsv", "ted", "domall"), "chopboard:2": ("tsv", "ted")}.items():
        for format_name in format_names:
            (tmp_path / "export").write_bytes(fetch_export(client, "3enl_A", source, format_name).data)
            chopboard("references", "load", tmp_path / "export", "--source", "again")
            assert demo_database("SELECT * FROM choppings WHERE source = 'again' AND state = 'complete'") == []


def test_chain_page_defaults_to_chopboard_and_review_queue_to_kludo(client):
    assert client.get("/api/v1/chains/3enl_A/export?format=json").json[0]["source"] == "chopboard"
    assert "Residues shared with Chopboard" in extract_text(client.get("/chains/3enl_A"))
    review_page = client.get("/disagreements")
    assert "KluDo against SCOP and CATH" in extract_text(review_page)
    assert "Residues shared with KluDo" in extract_text(client.get(extract_links(review_page, "/chains/")[0][0]))


def test_trained_on_chains_are_excluded_from_agreement(client, demo_database):
    cases = fetch_all_items(client, "/api/v1/queue?method=chopboard&reference=cath&kind=all&group=false")
    trained_on = [case["chain_id"] for case in cases if case["is_trained_on"]]
    assert 0 < len(trained_on) < len(cases)
    assert [case["chain_id"] for case in cases if case["qualifiers"] == ["trained_on"]] == trained_on
    assert count_tallied_chains(demo_database, "chopboard") == len(cases) - len(trained_on)
    assert count_tallied_chains(demo_database, "kludo") == len(cases)
    assert f"Left out: {len(trained_on)} trained on" in extract_text(client.get("/"))
    for format_name in TEXT_FORMATS:
        assert "trained_on" in fetch_export(client, trained_on[0], "chopboard", format_name).text
        assert "trained_on" not in fetch_export(client, trained_on[0], "cath", format_name).text


def test_stale_results_are_marked_until_they_are_recomputed(client, demo_database):
    demo_database("UPDATE method_setting SET version = 'next' WHERE method = 'kludo'")
    assert count_tallied_chains(demo_database, "kludo") == 0
    assert count_tallied_chains(demo_database, "scop") > 0
    for view, column in [("choppings", "source"), ("comparisons", "method"), ("cases", "method")]:
        assert demo_database(f"SELECT DISTINCT qualifiers[1] FROM {view} WHERE {column} = 'kludo'") == [("stale",)]
    assert fetch_export(client, "3enl_A", "kludo", "json").json[0]["is_stale"]
    assert client.get("/api/v1/disagreements").json["items"][0]["qualifiers"] == ["stale"]
    assert client.get("/api/v1/queue?has_qualifiers=false").json["items"] == []
    assert "Too few chains" in extract_text(client.get("/"))
    assert "stale" in extract_text(client.get("/chains/3enl_A"))
    assert "stale" in extract_text(client.get("/disagreements"))
    assert client.get("/superfamilies/3.20.20.120").status_code == 200


@pytest.mark.parametrize("qualifier", ["obsolete", "withdrawn"])
def test_obsolete_and_withdrawn_chains_are_excluded_while_the_qualifier_applies(
    client, chopboard, demo_database, tmp_path, qualifier
):
    def set_qualifier(applies):
        if qualifier == "obsolete":
            lines = [f"OBSLTE    31-JUL-94 {'19HC' if applies else '9XYZ'}"]
            assert (
                chopboard("references", "load", write_lines(tmp_path / "obsolete.dat", lines), "--replace").status == 0
            )
        else:
            lines = [line for line in read_example_text("19hc").splitlines() if not (applies and is_of_chain_b(line))]
            assert chopboard("ingest", write_lines(tmp_path / "19hc.pdb", lines)).status == 0

    def is_of_chain_b(line):
        return line.startswith(("ATOM", "HETATM", "ANISOU", "TER")) and line[21] == "B"

    demo_database("DELETE FROM input")  # otherwise the bundled file would still provide chain B
    set_qualifier(False)
    initial_count = count_tallied_chains(demo_database, "kludo")
    set_qualifier(True)
    assert count_tallied_chains(demo_database, "kludo") == initial_count - (2 if qualifier == "obsolete" else 1)
    assert fetch_export(client, "19hc_B", "cath", "json").json[0][f"is_{qualifier}"]
    assert demo_database("SELECT qualifiers FROM choppings WHERE (chain_id, source) = ('19hc_B', 'cath')") == [
        ([qualifier],)
    ]
    assert client.get("/api/v1/chains/19hc_B").json["qualifiers"] == [qualifier]
    set_qualifier(False)
    assert count_tallied_chains(demo_database, "kludo") == initial_count
