import gzip
import io
import json

import gemmi
import numpy as np
import pytest
from hypothesis import given, settings

from pipeline.errors import InputError
from pipeline.io.files import StreamFile
from pipeline.structure.aligned_error import find_pae_file, pack_pae, read_pae_matrices, unpack_pae
from pipeline.structure.reading import read_entry
from tests.archive_helpers import encode_lines, write_archive
from tests.helpers import (
    SHARED,
    build_mutation_strategy,
    build_predicted_lines,
    needs_shared,
    overwrite_columns,
    read_atom_lines,
    read_example_chain,
)

RESIDUE_COUNT = 12  # in each of the two protein chains
LIGAND_ATOM_COUNT = 3


def build_matrix(size):
    """Return an asymmetric matrix in which every element differs from its neighbours."""
    return np.random.default_rng(0).integers(2, 317, (size, size)) / 10


def encode_json(document):
    return json.dumps(document, default=np.ndarray.tolist).encode()


def encode_npz(matrix):
    stream = io.BytesIO()
    np.savez_compressed(stream, pae=matrix)
    return stream.getvalue()


def build_model(has_nonstandard_residues=False):
    """Return an mmCIF file with the protein chains A and C, and the (chain, residue, atom) of each AlphaFold 3 token.

    With `has_nonstandard_residues`, chain A's first methionine is selenomethionine, and chain B is a ligand.
    """
    lines, tokens = [], []
    for name, entry in (("A", "3enl"), ("C", "1pdo")):
        source_lines = [line for line in read_atom_lines(entry, "A") if line.startswith("ATOM")]
        numbers = list(dict.fromkeys(int(line[22:26]) for line in source_lines))
        start = read_example_chain(f"{entry}_A").sequence.index("M", 3) - 3
        new_numbers = {number: index for index, number in enumerate(numbers[start : start + RESIDUE_COUNT], 1)}
        for source_line in source_lines:
            if number := new_numbers.get(int(source_line[22:26])):
                line, atom = overwrite_columns(source_line[:66], 21, f"{name}{number:4}"), source_line[12:16].strip()
                is_modified = has_nonstandard_residues and name == "A" and number == 4
                lines.append(
                    overwrite_columns(overwrite_columns(line, 0, "HETATM"), 17, "MSE") if is_modified else line
                )
                tokens += [(name, number, atom)] * (is_modified or atom == "CA")
        lines.append("TER")
        for index in range(LIGAND_ATOM_COUNT * (has_nonstandard_residues and name == "A")):
            lines.append(f"HETATM 9000  C{index}  LIG B   1    {90 + 1.5 * index:8.3f}   0.000   0.000  1.00 50.00")
            tokens.append(("B", 1, f"C{index}"))
    structure = gemmi.read_pdb_string("\n".join(lines))
    structure.setup_entities()
    return StreamFile("model.cif", io.BytesIO(structure.make_mmcif_document().as_string().encode())), tokens


def read_matrices(pae_data, model_file):
    return read_pae_matrices(StreamFile("pae", io.BytesIO(pae_data)), model_file, read_entry(model_file).chains)


def encode_alphafold3(matrix, tokens):
    chain_ids, numbers, _ = zip(*tokens, strict=True)
    return encode_json({"pae": matrix, "token_chain_ids": chain_ids, "token_res_ids": numbers})


def assert_alpha_carbon_blocks(matrices, matrix, tokens):
    assert list(matrices) == ["A", "C"]
    for name, block in matrices.items():
        indices = [index for index, (chain, _, atom) in enumerate(tokens) if chain == name and atom == "CA"]
        np.testing.assert_allclose(block, matrix[np.ix_(indices, indices)], rtol=1e-6)


@pytest.mark.parametrize(
    ("model_name", "pae_name"),
    [
        ("fold_x_model_3.cif", "fold_x_full_data_3.json"),
        ("x_seed-1_sample-0_model.cif.zst", "x_seed-1_sample-0_confidences.json.zst"),
        ("model.cif", "confidences.json"),
        ("AF-P00547-F1-model_v4.pdb.gz", "AF-P00547-F1-predicted_aligned_error_v4.json.gz"),
        (
            "x_relaxed_rank_001_alphafold2_ptm_model_1_seed_000.pdb",
            "x_scores_rank_001_alphafold2_ptm_model_1_seed_000.json",
        ),
        ("unrelaxed_model_1_ptm_pred_0.pdb", "pae_model_1_ptm_pred_0.json"),
        ("x_model_0.cif", "pae_x_model_0.npz"),
    ],
)
def test_pae_file_is_found_by_the_predictors_name(tmp_path, model_name, pae_name):
    for decoy in ("fold_x_full_data_0.json", "x_seed-1_sample-0_summary_confidences.json", "pae_x_model_1.npz"):
        (tmp_path / decoy).touch()
    assert find_pae_file(tmp_path / model_name) is None
    (tmp_path / pae_name).touch()
    assert find_pae_file(tmp_path / model_name) == tmp_path / pae_name


@pytest.mark.parametrize(
    "encode",
    [
        lambda matrix: encode_json([{"predicted_aligned_error": matrix, "max_predicted_aligned_error": 31.75}]),
        lambda matrix: encode_json([{"residue1": [], "residue2": [], "distance": matrix.ravel()}]),
        lambda matrix: encode_json({"plddt": [], "max_pae": 31.7, "pae": matrix}),
        encode_npz,
    ],
)
def test_one_token_for_each_residue(encode):
    (model_file, tokens), matrix = build_model(), build_matrix(2 * RESIDUE_COUNT)
    assert_alpha_carbon_blocks(read_matrices(encode(matrix), model_file), matrix, tokens)


@pytest.mark.parametrize("predictor", ["alphafold3", "boltz1", "boltz2"])
def test_ligand_and_modified_residue_tokens(predictor):
    model_file, tokens = build_model(has_nonstandard_residues=True)
    if predictor == "boltz2":
        tokens = [(chain, number, atom) for chain, number, atom in tokens if chain == "B" or atom == "CA"]
    matrix = build_matrix(len(tokens))
    data = encode_alphafold3(matrix, tokens) if predictor == "alphafold3" else encode_npz(matrix)
    assert_alpha_carbon_blocks(read_matrices(data, model_file), matrix, tokens)


def test_matrix_of_another_model_is_refused():
    model_file, tokens = build_model()
    with pytest.raises(InputError, match="the matrix has 25 rows, but the model has 24 tokens"):
        read_matrices(encode_npz(build_matrix(25)), model_file)
    with pytest.raises(InputError, match="no token for residue 12 of chain C"):
        read_matrices(encode_alphafold3(build_matrix(23), tokens[:-1]), model_file)
    with pytest.raises(InputError, match="chain C has 13 residues in the matrix, but 12 in the model"):
        read_matrices(encode_alphafold3(build_matrix(25), [*tokens, ("C", 13, "CA")]), model_file)


@pytest.mark.parametrize(
    "data",
    [b"{", b"[]", b"{}", b'{"pae": [[1, 2]]}', b'{"pae": [[null]]}', b'{"pae": [[-1]]}', b"[" * 200_000, b"PK\3\4"],
    ids=lambda data: data[:20].decode(),
)
def test_malformed_file_is_refused(data):
    with pytest.raises(InputError, match="not a valid PAE file"):
        read_pae_matrices(StreamFile("pae", io.BytesIO(data)), None, {})


def test_scores_without_a_matrix_are_no_error():
    assert read_matrices(encode_json({"plddt": [90.0]}), build_model()[0]) == {}


def test_fuzzed_file_gives_matrices_or_an_input_error():
    model_file, tokens = build_model()
    chains = read_entry(model_file).chains
    text = encode_alphafold3(np.ones((len(tokens), len(tokens)), int), tokens).decode().replace(" ", "")

    @settings(max_examples=150, derandomize=True, deadline=None)
    @given(build_mutation_strategy(text, alphabet='019-e,.[]{}":A'))
    def check_mutation(mutated):
        try:
            matrices = read_pae_matrices(StreamFile("pae", io.BytesIO(mutated.encode())), model_file, chains)
        except InputError:
            return
        assert [matrix.shape for matrix in matrices.values()] == [(RESIDUE_COUNT, RESIDUE_COUNT)] * 2

    check_mutation()


def test_packing_loses_at_most_half_a_step():
    matrix = build_matrix(50)
    assert np.abs(unpack_pae(pack_pae(matrix)) - matrix).max() <= 0.0625
    assert len(pack_pae(matrix)) < matrix.size + 100


def test_assign_prints_each_domains_mean_pae(chopboard, tmp_path):
    model = encode_lines(build_predicted_lines("1pdo", range(110, 131)))
    matrix = np.full((129, 129), 30.0)
    matrix[:108, :108] = 2.5  # the domain 2-109
    members = {
        "a_model.pdb": model,
        "a_confidences.json.gz": gzip.compress(encode_json({"pae": matrix})),
        "b_model.pdb": model,
        "b_confidences.json": b"{",
        "c_model.pdb": model,
    }
    archive = write_archive(tmp_path / "job.tar.gz", members)
    for name, data in members.items():
        (tmp_path / name).write_bytes(data)
    result = chopboard("assign", tmp_path)
    assert [row["chopping"] for row in result.rows] == ["2-109"] * 6
    assert [row["domain_pae"] for row in result.rows] == ["2.50", "", ""] * 2
    assert result.status == 1
    assert [": PAE file b_confidences.json: not a valid" in error for error in result.errors] == [True, True]
    rows = json.loads(chopboard("assign", archive, "--format", "json").out)
    assert [row["domain_pae"] for row in rows] == [[2.5], None, None]


@needs_shared
def test_real_alphafold_server_archive(chopboard):
    result = chopboard("assign", SHARED / "cases/fold_aurka_0_tpx2_0.zip")
    assert result.status == 0
    assert [row["chain"] for row in result.rows] == ["A", "B"]
    means = [float(mean) for mean in result.rows[0]["domain_pae"].split(",")]
    assert len(means) == int(result.rows[0]["num_domains"])
    assert max(means) < 6
