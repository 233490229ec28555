"""Factories of validated and documented fields."""

import math
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import Any, get_type_hints

from marshmallow import Schema, ValidationError, fields, validate

MAX_INTEGER = 2**31 - 1
MAX_BIGINT = 2**63 - 1
MAX_PAGE_SIZE = 500


def describe_field(description: str) -> dict[str, Any]:
    """Return the keyword arguments that give a field an OpenAPI `description`."""
    return {"metadata": {"description": description}}


def build_integer_field(
    description: str, minimum: int = 0, maximum: int = MAX_INTEGER, **options: Any
) -> fields.Integer:
    return fields.Integer(validate=validate.Range(minimum, maximum), **describe_field(description), **options)


def build_text_field(description: str, max_length: int, min_length: int = 0, **options: Any) -> fields.String:
    return fields.String(
        validate=[validate.Length(min_length, max_length), _check_storable], **describe_field(description), **options
    )


def build_array_field(
    depth: int, item_type: type[fields.Field[Any]] = fields.Integer, **options: Any
) -> fields.Field[Any]:
    """Return a field of `item_type` values in lists that are nested to `depth`."""
    return fields.List(build_array_field(depth - 1, item_type), **options) if depth else item_type()


def build_qualifiers_field() -> fields.List[str]:
    return fields.List(fields.String(), **describe_field("Which of stale, trained_on, obsolete and withdrawn apply."))


def build_choice_validator(list_choices: Callable[[], Iterable[str]]) -> Callable[[str], object]:
    """Return a validator that calls `list_choices` for each value, because the choices change at run time."""
    return lambda value: validate.OneOf(list(list_choices()))(value)


def build_items_field(schema: type[Schema]) -> fields.List[Any]:
    """Return the field `items`, which serialises the `rows` of a page."""
    return fields.List(fields.Nested(schema), attribute="rows")


def build_limit_field(default: int = 50) -> fields.Integer:
    return build_integer_field("The most items to return.", 1, MAX_PAGE_SIZE, load_default=default)


def build_after_field(cursor_type: type[Any]) -> CursorField:
    return CursorField(cursor_type, load_default=None, **describe_field("The `next` of the page before."))


def format_cursor(cursor: tuple[object, ...]) -> str:
    return ":".join(map(str, cursor))


class CursorField(fields.String):
    """A `cursor_type`, which is a named tuple of numbers and a final string, serialised as one opaque string."""

    def __init__(self, cursor_type: type[Any], **options: Any) -> None:
        super().__init__(allow_none=True, **options)
        self._cursor_type = cursor_type
        self._part_types = list(get_type_hints(cursor_type).values())

    def _serialize(self, value: Any, *_: Any, **__: Any) -> str | None:
        return value and format_cursor(value)

    def _deserialize(self, value: Any, *_: Any, **__: Any) -> Any:
        with suppress(ValueError):
            texts = value.split(":", len(self._part_types) - 1)
            parts = [part_type(text) for part_type, text in zip(self._part_types, texts, strict=True)]
            if all(abs(number) <= MAX_BIGINT and math.isfinite(number) for number in parts[:-1]):
                return self._cursor_type(*parts)
        raise ValidationError("Not a cursor from an earlier page.")


def _check_storable(value: str) -> None:
    """PostgreSQL's text type cannot hold a null character or a lone surrogate."""
    if "\0" in value or value.encode(errors="ignore").decode() != value:
        raise ValidationError("Not valid text.")
