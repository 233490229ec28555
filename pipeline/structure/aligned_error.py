"""A model's predicted aligned error (PAE): finding its file, reading each chain's matrix, and packing one for storage.

Element (i, j) of a matrix is the expected error of residue j's position, in Å, when the model is aligned on residue i.
"""

import io
import json
import math
import os
import zipfile
import zlib
from collections.abc import Iterable, Mapping
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from pipeline.arrays import Floats
from pipeline.errors import InputError
from pipeline.io.files import DECOMPRESSION_ERRORS, MAX_STRUCTURE_BYTES, File, check_size, read_bytes
from pipeline.structure.chain import Chain
from pipeline.structure.file_names import list_pae_names
from pipeline.structure.tokens import map_labelled_tokens, map_sequential_tokens

MAX_PAE = 31.875  # Å; predictors' values end at 31.75, the centre of their last bin
_STEPS_PER_ANGSTROM = 8
_MAX_VALID_PAE = 100.0  # Å
_MATRIX_KEYS = ("pae", "predicted_aligned_error")


def find_pae_file(model_file: File) -> File | None:
    """Return the PAE file that belongs to `model_file`. It tests a few names, and never lists the directory."""
    if not isinstance(model_file, Path):
        return model_file.pae_file
    candidates = (model_file.with_name(name) for name in list_pae_names(model_file.name))
    return next(filter(os.path.isfile, candidates), None)


def read_pae_matrices(pae_file: File, model_file: File, chains: Mapping[str, Chain]) -> dict[str, Floats]:
    """Return each chain's (residues, residues) matrix in Å. `chains` are all chains of `model_file`, in file order.

    The result is empty for a ColabFold scores file from a network that predicts no PAE. Raises InputError if the file
    is malformed or does not fit the model.
    """
    data = read_bytes(pae_file)
    try:
        fields = _parse_npz(data) if data.startswith(b"PK") else _parse_json(data)
        if "plddt" in fields and not any(key in fields for key in _MATRIX_KEYS):
            return {}
        matrix = _extract_matrix(fields)
        token_labels = _extract_token_labels(fields, len(matrix))
    except (*DECOMPRESSION_ERRORS, zipfile.BadZipFile, ValueError, TypeError, RuntimeError, OverflowError) as error:
        raise InputError(f"not a valid PAE file ({error})") from error
    if token_labels:
        token_indices = map_labelled_tokens(token_labels, model_file, chains)
    else:
        token_indices = map_sequential_tokens(len(matrix), model_file, chains)
    return {name: matrix[np.ix_(indices, indices)].astype(float) for name, indices in token_indices.items()}


def compute_mean_pae(matrix: Floats, segments: Iterable[tuple[int, int]]) -> float:
    """Return the mean over all residue pairs in `segments`, which are half-open ranges of residue indices."""
    indices = np.concatenate([np.arange(start, stop) for start, stop in segments])
    return float(matrix[np.ix_(indices, indices)].mean())


def pack_pae(matrix: Floats) -> bytes:
    """Return `matrix` as one deflated byte for each element: in steps of 0.125 Å, and clipped to `MAX_PAE`.

    >>> unpack_pae(pack_pae(np.array([[0.2, 31.75], [4.0, 0.8]]))).tolist()
    [[0.25, 31.75], [4.0, 0.75]]
    """
    return zlib.compress(np.rint(np.minimum(matrix, MAX_PAE) * _STEPS_PER_ANGSTROM).astype(np.uint8).tobytes())


def unpack_pae(packed: bytes) -> Floats:
    steps = np.frombuffer(zlib.decompress(packed), np.uint8)
    return steps.reshape(math.isqrt(len(steps)), -1) / _STEPS_PER_ANGSTROM


def _parse_json(data: bytes) -> dict[str, Any]:
    # The matrices repeat a few thousand values. Sharing their float objects cuts the memory to a quarter.
    document = json.loads(data, parse_float=lru_cache(1 << 16)(float))
    if isinstance(document, list) and len(document) == 1:  # AlphaFold DB and AlphaFold 2
        (document,) = document
    if not isinstance(document, dict):
        raise ValueError("expected a JSON object")
    return document


def _parse_npz(data: bytes) -> dict[str, Any]:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "pae.npy" not in archive.namelist():
            return {}
        check_size(archive.getinfo("pae.npy").file_size, MAX_STRUCTURE_BYTES)
        with archive.open("pae.npy") as stream:
            return {"pae": np.lib.format.read_array(stream, allow_pickle=False)}


def _extract_matrix(fields: Mapping[str, Any]) -> Floats:
    if key := next((key for key in _MATRIX_KEYS if key in fields), None):
        matrix = np.asarray(fields[key], np.float32)
    elif "distance" in fields:  # AlphaFold DB's versions 1 and 2 have the rows in one flat list
        matrix = np.asarray(fields["distance"], np.float32).reshape(math.isqrt(len(fields["distance"])), -1)
    else:
        raise ValueError(f"it has no field named {' or '.join(_MATRIX_KEYS)}")
    if matrix.ndim != 2 or matrix.shape[0] != matrix.shape[1]:
        raise ValueError(f"expected a square matrix, got the shape {matrix.shape}")
    if not ((matrix >= 0) & (matrix <= _MAX_VALID_PAE)).all():
        raise ValueError(f"expected only numbers from 0 to {_MAX_VALID_PAE:g} Å")
    return matrix


def _extract_token_labels(fields: Mapping[str, Any], token_count: int) -> list[tuple[str, int]] | None:
    """Return each token's chain id and residue number, if the file states them."""
    if "token_chain_ids" not in fields or "token_res_ids" not in fields:
        return None
    chain_ids, residue_numbers = fields["token_chain_ids"], fields["token_res_ids"]
    if not len(chain_ids) == len(residue_numbers) == token_count:
        raise ValueError(f"token_chain_ids and token_res_ids must each have {token_count} elements, as the matrix has")
    return list(zip(map(str, chain_ids), map(int, residue_numbers), strict=True))
