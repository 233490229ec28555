"""Solubility, and the graph features."""

from typing import Any

from flask import jsonify
from flask.typing import ResponseReturnValue
from flask_login import current_user

from pipeline.store.results import measurements, solubility
from pipeline.store.results.measurements import MeasurementSetSummary, StoredMeasurement
from pipeline.store.results.solubility_records import ChainSolubility, EntryFeatures
from pipeline.store.review.pagination import Page, build_page
from service.api.blueprint import ApiBlueprint
from service.auth import ask_to_sign_in
from service.connection import get_connection
from service.presenters.solubility_summary import build_summary
from service.schemas.solubility import (
    EntryFeaturesSchema,
    LabelPageSchema,
    LabelQuery,
    SolubilityPageSchema,
    SolubilityQuery,
    SourceListSchema,
    SummaryQuery,
    SummarySchema,
)

blueprint = ApiBlueprint("solubility", "Measured and predicted solubility, and the graph features.")


@blueprint.get("/solubility")
@blueprint.arguments(SolubilityQuery, location="query")
@blueprint.response(200, SolubilityPageSchema)
def list_solubilities(query: dict[str, Any]) -> Page[ChainSolubility, str]:
    """List the chains' solubilities, in the order of their ids."""
    if query["measured"] and not current_user.is_authenticated:
        ask_to_sign_in()
    rows = solubility.list_solubilities(
        get_connection(), current_user.is_authenticated, query["measured"], query["after"], query["limit"] + 1
    )
    return build_page(rows, query["limit"], lambda row: row.chain_id)


@blueprint.get("/solubility/summary")
@blueprint.arguments(SummaryQuery, location="query")
@blueprint.response(200, SummarySchema)
def get_summary(query: dict[str, Any]) -> ResponseReturnValue:
    """Give the distributions, principal components and loadings of up to 2,500 chains."""
    return jsonify(build_summary(query["measured"]))


@blueprint.get("/solubility/sources")
@blueprint.response(200, SourceListSchema)
def list_measurement_sets() -> Page[MeasurementSetSummary, None]:
    """List the loaded tables of measurements."""
    return Page(measurements.list_measurement_sets(get_connection()), None)


@blueprint.get("/solubility/labels")
@blueprint.arguments(LabelQuery, location="query")
@blueprint.response(200, LabelPageSchema)
def list_measurements(query: dict[str, Any]) -> Page[StoredMeasurement, int]:
    """List one table's measurements as they were given, with their links to chains."""
    rows = measurements.list_measurements(get_connection(), query["source"], query["after"], query["limit"] + 1)
    return build_page(rows, query["limit"], lambda row: row.line)


@blueprint.get("/entries/<path:entry_id>/graph_features")
@blueprint.response(200, EntryFeaturesSchema)
def get_entry_features(entry_id: str) -> EntryFeatures:
    """Get the graph features of an entry's chains together."""
    return solubility.load_entry_features(get_connection(), entry_id)
