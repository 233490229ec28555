"""Record who owns each upload, and the qualifiers of cases"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects.postgresql import ARRAY

revision = "0017"
down_revision = "0016"

_CASE_COLUMNS = {
    "qualifiers": (ARRAY(sa.Text()), "Which of trained_on, obsolete and withdrawn apply to it."),
    "method_versions": (
        ARRAY(sa.Text()),
        "The versions of our methods that gave either chopping. The case is stale unless all are current.",
    ),
    "is_upload": (sa.Boolean(), "Whether the chain is of a shared upload. A private one has no cases."),
}
# An upload becomes private to its first uploader, unless another user has uploaded it too or has reviewed it.
_ASSIGN_OWNERS = """
INSERT INTO upload (entry_id, account_id, is_shared)
SELECT entry_id, (array_agg(submission.account_id ORDER BY submitted_at))[1],
       count(DISTINCT submission.account_id) > 1 OR coalesce(bool_or(verdict.account_id <> submission.account_id), false)
FROM submission
JOIN chain ON chain.chain_id = ANY (chain_ids)
LEFT JOIN verdict USING (chain_id)
WHERE file_name IS NOT NULL
GROUP BY entry_id
"""


def upgrade() -> None:
    op.create_table(
        "upload",
        sa.Column(
            "entry_id",
            sa.Text(collation="C"),
            sa.ForeignKey("entry.entry_id", ondelete="CASCADE", onupdate="CASCADE"),
            primary_key=True,
            comment="The entry.",
        ),
        sa.Column(
            "account_id", sa.Integer(), sa.ForeignKey("account.account_id"), nullable=False, comment="Its owner."
        ),
        sa.Column(
            "is_shared",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="Whether the other users can see it.",
        ),
        comment="An entry that a user uploaded, as opposed to one that the operator ingested.",
    )
    op.execute(_ASSIGN_OWNERS)
    _add_case_columns()
    op.create_index("chain_withdrawn", "chain", ["chain_id"], postgresql_where=sa.text("is_withdrawn"))
    op.alter_column("chain", "model_count", comment="The number of models in that file.")


def _add_case_columns() -> None:
    """Cases and tallies are derived, so they are emptied here and recomputed after the last revision."""
    op.execute("TRUNCATE review_case, case_tally")
    op.execute("INSERT INTO outdated_cases SELECT chain_id FROM chain ON CONFLICT DO NOTHING")
    for name, (column_type, comment) in _CASE_COLUMNS.items():
        op.add_column("review_case", sa.Column(name, column_type, nullable=False, comment=comment))
        op.add_column("case_tally", sa.Column(name, column_type, nullable=False, comment="As in the cases."))
    op.drop_constraint(op.f("case_tally_pkey"), "case_tally")
    key = ["method", "reference", "superfamily", "kind", "method_domains", "reference_domains", *_CASE_COLUMNS]
    op.create_primary_key(op.f("case_tally_pkey"), "case_tally", key)
    op.drop_index("review_case_order")
    op.create_index(
        "review_case_order",
        "review_case",
        ["method", "reference", "place", "sequence_key", "chain_id"],
        postgresql_include=[
            *("kind", "boundary_shift", "method_domains", "reference_domains", "length"),
            *("alternative_matches", "references_differ", "review", "superfamilies", *_CASE_COLUMNS),
        ],
    )
