import json
from dataclasses import replace

import numpy as np
import pytest

from pipeline.domains.chopping import find_true_runs, parse_ted
from pipeline.examples import STRUCTURES
from pipeline.structure.confidence import filter_disordered
from pipeline.structure.prediction import is_predicted_model
from pipeline.structure.reading import read_entry
from tests.helpers import (
    ODD_ENTRIES,
    SHARED,
    build_predicted_lines,
    needs_shared,
    read_atom_lines,
    read_example_chain,
    write_lines,
)

TAIL = range(110, 131)


def build_model_chain(tmp_path):
    return read_entry(write_lines(tmp_path / "model.pdb", build_predicted_lines("3enl", range(420, 440)))).chains["A"]


def test_model_is_recognised_by_its_contents_and_not_its_name(tmp_path):
    def is_predicted(lines):
        return read_entry(write_lines(tmp_path / "AF-P00547-F1-model_v4.pdb", lines)).chains["A"].is_predicted

    title, *atoms = build_predicted_lines("1pdo", TAIL)
    assert is_predicted([title, *atoms])
    assert is_predicted(atoms)
    assert not is_predicted(read_atom_lines("1pdo"))
    assert not is_predicted([title, *read_atom_lines("1pdo")])  # its values are constant
    assert not is_predicted([title, *read_atom_lines("3enl")])  # its values are B factors
    assert not is_predicted([title, "EXPDTA    X-RAY DIFFRACTION", *atoms])


@pytest.mark.parametrize("scale", [1, 0.01, 0.55])
def test_model_without_header_is_recognised_on_either_scale_and_at_low_confidence(tmp_path, scale):
    chain = build_model_chain(tmp_path)
    assert is_predicted_model([replace(chain, b_values=chain.b_values * scale)], b"", "", "")


@pytest.mark.parametrize("entry", ["3enl", "1a5z", "1emd", "19hc", "1tii"])
@pytest.mark.parametrize("value_range", [(5, 60), (70, 99), (0.1, 1)])
def test_b_factors_are_not_taken_for_confidence_in_any_range(entry, value_range):
    chain = read_example_chain(f"{entry}_A")
    values = np.interp(chain.b_values, (chain.b_values.min(), chain.b_values.max()), value_range)
    assert not is_predicted_model([replace(chain, b_values=values)], b"", "", "")


def test_no_bundled_entry_is_predicted_without_its_header():
    for path in STRUCTURES.iterdir():
        assert not is_predicted_model(read_entry(path).chains.values(), b"", "", ""), path.name


def test_model_records_outweigh_an_id_but_not_an_experimental_method(tmp_path):
    chain, header = build_model_chain(tmp_path), b"data_6bj9\n_ma_qa_metric.name pLDDT\n"
    assert is_predicted_model([chain], header, "6bj9", "")
    assert is_predicted_model([chain.select(np.arange(len(chain)) < 4)], header, "6bj9", "")
    assert is_predicted_model([replace(chain, b_values=np.full(len(chain), 100.0))], header, "6bj9", "")
    assert not is_predicted_model([replace(chain, b_values=np.zeros(len(chain)))], header, "6bj9", "")
    header = b"_pdbx_initial_refinement_model.source_name AlphaFold\n"
    assert not is_predicted_model([chain], header, "8abc", "ELECTRON MICROSCOPY")
    assert not is_predicted_model([read_example_chain("3enl_A")], header, "8abc", "")


@pytest.mark.parametrize("command", ["assign", "solubility"])
def test_commands_report_the_structure_kind(chopboard, tmp_path, command):
    paths = [
        write_lines(tmp_path / "model.pdb", build_predicted_lines("1pdo", TAIL)),
        write_lines(tmp_path / "a.pdb", read_atom_lines("1pdo")),
    ]
    assert [row["structure_kind"] for row in chopboard(command, *paths).rows] == ["predicted", "experimental"]
    (row,) = json.loads(chopboard(command, paths[0], "--experimental", "--format", "json").out)
    assert row["structure_kind"] == "experimental"


@needs_shared
def test_real_models_without_a_header_or_with_an_entrys_id(chopboard):
    rows = chopboard("assign", SHARED / "cases/colabfold_raf1.pdb.gz", SHARED / "cases/6bj9_model.cif.gz").rows
    assert {row["structure_kind"] for row in rows} == {"predicted"}
    assert rows[0]["chopping"] == "58-128,342-423,424-487_508-610"


@pytest.mark.parametrize("scale", [1, 0.01])
def test_tails_and_linkers_are_disordered_but_loops_are_not(scale):
    chain = read_example_chain("3enl_A")
    values = np.full(len(chain), 95.0)
    for start, stop in [(0, 10), (100, 110), (200, 230), (238, 270)]:
        values[start:stop] = 40
    model = replace(chain, b_values=values * scale, is_predicted=True)
    assert find_true_runs(filter_disordered(model)) == [(0, 10), (200, 270)]
    assert not filter_disordered(replace(model, is_predicted=False)).any()


@pytest.mark.parametrize(
    ("low", "options", "domain_count", "chopping"),
    [
        (TAIL, [], "1", "2-109"),
        (TAIL, ["--experimental"], "1", "2-130"),
        (TAIL, ["--min-plddt", "0"], "1", "2-130"),
        (range(200), ["--predicted"], "0", ""),
    ],
)
def test_disorder_is_in_no_domain(chopboard, tmp_path, low, options, domain_count, chopping):
    path = write_lines(tmp_path / "model.pdb", build_predicted_lines("1pdo", low))
    (row,) = chopboard("assign", path, *options).rows
    assert row["num_domains"] == domain_count
    assert row["chopping"] == chopping


def test_kludo_command_assigns_every_residue_like_upstream(chopboard, tmp_path):
    path = write_lines(tmp_path / "model.pdb", build_predicted_lines("1pdo", TAIL))
    assert chopboard("kludo", "--pdb", path, "--chainid", "A").out.endswith("(2-130)\n")


@needs_shared
def test_a_real_model_with_long_linkers(chopboard):
    path = ODD_ENTRIES / "AF-Q5T5X7-F1-model_v4.pdb.gz"
    chain, (row,) = read_entry(path).chains["A"], chopboard("assign", path).rows
    in_domain = np.zeros(len(chain), bool)
    for first, last in (segment for domain in parse_ted(row["chopping"]) for segment in domain):
        in_domain[int(first) - 1 : int(last)] = True
    assert in_domain[chain.b_values < 50].mean() < 0.05
    assert in_domain[chain.b_values > 80].mean() > 0.95
