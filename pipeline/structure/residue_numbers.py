"""Decoding residue numbers that do not fit the four columns of a PDB record."""

import re
from itertools import pairwise

import numpy as np

from pipeline.arrays import Ints, Mask, Names
from pipeline.structure.atoms import MISSING_NUMBER, filter_changes

FIRST_OVERFLOW = 10_000
_MAX_GAP_AT_WRAP = 50  # residues
_MAX_HEXADECIMAL_STEP = 0x1000  # a larger step returns to decimal numbers, as at the start of a copy
_SIGNED = re.compile(rb"[+-]\d+")
_HEXADECIMAL = re.compile(rb"[0-9a-fA-F]{4}")
_LETTER_FIRST = re.compile(rb"[A-Z][0-9A-Z]{3}")


def decode_residue_numbers(fields: Names, chain_indices: Ints) -> Ints:
    """Convert each atom's residue number field to an integer, or to `MISSING_NUMBER` if it is not a number.

    After 9999, hybrid-36 continues with A000 in base 36, OpenMM with A000 in base 16, and VMD with 2710 in base 16.

    >>> decode_residue_numbers(np.array([b"9999", b"A000", b"A00Z", b"A010"]), np.zeros(4)).tolist()
    [9999, 10000, 10035, 10036]
    >>> decode_residue_numbers(np.array([b"9999", b"A000", b"A00F", b"A010"]), np.zeros(4)).tolist()
    [9999, 10000, 10015, 10016]
    >>> decode_residue_numbers(np.array([b"9999", b"2710", b"271a", b"2720"]), np.zeros(4)).tolist()
    [9999, 10000, 10010, 10016]
    """
    is_first = filter_changes(fields, chain_indices)
    codes = np.strings.strip(fields[is_first]).tolist()
    numbers = np.array([int(code) if code.isdigit() or _SIGNED.fullmatch(code) else MISSING_NUMBER for code in codes])
    if (numbers == MISSING_NUMBER).any() or (numbers == FIRST_OVERFLOW - 1).any():
        _decode_plain_hexadecimal(codes, chain_indices[is_first], numbers)
        _decode_letter_first(codes, numbers)
    return numbers[is_first.cumsum() - 1]


def unwrap_residue_numbers(numbers: Ints, is_bonded: Mask) -> Ints:
    """Continue one molecule's `numbers` past 9999 where they restart at 0 or 1, or are missing (`****`).

    `is_bonded` has one element for each pair of successive residues.

    >>> unwrap_residue_numbers(np.array([9998, 9999, 0, 1]), np.ones(3, bool)).tolist()
    [9998, 9999, 10000, 10001]
    """
    numbers = numbers.astype(np.int64)
    for index in np.flatnonzero(filter_wraps(numbers))[:1]:
        is_successor = is_bonded[index] and numbers[index] == FIRST_OVERFLOW - 1
        numbers[index + 1 :] += FIRST_OVERFLOW - (numbers[index + 1] if is_successor else 0)
    for index in np.flatnonzero(numbers[1:] == MISSING_NUMBER):
        if is_bonded[index] and numbers[index] >= FIRST_OVERFLOW - 1:
            numbers[index + 1] = numbers[index] + 1
    return numbers


def filter_wraps(numbers: Ints) -> Mask:
    """Mark the pairs of successive residues between which `numbers` wrap around at 9999."""
    previous, following = numbers[:-1].astype(np.int64), numbers[1:]
    return (previous < FIRST_OVERFLOW) & (following >= 0) & (previous - following >= FIRST_OVERFLOW - _MAX_GAP_AT_WRAP)


def _decode_plain_hexadecimal(codes: list[bytes], chain_indices: Ints, numbers: Ints) -> None:
    """Overwrite `numbers` in each ascending run of `codes` that follows 9999 with 2710, or has a code like 271a."""
    values = np.array([int(code, 16) if _HEXADECIMAL.fullmatch(code) else -1 for code in codes])
    is_start = filter_changes(chain_indices, values >= FIRST_OVERFLOW)
    is_start[1:] |= (np.diff(values) < 0) | (np.diff(values) > _MAX_HEXADECIMAL_STEP)
    for start, stop in pairwise([*np.flatnonzero(is_start).tolist(), len(codes)]):
        follows_overflow = start > 0 and codes[start - 1 : start + 1] == [b"9999", b"2710"]
        has_letters = any(not code.isdigit() and not _LETTER_FIRST.fullmatch(code) for code in codes[start:stop])
        if values[start] >= FIRST_OVERFLOW and (follows_overflow or has_letters):
            numbers[start:stop] = values[start:stop]


def _decode_letter_first(codes: list[bytes], numbers: Ints) -> None:
    """Fill `numbers` for codes from A000, in base 16 if that gives more consecutive numbers than base 36."""
    indices = [index for index in np.flatnonzero(numbers == MISSING_NUMBER) if _LETTER_FIRST.fullmatch(codes[index])]
    bases = (36, 16) if all(_HEXADECIMAL.fullmatch(codes[index]) for index in indices) else (36,)
    candidates = [[int(codes[index], base) - int("A000", base) + FIRST_OVERFLOW for index in indices] for base in bases]
    numbers[indices] = max(candidates, key=lambda values: int((np.diff(values) == 1).sum()))
