"""The filters, rows and URLs of the review queue."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any

from flask import url_for
from flask_login import current_user

from pipeline.domains.agreement import JOINT_REFERENCE
from pipeline.domains.methods import KLUDO
from pipeline.review.basis import compute_basis_token
from pipeline.store.references.class_names import load_superfamily_names
from pipeline.store.review.case_lists import CaseCursor, CaseFilters, ListedCase, get_cursor, list_cases
from pipeline.store.review.choppings import load_choppings
from pipeline.store.review.pagination import Page
from service.connection import get_connection
from service.presenters.tracks import Track, build_tracks
from service.schemas.field_factories import format_cursor
from service.schemas.review_queue import FilterQuery

_DEFAULT_FILTERS = asdict(CaseFilters(KLUDO, JOINT_REFERENCE))
_QUERY_PARAMETERS = FilterQuery().fields.keys()


@dataclass(frozen=True)
class ReviewQueueRow:
    case: ListedCase
    url: str
    description: str
    tracks: list[Track]
    basis: str


def build_case_filters(query: Mapping[str, Any]) -> CaseFilters:
    """Return the filters in a loaded `FilterQuery`. An anonymous visitor gets no upload."""
    values = {name: value for name, value in query.items() if name in _QUERY_PARAMETERS}
    return CaseFilters(**values, includes_uploads=current_user.is_authenticated)


def build_url_parameters(filters: CaseFilters) -> dict[str, Any]:
    """Return the `filters` that differ from the defaults, as query parameters."""
    return {
        name: str(value).lower() if isinstance(value, bool) else value
        for name, value in vars(filters).items()
        if name in _QUERY_PARAMETERS and value != _DEFAULT_FILTERS[name]
    }


def build_case_url(cursor: CaseCursor, url_parameters: Mapping[str, Any]) -> str:
    return url_for("chain_pages.show_chain", chain_id=cursor.chain_id, **url_parameters, after=format_cursor(cursor))


def load_review_queue_page(
    filters: CaseFilters, after: CaseCursor | None, limit: int
) -> Page[ReviewQueueRow, CaseCursor]:
    connection = get_connection()
    page = list_cases(connection, filters, after, limit)
    choppings = load_choppings(connection, [case.chain_id for case in page.rows])
    names = load_superfamily_names(
        connection, (code for case in page.rows if not case.title for code in case.superfamilies)
    )
    url_parameters = build_url_parameters(filters)
    rows = []
    for case in page.rows:
        placed_choppings = [source for source in choppings[case.chain_id] if source.chopping is not None]
        rows.append(
            ReviewQueueRow(
                case,
                build_case_url(get_cursor(case), url_parameters),
                case.title or "; ".join(dict.fromkeys(names[code] for code in case.superfamilies if code in names)),
                build_tracks(placed_choppings, case.length, first=filters.method),
                compute_basis_token(case.checksum, placed_choppings),
            )
        )
    return Page(rows, page.next)
