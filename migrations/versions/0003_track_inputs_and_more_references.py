"""Track inputs and more references"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0003"
down_revision = "0002"

# No stored chain counts as predicted until its file is read again, so KluDo's answers hold with its new parameter.
_FILL = """
UPDATE method_setting SET
    parameters = parameters || '{"min_plddt": 70.0}',
    version = (SELECT method_version FROM assignment WHERE setting_id = method_setting.setting_id ORDER BY run_id DESC LIMIT 1);
UPDATE reference_release SET size = (SELECT count(DISTINCT name) FROM reference_domain WHERE release_id = reference_release.release_id);
INSERT INTO input (location, options, entry_id, chain_ids)
SELECT source_file, '', min(entry_id), array_agg(chain_id) FROM chain WHERE octet_length(source_file) <= 2000 GROUP BY source_file;
"""


def upgrade() -> None:
    op.create_table(
        "input",
        sa.Column(
            "location",
            sa.Text(collation="C"),
            nullable=False,
            comment="Its path or URL. A member's path goes through its archive.",
        ),
        sa.Column("options", sa.Text(), nullable=False, comment="How it was read."),
        sa.Column(
            "stamp",
            sa.Text(),
            nullable=True,
            comment="Changes whenever the contents do. Null if it must be read again.",
        ),
        sa.Column("entry_id", sa.Text(collation="C"), nullable=True, comment="The entry in a structure file."),
        sa.Column(
            "chain_ids",
            postgresql.ARRAY(sa.Text()),
            server_default="{}",
            nullable=False,
            comment="The chains that it holds.",
        ),
        sa.Column(
            "is_official",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="Whether it is the wwPDB's or AlphaFold DB's own.",
        ),
        sa.Column(
            "revised_at",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="When the wwPDB last changed it, for the wwPDB's own files.",
        ),
        sa.PrimaryKeyConstraint("location", name=op.f("input_pkey")),
        comment="A file, archive or feed, as it was when it was last read.",
    )
    op.create_index(op.f("input_entry_id_idx"), "input", ["entry_id"], unique=False)
    op.create_table(
        "failed_input",
        sa.Column("subject", sa.Text(collation="C"), nullable=False, comment="Its path or URL."),
        sa.Column("reason", sa.Text(), nullable=False, comment="Why it failed."),
        sa.Column(
            "failed_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it last failed.",
        ),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that met it."),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("failed_input_run_id_fkey")),
        sa.PrimaryKeyConstraint("subject", name=op.f("failed_input_pkey")),
        comment="A file or a source that could not be used.",
    )
    op.create_table(
        "obsolete_entry",
        sa.Column("release_id", sa.Integer(), nullable=False, comment="The release."),
        sa.Column("entry_id", sa.Text(collation="C"), nullable=False, comment="The entry, which need not be ingested."),
        sa.Column(
            "obsolete_on",
            sa.Date(),
            nullable=True,
            comment="When it was removed. Null for a model that moved to another archive.",
        ),
        sa.Column("successors", postgresql.ARRAY(sa.Text()), nullable=False, comment="The entries that replaced it."),
        sa.ForeignKeyConstraint(
            ["release_id"],
            ["reference_release.release_id"],
            name=op.f("obsolete_entry_release_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("release_id", "entry_id", name=op.f("obsolete_entry_pkey")),
        comment="An entry that the wwPDB has removed.",
    )
    op.create_table(
        "reference_class",
        sa.Column("release_id", sa.Integer(), nullable=False, comment="The release."),
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain, which need not be ingested."),
        sa.Column("name", sa.Text(collation="C"), nullable=False, comment="The reference's name for the domain."),
        sa.Column("classification", sa.Text(), nullable=False, comment="Its superfamily."),
        sa.ForeignKeyConstraint(
            ["release_id"],
            ["reference_release.release_id"],
            name=op.f("reference_class_release_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("release_id", "chain_id", "name", name=op.f("reference_class_pkey")),
        comment="A domain's classification, from a list that has no boundaries.",
    )
    op.create_table(
        "reference_class_name",
        sa.Column("release_id", sa.Integer(), nullable=False, comment="The release."),
        sa.Column(
            "classification", sa.Text(collation="C"), nullable=False, comment="The node, such as 3.40.50 or a.1.1.2."
        ),
        sa.Column("name", sa.Text(), nullable=False, comment="Its name."),
        sa.ForeignKeyConstraint(
            ["release_id"],
            ["reference_release.release_id"],
            name=op.f("reference_class_name_release_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("release_id", "classification", name=op.f("reference_class_name_pkey")),
        comment="The name of a node in a reference's hierarchy.",
    )
    op.create_table(
        "uniprot_segment",
        sa.Column("release_id", sa.Integer(), nullable=False, comment="The release."),
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain, which need not be ingested."),
        sa.Column("accession", sa.Text(collation="C"), nullable=False, comment="The UniProt accession."),
        sa.Column(
            "seqres_start", sa.Integer(), nullable=False, comment="Its first position in the chain's SEQRES sequence."
        ),
        sa.Column("seqres_end", sa.Integer(), nullable=False, comment="Its last position there."),
        sa.Column("uniprot_start", sa.Integer(), nullable=False, comment="Its first position in the UniProt sequence."),
        sa.Column("uniprot_end", sa.Integer(), nullable=False, comment="Its last position in the UniProt sequence."),
        sa.Column(
            "first_label",
            sa.Text(),
            nullable=True,
            comment="The author label of its first residue. Null if that is not observed.",
        ),
        sa.Column(
            "last_label",
            sa.Text(),
            nullable=True,
            comment="The author label of its last residue. Null if that is not observed.",
        ),
        sa.ForeignKeyConstraint(
            ["release_id"],
            ["reference_release.release_id"],
            name=op.f("uniprot_segment_release_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint(
            "release_id",
            "chain_id",
            "accession",
            "seqres_start",
            "seqres_end",
            "uniprot_start",
            "uniprot_end",
            name=op.f("uniprot_segment_pkey"),
        ),
        comment="A part of a chain that SIFTS maps to a UniProt sequence.",
    )
    op.create_index(op.f("uniprot_segment_accession_idx"), "uniprot_segment", ["accession"], unique=False)
    op.add_column(
        "chain",
        sa.Column(
            "is_predicted",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="Whether it is a predicted model, with pLDDT.",
        ),
    )
    op.add_column(
        "chain",
        sa.Column(
            "is_official",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="Whether it came from a wwPDB mirror, or was downloaded by its id.",
        ),
    )
    op.add_column(
        "chain",
        sa.Column(
            "is_withdrawn",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="Whether its file has changed, and no longer has it.",
        ),
    )
    op.add_column(
        "chain",
        sa.Column(
            "finished_at",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="When computing last ended, in whatever status.",
        ),
    )
    op.alter_column(
        "chain", "source_file", comment="The file or URL that it was read from. Null for a bundled example."
    )
    op.create_index(op.f("chain_finished_at_idx"), "chain", ["finished_at"], unique=False)
    op.create_index("chain_unfinished", "chain", ["status"], unique=False, postgresql_where=sa.text("status <> 'done'"))
    op.alter_column(
        "comparison", "reference", comment="A source such as cath, or scop_or_cath for the verdict against both."
    )
    op.drop_constraint(op.f("comparison_chain_id_setting_id_fkey"), "comparison", type_="foreignkey")
    op.create_foreign_key(
        op.f("comparison_chain_id_fkey"), "comparison", "chain", ["chain_id"], ["chain_id"], ondelete="CASCADE"
    )
    op.create_foreign_key(
        op.f("comparison_setting_id_fkey"), "comparison", "method_setting", ["setting_id"], ["setting_id"]
    )
    op.add_column(
        "method_setting",
        sa.Column(
            "version",
            sa.Text(),
            nullable=True,
            comment="The version that results should have. Null for another tool's answers.",
        ),
    )
    op.add_column(
        "reference_domain",
        sa.Column(
            "chain_length", sa.Integer(), nullable=True, comment="The chain's length, where the source states it."
        ),
    )
    op.alter_column(
        "reference_domain", "classification", comment="The superfamily or family. Empty where the source has none."
    )
    op.alter_column(
        "reference_domain",
        "role",
        comment="domain, tag (an expression tag), fragment (declared to be in no domain), multichain (part of a domain that spans chains) or none (a tool found no domain).",
    )
    op.alter_column(
        "reference_domain", "ordinal", comment="The source's number for it in the chain; 0 for a whole chain."
    )
    op.alter_column("reference_placement", "source", comment="The reference or tool, such as cath.")
    op.alter_column(
        "reference_placement",
        "coverage",
        comment="The share of residues in a domain, leaving aside tags, fragments and disorder.",
    )
    op.add_column(
        "reference_release",
        sa.Column(
            "content",
            sa.Text(),
            server_default="domains",
            nullable=False,
            comment="domains, classes, names, uniprot or obsolete.",
        ),
    )
    op.add_column(
        "reference_release",
        sa.Column(
            "is_method",
            sa.Boolean(),
            server_default="false",
            nullable=False,
            comment="Whether these are a tool's answers.",
        ),
    )
    op.add_column(
        "reference_release",
        sa.Column(
            "size",
            sa.Integer(),
            server_default="0",
            nullable=False,
            comment="The number of its domains, names, segments or entries.",
        ),
    )
    op.add_column(
        "reference_release",
        sa.Column(
            "last_subject",
            sa.Text(),
            nullable=True,
            comment="What the file's last line was about. A file that is cut off lacks it.",
        ),
    )
    op.alter_column("reference_release", "source", comment="The reference or tool, such as cath.")
    op.alter_column(
        "reference_release",
        "checksum",
        comment="A SHA-256 of that file after decompression, and of any release that it added to.",
    )
    op.drop_index(op.f("reference_release_one_current"), table_name="reference_release", postgresql_where="is_current")
    op.create_index(
        "reference_release_one_current",
        "reference_release",
        ["source", "content"],
        unique=True,
        postgresql_where=sa.text("is_current"),
    )
    op.add_column(
        "run",
        sa.Column("command", sa.Text(), server_default="ingest", nullable=False, comment="ingest, sync or retry."),
    )
    op.add_column("run", sa.Column("sources_file", sa.Text(), nullable=True, comment="The file that a sync followed."))
    op.add_column(
        "run",
        sa.Column(
            "failure_count", sa.Integer(), nullable=True, comment="How many failures it reported, once it has ended."
        ),
    )
    _allow("reference_domain", "role", ["domain", "tag", "fragment", "multichain", "none"])
    _allow("reference_release", "content", ["domains", "classes", "names", "uniprot", "obsolete"])
    op.get_bind().exec_driver_sql(_FILL)


def _allow(table: str, column: str, values: list[str]) -> None:
    op.execute(f"ALTER TABLE {table} DROP CONSTRAINT IF EXISTS {table}_known_{column}")
    op.create_check_constraint(f"known_{column}", table, sa.column(column).in_(values))
