"""Settings from the environment."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from platformdirs import user_data_path

from pipeline.errors import ChopboardError

QUIET_VARIABLE = "CHOPBOARD_QUIET"  # a quiet command sets it for its child processes


class QueryLimits(NamedTuple):
    seconds: int  # of execution in the database, excluding the time that the client takes to fetch the rows
    rows: int


def get_home() -> Path:
    """Return the directory of the private database: `CHOPBOARD_HOME`, or else the user's data directory."""
    return Path(os.environ.get("CHOPBOARD_HOME") or user_data_path("chopboard")).expanduser().absolute()


def get_demo_home() -> Path:
    """Return the directory of the demo's own private database."""
    return get_home() / "demo"


def get_server_memory_limit_mib() -> int:
    """Return the limit on the heap of each process of the private server. Shared buffers do not count towards it."""
    return _read_positive_integer("CHOPBOARD_SERVER_MIB", 768, 10**9)


def get_server_url() -> str | None:
    """Return `CHOPBOARD_DATABASE_URL`, the URL of an external server, or None if it is not set."""
    return _read_url("CHOPBOARD_DATABASE_URL")


def get_reader_url() -> str | None:
    """Return `CHOPBOARD_READER_URL`, the URL of the role that runs users' SQL, or None if it is not set."""
    return _read_url("CHOPBOARD_READER_URL")


def get_query_limits() -> QueryLimits:
    return QueryLimits(
        _read_positive_integer("CHOPBOARD_SQL_SECONDS", 60, 10**6),
        _read_positive_integer("CHOPBOARD_SQL_ROWS", 10_000_000, 10**12),
    )


def _read_url(variable: str) -> str | None:
    """Return the URL in the environment `variable` in libpq's form, without a SQLAlchemy driver name."""
    return re.sub(r"^(postgres(?:ql)?)\+\w+:", r"\1:", os.environ.get(variable, "").strip()) or None


def _read_positive_integer(variable: str, default: int, max_value: int) -> int:
    text = os.environ.get(variable, "").strip() or str(default)
    if not re.fullmatch(r"[0-9]{1,15}", text) or not 1 <= int(text) <= max_value:
        raise ChopboardError(f"{variable} must be a whole number from 1 to {max_value}")
    return int(text)
