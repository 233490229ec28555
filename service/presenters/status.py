"""The ingestion status, as the current visitor may see it."""

from dataclasses import replace

from flask_login import current_user

from pipeline.store.jobs.health import Health, measure_health
from service.connection import get_connection

_MAX_FAILURE_COUNT = 10


def load_visible_health() -> Health:
    """An anonymous visitor gets no path on the server, no failure and no upload."""
    if current_user.is_authenticated:
        return measure_health(get_connection(), _MAX_FAILURE_COUNT)
    health = measure_health(get_connection(), 0, includes_uploads=False)
    return replace(health, runs=[run | {"sources_file": None} for run in health.runs])
