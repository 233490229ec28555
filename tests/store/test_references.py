"""Loading, comparing and switching releases with `chopboard references`."""

import pytest

from pipeline.io.tables import read_table
from tests.corpus import CATH_B, CORPUS, SCOPE, get_labels_path, unpack_structures
from tests.helpers import (
    build_predicted_lines,
    get_example_path,
    needs_shared,
    overwrite_columns,
    read_atom_lines,
    write_lines,
)
from tests.references.samples import MD5, SAMPLES

CATH = [
    "1pdoA01 putative 3.40.50.510 2-60:A",
    "1pdoA02 putative 3.40.50.510 61-130:A",
    "1bd2E02 v4_2_0 2.60.40.10 119-244:E",  # its first domain is not classified
    "1bd2A01 v4_2_0 3.30.500.10 1-181:A",  # nor is its last
    "1bd2D01 v4_2_0 2.60.40.10 1-116:D",
    "1bd2D02 v4_2_0 2.60.40.10 117-201:D",
]
SCOP = [
    "d1pdoa1\t1pdo\tA:2-9\tl.1.1.1\t1\tcl=0",
    "d1pdoa2\t1pdo\tA:10-130\tc.54.1.1\t2\tcl=0",
    "d1bd2.1\t1bd2\tA:,B:\tb.1.1.2\t3\tcl=0",
    "d1bd2d_\t1bd2\tD:\tb.1.1.2\t4\tcl=0",
]
SELECT_KINDS = "SELECT chain_id, reference, kind FROM {} WHERE method = 'kludo' ORDER BY 1, 2"


@pytest.fixture
def load_lines(chopboard, tmp_path):
    return lambda lines, *options: chopboard("references", "load", write_lines(tmp_path / "file", lines), *options)


@pytest.fixture(scope="module")
def template_urls(migrated_template):
    """The template databases that `build_database` has built, by their steps."""
    return {(): migrated_template}


@pytest.fixture
def build_database(template_urls, use_database, chopboard, load_lines):
    """Return a function that gives a new database after the named steps. Each sequence of steps runs only once."""
    commands = {
        "cath": lambda: load_lines(CATH),
        "scop": lambda: load_lines(SCOP),
        "ingest": lambda: chopboard("ingest", get_example_path("1pdo"), get_example_path("1bd2")),
    }

    def build(*steps):
        if steps not in template_urls:
            template = build(*steps[:-1])
            assert commands[steps[-1]]().status == 0
            template_urls[steps] = template.url
        return use_database(template_urls[steps])

    return build


def test_tags_and_partial_chains_are_not_disagreements(build_database):
    database = build_database("cath", "scop", "ingest")
    assert database(SELECT_KINDS.format("comparisons")) == [
        ("1bd2_D", "cath", "correct"),
        ("1bd2_D", "scop", "overcut"),
        ("1bd2_D", "scop_or_cath", "correct"),
        ("1pdo_A", "cath", "undercut"),
        ("1pdo_A", "scop", "correct"),
        ("1pdo_A", "scop_or_cath", "correct"),
    ]
    assert database(SELECT_KINDS.format("disagreements")) == [
        ("1bd2_D", "scop", "overcut"),
        ("1pdo_A", "cath", "undercut"),
    ]
    assert database(
        "SELECT chain_id, source, state FROM reference_placements WHERE state <> 'complete' ORDER BY 1, 2"
    ) == [
        ("1bd2_A", "cath", "partial"),
        ("1bd2_A", "scop", "multichain"),
        ("1bd2_B", "scop", "multichain"),
        ("1bd2_E", "cath", "partial"),
    ]


@pytest.mark.parametrize("steps", [("ingest", "cath", "scop"), ("scop", "ingest", "cath")], ids="-".join)
def test_results_do_not_depend_on_load_order(build_database, steps):
    assert build_database(*steps).contents() == build_database("cath", "scop", "ingest").contents()


def test_new_release_replaces_comparisons_and_old_release_stays_stored(build_database, load_lines):
    database = build_database("ingest")
    load_lines(CATH, "--name", "old")
    expected_snapshot = database.contents()
    load_lines(["1pdoA00 v4_3_0 3.40.50.510 2-130:A"], "--name", "new")
    assert database(SELECT_KINDS.format("comparisons")) == [
        ("1pdo_A", "cath", "correct"),
        ("1pdo_A", "scop_or_cath", "correct"),
    ]
    releases = "SELECT release, is_current, count(*) FROM reference_domains GROUP BY 1, 2 ORDER BY 1"
    assert database(releases) == [("new", True, 1), ("old", False, 6)]
    assert "is now current" in load_lines(CATH).err
    assert "was current already" in load_lines(CATH).err
    assert database.contents() == expected_snapshot


@pytest.mark.parametrize(("last_line", "cause"), [("1pdoA03 putat", "line 7"), (CATH[0], "listed twice")])
def test_invalid_file_does_not_change_current_release(demo_database, load_lines, last_line, cause):
    expected_snapshot = demo_database.contents()
    result = load_lines([*CATH, last_line])
    assert result.status == 1
    assert cause in result.errors[0]
    assert demo_database.contents() == expected_snapshot
    assert demo_database("SELECT count(*) FROM reference_release") == [(2,)]


def build_cath_lines(count):
    return [f"{number}A00 v4_2_0 1.10.10.10 1-99:A" for number in range(1000, 1000 + count)]


@pytest.mark.parametrize(
    ("current", "text"),
    [
        (CATH, "\n".join(CATH[:4]) + "\n"),
        (CATH, "\n".join([*CATH[:3], "1bd2A01 v4_2_0 3.30.500.10 1-18:A"])),
        (build_cath_lines(5000), "\n".join([*CATH, *build_cath_lines(4800), ""])),
        (build_cath_lines(5000), "\n".join([*CATH, *build_cath_lines(5000)[::-2], ""])),
    ],
    ids=["between lines", "within a line", "the next release, near its end", "a sample"],
)
def test_truncated_file_does_not_change_current_release(database, chopboard, load_lines, tmp_path, current, text):
    load_lines(current)
    (tmp_path / "truncated").write_text(text)
    assert "looks cut off or incomplete" in chopboard("references", "load", tmp_path / "truncated").errors[0]
    assert database("SELECT size, is_current FROM reference_releases") == [(len(current), True)]
    assert chopboard("references", "load", tmp_path / "truncated", "--replace").status == 0


@pytest.mark.parametrize("name", ["ted-summary", "merizo", "cath-b", "cath-domall", "sifts"])
def test_truncation_at_any_offset_does_not_change_release(database, chopboard, tmp_path, name):
    samples = {
        "cath-b": "\n".join([CATH[2], CATH[0], "1pdoA02 putative 3.40.50.510 61-90:A,100-130:A"]),
        "merizo": "1abcA\t99\t99\t0\t1\t0.9\t1.0\t1-99\n2abcA\t199\t199\t0\t2\t0.9\t1.0\t1-99,100-199",
    }
    text = samples.get(name) or SAMPLES[name][0]
    path = tmp_path / "file"
    assert chopboard("references", "load", write_lines(path, [text])).status == 0
    line_ends = [index + 1 for index, character in enumerate(text) if character == "\n"]
    for length in [*line_ends, *range(len(text) - 1, line_ends[-1], -7), len(text) - 10]:
        path.write_text(text[:length])
        chopboard("references", "load", path)
        assert chopboard("references", "diff", "1").rows == [], text[:length]


def test_diff_use_and_remove_releases(build_database, chopboard, load_lines):
    database = build_database("ingest")
    load_lines(CATH, "--name", "old")
    expected_snapshot = database.contents()["all_comparisons"]
    new_lines = [
        CATH[0].replace("2-60", "2-50"),
        CATH[1],
        CATH[3].replace("3.30.500", "3.30.1"),
        *CATH[4:],
        *build_cath_lines(1),
    ]
    assert load_lines(new_lines, "--name", "new").err.endswith("; 1 added, 1 boundaries, 1 changed, 1 removed\n")
    changes = chopboard("references", "diff", "cath").rows
    assert [(row["chain_id"], row["change"]) for row in changes] == [
        ("1000_A", "added"),
        ("1bd2_A", "changed"),
        ("1bd2_E", "removed"),
        ("1pdo_A", "boundaries"),
    ]
    assert changes[-1]["after"] == "1pdoA01 2-50 3.40.50.510; 1pdoA02 61-130 3.40.50.510"
    assert chopboard("references", "diff", "old", "2", "--ingested").rows == changes[1:]
    assert database("SELECT DISTINCT release FROM reference_placements") == [("new",)]

    assert chopboard("references", "use", "old").status == 0
    assert chopboard("references", "remove", "new").status == 0
    assert database.contents()["all_comparisons"] == expected_snapshot
    assert [(row["name"], row["is_current"]) for row in chopboard("references", "list").rows] == [("old", "True")]
    assert "only one release" in chopboard("references", "diff", "cath").errors[0]
    assert chopboard("references", "remove", "1").status == 0
    assert database("SELECT * FROM comparisons") == []
    assert database("SELECT * FROM reference_placements") == []


@pytest.mark.parametrize("order", [1, -1])
def test_domall_gets_classes_and_names_from_separate_files(build_database, load_lines, order):
    database = build_database("ingest")
    files = [
        ["1pdoA D01 F01  1  A 2 - A 70 -  A 71 - A 130 - (60)"],
        ["1pdoA01 3 40 50 510 1 1 1 1 1 69 1.700"],
        ["3.40.50.510 1pdoA01 :Phosphotransferase system, mannose-type IIA component"],
    ]
    assert [load_lines(lines).status for lines in files[::order]] == [0, 0, 0]
    assert database(
        """SELECT state, chopping, name FROM reference_placements AS placed
        JOIN classifications ON classification = placed.classifications[1]"""
    ) == [("complete", "2-70", files[2][0].partition(":")[2])]
    assert database("SELECT classification FROM reference_domains WHERE role = 'domain'") == [("3.40.50.510",)]


def test_tool_is_compared_like_a_method_and_its_files_accumulate(demo_database, load_lines):
    select_kinds = "SELECT chain_id, method, reference, kind FROM comparisons WHERE 'merizo' IN (method, reference)"
    first_lines = ["1pdoA.pdb\t129\t60\t69\t2\t0.9\t1.0\t2-30,31-61", "3enl.pdb\t200\t200\t0\t1\t0.9\t1.0\t1-200"]
    assert load_lines(first_lines).status == 0
    assert load_lines(["2gu3_A\t128\t0\t128\t0\t0.0\t1.0\t"]).status == 0
    assert "was current already" in load_lines(first_lines).err
    assert [row for row in sorted(demo_database(select_kinds)) if row[2] in ("merizo", "cath")] == [
        ("1pdo_A", "chopboard", "merizo", "undercut"),
        ("1pdo_A", "kludo", "merizo", "undercut"),
        ("1pdo_A", "merizo", "cath", "overcut"),
        ("2gu3_A", "merizo", "cath", "undercut"),
    ]
    assert demo_database("SELECT reason FROM reference_placements WHERE source = 'merizo' AND state = 'misfit'") == [
        ("it is for a chain of 200 residues, and this one has 436",)
    ]
    for name in ("cath", "kludo", "chopboard", "scop_or_cath", "<b>"):
        assert "--source" in load_lines(first_lines, "--source", name).errors[0]


@pytest.mark.parametrize(("disordered", "state"), [(range(80, 200), "complete"), ((), "partial")])
def test_ted_placement_is_partial_only_if_ordered_residues_are_unassigned(
    database, chopboard, load_lines, tmp_path, disordered, state
):
    chopboard("ingest", write_lines(tmp_path / "AF-P00547-F1-model_v6.pdb", build_predicted_lines("1pdo", disordered)))
    load_lines([f"AF-P00547-F1-model_v4_TED01\t{MD5}\thigh\t2-79" + "\t-" * 17])
    assert database("SELECT source, state FROM reference_placements") == [("ted", state)]
    assert database("SELECT kind FROM comparisons") == [("correct",)] * 2 * (state == "complete")


def test_cath_chain_0_matches_only_a_blank_chain_name(database, chopboard, load_lines, tmp_path):
    blank = write_lines(tmp_path / "1aak.pdb", [overwrite_columns(line, 21, " ") for line in read_atom_lines("1pdo")])
    chopboard("ingest", blank, get_example_path("1pdo"), "--no-wait")
    load_lines(["1aak000 v4_2_0 3.40.50.510 2-130:0", "1pdo000 v4_2_0 3.40.50.510 2-130:0"])
    assert database("SELECT chain_id FROM choppings WHERE source = 'cath'") == [("1aak_A",)]


@needs_shared
def test_full_references_reproduce_corpus_choppings(database, chopboard):
    assert chopboard("ingest", unpack_structures("domains-test"), "--no-wait").status == 0
    assert chopboard("references", "load", CATH_B, SCOPE).status == 0
    stored = {row[:2]: row[2] for row in database("SELECT chain_id, source, chopping FROM choppings")}
    for _, row in read_table(get_labels_path("domains-test").read_text().splitlines(), ["file"]):
        for source in ("cath", "scop"):
            if row[source]:
                chopping = stored[row["file"].removesuffix(".pdb.gz"), source]
                assert sorted(chopping.split(",")) == sorted(row[source].split(","))

    # The scorer that comes with the corpus gives Chainsaw 0.840 against CATH.
    assert chopboard("references", "load", CORPUS / "peers/chainsaw.tsv").status == 0
    query = (
        "SELECT avg((kind = 'correct')::int)::float FROM comparisons WHERE (method, reference) = ('chainsaw', 'cath')"
    )
    assert database(query)[0][0] == pytest.approx(0.840, abs=0.007)
