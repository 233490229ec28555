import contextlib

import openpyxl
import pytest
from hypothesis import given

from pipeline.errors import InputError
from pipeline.solubility.measurements import MeasurementOptions, Unit, read_b_numbers, read_measurements
from tests.corpus import SHARED
from tests.helpers import build_mutation_strategy, needs_shared, write_lines

CLEAN_TEXT = "chain_id,Solubility (%)\n1ake_A,32.5\n4at1_B,105\n"


def read_text_table(tmp_path, text, **options):
    (path := tmp_path / "labels.csv").write_text(text, newline="")
    return read_measurements(path, MeasurementOptions(**options))


def get_values(table):
    assert table.problems == []
    return [(row.entry_id, row.chain, row.value, row.unit) for row in table.measurements]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeffScreen, March;;\r\n;;\r\nCHAIN ID;% Soluble;Note\r\n1AKE_A;32,5;a, b\r\n;;\r\n4AT1:B;105;\r\n",
        'PDB\tChain\tsolubility\n1ake\tA\t32.5 %\n1pdo\tA\tn.d.\npdb_00004at1\tB\t"105%"\n',
        "file,solubility_percent\nC:\\work\\1akeA.pdb,3.25e1\nruns/4at1_B.cif.gz,105\n",
        "Protein,% sol\n1ake_A.pdb,32.5\n4at1B,105",
        "ID,pdb_chain,sol %\n1,1ake_A,32.5\n2,4at1.B,105",
        "name,chain_id,sol %\nadk,1ake_A,32.5\npyrI,4at1_B,105\nTotal,,137.5\n,Mean:,68.75",
        "chain,Soluble fraction (%)\r1ake_A,32.5\r4at1_B,105",
    ],
)
def test_format_variants_give_the_same_measurements(tmp_path, text):
    assert get_values(read_text_table(tmp_path, text)) == [
        ("1ake", "A", 32.5, "percent"),
        ("4at1", "B", 105, "percent"),
    ]


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be"])
def test_utf16_text_from_excel(tmp_path, encoding):
    path = tmp_path / "labels.txt"
    path.write_text("\ufeff" + CLEAN_TEXT.replace(",", "\t"), encoding, newline="\r\n")
    assert read_measurements(path, MeasurementOptions()) == read_text_table(tmp_path, CLEAN_TEXT)


def test_rows_that_start_with_a_hash_are_data_if_they_fit(tmp_path):
    rows = [
        "#1,P00547,32",
        "# repeated in May, by Ann, at 37 C",
        "# 2 His tag,P00934,18",
        "# batch 2,,",
        "#3,P0A6Y8,>9",
    ]
    table = read_text_table(tmp_path, "\n".join(["construct,uniprot,solubility (%)", *rows]))
    assert [row.name for row in table.measurements] == ["#1", "# 2 His tag"]
    assert table.problems == ["line 6: '>9' is not a number of 0 or more"]
    table = read_text_table(tmp_path, "uniprot,solubility (%)\n#P00547,32\nP00934,18\n")
    assert [row.accession for row in table.measurements] == ["P00934"]


@pytest.mark.parametrize("column", ["chain_id", "model", "entry", "id", "AlphaFold ID"])
def test_alphafold_ids_are_parsed(tmp_path, column):
    table = read_text_table(
        tmp_path, f"{column},sol %\nAF-0000000365840314-model_v1,1\naf-0000000065889468_B,2\nAF-P00547-F1,3\n"
    )
    assert [row.entry_id for row in table.measurements] == [
        "AF-0000000365840314",
        "AF-0000000065889468",
        "AF-P00547-F1",
    ]
    assert [row.chain for row in table.measurements] == [None, "B", None]


def test_workbook_gives_displayed_values(tmp_path):
    workbook = openpyxl.Workbook()
    workbook.active.append(["Notes"])
    sheet = workbook.create_sheet("Results")
    for row in (["Screen"], [], ["Chain ID", "Solubility"], ["1ake_A", 0.325], ["4at1_B", 105]):
        sheet.append(row)
    sheet["B4"].number_format, sheet["B5"].number_format = "0.0%", '0"%"'
    workbook.save(path := tmp_path / "lab.xlsx")
    table = read_measurements(path, MeasurementOptions())
    assert get_values(table) == get_values(read_text_table(tmp_path, CLEAN_TEXT))
    assert [row.line for row in table.measurements] == [4, 5]

    workbook.copy_worksheet(sheet)
    workbook.save(path)
    with pytest.raises(InputError, match="choose one of the sheets Results, Results Copy"):
        read_measurements(path, MeasurementOptions())
    assert read_measurements(path, MeasurementOptions(sheet="Results")) == table
    path.write_bytes(path.read_bytes()[:2000])
    with pytest.raises(InputError, match="not a readable xlsx"):
        read_measurements(path, MeasurementOptions())


@pytest.mark.parametrize("is_single_column", [True, False], ids=["CSV in one column", "cells"])
def test_workbook_equals_its_text_form(tmp_path, is_single_column):
    workbook = openpyxl.Workbook()
    for line in CLEAN_TEXT.splitlines():
        workbook.active.append([line] if is_single_column else line.split(","))
    workbook.save(path := tmp_path / "lab.xlsx")
    assert read_measurements(path, MeasurementOptions()) == read_text_table(tmp_path, CLEAN_TEXT)


@pytest.mark.parametrize("column", ["solubility", "soluble fraction"])
@pytest.mark.parametrize("value", ["0.4", "40"])
def test_ambiguous_unit_is_rejected(tmp_path, column, value):
    with pytest.raises(InputError, match="--unit"):
        read_text_table(tmp_path, f"uniprot,{column}\nP69441,{value}\n")


def test_units_columns_and_bad_rows(tmp_path):
    assert read_text_table(tmp_path, "uniprot,solubility (0-1)\np69441,0.4\n").measurements[0].share == 0.4
    assert (
        read_text_table(tmp_path, "uniprot,solubility\nP69441,0.4\n", unit=Unit.PERCENT).measurements[0].share == 0.004
    )
    with pytest.raises(InputError, match="holds percentages"):
        read_text_table(tmp_path, CLEAN_TEXT, unit=Unit.FRACTION)
    two_column_text = "uniprot,sol 25 °C (%),sol 37 °C (%)\nP69441,80,40\n"
    with pytest.raises(InputError, match="choose one of the columns"):
        read_text_table(tmp_path, two_column_text)
    assert read_text_table(tmp_path, two_column_text, column="SOL 37 °C (%)").measurements[0].value == 40
    with pytest.raises(InputError, match="have one name"):
        read_text_table(tmp_path, two_column_text.replace("25", "37"))
    by_id = read_text_table(tmp_path, "id,sol %\np69441,1\nB0474,2\n").measurements
    assert by_id[0].accession == "P69441"
    assert by_id[1].b_number == "b0474"
    table = read_text_table(
        tmp_path, "sequence,solubility\nMKV,40\nMKV,-1\nMKV,>0.9\nMK3,0.5\nmk v*,0.5\n", unit=Unit.FRACTION
    )
    assert [problem[:6] for problem in table.problems] == ["line 2", "line 3", "line 4", "line 5"]
    assert table.measurements[0].sequence == "MKV"


def test_accession_shared_by_variants_is_dropped(tmp_path):
    table = read_text_table(tmp_path, "uniprot,sequence,sol %\nP69441,MKV,40\nP69441,MKA,10\nP0A786,MKL,5\n")
    assert [row.accession for row in table.measurements] == [None, None, "P0A786"]
    table = read_text_table(tmp_path, "uniprot,pdb,sol %\nP69441,1ake,40\nP69441,2ake,10\n")
    assert [row.accession for row in table.measurements] == [None, None]


def test_b_numbers_from_uniprot_export(tmp_path):
    lines = ["Entry\tGene Names (ordered locus)", "P69441\tb0474 JW0463", "P0CE47\tb3339; b3980", "P00001\t"]
    assert read_b_numbers(write_lines(tmp_path / "loci.tsv", lines)) == {
        ("b0474", "P69441"),
        ("b3339", "P0CE47"),
        ("b3980", "P0CE47"),
    }


@given(build_mutation_strategy("gene,uniprot,chain_id,sequence,sol %\nadk,P69441,1ake_A,MKV,105\n"))
def test_fuzzed_text_is_valid_or_rejected(tmp_path, text):
    with contextlib.suppress(InputError):
        assert all(0 <= row.share <= 3 for row in read_text_table(tmp_path, text).measurements)


@needs_shared
def test_esol_as_published():
    tab, csv = (
        read_measurements(SHARED / "references/esol" / name, MeasurementOptions())
        for name in ("all_data_esol.tab", "esol.csv")
    )
    assert len(tab.measurements) == 3173
    assert tab.unmeasured_count == 959
    assert tab.problems == []
    assert max(row.value for row in tab.measurements) == 147
    assert [(row.b_number, row.value) for row in tab.measurements] == [
        (row.b_number, row.value) for row in csv.measurements
    ]
    assert not any(row.entry_id for row in tab.measurements)
