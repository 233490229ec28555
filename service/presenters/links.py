"""URLs of records in public databases. Pages link to them, and never load them."""

import re
from collections.abc import Sequence
from urllib.parse import quote

from pipeline.store.models import EntryRow
from pipeline.structure.identifiers import UNIPROT_ACCESSION

_ENTRY_URLS = {
    "RCSB PDB": "https://www.rcsb.org/structure/{}",
    "PDBe": "https://www.ebi.ac.uk/pdbe/entry/pdb/{}",
    "CATH": "https://www.cathdb.info/pdb/{}",
    "SCOPe": "https://scop.berkeley.edu/pdb/code={}",
    "InterPro": "https://www.ebi.ac.uk/interpro/structure/PDB/{}/",
}
_PROTEIN_URLS = {
    "UniProt": "https://www.uniprot.org/uniprotkb/{}",
    "AlphaFold DB": "https://alphafold.ebi.ac.uk/entry/{}",
    "TED": "https://ted.cathdb.info/uniprot/{}",
}
_DOMAIN_URLS = {
    "cath": "https://www.cathdb.info/version/latest/domain/{}",
    "scop": "https://scop.berkeley.edu/sid={}",
    "scop2": "https://www.ebi.ac.uk/pdbe/scop/term/{}",
    "ecod": "http://prodata.swmed.edu/ecod/complete/domain/{}",
}
_SUPERFAMILY_URLS = {
    r"\d+(\.\d+){3}": ("CATH", "https://www.cathdb.info/version/latest/superfamily/{}"),
    r"[a-z](\.\d+){2}": ("SCOPe", "https://scop.berkeley.edu/sccs={}"),
}


def build_entry_links(entry: EntryRow, accessions: Sequence[str] | None) -> dict[str, str]:
    """Return URLs by label. Without `accessions`, an AlphaFold model's id supplies one."""
    links = {name: url.format(entry.entry_id) for name, url in _ENTRY_URLS.items() if entry.is_wwpdb}
    accessions = accessions or re.findall(rf"^AF-({UNIPROT_ACCESSION})-F\d+$", entry.entry_id)
    for accession in accessions:
        for name, url in _PROTEIN_URLS.items():
            is_named = name == "UniProt" or len(accessions) > 1
            links[f"{name} {accession}" if is_named else name] = url.format(quote(accession, safe=""))
    return links


def build_domain_link(source: str, name: str) -> str | None:
    return _DOMAIN_URLS[source].format(quote(name, safe="")) if source in _DOMAIN_URLS else None


def build_superfamily_links(code: str) -> dict[str, str]:
    return {name: url.format(code) for pattern, (name, url) in _SUPERFAMILY_URLS.items() if re.fullmatch(pattern, code)}
