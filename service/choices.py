"""The sources that can be compared: the registered methods, and the loaded references and tools."""

from flask import g

from pipeline.domains.agreement import JOINT_REFERENCE, JOINT_SOURCES
from pipeline.domains.cases import VERDICT_SOURCE, SourceType, is_comparable
from pipeline.domains.methods import METHODS
from pipeline.store.models import ReleaseRow
from pipeline.store.review.chain_details import load_current_releases
from service.connection import get_session

_DISPLAY_NAMES = {
    "cath": "CATH",
    "scop": "SCOP",
    "scop2": "SCOP2",
    "ecod": "ECOD",
    "ted": "TED",
    "sifts": "SIFTS",
    "wwpdb": "wwPDB",
    "chainsaw": "Chainsaw",
    "merizo": "Merizo",
    "unidoc": "UniDoc",
    JOINT_REFERENCE: "SCOP and CATH",
    VERDICT_SOURCE: "Verdict",
}


def get_display_name(source: str) -> str:
    return METHODS[source].title if source in METHODS else _DISPLAY_NAMES.get(source, source)


def get_current_releases() -> dict[str, ReleaseRow]:
    """Return the current release of domains of each source. It is loaded once for each request."""
    if "releases" not in g:
        g.releases = load_current_releases(get_session())
    return g.releases


def get_source_types() -> dict[str, SourceType]:
    """Return the type of every source, in display order."""
    releases = get_current_releases()
    tools = [source for source, release in releases.items() if release.is_method]
    references = [source for source in (*JOINT_SOURCES, *releases) if source not in tools]
    return {
        **dict.fromkeys([*METHODS, *tools], SourceType.METHOD),
        **dict.fromkeys(references, SourceType.REFERENCE),
        VERDICT_SOURCE: SourceType.VERDICT,
    }


def list_methods() -> list[str]:
    """Return the sources that can be the `method` of a comparison."""
    return [source for source, source_type in get_source_types().items() if source_type != SourceType.VERDICT]


def list_references(method: str | None = None) -> list[str]:
    """Return the sources that `method` can be compared against; by default, those for any method."""
    source_types = get_source_types()
    method_type = source_types[method] if method else SourceType.METHOD
    references = [
        source for source in source_types if source != method and is_comparable(method_type, source_types[source])
    ]
    references.sort(key=lambda source: source_types[source] != SourceType.REFERENCE)
    return [JOINT_REFERENCE, *references] if method_type == SourceType.METHOD else references
