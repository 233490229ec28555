"""Downloading choppings and coordinates."""

import io

import pytest
from Bio import SeqIO

from tests.helpers import read_example_chain
from tests.service.helpers import record_verdict

COMPLETE_CHOPPINGS = "SELECT chain_id, chopping FROM choppings WHERE source = %s AND state = 'complete' ORDER BY 1"


@pytest.mark.parametrize("format_name", ["tsv", "ted", "domall"])
def test_exported_review_queue_loads_as_the_same_choppings(client, chopboard, demo_database, tmp_path, format_name):
    response = client.get(f"/api/v1/queue/export?reference=cath&kind=all&group=false&source=cath&format={format_name}")
    export_path = tmp_path / "export"
    export_path.write_bytes(response.data)
    assert chopboard("references", "load", export_path, "--source", "reloaded").status == 0
    reloaded_choppings = demo_database(COMPLETE_CHOPPINGS, "reloaded")
    assert reloaded_choppings == demo_database(COMPLETE_CHOPPINGS, "cath")
    assert len(reloaded_choppings) > 20


def test_verdict_is_exported_in_every_format(curator):
    record_verdict(curator, "19hc_A", "edited", chopping="1-10_200-292,11-190")
    sequence = read_example_chain("19hc_A").sequence

    def export_verdict(format_name, **parameters):
        query = {"source": "verdict", "format": format_name, **parameters}
        return curator.get("/api/v1/chains/19hc_A/export", query_string=query)

    assert export_verdict("json").json[0]["chopping"] == "1-10_200-292,11-190"
    records = SeqIO.parse(io.StringIO(export_verdict("fasta").text), "fasta")
    assert [(record.id, str(record.seq)) for record in records] == [
        ("19hc_A_01", sequence[:10] + sequence[199:]),
        ("19hc_A_02", sequence[10:190]),
    ]
    assert " ".join(export_verdict("domall").text.splitlines()[1].split()) == (
        "19hcA D02 F01 2 A 1 - A 10 - A 200 - A 292 - 1 A 11 - A 190 - A 191 - A 199 - (9)"
    )
    assert "resi 1-10+200-292" in export_verdict("pymol").text
    assert ":1-10,200-292" in export_verdict("chimerax").text
    mmcif_response = export_verdict("mmcif")
    assert mmcif_response.text.count("data_") == 2
    assert mmcif_response.headers["Content-Disposition"] == "attachment; filename=19hc_A-verdict.cif"
    assert export_verdict("mmcif", domain=2).text.count(" C CA ") == 180
    assert export_verdict("mmcif", domain=3).status_code == 404
    assert export_verdict("tsv", domain=1).status_code == 422
    assert curator.get("/api/v1/chains/19hc_B/export?source=verdict").status_code == 404
    assert curator.get("/api/v1/chains/19hc_B/structure").text.count(" C CA ") == 292
