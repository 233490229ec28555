"""Lists of ids, and the sources file."""

from contextlib import suppress
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import ChopboardError
from pipeline.sources.config import read_sources
from pipeline.sources.identifiers import parse_identifier, read_id_list
from tests.helpers import build_mutation_strategy, write_lines

LISTS = {
    "one a line": "1abc\npdb_10021abc\nP00547\n",
    "as RCSB saves them": "1ABC,PDB_10021ABC,P00547",
    "under a heading": "PDB IDs\n1abc, pdb_10021abc, P00547",
    "spaces and comments": "# mine\n1abc pdb_10021abc  # two\n\np00547\n1ABC\n",
    "Windows": "\ufeff1abc\r\npdb_10021abc\r\nP00547\r\n",
    "a title with a year": "2024 targets\n1abc\npdb_10021abc\nP00547\n",
    "chains": "1abc_A\n1abcB\n1abc:C\n1abc.D\npdb_10021abc_A\nAF-P00547-F1\n",
    "descriptions": "1abc a kinase, 1999\npdb_10021abc; new\nP00547\thomoserine kinase\n",
    "a table": 'My set;;\nid;PDB ID;year\n1;"1abc";1999\n;;\n2;pdb_10021abc;2027\n3;P00547;2021\n',
    "numbered rows": "construct,entry\n#1,1abc\n# ordered in May, again\nHis tag #2,pdb_10021abc\n#3,P00547 # new\n",
    "a column of row numbers": "#\tPDB ID\n1\t1abc\n2\tpdb_10021abc\n#\tPDB ID\n3\tP00547\n",
    "comments with ids and separators": "# not 9abc; 8abc\n1abc,pdb_10021abc # 7abc|6abc\n#5abc\nP00547\n",
    "a comment that ends like a header": "# year, id\n1abc\npdb_10021abc\nP00547\n",
}
SOURCES = """
folders = ["models", { path = "~/predicted", predicted = true }]
archives = "*.tar"
ids = ["1ABC", "P00547"]
holdings = true
holdings_since = 2026-01-01
references = ["https://example.org/cath.gz", { location = "mine.tsv", source = "unidoc" }]
[[methods]]
kernel = ["LED", "MD"]
[downloads]
tries = 2
"""


def read_list(tmp_path, text, encoding="utf-8"):
    (tmp_path / "ids.txt").write_bytes(text.encode(encoding))
    failures = []
    identifiers = read_id_list(tmp_path / "ids.txt", lambda _, reason: failures.append(reason))
    return [identifier.text for identifier in identifiers], failures


@pytest.mark.parametrize("form", LISTS)
def test_id_list_variants_give_same_ids(tmp_path, form):
    assert read_list(tmp_path, LISTS[form]) == (["1abc", "pdb_10021abc", "P00547"], [])


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_id_list_is_read_in_utf_16(tmp_path, encoding):
    assert read_list(tmp_path, LISTS["Windows"], encoding) == read_list(tmp_path, LISTS["Windows"])


def test_id_list_accepts_alphafold_ids(tmp_path):
    ids, failures = read_list(tmp_path, "gene,AlphaFold ID\nS,af-0000000365840314\nthrB,AF-P00547-F1-model_v4\n")
    assert ids == ["AF-0000000365840314", "P00547"]
    assert failures == []


def test_invalid_line_is_reported_and_other_lines_are_read(tmp_path):
    ids, failures = read_list(tmp_path, "1abc\n1.00E+10\n2abc\n")
    assert ids == ["1abc", "2abc"]
    assert failures == ["line 2: '1.00E+10' is not a PDB id, a UniProt accession or an AlphaFold DB id"]


def test_ids_after_invalid_token_are_read(tmp_path):
    ids, (failure,) = read_list(tmp_path, "1abc,2ab,3abc")
    assert ids == ["1abc", "3abc"]
    assert "'2ab'" in failure


@pytest.mark.parametrize("text", ["1abc.pdb", "models/1abc", "../1abc", "abcd", "1abc/..", ""])
def test_file_names_are_not_parsed_as_ids(text):
    assert parse_identifier(text) is None


def test_sources_file_is_parsed_and_patterns_are_expanded(tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", "/home/me")
    for name in ("b.tar", "a.tar"):
        (tmp_path / name).touch()
    (tmp_path / "sources.toml").write_bytes(SOURCES.replace("\n", "\r\n").encode("utf-8-sig"))
    sources = read_sources(tmp_path / "sources.toml")
    assert [(str(path).removeprefix(f"{tmp_path}/"), options.is_predicted) for path, options in sources.paths] == [
        ("models", None),
        ("/home/me/predicted", True),
        ("a.tar", None),
        ("b.tar", None),
    ]
    assert sources.holdings_since == date(2026, 1, 1)
    assert sources.follows_obsolete is True
    assert sources.downloads.tries == 2
    assert [reference.location for reference in sources.references] == [
        "https://example.org/cath.gz",
        f"{tmp_path}/mine.tsv",
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('folder = "a"', "folder: Unknown key. The keys are folders,"),
        ("folders = [3]", "folders, item 1: Invalid input type"),
        ("folders = models", "line 1"),
        ('ids = ["1abc", "kinase"]', "ids, item 2: 'kinase' is not a PDB id"),
        ("# nothing", "names no sources"),
        ("holdings_since = 2026-01-01", "needs holdings = true"),
        ('ids = "1abc"\n[downloads]\npdb_url = "file:///{id}"', "downloads, pdb_url: Not an http"),
        ('[[methods]]\nkernel = "heat"', "methods, kernel: 'heat' is not one of"),
        ('[[methods]]\nclassifier = "mine.npz"', "methods, classifier: not one of"),
        ("[[methods]]\nseed = []", "from 1 to 64 combinations"),
    ],
)
def test_invalid_sources_file_reports_the_cause(sync, tmp_path, text, cause):
    result = sync(text)
    (error,) = result.errors
    assert result.status == 1
    assert str(tmp_path / "sources.toml") in error
    assert cause in error


@settings(max_examples=300)
@given(
    build_mutation_strategy(SOURCES, '[]{}=",.*~\n1a\0'),
    st.sampled_from(list(LISTS.values())).flatmap(build_mutation_strategy),
)
def test_fuzzed_files_are_read_or_rejected(tmp_path, sources, id_list):
    with suppress(ChopboardError):
        assert read_sources(write_lines(tmp_path / "sources.toml", [sources])).downloads.tries >= 1
    with suppress(ChopboardError):
        assert all(text.replace("_", "").replace("-", "").isalnum() for text in read_list(tmp_path, id_list)[0])
