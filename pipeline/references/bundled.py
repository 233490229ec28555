"""The bundled examples' reference domains."""

import hashlib

from pipeline.examples import DOMAINS
from pipeline.io.tables import read_table
from pipeline.references.cath import CATH_B
from pipeline.references.records import ReferenceDomain, Role
from pipeline.references.releases import Release
from pipeline.references.scop import SCOP_CLA

_RELEASES = {
    "cath": (CATH_B, "CATH-B of February 2020, examples only"),
    "scop": (SCOP_CLA, "SCOPe 2.07, examples only"),
}


def read_bundled_releases() -> list[Release]:
    text = DOMAINS.read_text(encoding="utf-8")
    rows = [row for _, row in read_table(text.splitlines(), ["source"])]
    checksum = hashlib.sha256(text.encode()).hexdigest()
    releases = []
    for source, (file_format, name) in _RELEASES.items():
        domains = [_parse_domain(row) for row in rows if row["source"] == source]
        releases.append(Release(source, file_format, name, DOMAINS.name, checksum, domains, is_published=False))
    return releases


def _parse_domain(row: dict[str, str]) -> ReferenceDomain:
    ordinal = int(row["ordinal"]) if row["ordinal"] else None
    return ReferenceDomain(
        row["chain_id"], row["name"], row["ranges"], row["classification"], Role(row["role"]), ordinal
    )
