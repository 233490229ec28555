"""Tools' rows resolve to the correct chain, and classes get the correct level and name."""

import hashlib

from pipeline.store.references.class_names import load_superfamily_names
from pipeline.store.review.search import search_chains
from tests.helpers import get_example_path, write_lines
from tests.references.samples import MD5


def test_row_without_chain_name_resolves_by_checksum_or_length(database, chopboard, tmp_path):
    def load_lines(source, *lines):
        assert chopboard("references", "load", write_lines(tmp_path / "file", lines), "--source", source).status == 0

    load_lines("early", "1bd2.pdb\t190\t190\t0\t1\t0.9\t1.0\t1-116")
    chopboard("ingest", get_example_path("1bd2"), "--no-wait")
    sequences = dict(database("SELECT chain_id, sequence FROM chains"))
    checksum = hashlib.md5(sequences["1bd2_B"].encode()).hexdigest()
    load_lines("by_checksum", f"1bd2\t{checksum}\t{len(sequences['1bd2_B'])}\t1\t1-99\t0.9")
    load_lines("by_length", f"1bd2\t{MD5}\t{len(sequences['1bd2_E'])}\t1\t3-118\t0.9")
    load_lines("unknown", "file,chopping", "1bd2.pdb,1-99")
    select_placements = "SELECT source, chain_id, state FROM reference_placements ORDER BY 1"
    assert database(select_placements) == [
        ("by_checksum", "1bd2_B", "complete"),
        ("by_length", "1bd2_E", "complete"),
        ("early", "1bd2_D", "complete"),
        ("unknown", "1bd2_A", "misfit"),
    ]
    load_lines("by_length", f"1bd2\t{MD5}\t{len(sequences['1bd2_D'])}\t1\t1-116\t0.9")
    assert [row for row in database(select_placements) if row[0] == "by_length"] == [
        ("by_length", "1bd2_D", "complete")
    ]


def test_superfamilies_follow_hierarchy_not_source_name(database, chopboard, tmp_path):
    chopboard("ingest", get_example_path("1pdo"))
    for source, lines in (
        ("cath", ["2.10 1abcA00 :Ribbon", "2.10.25.10 1abcA00 :Laminin"]),
        ("mine", ["ecod_domain_id\tf_id\tpdb\tpdb_range", "e1pdoA1\t2.10.25.10\t1pdo\tA:2-130"]),
        ("scop175", ["d1pdoa_\t1pdo\tA:\tc.54.1.1\t2\tcl=0"]),
    ):
        assert chopboard("references", "load", write_lines(tmp_path / "file", lines), "--source", source).status == 0
    assert database("SELECT DISTINCT superfamilies FROM cases") == [(["2.10", "c.54.1"],)]
    with database.engine.connect() as connection:
        assert load_superfamily_names(connection, ["2.10"]) == {}
        assert search_chains(connection, "Ribbon", None).superfamilies == []
