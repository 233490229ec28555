"""The filters and global values of the templates."""

from flask import Flask

from pipeline.domains.agreement import AgreementKind
from pipeline.exports.records import PALETTE
from service import choices
from service.choices import get_display_name
from service.presenters import formatting
from service.presenters.agreement import MAX_DOMAIN_BUCKET, MIN_CHAINS_FOR_SHARE
from service.schemas.field_factories import format_cursor

_FILTERS = (
    get_display_name,
    formatting.format_chopping_key,
    formatting.format_count,
    formatting.format_number,
    formatting.format_overrides,
    formatting.format_percent,
    formatting.format_score_type,
    formatting.format_time,
    formatting.format_track_name,
    format_cursor,
)


def install_template_filters(app: Flask) -> None:
    app.jinja_env.filters.update({function.__name__: function for function in _FILTERS})
    app.jinja_env.globals.update(
        KINDS=[kind.value for kind in AgreementKind],
        PALETTE=PALETTE,
        MIN_CHAINS_FOR_SHARE=MIN_CHAINS_FOR_SHARE,
        MAX_DOMAIN_BUCKET=MAX_DOMAIN_BUCKET,
        choices=choices,
    )
