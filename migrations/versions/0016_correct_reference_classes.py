"""Record each release's hierarchy and location, and the rows that name no chain"""

import sqlalchemy as sa
from alembic import op

revision = "0016"
down_revision = "0015"

# A source may have any name, so its hierarchy is inferred from one of its records.
_INFER_HIERARCHIES = r"""
UPDATE reference_release AS release SET hierarchy = CASE content
    WHEN 'classes' THEN 'cath'
    WHEN 'names' THEN (
        SELECT CASE WHEN classification ~ '^[a-z]' THEN 'scop' ELSE 'cath' END
        FROM reference_class_name WHERE release_id = release.release_id LIMIT 1
    )
    ELSE (
        SELECT CASE
            WHEN classification ~ '^[a-z]\.' THEN 'scop'
            WHEN classification ~ '^\d{7}\.' THEN 'scop2'
            WHEN name ~* '^e[0-9]|^epdb_|_n?D\d+$' THEN 'ecod'
            ELSE 'cath'
        END
        FROM reference_domain WHERE release_id = release.release_id LIMIT 1
    )
END
WHERE content IN ('domains', 'classes', 'names') AND NOT is_method
"""

# Their superfamilies were cut from the wrong level, or from a list of two labels.
_QUEUE_CASES = """
INSERT INTO outdated_cases
SELECT DISTINCT chain_id
FROM reference_placement AS placement JOIN reference_release AS release USING (release_id)
WHERE array_to_string(classifications, ' ') LIKE '%,%' OR (hierarchy <> release.source AND release.source <> 'ted')
ON CONFLICT DO NOTHING
"""

# The stored rows of these files lack what is needed to correct them, so the next sync reads them again.
_EXPIRE_INPUTS = """
UPDATE input SET stamp = NULL
WHERE options LIKE 'ReleaseOptions(%' AND EXISTS (
    SELECT FROM reference_release AS release
    WHERE strpos(input.location, release.file_name) > 0 AND (content = 'names' OR is_method OR (
        SELECT name ~* '_TED[0-9]+$|_[0-9]{2,}$' FROM reference_domain WHERE release_id = release.release_id LIMIT 1
    ))
)
"""


def upgrade() -> None:
    comment = "Whose classification codes it uses: cath, scop, scop2 or ecod."
    op.add_column("reference_release", sa.Column("hierarchy", sa.Text(), comment=comment))
    comment = "The file's path or URL. Null if it was loaded before release 0.4.0."
    op.add_column("reference_release", sa.Column("location", sa.Text(), comment=comment))
    comment = "Whether the row named only an entry. It is then listed under chain A."
    op.add_column(
        "reference_domain",
        sa.Column("is_chain_assumed", sa.Boolean(), server_default="false", nullable=False, comment=comment),
    )
    comment = "The MD5 of the sequence that such a row is for, where it is stated."
    op.add_column("reference_domain", sa.Column("sequence_md5", sa.Text(), comment=comment))
    for statement in (_INFER_HIERARCHIES, _QUEUE_CASES, _EXPIRE_INPUTS):
        op.execute(statement)
