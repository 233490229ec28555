"""Regions as SCOP and ECOD write them: `A:`, `A:-5-101,A:1S-104S`, `B:385-422,C:431-487`."""

import re
from functools import lru_cache

from pipeline.domains.chopping import LABEL_PATTERN
from pipeline.errors import InputError
from pipeline.references.records import ReferenceDomain, Role
from pipeline.structure.identifiers import build_chain_id, parse_wwpdb_id

_REGION = re.compile(rf"(?:([\w-]+):)?(?:({LABEL_PATTERN}(?:-{LABEL_PATTERN})?)|-)?")


@lru_cache(maxsize=16)  # files list an entry's records together
def parse_entry_id(text: str) -> str:
    if entry_id := parse_wwpdb_id(text):
        return entry_id
    raise InputError(f"{text[:40]!r} is not a PDB id")


def split_domain_by_chain(
    entry_id: str, name: str, regions: str, classification: str, is_tag: bool = False
) -> list[ReferenceDomain]:
    """Return one record of the domain `name` for each chain in `regions`."""
    ranges_by_chain: dict[str, list[str]] = {}
    for region in regions.split(","):
        if not region or not (match := _REGION.fullmatch(region)):
            raise InputError(f"{region[:40]!r} is not a region such as A:2-78")
        ranges_by_chain.setdefault(build_chain_id(entry_id, (match[1] or "").strip("-")), []).append(match[2] or "")
    role = Role.TAG if is_tag else Role.DOMAIN if len(ranges_by_chain) == 1 else Role.MULTICHAIN
    return [
        ReferenceDomain(chain_id, name, "_".join(ranges) if all(ranges) else "", classification, role)
        for chain_id, ranges in ranges_by_chain.items()
    ]
