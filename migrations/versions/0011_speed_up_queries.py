"""Add what the planner needs for common queries"""

import sqlalchemy as sa
from alembic import op

revision = "0011"
down_revision = "0010"


def upgrade() -> None:
    op.create_index("comparison_counts", "comparison", ["setting_id", "reference", "kind"])
    is_calibrated = sa.text("boundary_confidences IS NOT NULL")
    op.create_index("candidate_by_confidence", "candidate", ["score"], postgresql_where=is_calibrated)
    # The views widen `rank`, so without this `rank = 1` is taken to pass one row in 200.
    op.execute("CREATE STATISTICS candidate_rank ON (rank::integer) FROM candidate")
