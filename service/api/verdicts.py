"""Curators' verdicts."""

from typing import Any

from flask_login import current_user

from pipeline.review.verdict_proposals import Proposal
from pipeline.review.verdict_recording import record_verdict
from pipeline.store.models import Decision
from pipeline.store.models.views import VerdictHistoryView
from pipeline.store.review.chain_details import load_chain
from pipeline.store.review.pagination import Page
from service.api.blueprint import ApiBlueprint
from service.connection import get_session
from service.presenters.verdicts import VerdictList, describe_recorded_verdict, load_verdict_list, load_verdict_page
from service.schemas.verdicts import (
    ProposalSchema,
    RecordedSchema,
    VerdictListQuery,
    VerdictListSchema,
    VerdictPageSchema,
    VerdictQuery,
)

blueprint = ApiBlueprint("verdicts", "What curators have decided.")


@blueprint.get("/verdicts")
@blueprint.arguments(VerdictListQuery, location="query")
@blueprint.response(200, VerdictListSchema)
def list_all_verdicts(query: dict[str, Any]) -> VerdictList:
    """List every verdict ever recorded, or those whose basis has changed, the latest first."""
    return load_verdict_list(**query)


@blueprint.get("/chains/<path:chain_id>/verdicts")
@blueprint.arguments(VerdictQuery, location="query")
@blueprint.response(200, VerdictPageSchema)
def list_chain_verdicts(query: dict[str, Any], chain_id: str) -> Page[VerdictHistoryView, int]:
    """List a chain's verdicts, the latest first."""
    load_chain(get_session(), chain_id)  # raises NotFoundError for an unknown chain
    return load_verdict_page(**query, chain_id=chain_id)


@blueprint.post("/chains/<path:chain_id>/verdicts")
@blueprint.require_user
@blueprint.arguments(ProposalSchema, example={"decision": "edited", "chopping": "1-167,168-292", "note": "Two lobes."})
@blueprint.response(201, RecordedSchema)
def create_verdict(body: dict[str, Any], chain_id: str) -> dict[str, Any]:
    """Record a verdict, in place of the chain's latest."""
    chopping_field = "expected_chopping" if body["decision"] == Decision.ACCEPTED else "draft"
    body[chopping_field] = body.pop("chopping", body.pop("domains", None))
    recorded = record_verdict(get_session(), chain_id, Proposal(**body), current_user.account_id)
    return describe_recorded_verdict(recorded)
