"""Link each copy of a verdict to its origin"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0014"
down_revision = "0013"

# A copy and its origin were written in one transaction, so they have the same time.
LINK_COPIES = """
UPDATE verdict AS copy SET origin_verdict_id = (
    SELECT min(origin.verdict_id) FROM verdict AS origin
    WHERE origin.chain_id = copy.copied_from AND origin.decided_at = copy.decided_at
      AND origin.verdict_id > copy.verdict_id
)
WHERE copied_from IS NOT NULL
"""

# Copies that should never have been made, and those whose origin was withdrawn or corrected without them.
MARK_INVALID_COPIES = """
UPDATE verdict AS copy SET is_invalid_copy = true
FROM verdict AS origin JOIN verdict AS latest ON latest.chain_id = origin.chain_id AND latest.is_current
WHERE origin.verdict_id = copy.origin_verdict_id AND copy.decision <> 'withdrawn' AND (
    copy.decision IN ('fragment', 'unpacked')
    OR origin.basis ? copy.source AND (copy.basis ->> copy.source) IS DISTINCT FROM copy.chopping
    OR copy.is_current AND NOT origin.is_current
       AND NOT coalesce(latest.domains = copy.domains, latest.decision = copy.decision)
)
"""

# A reference that is partial today is taken to have been partial then. The accepted source is the exception: it was
# accepted as complete, so the verdict is flagged.
RECORD_PARTIAL_SOURCES = """
UPDATE verdict SET partial_sources = ARRAY(
    SELECT placement.source FROM reference_placement AS placement
    WHERE placement.chain_id = verdict.chain_id AND state = 'partial' AND basis ? placement.source
      AND placement.source IS DISTINCT FROM verdict.source
    ORDER BY 1
)
"""


def upgrade() -> None:
    for column in (
        sa.Column(
            "origin_verdict_id",
            sa.BigInteger(),
            sa.ForeignKey("verdict.verdict_id", name="verdict_origin_verdict_id_fkey", ondelete="SET NULL"),
            comment="The verdict that this one is a copy of. Null if it is no copy, or if that verdict was deleted.",
        ),
        _build_boolean_column(
            "is_confirmation", "Whether it repeats the verdict before it, which the curator confirmed."
        ),
        sa.Column(
            "partial_sources",
            ARRAY(sa.Text()),
            nullable=False,
            server_default="{}",
            comment="The references in basis that were partial at the time.",
        ),
        _build_boolean_column(
            "is_invalid_copy", "Whether it is a copy by release 0.3.0 that its origin does not support."
        ),
        _build_boolean_column(
            "is_flagged",
            "Whether it is in the view verdicts with basis_changed. Stored so that an index can list these.",
        ),
    ):
        op.add_column("verdict", column)
    op.drop_constraint("verdict_chain_id_fkey", "verdict")
    op.create_foreign_key("verdict_chain_id_fkey", "verdict", "chain", ["chain_id"], ["chain_id"], onupdate="CASCADE")
    op.create_index("verdict_origin_verdict_id_idx", "verdict", ["origin_verdict_id"])
    op.create_index("verdict_flagged", "verdict", ["verdict_id"], postgresql_where=sa.text("is_flagged"))
    for statement in (LINK_COPIES, MARK_INVALID_COPIES, RECORD_PARTIAL_SOURCES):
        op.execute(statement)
    # Refreshing a chain's cases also sets is_flagged, which needs the views.
    op.execute(
        "INSERT INTO outdated_cases (chain_id) SELECT chain_id FROM verdict WHERE is_current ON CONFLICT DO NOTHING"
    )


def _build_boolean_column(name: str, comment: str) -> sa.Column[bool]:
    return sa.Column(name, sa.Boolean(), nullable=False, server_default="false", comment=comment)
