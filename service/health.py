"""The health check."""

from flask import Blueprint
from sqlalchemy import select

from service.connection import get_connection

blueprint = Blueprint("health", __name__)


@blueprint.get("/healthz")
def check_health() -> dict[str, str]:
    get_connection().execute(select(1))
    return {"status": "ok"}
