"""The review queue, and the plain list of disagreements."""

from typing import Any

from flask_login import current_user

from pipeline.store.review import case_lists, comparisons
from pipeline.store.review.pagination import Page
from service.api.blueprint import ApiBlueprint
from service.connection import get_connection
from service.presenters.review_queue import build_case_filters
from service.schemas.review_queue import (
    CountsSchema,
    DisagreementPageSchema,
    DisagreementQuery,
    FilterQuery,
    QueuePageSchema,
    QueueQuery,
)

blueprint = ApiBlueprint("queue", "Where two sources disagree.")


@blueprint.get("/queue")
@blueprint.arguments(QueueQuery, location="query")
@blueprint.response(200, QueuePageSchema)
def list_cases(query: dict[str, Any]) -> Page[case_lists.ListedCase, case_lists.CaseCursor]:
    """List cases, beginning with those in which the reference is most likely wrong."""
    return case_lists.list_cases(get_connection(), build_case_filters(query), query["after"], query["limit"])


@blueprint.get("/queue/counts")
@blueprint.arguments(FilterQuery, location="query")
@blueprint.response(200, CountsSchema)
def count_cases(query: dict[str, Any]) -> dict[str, Any]:
    """Count the chains that pass the filters, by kind. Identical ones count each."""
    return {"kinds": case_lists.count_cases(get_connection(), build_case_filters(query))}


@blueprint.get("/disagreements")
@blueprint.arguments(DisagreementQuery, location="query")
@blueprint.response(200, DisagreementPageSchema)
def list_disagreements(query: dict[str, Any]) -> Page[comparisons.Disagreement, comparisons.DisagreementCursor]:
    """List the pairs of choppings that disagree, from the least overlap upwards, whatever their verdicts."""
    return comparisons.list_disagreements(get_connection(), **query, includes_uploads=current_user.is_authenticated)
