import pytest

from pipeline.examples import STRUCTURES
from tests.corpus import CORPUS, get_labels_path, unpack_structures
from tests.helpers import needs_shared, write_lines

REFERENCE_LINES = [
    "file\tchain\tcath\tscop",
    "1pdo.pdb.gz\t\t2-130\t2-130",
    "1bd2.cif.gz\tE\t3-118,119-244\t3-118,119-247",
    "19hc.pdb.gz\tA\t1-99_130-167,100-129_168-292\t1-292",  # KluDo finds three domains
    "2gu3.pdb.gz\t\t34-98,99-161\t",  # KluDo finds one domain, unless it is forced to find several
]
DEFAULT_KLUDO_OPTIONS = ["--kernel", "LED", "--clustering", "SP"]


@pytest.fixture
def evaluate(chopboard, tmp_path):
    return lambda *options, lines=REFERENCE_LINES: chopboard(
        "evaluate", write_lines(tmp_path / "labels", lines), STRUCTURES, *options
    )


def test_all_tables_for_all_combinations(evaluate):
    result = evaluate()
    tables = [block.splitlines() for block in result.out.split("\n\n")]
    assert [table[0] for table in tables] == ["# kernels", "# counts", "# thresholds", "# methods", "# confidence"]
    assert result.status == 0
    assert len(tables[0]) == 2 + 2 * 8
    assert len(tables[3]) == 2 + 8 + 1


def test_kernel_table(evaluate):
    rows = evaluate("--table", "kernels", *DEFAULT_KLUDO_OPTIONS).rows
    assert [(row["subset"], row["chains"], row["either"]) for row in rows] == [
        ("all", "4", "0.500"),
        ("told_to_cut", "2", "1.000"),
    ]


def test_count_table(evaluate):
    rows = evaluate("--table", "counts", *DEFAULT_KLUDO_OPTIONS).rows
    row, chopboard_row = [row for row in rows if (row["counted_by"], row["domains"]) == ("cath", "2")]
    assert chopboard_row["method"] == "chopboard"
    assert chopboard_row["chains"] == "3"
    assert [row[name] for name in ("chains", "correct", "overcut", "undercut")] == ["3", "0.333", "0.333", "0.333"]


def test_external_answers_are_scored(evaluate, tmp_path):
    lines = ["file,chopping", "some/directory/1pdo.pdb.gz,2-130", '2gu3.pdb.gz,"34-130,131-161"', "1pdo.pdb.gz,2-9"]
    answers = ["--answers", write_lines(tmp_path / "peer.csv", lines), *DEFAULT_KLUDO_OPTIONS]
    peer = evaluate("--table", "methods", *answers).rows[2]
    assert peer["method"] == "peer"
    assert peer["either"] == "0.250"
    assert peer["scop"] == "0.333"
    peer = evaluate("--table", "thresholds", *answers).rows[2]
    assert peer["75%"] == "0.500"
    assert peer["80%"] == "0.250"


def test_spreadsheet_export_gives_the_same_output(evaluate):
    spreadsheet_lines = ["My benchmark;;;", REFERENCE_LINES[0].upper(), "\t\t\t", *REFERENCE_LINES[1:]]
    assert (
        evaluate(*DEFAULT_KLUDO_OPTIONS, lines=[line.replace("\t", ";") + "\r" for line in spreadsheet_lines]).out
        == evaluate(*DEFAULT_KLUDO_OPTIONS).out
    )


def test_holland_format_with_a_missing_structure(evaluate):
    lines = ["1pdo_\t 1\t (2-130)", "1bd2e\t 2\t (119-244)(3-60; 61-118)", "9zzza\t 1\t (1-50)"]
    result = evaluate("--table", "methods", *DEFAULT_KLUDO_OPTIONS, lines=lines)
    assert result.status == 1
    assert result.errors == ["error: 9zzz chain a: no structure file found"]
    assert result.rows[0]["chains"] == "2"
    assert result.rows[0]["reference"] == "1.000"


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        (["name\tcath", "a\t1-9"], "no header line"),
        (["file\tcath", "a\t1..9"], "line 2: '1..9' is not a range"),
        (["file,cath", "a,1-9,10-20"], "line 2 has more cells"),
        (["file\tcath", "4at1.pdb.gz\t1-310"], "need a `chain` column"),
    ],
)
def test_invalid_reference_table_is_reported(evaluate, lines, cause):
    result = evaluate(lines=lines)
    assert result.status == 1
    assert cause in result.errors[0]


def test_bandwidth_search(chopboard, tmp_path):
    path = write_lines(tmp_path / "labels", REFERENCE_LINES)
    result = chopboard(
        "train", "bandwidth", path, STRUCTURES, *DEFAULT_KLUDO_OPTIONS, "--multiple", "0.001", "--multiple", "1"
    )
    assert [(row["bw_a"], row["chains"]) for row in result.rows] == [("4e-06", "2"), ("0.004", "2")]
    assert result.rows[1]["either"] == "1.000"
    assert result.rows[1]["best"] == "yes"


@needs_shared
def test_peer_scores_match_the_corpus_scorer(chopboard):
    answers = [f"--answers={CORPUS}/peers/{name}.tsv" for name in ("kludo-told", "unidoc", "chainsaw", "merizo")]
    arguments = [
        get_labels_path("domains-test"),
        unpack_structures("domains-test"),
        *answers,
        *DEFAULT_KLUDO_OPTIONS,
        "--numdomains",
        "1",
    ]
    rows = chopboard("evaluate", *arguments, "--table", "methods").rows[2:]
    assert [(row["either"], row["cath"], row["cath_iou"]) for row in rows] == [
        ("0.823", "0.790", "0.897"),
        ("0.800", "0.743", "0.865"),
        ("0.857", "0.840", "0.925"),
        ("0.743", "0.720", "0.892"),
    ]
