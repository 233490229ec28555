"""What a file's name says: its structure format, whether it is an archive, and its role in a predictor's output."""

import re
from collections.abc import Iterable

from pipeline.io.files import COMPRESSIONS

STRUCTURE_FILES = ".pdb, .ent, .cif, .mmcif, .bcif, .pdbqt or .pqr files"

_FORMATS = r"pdb\d*|ent|cif|mmcif|pdbx|bcif|pdbqt|pqr"
_COMPRESSION = rf"(?:\.(?:{'|'.join(COMPRESSIONS)}))?"
_EXTENSIONS = re.compile(rf"(?:\.({_FORMATS}))?{_COMPRESSION}\Z", re.IGNORECASE)
_ARCHIVE_EXTENSIONS = re.compile(rf"\.(?:zip|tar{_COMPRESSION}|tgz|tbz2?|txz|tzst)\Z", re.IGNORECASE)
_UNSUPPORTED_EXTENSIONS = re.compile(
    rf"\.(?:(?:mmtf|gro|mae|maegz|fcz|pdbml){_COMPRESSION}|(?:{_FORMATS})\.(?:z|lz|lz4|lzma|br|7z|rar))\Z",
    re.IGNORECASE,
)
_INPUT_EXTENSIONS = re.compile(
    rf"\.(?:{_FORMATS}){_COMPRESSION}\Z|{_ARCHIVE_EXTENSIONS.pattern}|{_UNSUPPORTED_EXTENSIONS.pattern}", re.IGNORECASE
)
# The templates of AlphaFold Server, and the templates and alignments in ColabFold's and Boltz's `<job>_<mode>/`.
_PREDICTOR_INPUT = re.compile(
    r"(?:^|/)templates/[^/]*_template_hit_\d+_chains_[^/]*\Z"
    r"|_(?:env|all|nofilter|pairgreedy|paircomplete|)(?:-env|-nofilter)?/(?:templates_\d+/[^/]*|out\.tar\.gz)\Z"
)
# A model's file stem, and the name of the file that holds its predicted aligned error.
_PAE_NAME_RULES = [
    (re.compile(pattern), template)
    for pattern, template in [
        (r"(.*)_model_(\d+)", r"\1_full_data_\2.json"),  # AlphaFold Server
        (r".*_model_\d+", r"pae_\g<0>.npz"),  # Boltz
        (r"(.*_|)model", r"\1confidences.json"),  # AlphaFold 3
        (r"(AF-.*)-model_(v\d+)", r"\1-predicted_aligned_error_\2.json"),  # AlphaFold DB
        (r"(.*)_(?:un)?relaxed_(rank_.*)", r"\1_scores_\2.json"),  # ColabFold
        (r"(?:un)?relaxed_(model_\d.*)", r"pae_\1.json"),  # AlphaFold 2
    ]
]
_PAE_NAME = re.compile(
    rf"(?:.*(?:_full_data_|confidences|-predicted_aligned_error_|_scores_)|pae_).*\.(?:json|npz){_COMPRESSION}"
)


def get_structure_extension(file_name: str) -> str:
    """Return the lower-case extension of the structure format in `file_name`, or an empty string.

    >>> [get_structure_extension(name) for name in ("1abc.CIF.gz", "receptor.pdbqt", "a.bcif.zst", "notes.txt.gz")]
    ['cif', 'pdbqt', 'bcif', '']
    """
    match = _EXTENSIONS.search(file_name)
    return (match[1] or "").lower() if match else ""


def has_structure_extension(file_name: str) -> bool:
    return bool(get_structure_extension(file_name))


def get_file_stem(file_name: str) -> str:
    return _EXTENSIONS.sub("", file_name, count=1) or file_name


def is_archive_name(file_name: str) -> bool:
    """
    >>> [is_archive_name(name) for name in ("models.ZIP", "models.tar.zst", "models.tgz", "model.pdb.gz")]
    [True, True, True, False]
    """
    return bool(_ARCHIVE_EXTENSIONS.search(file_name))


def describe_unsupported_format(file_name: str) -> str | None:
    """Return the error message for a structure in a format or compression that has no reader, or else None."""
    match = _UNSUPPORTED_EXTENSIONS.search(file_name)
    return match and f"{match[0]} files are not supported; convert the file to .pdb or .cif"


def select_input_paths(relative_paths: Iterable[str]) -> list[str]:
    """Return the paths within a directory or an archive that must be either read or reported, in the given order.

    These are structure files, archives, and structures in an unsupported format that have no readable copy with the
    same stem. The templates and alignments that a predictor stores next to its models are excluded.

    >>> select_input_paths(["a.pdb", "a.gro", "b.gro", "c.zip", "notes.txt", "job_env/templates_101/1abc.cif"])
    ['a.pdb', 'b.gro', 'c.zip']
    """
    paths = [path for path in relative_paths if _INPUT_EXTENSIONS.search(path) and not _PREDICTOR_INPUT.search(path)]
    unsupported = {path: path[: match.start()] for path in paths if (match := _UNSUPPORTED_EXTENSIONS.search(path))}
    readable_stems = {get_file_stem(path) for path in paths if unsupported and path not in unsupported}
    return [path for path in paths if unsupported.get(path) not in readable_stems]


def list_pae_names(model_file_name: str) -> list[str]:
    """Return the names that the PAE file of a model may have in the model's directory, the uncompressed ones first.

    >>> list_pae_names("AF-P00547-F1-model_v4.cif.gz")[:2]
    ['AF-P00547-F1-predicted_aligned_error_v4.json', 'AF-P00547-F1-predicted_aligned_error_v4.json.gz']
    """
    stem = get_file_stem(model_file_name)
    names = [match.expand(template) for pattern, template in _PAE_NAME_RULES if (match := pattern.fullmatch(stem))]
    return [*names, *(f"{name}.{extension}" for name in names for extension in COMPRESSIONS)]


def is_pae_name(file_name: str) -> bool:
    """Return whether `list_pae_names` may return `file_name` for some model."""
    return bool(_PAE_NAME.fullmatch(file_name))
