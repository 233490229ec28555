"""Each source keeps its own answers and names, also in a database that an earlier release filled."""

from pathlib import Path

from pipeline.store.postgres.programs import find_program, run_program
from pipeline.store.references.class_names import load_class_names, load_superfamily_names
from tests.helpers import write_lines
from tests.references.samples import MD5, format_ted_row

SELECT_CURRENT_DOMAINS = "SELECT source, chain_id, ranges FROM reference_domains WHERE is_current AND source = ANY(%s)"
TOOLS = ["chainsaw", "merizo", "unidoc"]
ECOD = ["ecod_domain_id\tf_id\tpdb\tpdb_range", "e1pdoA1\t2.10.25.10\t1pdo\tA:2-130"]


def format_row(name, chopping):
    return f"{name}\t{MD5}\t129\t{int(chopping[0].isdigit())}\t{chopping}\t1.0"


def insert_legacy_release(database, source, file_name, rows, is_current=True, is_method=True):
    """Store `rows` of chain id, name, ranges, classification and role as release 0.3.0 did."""
    ((release_id,),) = database(
        """INSERT INTO reference_release (source, name, file_name, checksum, is_current, is_method)
        VALUES (%s, %s, %s, %s, %s, %s) RETURNING release_id""",
        *(source, file_name, file_name, file_name, is_current, is_method),
    )
    columns = "release_id, chain_id, name, ranges, classification, role"
    for row in rows:
        database(f"INSERT INTO reference_domain ({columns}) VALUES (%s, %s, %s, %s, %s, %s)", release_id, *row)


def test_file_with_same_name_does_not_replace_another_tools_answers(database, chopboard, tmp_path):
    first = write_lines(tmp_path / "first/results.tsv", ["file\tchopping", "1pdoA\t2-130"])
    second = write_lines(tmp_path / "second/results.tsv", ["file\tchopping", "1pdoA\t2-60"])
    assert chopboard("references", "load", first).status == 0
    assert "name its tool with --source" in chopboard("references", "load", second).errors[0]
    assert database(SELECT_CURRENT_DOMAINS, ["results"]) == [("results", "1pdo_A", "2-130")]
    assert chopboard("references", "load", write_lines(first, ["file\tchopping", "1pdoA\t2-99"])).status == 0
    assert chopboard("references", "load", second, "--source", "results").status == 0
    assert database(SELECT_CURRENT_DOMAINS, ["results"]) == [("results", "1pdo_A", "2-60")]


def test_failed_input_is_reported_and_previous_answer_is_retained(database, chopboard, tmp_path):
    path = tmp_path / "chopping_unidoc.txt"
    failure = [format_row("1pdoA", "NO_SS")]
    assert "failed for every input" in chopboard("references", "load", write_lines(path, failure)).errors[0]
    chopboard("references", "load", write_lines(path, [format_row("1pdoA", "2-130")]))
    result = chopboard("references", "load", write_lines(path, failure))
    assert result.status == 0
    assert "1 inputs for which the tool failed are left out (1pdoA)" in result.err
    assert database(SELECT_CURRENT_DOMAINS, TOOLS) == [("unidoc", "1pdo_A", "2-130")]


def test_names_stay_within_their_hierarchy(database, chopboard, tmp_path):
    for source, lines in (
        ("cath", ["2.10 1abcA00 :Ribbon", "2.10.25.10 1abcA00 :Laminin"]),
        ("domall", ["1pdoA00 v4_2_0 2.10.25.10 2-130:A"]),
        ("ecod294", ECOD),
        ("scop175", ["46458\tsf\ta.1.1\t-\tOld name", "46463\tfa\ta.1.1.2\t-\tGlobins"]),
        ("scop", ["46458\tsf\ta.1.1\t-\tGlobin-like"]),
    ):
        assert chopboard("references", "load", write_lines(tmp_path / "file", lines), "--source", source).status == 0
    codes = ["2.10", "2.10.25.10", "a.1.1", "a.1.1.2"]
    with database.engine.connect() as connection:
        assert load_superfamily_names(connection, codes) == {"2.10.25.10": "Laminin", "a.1.1": "Globin-like"}
        names = load_class_names(connection, codes)
    assert names["domall"] == {"2.10": "Ribbon", "2.10.25.10": "Laminin"}
    assert names["ecod294"] == {}
    assert names["scop175"] == {"a.1.1": "Old name", "a.1.1.2": "Globins"}
    assert names["scop"] == {"a.1.1": "Globin-like"}


def test_upgrade_and_sync_correct_legacy_releases(use_database, chopboard, sync, tmp_path):
    database = use_database()
    dump = Path(__file__).with_name("release-0.3.0.dump")
    run_program(find_program("pg_restore"), [f"--dbname={database.url}", "-O", str(dump)])
    database("UPDATE reference_release SET is_current = false WHERE source = ANY(%s)", ["ted", *TOOLS])
    ted_row = ("AF-P00547-F1_A", "AF-P00547-F1-model_v4_TED01", "2-130", "1.10.10.10", "domain")
    insert_legacy_release(database, "ted", "summary.tsv", [ted_row], is_method=False)
    for source, name, code in (("old", "d9abca_", "a.1.1.2"), ("other", "e9abcA1", "2.10.25.10")):
        insert_legacy_release(database, source, source, [("9abc_A", name, "", code, "domain")], is_method=False)
    chainsaw_rows = [("9abc_A", "9abc_A_01", "1-50", "", "domain")]
    unidoc_rows = [("9abc_A", "9abc_A_01", "1-99", "", "domain"), ("8abc_A", "8abc_A_00", "", "", "none")]
    insert_legacy_release(database, "chainsaw", "chopping_chainsaw.txt", chainsaw_rows, is_current=False)
    insert_legacy_release(database, "chainsaw", "chopping_unidoc.txt", unidoc_rows)
    insert_legacy_release(database, "mine", "mine.txt", unidoc_rows)
    files = {
        "summary.tsv": (None, [format_ted_row("1.10.10.10", "T")]),
        "chopping_unidoc.txt": (None, [format_row("9abcA", "1-99"), format_row("8abcA", "NO_SS")]),
        "mine.txt": ("mine", [format_row("9abcA", "1-99"), format_row("8abcA", "NO_SS")]),
    }
    for name, (source, lines) in files.items():
        status = write_lines(tmp_path / name, lines).stat()
        database(
            "INSERT INTO input (location, options, stamp, chain_ids, is_official) VALUES (%s, %s, %s, '{}', false)",
            str(tmp_path / name),
            f"ReleaseOptions(format=None, source={source!r}, name=None, replace=False)",
            f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}",
        )

    assert chopboard("db", "upgrade").status == 0
    hierarchies = dict(database("SELECT source, hierarchy FROM reference_releases WHERE content = 'domains'"))
    expected = {"cath": "cath", "scop": "scop", "ted": "cath", "old": "scop", "other": "ecod", "chainsaw": None}
    assert {source: hierarchies[source] for source in expected} == expected

    sources = 'references = ["summary.tsv", "chopping_unidoc.txt", { location = "mine.txt", source = "mine" }]'
    sync(sources, "--no-wait")
    assert sorted(database(SELECT_CURRENT_DOMAINS, ["mine", *TOOLS])) == [
        ("chainsaw", "9abc_A", "1-50"),
        ("mine", "9abc_A", "1-99"),
        ("unidoc", "9abc_A", "1-99"),
    ]
    assert database("SELECT classification FROM reference_domains WHERE is_current AND source = 'ted'") == [
        ("1.10.10",)
    ]
