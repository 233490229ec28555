"""The level of each reference's hierarchy at which its domains are homologous."""

import re

from pipeline.references.records import Hierarchy

# The four forms differ, so a superfamily's code identifies it without its hierarchy. Other levels' codes do not.
SUPERFAMILY_PATTERNS = {
    Hierarchy.CATH: r"\d+(?:\.\d+){3}",
    Hierarchy.SCOP: r"[a-z](?:\.\d+){2}",
    Hierarchy.SCOP2: r"\d{7}(?:\.\d+){2}",
    Hierarchy.ECOD: r"\d+\.\d+",
}
_CLASSIFICATIONS = {
    str(hierarchy): re.compile(rf"({pattern})(?:\.\d+)*") for hierarchy, pattern in SUPERFAMILY_PATTERNS.items()
}


def get_superfamily(hierarchy: str, classification: str) -> str | None:
    """Return the superfamily that contains `classification`, or None if that is a higher level or several codes.

    If `hierarchy` is none of `Hierarchy`, the first one whose form fits is taken, other than ECOD's.

    >>> list(map(get_superfamily, ["scop", "cath", "ecod"], ["a.1.1.2", "1.10.8.10", "2.10.1.1"]))
    ['a.1.1', '1.10.8.10', '2.10']
    >>> [get_superfamily("cath", code) for code in ("1.10.8", "1.10.472,1.10.150", "")]
    [None, None, None]
    """
    candidates = [hierarchy] if hierarchy in _CLASSIFICATIONS else [Hierarchy.CATH, Hierarchy.SCOP, Hierarchy.SCOP2]
    for candidate in candidates:
        if match := _CLASSIFICATIONS[candidate].fullmatch(classification):
            return match[1]
    return None
