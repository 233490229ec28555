"""The stored links follow every change of chains, measurements and SIFTS."""

import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psycopg

from pipeline.maintenance.schema import upgrade_schema
from pipeline.solubility.measurements import MeasurementOptions, read_measurements
from pipeline.store.chains.records import compute_sequence_key
from pipeline.store.postgres.programs import find_program, run_program
from pipeline.store.results import measurements
from tests.helpers import write_lines
from tests.solubility.test_store import SIFTS

ENTRY_IDS = ["1aaa", "2bbb", "3ccc", "AF-P00001-F1"]
SEQUENCES = ["ACDEFGHIKLMNPQRSTVWY" * 2, "YWVTSRQPNMLKIHGFEDCA" * 2]
MEASUREMENT_LINES = [
    "chain_id,uniprot,sequence,Solubility(%)",
    *("1aaa_A,,,10", "1aaa,,,20", "2bbb,,,30", f",,{SEQUENCES[0]},40", ",P00001,,50", ",P00002,,60"),
]
UPSERT_CHAIN = """WITH run AS (INSERT INTO run (program_version) VALUES ('') RETURNING run_id)
    INSERT INTO chain
    (chain_id, entry_id, author_chain, length, sequence, sequence_key, status, checksum, model_count, run_id)
    SELECT %(entry)s || '_' || %(chain)s, %(entry)s, %(chain)s, 40, %(sequence)s, %(key)s, 'pending', '', 1, run_id
    FROM run ON CONFLICT (chain_id) DO UPDATE SET sequence = excluded.sequence, sequence_key = excluded.sequence_key"""
INSERT_ENTRY = (
    """INSERT INTO entry (entry_id, is_wwpdb) VALUES (%(entry)s, %(entry)s !~ '^AF') ON CONFLICT DO NOTHING"""
)
CHANGES = [
    *[UPSERT_CHAIN] * 5,
    "DELETE FROM chain WHERE (entry_id, author_chain) = (%(entry)s, %(chain)s)",
    "DELETE FROM entry WHERE entry_id = %(entry)s",
    "UPDATE entry SET is_wwpdb = NOT is_wwpdb WHERE entry_id = %(entry)s",
    """UPDATE chain SET entry_id = %(entry)s, chain_id = %(entry)s || '_' || author_chain
    WHERE entry_id = %(other_entry)s
    AND author_chain NOT IN (SELECT author_chain FROM chain WHERE entry_id = %(entry)s)""",
]


def write_sifts(path, accession):
    return write_lines(path, [SIFTS, *(f"{entry}\tA\t{accession}\t1\t40\t1\t40\t1\t40" for entry in ENTRY_IDS[:3])])


def add_chain(connection, entry_id):
    parameters = {"entry": entry_id, "chain": "A", "sequence": SEQUENCES[1], "key": compute_sequence_key(SEQUENCES[1])}
    connection.execute(INSERT_ENTRY, parameters)
    connection.execute(UPSERT_CHAIN, parameters)


def test_links_match_the_rules_after_random_changes_of_chains(database, chopboard, tmp_path):
    chopboard("labels", "load", write_lines(tmp_path / "lab.csv", MEASUREMENT_LINES))
    chopboard("references", "load", write_sifts(tmp_path / "sifts.tsv", "P00002"))
    generator = random.Random(0)
    link_kinds = set()
    with psycopg.connect(database.url, autocommit=True) as connection:
        for _ in range(150):
            entry_id, other_entry_id = generator.sample(ENTRY_IDS, 2)
            sequence = generator.choice(SEQUENCES)
            parameters = {"entry": entry_id, "other_entry": other_entry_id, "chain": generator.choice("AB")}
            parameters |= {"sequence": sequence, "key": compute_sequence_key(sequence)}
            connection.execute(INSERT_ENTRY, parameters)
            connection.execute(generator.choice(CHANGES), parameters)
            stored_links = set(connection.execute("TABLE solubility_link"))
            assert stored_links == set(connection.execute("SELECT * FROM find_solubility_links()"))
            link_kinds |= {(line, bool(doubt)) for _, line, _, _, doubt in stored_links}
    assert link_kinds == {(line, False) for line in range(2, 8)} | {(3, True), (4, True)}


def test_links_follow_sifts_releases_for_wwpdb_entries_only(database, chopboard, tmp_path):
    def list_measurements():
        return database("SELECT chain_id, measured FROM solubility WHERE measured IS NOT NULL")

    with psycopg.connect(database.url) as connection:
        add_chain(connection, "3ccc")
    chopboard("labels", "load", write_lines(tmp_path / "lab.csv", MEASUREMENT_LINES))
    assert list_measurements() == []
    chopboard("references", "load", write_sifts(tmp_path / "first.tsv", "P00001"))
    assert list_measurements() == [("3ccc_A", 0.5)]
    chopboard("references", "load", write_sifts(tmp_path / "second.tsv", "P00002"))
    assert list_measurements() == [("3ccc_A", 0.6)]
    chopboard("references", "use", "1")
    assert list_measurements() == [("3ccc_A", 0.5)]
    database("UPDATE entry SET is_wwpdb = false")
    assert list_measurements() == []
    database("UPDATE entry SET is_wwpdb = true")
    assert list_measurements() == [("3ccc_A", 0.5)]
    chopboard("references", "remove", "1")
    assert list_measurements() == []


def test_chain_inserted_during_measurement_load_is_linked(database, tmp_path):
    def commit_chain():
        with psycopg.connect(database.url) as connection:
            add_chain(connection, "2bbb")

    table = read_measurements(write_lines(tmp_path / "lab.csv", MEASUREMENT_LINES), MeasurementOptions())
    with ThreadPoolExecutor(1) as executor, database.engine.begin() as connection:
        measurements.store_measurements(connection, "lab", "lab.csv", table.measurements, may_replace=False)
        future = executor.submit(commit_chain)
        while not future.done() and not database("SELECT pid FROM pg_locks WHERE NOT granted"):
            pass
    future.result()
    assert database("SELECT chain_id, measured FROM solubility") == [("2bbb_A", 0.3)]


def test_upgrading_keeps_the_links_and_marks_training_proteins(use_database):
    database = use_database()
    dump_path = Path(__file__).parents[1] / "store/release-0.3.0.dump"
    run_program(find_program("pg_restore"), [f"--dbname={database.url}", "-O", str(dump_path)])
    queries = [
        "TABLE solubility_links",
        "TABLE solubility_labels",
        "SELECT chain_id, measured, predicted FROM solubility",
    ]
    expected = [sorted(database(query), key=repr) for query in queries]
    assert all(expected)
    upgrade_schema(database.engine)
    assert [sorted(database(query), key=repr) for query in queries] == expected
    trained_on = dict(database("SELECT chain_id, is_trained_on FROM solubility"))
    assert trained_on["4at1_A"] is True
    assert trained_on["3enl_A"] is False
