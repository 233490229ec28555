"""Mark the schema of release 0.1.0"""

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    """This revision changes no table. The views are installed after the last revision."""
