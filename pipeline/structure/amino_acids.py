"""Properties of residues and atoms, by name."""

from functools import cache

import gemmi
from Bio.Data.PDBData import protein_letters_3to1_extended, residue_sasa_scales
from Bio.SeqUtils.ProtParamData import kd as KYTE_DOOLITTLE

# The names of protonation states in AMBER, CHARMM and GROMACS.
_FORCE_FIELD_NAMES = {
    **dict.fromkeys(["HID", "HIE", "HIP", "HSD", "HSE", "HSP"], "HIS"),
    **{"CYX": "CYS", "CYM": "CYS", "ASH": "ASP", "GLH": "GLU", "LYN": "LYS", "LSN": "LYS", "ARN": "ARG"},
}
_MAXIMUM_AREAS = {protein_letters_3to1_extended[name]: area for name, area in residue_sasa_scales["Miller"].items()}
_MEAN_MAXIMUM_AREA = sum(_MAXIMUM_AREAS.values()) / len(_MAXIMUM_AREAS)
# Ambiguous and rare letters take their nearest standard residue's index, and unknown ones the scale's mean.
_HYDROPHOBICITY = {**KYTE_DOOLITTLE, "B": -3.5, "Z": -3.5, "U": 2.5, "O": -3.9, "X": -0.5}

STANDARD_LETTERS = "ACDEFGHIKLMNPQRSTVWY"
# In Å³ (Zamyatnin 1972).
_VOLUMES = {
    **{"A": 88.6, "C": 108.5, "D": 111.1, "E": 138.4, "F": 189.9, "G": 60.1, "H": 153.2, "I": 166.7, "K": 168.6},
    **{"L": 166.7, "M": 162.9, "N": 114.1, "P": 112.7, "Q": 143.8, "R": 173.4, "S": 89.0, "T": 116.1, "V": 140.0},
    **{"W": 227.8, "Y": 193.6},
}


@cache
def _find_residue_info(residue_name: bytes) -> gemmi.ResidueInfo:
    name = residue_name.decode(errors="replace").upper()
    return gemmi.find_tabulated_residue(_FORCE_FIELD_NAMES.get(name, name))


@cache
def is_amino_acid(residue_name: bytes) -> bool:
    """Return whether gemmi tabulates `residue_name` as an amino acid. Rarer ones are recognised by their backbone."""
    return _find_residue_info(residue_name).is_amino_acid()


@cache
def get_one_letter_code(residue_name: bytes) -> str:
    """Return the letter of `residue_name`, that of its parent if it is modified, or X if it is unknown.

    >>> [get_one_letter_code(name) for name in (b"ALA", b"MSE", b"HIE", b"GLX", b"UNK")]
    ['A', 'M', 'H', 'Z', 'X']
    """
    if is_amino_acid(residue_name) and (letter := _find_residue_info(residue_name).one_letter_code.strip()):
        return letter.upper()
    return protein_letters_3to1_extended.get(residue_name.decode(errors="replace"), "X")


@cache
def get_hydrophobicity(letter: str) -> float:
    """Return the hydropathy index, from -4.5 to 4.5 (Kyte and Doolittle 1982)."""
    return _HYDROPHOBICITY.get(letter, _HYDROPHOBICITY["X"])


def get_maximum_area(letter: str) -> float:
    """Return the accessible area in an extended Gly-X-Gly peptide, in Å² (Miller et al. 1987)."""
    return _MAXIMUM_AREAS.get(letter, _MEAN_MAXIMUM_AREA)


def get_volume(letter: str) -> float:
    """Return the residue volume in Å³ (Zamyatnin 1972), or the mean volume for a non-standard `letter`."""
    return _VOLUMES.get(letter) or sum(_VOLUMES.values()) / len(_VOLUMES)


@cache
def get_element(atom_name: bytes) -> str:
    """Infer the element of an amino acid's atom from `atom_name`, since many programs omit the element column.

    >>> [get_element(name) for name in (b"CA", b"1HB", b"HG21", b"SE", b"SD")]
    ['C', 'H', 'H', 'Se', 'S']
    """
    letters = atom_name.decode(errors="replace").upper().lstrip("0123456789")
    return "Se" if letters.startswith("SE") else letters[:1]


@cache
def get_atomic_mass(atom_name: bytes) -> float:
    """Return the mass in daltons."""
    return gemmi.Element(get_element(atom_name)).weight
