"""Generated secrets, stored in the database so that all processes share them."""

import secrets

from sqlalchemy import Connection, text

# Textual SQL, since importing the models would double the start-up time of `chopboard sql`.
_SELECT_SECRET = text("SELECT value FROM secret WHERE name = :name")
_INSERT_SECRET = text("INSERT INTO secret VALUES (:name, :value) ON CONFLICT DO NOTHING")


def get_or_create_secret(connection: Connection, name: str, byte_count: int = 32) -> str:
    """Return the secret `name` in hexadecimal. If there is none, store `byte_count` random bytes as its value."""
    if value := connection.scalar(_SELECT_SECRET, {"name": name}):
        return value
    connection.execute(_INSERT_SECRET, {"name": name, "value": secrets.token_hex(byte_count)})
    return connection.execute(_SELECT_SECRET, {"name": name}).scalar_one()
