"""Store full sequences, and identify structures by their content"""

import sqlalchemy as sa
from alembic import op

revision = "0013"
down_revision = "0012"


def upgrade() -> None:
    comment = "The sequence in SEQRES or entity_poly, with the unobserved residues. Null if the file has none."
    op.add_column("chain_structure", sa.Column("full_sequence", sa.Text(), comment=comment))
    comment = "Each observed residue's position in the full sequence, counted from 1."
    op.add_column("chain_structure", sa.Column("label_seq_ids", sa.ARRAY(sa.Integer()), comment=comment))

    # The next ingestion assesses the stored chains. Until then they keep their references.
    comment = (
        "Why it may be a wwPDB chain: none, file_name, chain_file_name, renumbered or records. Null until assessed."
    )
    op.add_column("chain", sa.Column("entry_evidence", sa.Text(), comment=comment))
    is_known = "entry_evidence IN ('none', 'file_name', 'chain_file_name', 'renumbered', 'records')"
    op.create_check_constraint(op.f("chain_known_entry_evidence"), "chain", is_known)
    comment = "Whether a reference's ranges confirm evidence that is weaker than records."
    op.add_column(
        "chain", sa.Column("fits_reference", sa.Boolean(), nullable=False, server_default="false", comment=comment)
    )
    is_unassessed = sa.text("entry_evidence IS NULL AND NOT is_official")
    op.create_index("chain_unassessed", "chain", ["chain_id"], postgresql_where=is_unassessed)

    comment = "Whether its source, its records or its fit to a reference show it to be a wwPDB entry."
    op.alter_column("entry", "is_wwpdb", comment=comment)
    is_named_like_wwpdb = sa.text("NOT is_wwpdb AND entry_id ~ '^([1-9][a-z0-9]{3}|pdb_[a-z0-9]{8})$'")
    op.create_index("entry_named_like_wwpdb", "entry", ["entry_id"], postgresql_where=is_named_like_wwpdb)
