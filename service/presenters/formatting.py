"""Formatting of names, numbers and times."""

from collections.abc import Mapping
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from pipeline.domains.methods import KLUDO, METHODS
from pipeline.store.review.choppings import SourceChopping
from service.choices import get_display_name


def format_chopping_key(key: str) -> str:
    """
    >>> format_chopping_key("cath"), format_chopping_key("kludo:2"), format_chopping_key("kludo@7:3")
    ('CATH', 'KluDo, rank 2', 'KluDo rerun 7, rank 3')
    """
    setting, _, rank = key.partition(":")
    source, _, setting_id = setting.partition("@")
    return get_display_name(source) + f" rerun {setting_id}" * bool(setting_id) + f", rank {rank}" * bool(rank)


def format_track_name(source: SourceChopping) -> str:
    return format_chopping_key(source.key)


def format_overrides(parameters: Mapping[str, Any], method: str | None = None) -> str:
    """List the `parameters` that differ from the defaults of `method`. A submission's parameters name their method."""
    spec = METHODS.get(method or parameters.get("method", KLUDO))
    defaults = asdict(spec.default_parameters) if spec else {}
    overrides = (
        f"{name.replace('_', ' ')} {value}" for name, value in parameters.items() if value != defaults.get(name)
    )
    return ", ".join(overrides) or "the default parameters"


def format_score_type(method: str) -> str:
    return METHODS[method].score_type.capitalize() if method in METHODS else "Score"


def format_number(value: float) -> str:
    return f"{value:,}"


def format_percent(fraction: float) -> str:
    return f"{fraction:.1%}"


def format_count(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def format_time(timestamp: datetime) -> str:
    return f"{timestamp.astimezone(UTC):%Y-%m-%d %H:%M} UTC"
