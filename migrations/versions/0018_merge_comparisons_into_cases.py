"""Store every comparison in the table of cases"""

import sqlalchemy as sa
from alembic import op

revision = "0018"
down_revision = "0017"

_DEPENDENT_VIEWS = ("disagreements", "comparisons", "all_comparisons")
# The statement that replaces a view by an empty one with the same column names, types and collations.
_BUILD_STUB = sa.text("""
SELECT format('CREATE OR REPLACE VIEW %s AS SELECT %s WHERE false', CAST(attrelid AS regclass), string_agg(format(
    'CAST(NULL AS %s) %s AS %I', format_type(atttypid, atttypmod),
    'COLLATE ' || CAST(CAST(nullif(attcollation, 0) AS regcollation) AS text), attname
), ', ' ORDER BY attnum))
FROM pg_attribute WHERE attrelid = to_regclass(:view) AND attnum > 0
GROUP BY attrelid
""")
_CREATE_TRIGGER = """
CREATE FUNCTION mark_cases_outdated() RETURNS trigger LANGUAGE plpgsql AS $$
BEGIN
    INSERT INTO outdated_cases SELECT chain_id FROM assignment WHERE setting_id = NEW.setting_id ON CONFLICT DO NOTHING;
    RETURN NULL;
END $$;

CREATE TRIGGER default_changed AFTER UPDATE OF is_default ON method_setting
FOR EACH ROW WHEN (OLD.is_default <> NEW.is_default) EXECUTE FUNCTION mark_cases_outdated()
"""


def upgrade() -> None:
    _drop_comparison_table()
    _extend_case_table()
    op.execute("INSERT INTO outdated_cases SELECT chain_id FROM chain ON CONFLICT DO NOTHING")
    op.execute(_CREATE_TRIGGER)
    op.create_table_comment(
        "outdated_cases", "The chains whose cases must be recomputed, after a migration or a change of defaults."
    )


def _drop_comparison_table() -> None:
    """Users' views may depend on ours, so ours become stubs until they are installed after the last revision."""
    for view in _DEPENDENT_VIEWS:
        if statement := op.get_bind().scalar(_BUILD_STUB, {"view": view}):
            op.execute(statement)
    op.execute("DROP VIEW IF EXISTS visible.comparison")
    op.drop_table("comparison")


def _extend_case_table() -> None:
    op.add_column(
        "review_case",
        sa.Column(
            "setting_id",
            sa.SmallInteger(),
            sa.ForeignKey("method_setting.setting_id"),
            comment="The setting of the method or tool, if the reference is a loaded release or scop_or_cath. The row "
            "of a non-default setting has a method such as kludo@7, and is in neither the review queue nor the tallies.",
        ),
    )
    for name, condition in {
        "in_range": "overlap BETWEEN 0 AND 1 AND iou BETWEEN 0 AND 1 AND ari BETWEEN -1 AND 1",
        "shift_fits_kind": "(boundary_shift IS NOT NULL) = (kind IN ('correct', 'boundary'))",
    }.items():
        op.create_check_constraint(op.f(f"review_case_{name}"), "review_case", condition)
    for name, columns in {
        "by_overlap": ["method", "reference", "overlap", "chain_id"],
        "by_kind": ["method", "reference", "kind", "overlap", "chain_id"],
    }.items():
        op.create_index(f"review_case_{name}", "review_case", columns, postgresql_where=sa.text("kind <> 'correct'"))
    op.execute(
        """CREATE INDEX review_case_by_setting ON review_case
        (reference COLLATE "default", setting_id, kind COLLATE "default") WHERE setting_id IS NOT NULL"""
    )
    op.execute(
        """CREATE INDEX review_case_disagreements ON review_case (chain_id, setting_id, reference COLLATE "default")
        INCLUDE (kind) WHERE setting_id IS NOT NULL AND kind COLLATE "default" <> 'correct'"""
    )
