"""Agreement over all chains and by superfamily, and the health of ingestion."""

from typing import Any

from pipeline.store.jobs.health import Health
from pipeline.store.review import tallies
from pipeline.store.review.pagination import Page
from service.api.blueprint import ApiBlueprint
from service.connection import get_connection
from service.presenters.agreement import AgreementCounts, load_agreement_counts, load_superfamily_counts
from service.presenters.status import load_visible_health
from service.schemas.overview import (
    AgreementSchema,
    StatusSchema,
    SuperfamilyPageSchema,
    SuperfamilyQuery,
    SuperfamilySchema,
)

blueprint = ApiBlueprint("overview", "How often the sources agree, and how ingestion is going.")


@blueprint.get("/overview")
@blueprint.response(200, AgreementSchema)
def get_overview() -> AgreementCounts:
    """Count the chains for each pair of sources, by kind and domain counts."""
    return load_agreement_counts()


@blueprint.get("/status")
@blueprint.response(200, StatusSchema)
def get_status() -> Health:
    """Show the progress of ingestion, its latest runs and failures, and the current releases."""
    return load_visible_health()


@blueprint.get("/superfamilies")
@blueprint.arguments(SuperfamilyQuery, location="query")
@blueprint.response(200, SuperfamilyPageSchema)
def list_superfamilies(query: dict[str, Any]) -> Page[tallies.Superfamily, tallies.SuperfamilyCursor]:
    """List the superfamilies in which two sources disagree, the most systematic first."""
    return tallies.rank_superfamilies(get_connection(), **query)


@blueprint.get("/superfamilies/<path:code>")
@blueprint.response(200, SuperfamilySchema)
def get_superfamily(code: str) -> AgreementCounts:
    """Count one superfamily's chains as the overview does."""
    return load_superfamily_counts(code)
