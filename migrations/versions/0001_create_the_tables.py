"""Create the tables"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "entry",
        sa.Column(
            "entry_id", sa.Text(collation="C"), nullable=False, comment="A lower-case wwPDB id, or a model's file name."
        ),
        sa.Column("is_wwpdb", sa.Boolean(), nullable=False, comment="Whether this is a wwPDB entry."),
        sa.Column("title", sa.Text(), nullable=True, comment="The title in the file."),
        sa.Column("experimental_method", sa.Text(), nullable=True, comment="The experimental method in the file."),
        sa.PrimaryKeyConstraint("entry_id", name=op.f("entry_pkey")),
        comment="A wwPDB entry, or a user's own model.",
    )
    op.create_table(
        "method_setting",
        sa.Column("setting_id", sa.SmallInteger(), sa.Identity(always=False), nullable=False, comment="The setting."),
        sa.Column("method", sa.Text(), nullable=False, comment="The method's name, such as kludo."),
        sa.Column(
            "parameters", postgresql.JSONB(astext_type=sa.Text()), nullable=False, comment="All of its parameters."
        ),
        sa.Column(
            "is_default",
            sa.Boolean(),
            nullable=False,
            comment="Whether these are the method's defaults, which the views show.",
        ),
        sa.PrimaryKeyConstraint("setting_id", name=op.f("method_setting_pkey")),
        sa.UniqueConstraint("method", "parameters", name=op.f("method_setting_method_parameters_key")),
        comment="A domain method with one set of parameters.",
    )
    op.create_index(
        "method_setting_one_default", "method_setting", ["method"], unique=True, postgresql_where=sa.text("is_default")
    )
    op.create_table(
        "reference_release",
        sa.Column("release_id", sa.Integer(), sa.Identity(always=False), nullable=False, comment="The release."),
        sa.Column("source", sa.Text(), nullable=False, comment="The reference: cath or scop."),
        sa.Column("name", sa.Text(), nullable=False, comment="The release's name."),
        sa.Column("file_name", sa.Text(), nullable=False, comment="The file that it was loaded from."),
        sa.Column("checksum", sa.Text(), nullable=False, comment="A SHA-256 of that file, after decompression."),
        sa.Column(
            "is_current",
            sa.Boolean(),
            nullable=False,
            comment="Whether this is the release that chains are compared with.",
        ),
        sa.Column(
            "loaded_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was first loaded.",
        ),
        sa.PrimaryKeyConstraint("release_id", name=op.f("reference_release_pkey")),
        sa.UniqueConstraint("source", "checksum", name=op.f("reference_release_source_checksum_key")),
        comment="One loaded file of a reference. Earlier releases are kept.",
    )
    op.create_index(
        "reference_release_one_current",
        "reference_release",
        ["source"],
        unique=True,
        postgresql_where=sa.text("is_current"),
    )
    op.create_table(
        "run",
        sa.Column("run_id", sa.Integer(), sa.Identity(always=False), nullable=False, comment="The run."),
        sa.Column("program_version", sa.Text(), nullable=False, comment="Chopboard's version."),
        sa.Column(
            "started_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it began.",
        ),
        sa.Column(
            "finished_at",
            sa.DateTime(timezone=True),
            nullable=True,
            comment="When it ended. Null while it runs, or if it was interrupted.",
        ),
        sa.PrimaryKeyConstraint("run_id", name=op.f("run_pkey")),
        comment="One ingestion.",
    )
    op.create_table(
        "chain",
        sa.Column(
            "chain_id",
            sa.Text(collation="C"),
            nullable=False,
            comment="The entry, an underscore and the author chain id.",
        ),
        sa.Column("entry_id", sa.Text(collation="C"), nullable=False, comment="The entry."),
        sa.Column(
            "author_chain",
            sa.Text(),
            nullable=True,
            comment="The author chain id. Null where the file leaves it blank.",
        ),
        sa.Column("length", sa.Integer(), nullable=False, comment="The number of residues that have coordinates."),
        sa.Column(
            "sequence",
            sa.Text(),
            nullable=False,
            comment="Those residues in one-letter code. A modified residue has its parent's letter.",
        ),
        sa.Column(
            "status",
            sa.Text(),
            nullable=False,
            comment="pending, done, skipped (no method can answer for it) or failed.",
        ),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why the chain was skipped or failed."),
        sa.Column(
            "checksum",
            sa.Text(),
            nullable=False,
            comment="A SHA-256 of the chain's atoms, which the file's format does not change.",
        ),
        sa.Column(
            "source_file",
            sa.Text(),
            nullable=True,
            comment="The file that it was read from. Null for a bundled example.",
        ),
        sa.Column(
            "model_count", sa.Integer(), nullable=False, comment="The number of models in that file. The first is used."
        ),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that read it."),
        sa.CheckConstraint(
            "(reason IS NOT NULL) = (status IN ('skipped', 'failed'))", name=op.f("chain_reason_fits_status")
        ),
        sa.CheckConstraint(
            "chain_id = entry_id || '_' || coalesce(author_chain, 'A')", name=op.f("chain_id_fits_names")
        ),
        sa.CheckConstraint("status IN ('pending', 'done', 'skipped', 'failed')", name=op.f("chain_known_status")),
        sa.CheckConstraint("length > 0 AND length = char_length(sequence)", name=op.f("chain_length_fits_sequence")),
        sa.ForeignKeyConstraint(["entry_id"], ["entry.entry_id"], name=op.f("chain_entry_id_fkey"), ondelete="CASCADE"),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("chain_run_id_fkey")),
        sa.PrimaryKeyConstraint("chain_id", name=op.f("chain_pkey")),
        comment="A protein chain.",
    )
    op.create_index(op.f("chain_entry_id_idx"), "chain", ["entry_id"], unique=False)
    op.create_table(
        "reference_domain",
        sa.Column("release_id", sa.Integer(), nullable=False, comment="The release."),
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain, which need not be ingested."),
        sa.Column("name", sa.Text(collation="C"), nullable=False, comment="The reference's name for the domain."),
        sa.Column(
            "ranges",
            sa.Text(),
            nullable=False,
            comment="The published segments in TED notation. Empty for the whole chain.",
        ),
        sa.Column("classification", sa.Text(), nullable=False, comment="The CATH superfamily or the SCOP family."),
        sa.Column(
            "role",
            sa.Text(),
            nullable=False,
            comment="domain, tag (an expression tag) or multichain (part of a domain that spans chains).",
        ),
        sa.Column(
            "ordinal",
            sa.SmallInteger(),
            nullable=True,
            comment="CATH's number for it within the chain; 0 for a whole chain.",
        ),
        sa.CheckConstraint("role IN ('domain', 'tag', 'multichain')", name=op.f("reference_domain_known_role")),
        sa.ForeignKeyConstraint(
            ["release_id"],
            ["reference_release.release_id"],
            name=op.f("reference_domain_release_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("release_id", "chain_id", "name", name=op.f("reference_domain_pkey")),
        comment="A published domain on one chain, ingested or not.",
    )
    op.create_table(
        "assignment",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column("setting_id", sa.SmallInteger(), nullable=False, comment="The method."),
        sa.Column(
            "method_version", sa.Text(), nullable=False, comment="The method's version, with its model's checksum."
        ),
        sa.Column(
            "input_checksum",
            sa.Text(),
            nullable=False,
            comment="The checksum of the chain that this was computed from.",
        ),
        sa.Column("refusal", sa.Text(), nullable=True, comment="Why the method has no answer for this chain."),
        sa.Column("run_id", sa.Integer(), nullable=False, comment="The run that computed it."),
        sa.ForeignKeyConstraint(
            ["chain_id"], ["chain.chain_id"], name=op.f("assignment_chain_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(["run_id"], ["run.run_id"], name=op.f("assignment_run_id_fkey")),
        sa.ForeignKeyConstraint(["setting_id"], ["method_setting.setting_id"], name=op.f("assignment_setting_id_fkey")),
        sa.PrimaryKeyConstraint("chain_id", "setting_id", name=op.f("assignment_pkey")),
        comment="A method's work on a chain.",
    )
    op.create_table(
        "chain_annotation",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column(
            "secondary_structure", sa.Text(), nullable=False, comment="One DSSP state a residue: H, G, I, E, B or -."
        ),
        sa.Column(
            "features_version",
            sa.Text(),
            nullable=False,
            comment="The version of the code that computed this, and the chain's features.",
        ),
        sa.Column(
            "input_checksum",
            sa.Text(),
            nullable=False,
            comment="The checksum of the chain that this was computed from.",
        ),
        sa.ForeignKeyConstraint(
            ["chain_id"], ["chain.chain_id"], name=op.f("chain_annotation_chain_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("chain_id", name=op.f("chain_annotation_pkey")),
        comment="What is known of each residue.",
    )
    op.create_table(
        "chain_structure",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column(
            "residue_labels",
            postgresql.ARRAY(sa.Text()),
            nullable=False,
            comment="Each residue's author number and insertion code.",
        ),
        sa.Column("atoms", sa.LargeBinary(), nullable=False, comment="The heavy atoms of one conformer, packed."),
        sa.ForeignKeyConstraint(
            ["chain_id"], ["chain.chain_id"], name=op.f("chain_structure_chain_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("chain_id", name=op.f("chain_structure_pkey")),
        comment="A chain's coordinates, so that computing needs no file.",
    )
    op.create_table(
        "reference_placement",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column("source", sa.Text(), nullable=False, comment="The reference: cath or scop."),
        sa.Column("release_id", sa.Integer(), nullable=False, comment="The release."),
        sa.Column(
            "state",
            sa.Text(),
            nullable=False,
            comment="complete, or else not compared: partial, tag, multichain or misfit.",
        ),
        sa.Column("reason", sa.Text(), nullable=True, comment="Why it is not compared."),
        sa.Column(
            "coverage",
            sa.Double(),
            nullable=True,
            comment="The share of the chain's residues in a domain, leaving tags aside.",
        ),
        sa.Column("num_domains", sa.SmallInteger(), nullable=True, comment="The number of domains."),
        sa.Column(
            "chopping", sa.Text(), nullable=True, comment="The observed residues' author labels, in TED notation."
        ),
        sa.Column(
            "domains",
            postgresql.ARRAY(postgresql.INT4MULTIRANGE()),
            nullable=True,
            comment="Each domain's residue positions, counted from 1.",
        ),
        sa.Column(
            "names", postgresql.ARRAY(sa.Text()), nullable=False, comment="The domains' names, in the same order."
        ),
        sa.Column(
            "classifications", postgresql.ARRAY(sa.Text()), nullable=False, comment="Their superfamilies or families."
        ),
        sa.CheckConstraint(
            "(domains IS NOT NULL) = (state IN ('complete', 'partial'))",
            name=op.f("reference_placement_domains_fit_state"),
        ),
        sa.CheckConstraint(
            "(reason IS NULL) = (state = 'complete')", name=op.f("reference_placement_reason_fits_state")
        ),
        sa.CheckConstraint(
            "state IN ('complete', 'partial', 'tag', 'multichain', 'misfit')",
            name=op.f("reference_placement_known_state"),
        ),
        sa.CheckConstraint("num_domains = cardinality(domains)", name=op.f("reference_placement_count_fits_domains")),
        sa.ForeignKeyConstraint(
            ["chain_id"], ["chain.chain_id"], name=op.f("reference_placement_chain_id_fkey"), ondelete="CASCADE"
        ),
        sa.ForeignKeyConstraint(
            ["release_id"], ["reference_release.release_id"], name=op.f("reference_placement_release_id_fkey")
        ),
        sa.PrimaryKeyConstraint("chain_id", "source", name=op.f("reference_placement_pkey")),
        comment="A reference's current release, laid on an ingested chain.",
    )
    op.create_table(
        "candidate",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column("setting_id", sa.SmallInteger(), nullable=False, comment="The method."),
        sa.Column("rank", sa.SmallInteger(), nullable=False, comment="1 is the answer, and the alternatives follow."),
        sa.Column("num_domains", sa.SmallInteger(), nullable=False, comment="The number of domains."),
        sa.Column(
            "chopping",
            sa.Text(),
            nullable=False,
            comment="Author labels in TED notation: commas part domains, and underscores segments.",
        ),
        sa.Column(
            "domains",
            postgresql.ARRAY(postgresql.INT4MULTIRANGE()),
            nullable=False,
            comment="Each domain's residue positions, counted from 1 in chain order.",
        ),
        sa.Column(
            "score",
            sa.Double(),
            nullable=True,
            comment="KluDo's silhouette, from -1 to 1. Null for one domain, and for references.",
        ),
        sa.CheckConstraint("num_domains = cardinality(domains)", name=op.f("candidate_count_fits_domains")),
        sa.CheckConstraint("rank >= 1", name=op.f("candidate_rank_from_one")),
        sa.ForeignKeyConstraint(
            ["chain_id", "setting_id"],
            ["assignment.chain_id", "assignment.setting_id"],
            name=op.f("candidate_chain_id_setting_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("chain_id", "setting_id", "rank", name=op.f("candidate_pkey")),
        comment="A method's answer, or one of its alternatives.",
    )
    op.create_table(
        "comparison",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column("setting_id", sa.SmallInteger(), nullable=False, comment="The method."),
        sa.Column(
            "reference", sa.Text(), nullable=False, comment="cath, scop, or scop_or_cath for the verdict against both."
        ),
        sa.Column("kind", sa.Text(), nullable=False, comment="correct, overcut, undercut, boundary or other."),
        sa.Column(
            "overlap",
            sa.Double(),
            nullable=False,
            comment="The share of the reference's residues that are in the matching domain.",
        ),
        sa.Column("ari", sa.Double(), nullable=False, comment="The adjusted Rand index over the reference's residues."),
        sa.Column(
            "iou",
            sa.Double(),
            nullable=False,
            comment="Intersection over union of the matched domains, weighted by size.",
        ),
        sa.Column(
            "boundary_shift",
            sa.Integer(),
            nullable=True,
            comment="The longest run of residues in the wrong domain. Null where the domain counts differ.",
        ),
        sa.CheckConstraint(
            "(boundary_shift IS NOT NULL) = (kind IN ('correct', 'boundary'))", name=op.f("comparison_shift_fits_kind")
        ),
        sa.CheckConstraint(
            "kind IN ('correct', 'overcut', 'undercut', 'boundary', 'other')", name=op.f("comparison_known_kind")
        ),
        sa.CheckConstraint(
            "overlap BETWEEN 0 AND 1 AND iou BETWEEN 0 AND 1 AND ari BETWEEN -1 AND 1", name=op.f("comparison_in_range")
        ),
        sa.ForeignKeyConstraint(
            ["chain_id", "setting_id"],
            ["assignment.chain_id", "assignment.setting_id"],
            name=op.f("comparison_chain_id_setting_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("chain_id", "setting_id", "reference", name=op.f("comparison_pkey")),
        comment="A method's answer against a complete reference. The chain's placement names the release.",
    )
    op.create_index(
        "comparison_by_kind",
        "comparison",
        ["setting_id", "reference", "kind", "overlap", "chain_id"],
        unique=False,
        postgresql_where=sa.text("kind <> 'correct'"),
    )
    op.create_index(
        "comparison_queue",
        "comparison",
        ["setting_id", "reference", "overlap", "chain_id"],
        unique=False,
        postgresql_where=sa.text("kind <> 'correct'"),
    )
    op.create_table(
        "kludo_feature_set",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column("residues", sa.Integer(), nullable=False, comment="Number of residues."),
        sa.Column("edges", sa.Integer(), nullable=False, comment="Number of residue pairs with atoms within 4 Å."),
        sa.Column(
            "total_weight",
            sa.Integer(),
            nullable=False,
            comment="Number of atom pairs within 4 Å, between different residues.",
        ),
        sa.Column("edges_per_residue", sa.Double(), nullable=False, comment="Edges divided by residues."),
        sa.Column("weight_per_residue", sa.Double(), nullable=False, comment="Total weight divided by residues."),
        sa.Column(
            "radius_of_gyration",
            sa.Double(),
            nullable=False,
            comment="Root mean square distance of the heavy atoms from their centre of mass, in Å.",
        ),
        sa.Column(
            "dip_1",
            sa.Double(),
            nullable=False,
            comment="Dip statistic of the Cα positions along the first principal axis, in 4 Å bins.",
        ),
        sa.Column(
            "dip_2",
            sa.Double(),
            nullable=False,
            comment="Dip statistic of the Cα positions along the second principal axis, in 4 Å bins.",
        ),
        sa.Column(
            "dip_3",
            sa.Double(),
            nullable=False,
            comment="Dip statistic of the Cα positions along the third principal axis, in 4 Å bins.",
        ),
        sa.Column(
            "hopkins",
            sa.Double(),
            nullable=False,
            comment="Hopkins statistic of the Cα positions. Low means clustered.",
        ),
        sa.Column(
            "clustering_global",
            sa.Double(),
            nullable=False,
            comment="Global clustering coefficient of the contact graph.",
        ),
        sa.Column("clustering_local", sa.Double(), nullable=False, comment="Mean local clustering coefficient."),
        sa.Column(
            "clustering_weighted",
            sa.Double(),
            nullable=False,
            comment="Mean local weighted clustering coefficient (Barrat).",
        ),
        sa.Column(
            "axis_variance_1",
            sa.Double(),
            nullable=False,
            comment="Variance of the Cα positions along the first principal axis, in Å².",
        ),
        sa.Column(
            "axis_variance_2",
            sa.Double(),
            nullable=False,
            comment="Variance of the Cα positions along the second principal axis, in Å².",
        ),
        sa.Column(
            "axis_variance_3",
            sa.Double(),
            nullable=False,
            comment="Variance of the Cα positions along the third principal axis, in Å².",
        ),
        sa.Column(
            "axis_variance_1_by_degree",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by degree.",
        ),
        sa.Column(
            "axis_variance_2_by_degree",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by degree.",
        ),
        sa.Column(
            "axis_variance_3_by_degree",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by degree.",
        ),
        sa.Column(
            "axis_variance_1_by_weighted_degree",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by weighted degree.",
        ),
        sa.Column(
            "axis_variance_2_by_weighted_degree",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by weighted degree.",
        ),
        sa.Column(
            "axis_variance_3_by_weighted_degree",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by weighted degree.",
        ),
        sa.Column(
            "axis_variance_1_by_closeness",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by closeness.",
        ),
        sa.Column(
            "axis_variance_2_by_closeness",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by closeness.",
        ),
        sa.Column(
            "axis_variance_3_by_closeness",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by closeness.",
        ),
        sa.Column(
            "axis_variance_1_by_weighted_closeness",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by closeness with contact counts as edge lengths.",
        ),
        sa.Column(
            "axis_variance_2_by_weighted_closeness",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by closeness with contact counts as edge lengths.",
        ),
        sa.Column(
            "axis_variance_3_by_weighted_closeness",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by closeness with contact counts as edge lengths.",
        ),
        sa.Column(
            "axis_variance_1_by_betweenness",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by betweenness.",
        ),
        sa.Column(
            "axis_variance_2_by_betweenness",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by betweenness.",
        ),
        sa.Column(
            "axis_variance_3_by_betweenness",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by betweenness.",
        ),
        sa.Column(
            "axis_variance_1_by_weighted_betweenness",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by betweenness with contact counts as edge lengths.",
        ),
        sa.Column(
            "axis_variance_2_by_weighted_betweenness",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by betweenness with contact counts as edge lengths.",
        ),
        sa.Column(
            "axis_variance_3_by_weighted_betweenness",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by betweenness with contact counts as edge lengths.",
        ),
        sa.Column(
            "axis_variance_1_by_burial",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by 1 − relative accessibility.",
        ),
        sa.Column(
            "axis_variance_2_by_burial",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by 1 − relative accessibility.",
        ),
        sa.Column(
            "axis_variance_3_by_burial",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by 1 − relative accessibility.",
        ),
        sa.Column(
            "axis_variance_1_by_hydrophobicity",
            sa.Double(),
            nullable=False,
            comment="Variance along the first principal axis, weighted by hydrophobicity scaled to 0..1.",
        ),
        sa.Column(
            "axis_variance_2_by_hydrophobicity",
            sa.Double(),
            nullable=False,
            comment="Variance along the second principal axis, weighted by hydrophobicity scaled to 0..1.",
        ),
        sa.Column(
            "axis_variance_3_by_hydrophobicity",
            sa.Double(),
            nullable=False,
            comment="Variance along the third principal axis, weighted by hydrophobicity scaled to 0..1.",
        ),
        sa.Column("degree_mean", sa.Double(), nullable=False, comment="Mean of the residues' degree."),
        sa.Column("degree_variance", sa.Double(), nullable=False, comment="Variance of the residues' degree."),
        sa.Column(
            "weighted_degree_mean", sa.Double(), nullable=False, comment="Mean of the residues' weighted degree."
        ),
        sa.Column(
            "weighted_degree_variance",
            sa.Double(),
            nullable=False,
            comment="Variance of the residues' weighted degree.",
        ),
        sa.Column("closeness_mean", sa.Double(), nullable=False, comment="Mean of the residues' closeness."),
        sa.Column("closeness_variance", sa.Double(), nullable=False, comment="Variance of the residues' closeness."),
        sa.Column(
            "weighted_closeness_mean",
            sa.Double(),
            nullable=False,
            comment="Mean of the residues' closeness with contact counts as edge lengths.",
        ),
        sa.Column(
            "weighted_closeness_variance",
            sa.Double(),
            nullable=False,
            comment="Variance of the residues' closeness with contact counts as edge lengths.",
        ),
        sa.Column("betweenness_mean", sa.Double(), nullable=False, comment="Mean of the residues' betweenness."),
        sa.Column(
            "betweenness_variance", sa.Double(), nullable=False, comment="Variance of the residues' betweenness."
        ),
        sa.Column(
            "weighted_betweenness_mean",
            sa.Double(),
            nullable=False,
            comment="Mean of the residues' betweenness with contact counts as edge lengths.",
        ),
        sa.Column(
            "weighted_betweenness_variance",
            sa.Double(),
            nullable=False,
            comment="Variance of the residues' betweenness with contact counts as edge lengths.",
        ),
        sa.Column(
            "accessibility_mean", sa.Double(), nullable=False, comment="Mean of the residues' relative accessibility."
        ),
        sa.Column(
            "accessibility_variance",
            sa.Double(),
            nullable=False,
            comment="Variance of the residues' relative accessibility.",
        ),
        sa.Column(
            "hydrophobicity_mean",
            sa.Double(),
            nullable=False,
            comment="Mean of the residues' Kyte-Doolittle hydrophobicity.",
        ),
        sa.Column(
            "hydrophobicity_variance",
            sa.Double(),
            nullable=False,
            comment="Variance of the residues' Kyte-Doolittle hydrophobicity.",
        ),
        sa.Column(
            "degree_hydrophobicity_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between Kyte-Doolittle hydrophobicity and degree.",
        ),
        sa.Column(
            "weighted_degree_hydrophobicity_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between Kyte-Doolittle hydrophobicity and weighted degree.",
        ),
        sa.Column(
            "degree_accessibility_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between relative accessibility and degree.",
        ),
        sa.Column(
            "weighted_degree_accessibility_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between relative accessibility and weighted degree.",
        ),
        sa.Column(
            "closeness_hydrophobicity_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between Kyte-Doolittle hydrophobicity and closeness.",
        ),
        sa.Column(
            "weighted_closeness_hydrophobicity_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between Kyte-Doolittle hydrophobicity and closeness with contact counts as edge lengths.",
        ),
        sa.Column(
            "closeness_accessibility_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between relative accessibility and closeness.",
        ),
        sa.Column(
            "weighted_closeness_accessibility_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between relative accessibility and closeness with contact counts as edge lengths.",
        ),
        sa.Column(
            "betweenness_hydrophobicity_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between Kyte-Doolittle hydrophobicity and betweenness.",
        ),
        sa.Column(
            "weighted_betweenness_hydrophobicity_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between Kyte-Doolittle hydrophobicity and betweenness with contact counts as edge lengths.",
        ),
        sa.Column(
            "betweenness_accessibility_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between relative accessibility and betweenness.",
        ),
        sa.Column(
            "weighted_betweenness_accessibility_correlation",
            sa.Double(),
            nullable=False,
            comment="Pearson correlation between relative accessibility and betweenness with contact counts as edge lengths.",
        ),
        sa.Column(
            "eigenvalue_2",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 2, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_3",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 3, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_4",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 4, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_5",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 5, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_6",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 6, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_7",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 7, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_8",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 8, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_9",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 9, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_10",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 10, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.Column(
            "eigenvalue_11",
            sa.Double(),
            nullable=True,
            comment="Eigenvalue 11, from the smallest, of the weighted normalised Laplacian.",
        ),
        sa.ForeignKeyConstraint(
            ["chain_id"],
            ["chain_annotation.chain_id"],
            name=op.f("kludo_feature_set_chain_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("chain_id", name=op.f("kludo_feature_set_pkey")),
        comment="The 78 inputs of KluDo's classifier. The chain's annotation has their version and input checksum.",
    )
