"""File downloads."""

from collections.abc import Iterable
from itertools import batched

from flask import Response

from pipeline.exports.records import sanitise_name

_LINES_PER_CHUNK = 200


def build_attachment(lines: Iterable[str], name: str, extension: str, media_type: str) -> Response:
    """Return a response that streams `lines`. An error aborts the connection, so the client can detect truncation."""
    response = Response(map("".join, batched(lines, _LINES_PER_CHUNK, strict=False)), mimetype=media_type)
    response.headers.set("Content-Disposition", "attachment", filename=f"{sanitise_name(name)}.{extension}")
    return response
