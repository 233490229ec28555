"""The API's representation of a chopping."""

from pipeline.domains.chopping import Chopping


def convert_to_positions(chopping: Chopping | None) -> list[list[list[int]]] | None:
    """Return each domain's segments as inclusive [first, last] positions, counted from 1."""
    return None if chopping is None else [[[start + 1, stop] for start, stop in domain] for domain in chopping.domains]
