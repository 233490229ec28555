"""Mark the schema of release 0.2.0"""

revision = "0005"
down_revision = "0004"


def upgrade() -> None:
    """This revision changes no table. The views are installed after the last revision."""
