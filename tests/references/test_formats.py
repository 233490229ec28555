import csv
import gzip
import io
from contextlib import suppress
from dataclasses import replace

import pytest
from Bio.SCOP import Cla, Des
from hypothesis import given, settings
from hypothesis import strategies as st

from pipeline.errors import InputError
from pipeline.evaluation.labelled import read_labelled_chains
from pipeline.io.tables import read_table
from pipeline.references.holland import parse_benchmark_line
from pipeline.references.placement import place_reference
from pipeline.references.records import ReferenceDomain
from pipeline.references.releases import FORMATS, ReleaseOptions, open_release
from pipeline.references.superfamilies import get_superfamily
from pipeline.references.wwpdb import read_holdings
from tests.corpus import CATH_B, SCOPE, SHARED
from tests.helpers import build_labels, build_mutation_strategy, needs_shared, write_lines
from tests.references.samples import FAILED_ROWS, MD5, SAMPLES, format_ted_row

REFERENCES = SHARED / "references"
CATH = [
    ["10gsA01", "v4_2_0", "3.40.30.10", "2-78:A,187-208:A"],
    ["1abcb00", "putative", "1.10.10.10", "-344--233:b"],
    ["1abcAA02", "v4_2_0", "2.40.10.10", "1S-104S:AA"],
]
SCOP = [
    ["d1abca_", "1abc", "A:", "a.1.1.2", "1", "cl=0,cf=0"],
    ["d1abcb1", "1abc", "b:-5-101,b:1S-104S", "b.1.1.1", "2", "cl=0,cf=0"],
    ["d1abcc2", "1abc", "CC:0-0", "l.1.1.1", "3", "cl=0,cf=0"],
    ["d1abc.1", "1abc", "D:385-422,E:", "c.1.1.1", "4", "cl=0,cf=0"],
    ["d2abc__", "2abc", "-", "e.1.1.1", "5", "cl=0,cf=0"],
    ["d3abc_1", "3abc", "4-90", "d.1.1.1", "6", "cl=0,cf=0"],
    ["ds046__", "s046", "-:", "j.1.1.1", "7", "cl=0,cf=0"],
]


def format_table(records, separator="\t", newline="\n"):
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator, lineterminator=newline).writerows(records)
    return stream.getvalue()


def read_release(path, format_name=None):
    with open_release(path, ReleaseOptions(format_name)) as release:
        return replace(release, records=list(release.records))


def read_domains(tmp_path, text):
    (tmp_path / "release").write_bytes(text.encode())
    release = read_release(tmp_path / "release")
    return release.source, [(domain.chain_id, domain.ranges, domain.role, domain.ordinal) for domain in release.records]


def test_cath_b_records_are_parsed(tmp_path):
    assert read_domains(tmp_path, format_table(CATH, " ")) == (
        "cath",
        [
            ("10gs_A", "2-78_187-208", "domain", 1),
            ("1abc_b", "-344--233", "domain", 0),
            ("1abc_AA", "1S-104S", "domain", 2),
        ],
    )


def test_scop_records_are_parsed(tmp_path):
    source, domains = read_domains(tmp_path, "# SCOPe release 2.08 (stable)\n" + format_table(SCOP))
    assert source == "scop"
    assert read_release(tmp_path / "release").stated_name == "SCOPe release 2.08"
    assert [domain[:3] for domain in domains] == [
        ("1abc_A", "", "domain"),
        ("1abc_b", "-5-101_1S-104S", "domain"),
        ("1abc_CC", "0-0", "tag"),
        ("1abc_D", "385-422", "multichain"),
        ("1abc_E", "", "multichain"),
        ("2abc_A", "", "domain"),
        ("3abc_A", "4-90", "domain"),
    ]


@pytest.mark.parametrize("records", [CATH, SCOP])
@pytest.mark.parametrize("separator", [" ", "\t", ",", ";"])
@pytest.mark.parametrize("newline", ["\r\n", "\r"])
def test_separators_newlines_and_titles_do_not_change_records(tmp_path, records, separator, newline):
    rows = [["My copy"], ["domain", "of", "the", "release"], records[0], [], ["", "", ""], *records[1:]]
    assert read_domains(tmp_path, "\ufeff" + format_table(rows, separator, newline)) == read_domains(
        tmp_path, format_table(records)
    )


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("10gsA02 v4_2_0 1.20.10", "expected"),
        ("10gsA02 v4_2_0 1.20.10.10 79-18", "segment"),
        ("Total 3", "not a record"),
    ],
)
def test_invalid_line_is_reported_with_its_number(tmp_path, line, cause):
    with pytest.raises(InputError, match=f"line 4: .*{cause}"):
        read_domains(tmp_path, format_table(CATH) + line)


def test_malformed_first_record_is_not_skipped_as_title(tmp_path):
    with pytest.raises(InputError, match="neither a title nor a record"):
        read_release(write_lines(tmp_path / "file", [format_table(CATH)[3:]]), "cath-b")


def test_malformed_first_row_of_tool_is_reported(tmp_path):
    with pytest.raises(InputError, match="read as chainsaw, line 1: expected a file"):
        read_domains(tmp_path, f"my\tmodel\t{MD5}\t99\t1\t1-99\t0.9\n1abcA\t{MD5}\t99\t1\t1-99\t0.9\n")


def test_unknown_format_is_rejected(tmp_path):
    with pytest.raises(InputError, match="not a known reference format"):
        read_domains(tmp_path, ">d1dlwa_ a.1.1.1 (A:) Protozoan hemoglobin\nSLFEQLGGQAAVQAVTAQFYANIQADATVATFF\n")


@pytest.mark.parametrize("name", SAMPLES)
def test_format_is_detected_from_contents(tmp_path, name):
    text, source, expected = SAMPLES[name]
    release = read_release(write_lines(tmp_path / "unidoc.tsv", [text]))
    assert release.format == FORMATS[name.split()[0]]
    assert release.source == source
    assert [record[: len(expected[0])] for record in release.records] == expected


@pytest.mark.parametrize("name", [name for name, (text, *_) in SAMPLES.items() if "\t" in text])
@pytest.mark.parametrize("separator", ["\t", ",", ";"])
def test_spreadsheet_exports_give_same_records(tmp_path, name, separator):
    text, _, expected = SAMPLES[name]
    rows = [["My copy"], [], *(line.replace('"', "").split("\t") for line in text.splitlines()), ["", "", ""]]
    (tmp_path / "unidoc.csv").write_bytes(format_table(rows, separator, "\r\n").encode("utf-8-sig"))
    assert [record[: len(expected[0])] for record in read_release(tmp_path / "unidoc.csv").records] == expected


@pytest.mark.parametrize(
    ("name", "line", "cause"),
    [
        ("cath-domall", "1abcA D02 F00  1  A 1 - A 50 -  1  A 51 -", "not a segment"),
        ("cath-domall", "1abcA D01 F00  1  A 1 - A 50 -  1  A 51 - A 99 -", "more segments"),
        ("cath-domain-list", "1oaiA00 1 10 8", "nine levels"),
        ("ecod 2014", "12\te1abcA1\tAUTO_NONREP\t1.1.1\t1abc", "with its range"),
        ("sifts", "1.00E+10\tA\tP02185\t1\t154\t0\t153\t1\t154", "not a PDB id"),
        ("chainsaw", f"1abcA\t{MD5}\t300\t3\t1-99,100-2\t0.9\t1.5", "has 2 domains, but the row says 3"),
        ("choppings", "1abc.pdb", "no chopping"),
        ("merizo", "2xdqA.pdb\t425\t425\t0\t1\t0.98\t1.8\t6-459", "two different answers"),
    ],
)
def test_malformed_record_is_reported(tmp_path, name, line, cause):
    with pytest.raises(InputError, match=cause):
        read_release(write_lines(tmp_path / "file", [SAMPLES[name][0], line]))


@pytest.mark.parametrize("name", SAMPLES)
@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_formats_are_read_in_utf_16(tmp_path, name, encoding):
    expected = read_release(write_lines(tmp_path / "unidoc.tsv", [SAMPLES[name][0]]))
    (tmp_path / "unidoc.txt").write_text(f"\ufeff{SAMPLES[name][0]}\n", encoding, newline="\r\n")
    release = read_release(tmp_path / "unidoc.txt")
    assert release.records == expected.records
    assert release.ends_with_newline


@pytest.mark.parametrize(
    ("codes", "level", "classification", "superfamily"),
    [
        ("3.40.50.300", "H", "3.40.50.300", "3.40.50.300"),
        ("1.10.10.10", "T", "1.10.10", None),
        ("1.10.260,1.10.260", "T", "1.10.260", None),
        ("1.10.472,1.10.150", "T", "1.10.472,1.10.150", None),
        ("-", "-", "", None),
    ],
)
def test_ted_codes_are_truncated_to_assignment_level(tmp_path, codes, level, classification, superfamily):
    (domain,) = read_release(write_lines(tmp_path / "file", [format_ted_row(codes, level)])).records
    assert domain.classification == classification
    assert get_superfamily("cath", domain.classification) == superfamily


@pytest.mark.parametrize("name", ['"Winged helix" domain', 'Repeat, "zincins"', '"A" and "B"', "5'-nuclease; C-term,"])
@pytest.mark.parametrize("separator", [None, "\t", ",", ";"])
def test_names_keep_their_punctuation(tmp_path, name, separator):
    for fields, published_separator in (
        (["1.10.8", "1abcA00", f":{name}"], "    "),
        (["46458", "sf", "a.1.1", "-", name], "\t"),
    ):
        text = format_table([[*fields, ""]], separator) if separator else published_separator.join(fields)
        (record,) = read_release(write_lines(tmp_path / "file", [text])).records
        assert record.name == name


@pytest.mark.parametrize("text", FAILED_ROWS)
@pytest.mark.parametrize("is_failure_first", [False, True])
def test_failed_chain_has_no_record_and_other_chains_are_read(tmp_path, text, is_failure_first):
    *header, answer, failure = text.split("\n")
    rows = [failure, answer] if is_failure_first else [answer, failure]
    release = read_release(write_lines(tmp_path / "unidoc.txt", [*header, *rows]))
    assert [domain.chain_id for domain in release.records] == ["1abc_A"]
    assert [failure.chain_id for failure in release.failed_inputs] == ["2abc_B"]


def test_source_of_ted_pipeline_file_is_inferred(tmp_path):
    row = f"1abcA\t{MD5}\t99\t1\t1-99\t0.9"
    for tool in ("chainsaw", "merizo", "unidoc"):
        assert read_release(write_lines(tmp_path / f"chopping_{tool}.txt", [row])).source == tool
    assert read_release(write_lines(tmp_path / "output.txt", [f"{row}\t1.5"])).source == "chainsaw"
    assert read_release(write_lines(tmp_path / "output.txt", [row]), "chainsaw").source == "chainsaw"
    with pytest.raises(InputError, match="--source"):
        read_release(tmp_path / "output.txt")


@pytest.mark.parametrize(
    ("name", "chain_id", "is_chain_assumed"),
    [
        ("C:\\runs\\1abc_B.pdb", "1abc_B", False),
        ("1abc.cif.gz", "1abc_A", True),
        ("#1.pdb", "#1_A", True),
        ("AF-P00547-F1_A", "AF-P00547-F1_A", False),
        ("AF-0000000365840314-model_v1.cif", "AF-0000000365840314_A", True),
        ("AF-0000000065889468-model_v1_B", "AF-0000000065889468_B", False),
    ],
)
def test_chain_id_is_derived_from_file_name(tmp_path, name, chain_id, is_chain_assumed):
    for text in (f"file,chopping\n{name},1-99", f"{name}\t99\t99\t0\t1\t0.9\t1.0\t1-99"):
        (domain,) = read_release(write_lines(tmp_path / "tool.txt", [text])).records
        assert domain.chain_id == chain_id
        assert domain.is_chain_assumed == is_chain_assumed


@settings(max_examples=1500)
@given(
    st.sampled_from(
        [format_table(CATH), format_table(SCOP), *FAILED_ROWS, *(text for text, *_ in SAMPLES.values())]
    ).flatmap(build_mutation_strategy)
)
def test_fuzzed_releases_are_rejected_or_can_be_placed(text):
    for file_format in FORMATS.values():
        records = []
        with suppress(InputError):
            records = list(file_format.read(io.StringIO(text)))
        for domain in (record for record in records if isinstance(record, ReferenceDomain)):
            placement = place_reference([domain], build_labels(-10, 210), is_method=file_format.is_method)
            assert (placement.state == "complete") == (placement.reason is None)


@settings(max_examples=300)
@given(
    build_mutation_strategy("1qlab\t 2\t (107-125; 137-239)(1-106)"),
    build_mutation_strategy('title\nfile,cath\na.pdb,"1-9,10-20"\n'),
)
def test_fuzzed_labelled_sets_are_rejected_or_valid(benchmark_line, table):
    with suppress(InputError):
        if record := parse_benchmark_line(benchmark_line):
            assert all(record.domains)
    with suppress(InputError):
        assert all("file" in row for _, row in read_table(io.StringIO(table, newline=None), ["file"]))


@needs_shared
def test_full_scope_release_matches_biopython():
    segments_by_name = {}
    for domain in read_release(SCOPE).records:
        segments_by_name.setdefault(domain.name, set()).update(
            (domain.chain_id, part) for part in domain.ranges.split("_")
        )
    with gzip.open(SCOPE, "rt") as stream:
        lines = [line for line in stream if not line.startswith(("#", "ds"))]
    assert len(lines) == 323_624
    assert len(segments_by_name) == len(lines)
    for record in map(Cla.Record, lines[::7]):
        entry, fragments = record.residues.pdbid, record.residues.fragments
        expected = {(f"{entry}_{chain}", f"{first}-{last}" if first else "") for chain, first, last in fragments}
        assert segments_by_name[record.sid] == expected


@needs_shared
def test_full_cath_b_release_has_negative_numbers_and_insertion_codes():
    ranges = [part for domain in read_release(CATH_B).records for part in domain.ranges.split("_")]
    assert sum(part.startswith("-") for part in ranges) == 9053
    assert sum(any(map(str.isalpha, part)) for part in ranges) == 519


@needs_shared
@pytest.mark.parametrize(("number", "chain_count"), [(2, 156), (3, 135)])
def test_hollands_benchmarks_have_the_papers_sizes(tmp_path, number, chain_count):
    assert (
        len(read_labelled_chains(SHARED / f"references/benchmarks/balanced_benchmark_{number}", tmp_path))
        == chain_count
    )


@needs_shared
def test_domall_and_its_list_agree_with_cath_b():
    cath_b = {domain.name: domain for domain in read_release(CATH_B).records}
    domall = [record for record in read_release(REFERENCES / "cath/CathDomall").records if record.role == "domain"]
    assert len(domall) == 1428
    assert domall == [cath_b[record.name]._replace(classification="") for record in domall]
    classes = [record for record in read_release(REFERENCES / "cath/CathDomainList").records if record.name in cath_b]
    assert sum(record.classification == cath_b[record.name].classification for record in classes) > 900


@needs_shared
def test_the_two_lists_of_obsolete_entries_agree():
    older, newer = (
        {record.entry_id: record.successors for record in read_release(REFERENCES / "wwpdb" / name).records}
        for name in ("obsolete.dat", "all_removed_entries.json.gz")
    )
    assert len(older) == 3696
    assert len(newer) == 5613
    assert sum(newer.get(entry) == successors for entry, successors in older.items()) > 0.98 * len(older)


@needs_shared
def test_scop_descriptions_match_biopython():
    path = REFERENCES / "scop/dir.des.scop.txt_test"
    with path.open() as stream:
        expected = [
            (record.sccs, record.description) for record in Des.parse(stream) if record.nodetype in "cl cf sf fa"
        ]
    assert read_release(path).records == expected


@needs_shared
def test_every_cath_name_is_read_verbatim():
    path = REFERENCES / "cath/cath-names.txt.gz"
    with gzip.open(path, "rt") as stream:
        names = [line.partition(":")[2].strip() for line in stream if not line.startswith("#")]
    assert [record.name for record in read_release(path).records] == list(filter(None, names))


@needs_shared
def test_full_holdings_file_is_read():
    with gzip.open(REFERENCES / "wwpdb/released_structures_last_modified_dates.json.gz", "rt") as stream:
        holdings = read_holdings(stream)
    assert len(holdings) == 182_176
    assert holdings["100d"].isoformat() == "2017-04-20T08:22:35+00:00"
