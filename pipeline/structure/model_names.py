"""The ways in which tables and lists name a model of AlphaFold DB."""

import re

from pipeline.structure.identifiers import ALPHAFOLD_ID

_MODEL_NAME = re.compile(rf"({ALPHAFOLD_ID})(?:[-_]model_v\d+|[-_]v\d+)?(?:[_:]([a-z0-9]{{1,4}}))?", re.IGNORECASE)


def parse_model_name(text: str) -> tuple[str, str] | None:
    """Return the upper-case id and the chain, which may be empty; or None if `text` names no such model.

    >>> [parse_model_name(text) for text in ("af-p00547-f1-model_v4", "AF-0000000365840314_B", "ranked_0")]
    [('AF-P00547-F1', ''), ('AF-0000000365840314', 'B'), None]
    """
    match = _MODEL_NAME.fullmatch(text)
    return (match[1].upper(), match[2] or "") if match else None
