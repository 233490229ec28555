"""Add the confidences"""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0010"
down_revision = "0008"

_CANDIDATE_COLUMNS: dict[str, tuple[Any, str]] = {
    "ambiguity": (sa.Double(), "On the answer: the runner-up's confidence over its own, from 0 to 1."),
    "boundary_positions": (sa.ARRAY(sa.Integer()), "The first position after each change of domain, counted from 1."),
    "boundary_confidences": (
        sa.ARRAY(sa.Double()),
        "For each, the chance that CATH or SCOP has one within 8 residues.",
    ),
}
_SCORE = "KluDo's silhouette, which is null for one domain; or chopboard's confidence. Null for references."


def upgrade() -> None:
    for name, (kind, comment) in _CANDIDATE_COLUMNS.items():
        op.add_column("candidate", sa.Column(name, kind, comment=comment))
    comment = "Whether the method's model learnt from this sequence, or nearly the same. Null if it cannot tell."
    op.add_column("assignment", sa.Column("is_trained_on", sa.Boolean(), comment=comment))
    op.alter_column("candidate", "score", comment=_SCORE)
