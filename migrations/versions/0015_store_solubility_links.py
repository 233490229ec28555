"""Store the links between measurements and chains, and whether a prediction is of a training protein"""

from pathlib import Path

import sqlalchemy as sa
from alembic import op

from pipeline.evaluation.solubility.training_set import is_training_sequence
from pipeline.store.postgres.database import get_driver_connection

revision = "0015"
down_revision = "0014"

_PREDICTED_SEQUENCES = sa.text(
    "SELECT DISTINCT sequence_key, sequence FROM chain JOIN solubility_prediction USING (chain_id)"
)
_MARK_TRAINED_ON = sa.text(
    """UPDATE solubility_prediction SET is_trained_on = true
    WHERE chain_id IN (SELECT chain_id FROM chain WHERE sequence_key = ANY (CAST(:keys AS bigint[])))"""
)


def upgrade() -> None:
    identifier = sa.Text(collation="C")
    op.create_table(
        "solubility_link",
        sa.Column("source", identifier, primary_key=True, comment="The name of the measurements."),
        sa.Column("line", sa.Integer(), primary_key=True, comment="The row's line in its file."),
        sa.Column("chain_id", identifier, primary_key=True, index=True, comment="The chain."),
        sa.Column(
            "linked_by", sa.Text(), primary_key=True, comment="chain id, entry id, sequence, UniProt or B number."
        ),
        sa.Column("doubt", sa.Text(), comment="Why the link is not used. Null if it is."),
        sa.ForeignKeyConstraint(
            ["source", "line"], ["solubility_label.source", "solubility_label.line"], ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["chain_id"], ["chain.chain_id"], ondelete="CASCADE", onupdate="CASCADE"),
        comment="A chain that a measurement may belong to. Triggers on chain and entry keep it current.",
    )
    connection = op.get_bind()
    get_driver_connection(connection).execute(Path(__file__).with_suffix(".sql").read_bytes())

    comment = "Whether the model was trained on this sequence, or on nearly the same one."
    op.add_column(
        "solubility_prediction",
        sa.Column("is_trained_on", sa.Boolean(), nullable=False, server_default="false", comment=comment),
    )
    sequences = connection.execute(_PREDICTED_SEQUENCES)
    connection.execute(
        _MARK_TRAINED_ON, {"keys": [key for key, sequence in sequences if is_training_sequence(sequence)]}
    )
