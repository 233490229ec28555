"""Searching by id, name and sequence."""

from tests.helpers import read_example_chain, write_lines
from tests.service.helpers import extract_chain_ids


def search_chains(client, text):
    return [
        (match["chain_id"], match["matched"])
        for match in client.get("/api/v1/search", query_string={"q": text}).json["chains"]
    ]


def test_search_redirects_for_every_notation_of_a_chain_id(client):
    for text in (" 4AT1_B", "4at1B", "4at1.B", "4at1:B", "4AT1 B", "4at1_b", "4at1b", "pdb_00004at1_B", "4at1B01"):
        assert client.get("/chains", query_string={"q": text}).location == "/chains/4at1_B", text


def test_search_finds_entries_domains_superfamilies_and_accessions(client, chopboard, demo_database, tmp_path):
    sifts_lines = [
        "PDB\tCHAIN\tSP_PRIMARY\tRES_BEG\tRES_END\tPDB_BEG\tPDB_END\tSP_BEG\tSP_END",
        "3enl\tA\tP00924\t1\t436\t1\t436\t2\t437",
    ]
    for lines in (sifts_lines, ["3.40.50.510 1pdoA00 :Mannose transporter"], ["OBSLTE    31-JUL-94 2ENL     3ENL"]):
        assert chopboard("references", "load", write_lines(tmp_path / "file", lines)).status == 0
    assert extract_chain_ids(client.get("/chains?q=19HC")) == ["19hc_A", "19hc_B"]
    ((domain_name, family),) = demo_database(
        "SELECT name, classification FROM reference_domains WHERE (chain_id, source) = ('1pdo_A', 'scop')"
    )
    assert client.get(f"/chains?q={domain_name.upper()}").location == "/chains/1pdo_A"
    assert client.get(f"/chains?q={family}").location == f"/superfamilies/{family.rpartition('.')[0]}"
    assert client.get("/chains?q=3.40.50.510").location == "/superfamilies/3.40.50.510"
    assert search_chains(client, "p00924") == [("3enl_A", "UniProt")]
    assert "uniprotkb/P00924" in client.get("/chains/3enl_A").text
    assert client.get("/api/v1/search?q=mannose TRANS").json["superfamilies"][0]["superfamily"] == "3.40.50.510"
    assert client.get("/api/v1/search?q=2enl").json["successors"] == ["3enl"]
    assert "Nothing is named" in client.get("/chains?q=nothing").text
    assert search_chains(client, "%") == []
    assert search_chains(client, "") == []


def test_search_matches_words_of_a_title(client, demo_database):
    demo_database("UPDATE entry SET title = 'A BETA-BARREL/ENOLASE FROM YEAST' WHERE entry_id = '3enl'")
    assert search_chains(client, "yeast enolases") == [("3enl_A", "name")]
    assert search_chains(client, "beta barrel") == [("3enl_A", "name")]


def test_search_matches_full_partial_and_mutated_sequences(client):
    sequence = read_example_chain("3enl_A").sequence
    fasta = ">sp|P00924 Enolase 1\r\n" + "\r\n".join(
        sequence[start : start + 60] for start in range(0, len(sequence), 60)
    )
    for text in (sequence, sequence.lower() + "*", fasta):
        assert search_chains(client, text) == [("3enl_A", "identical sequence")]
    for start in range(100, 109):
        assert search_chains(client, sequence[start : start + 15]) == [("3enl_A", "15 of 15 residues")]
    assert search_chains(client, f"MHHHHHH{sequence[:200]}W{sequence[201:]}") == [("3enl_A", "435 of 443 residues")]
    assert search_chains(client, "ACDEFGHIKLMNPQRSTVWY" * 2000) == []
    assert len(search_chains(client, read_example_chain("1tii_D").sequence)) == 5
