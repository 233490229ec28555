"""Add solubility"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0008"
down_revision = "0006"


def upgrade() -> None:
    op.create_table(
        "b_number",
        sa.Column("b_number", sa.Text(collation="C"), nullable=False, comment="The locus."),
        sa.Column("accession", sa.Text(collation="C"), nullable=False, comment="Its UniProt accession."),
        sa.PrimaryKeyConstraint("b_number", "accession", name=op.f("b_number_pkey")),
        comment="The protein of an E. coli locus.",
    )
    op.create_table(
        "label_set",
        sa.Column("source", sa.Text(collation="C"), nullable=False, comment="The name of the measurements."),
        sa.Column("file_name", sa.Text(), nullable=False, comment="The file that they were loaded from."),
        sa.Column("checksum", sa.Text(), nullable=False, comment="A SHA-256 of its rows."),
        sa.Column(
            "loaded_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When they were loaded.",
        ),
        sa.PrimaryKeyConstraint("source", name=op.f("label_set_pkey")),
        comment="A loaded table of solubilities.",
    )
    op.create_table(
        "entry_graph_feature_set",
        sa.Column("entry_id", sa.Text(collation="C"), nullable=False, comment="The entry."),
        sa.Column("num_vertices", sa.Integer(), nullable=True, comment="Number of residues."),
        sa.Column(
            "num_edges",
            sa.Integer(),
            nullable=True,
            comment="Number of residue pairs whose centres of mass are 4 to 8 Å apart.",
        ),
        sa.Column("num_chains", sa.Integer(), nullable=True, comment="Number of chains."),
        sa.Column(
            "gyration_radius",
            sa.Double(),
            nullable=True,
            comment="The residues' radius of gyration over √2, as in the paper, in Å.",
        ),
        sa.Column(
            "porosity",
            sa.Double(),
            nullable=True,
            comment="The empty share of the mean of three spheres that span the principal axes.",
        ),
        sa.Column(
            "modularity",
            sa.Double(),
            nullable=True,
            comment="The best modularity of the k-means partitions into 2 to 15 clusters.",
        ),
        sa.Column(
            "mean_closeness",
            sa.Double(),
            nullable=True,
            comment="The mean over vertices of Σ 2^−distance, over the number of vertices.",
        ),
        sa.Column("mean_degree", sa.Double(), nullable=True, comment="The mean degree."),
        sa.Column(
            "clustering_coefficient",
            sa.Double(),
            nullable=True,
            comment="The share of connected triples that are closed.",
        ),
        sa.Column(
            "energy",
            sa.Double(),
            nullable=True,
            comment="The sum of the magnitudes of the adjacency matrix's eigenvalues.",
        ),
        sa.Column(
            "laplacian_energy",
            sa.Double(),
            nullable=True,
            comment="The sum of the Laplacian's eigenvalues' distances from the mean degree.",
        ),
        sa.Column("heat_trace", sa.Double(), nullable=True, comment="The trace of the heat kernel at time 5."),
        sa.Column(
            "heat_content_invariant",
            sa.Double(),
            nullable=True,
            comment="The magnitude of the first heat content invariant.",
        ),
        sa.Column(
            "ambiguity",
            sa.Double(),
            nullable=True,
            comment="The least fuzzy entropy of those partitions: 0 for a regular graph, and at most 1.",
        ),
        sa.Column(
            "walk_entropy",
            sa.Double(),
            nullable=True,
            comment="The order-2 Rényi entropy of a random walk's stationary distribution, in bits.",
        ),
        sa.Column(
            "fractal_dimension",
            sa.Double(),
            nullable=True,
            comment="The exponent with which mass grows around the centre. Null for a few residues.",
        ),
        sa.Column(
            "chain_ids", postgresql.ARRAY(sa.Text()), nullable=False, comment="The chains that were taken together."
        ),
        sa.Column(
            "reason", sa.Text(), nullable=True, comment="Why the features are null, if they could not be computed."
        ),
        sa.Column("features_version", sa.Text(), nullable=False, comment="The version of the code that computed them."),
        sa.Column("input_checksum", sa.Text(), nullable=False, comment="A SHA-256 of those chains' checksums."),
        sa.ForeignKeyConstraint(
            ["entry_id"], ["entry.entry_id"], name=op.f("entry_graph_feature_set_entry_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("entry_id", name=op.f("entry_graph_feature_set_pkey")),
        comment="The 15 graph features of an entry's chains together.",
    )
    op.create_table(
        "solubility_label",
        sa.Column("source", sa.Text(collation="C"), nullable=False, comment="The name of the measurements."),
        sa.Column("line", sa.Integer(), nullable=False, comment="The row's line in its file."),
        sa.Column("value", sa.Double(), nullable=False, comment="The value as given."),
        sa.Column("unit", sa.Text(), nullable=False, comment="percent or fraction."),
        sa.Column("name", sa.Text(), nullable=True, comment="The gene's or the protein's name."),
        sa.Column("structure", sa.Text(collation="C"), nullable=True, comment="A chain's id, or an entry's."),
        sa.Column("accession", sa.Text(collation="C"), nullable=True, comment="A UniProt accession."),
        sa.Column("b_number", sa.Text(collation="C"), nullable=True, comment="An E. coli locus, such as b0003."),
        sa.Column(
            "protein", sa.Text(collation="C"), nullable=True, comment="That accession, or else the B number's only one."
        ),
        sa.Column("sequence", sa.Text(), nullable=True, comment="The sequence."),
        sa.Column("sequence_key", sa.BigInteger(), nullable=True, comment="As in the chains that have that sequence."),
        sa.CheckConstraint("unit IN ('percent', 'fraction')", name=op.f("solubility_label_known_unit")),
        sa.CheckConstraint("value >= 0", name=op.f("solubility_label_not_negative")),
        sa.ForeignKeyConstraint(
            ["source"], ["label_set.source"], name=op.f("solubility_label_source_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("source", "line", name=op.f("solubility_label_pkey")),
        comment="A measured solubility, with the names that its row gave the protein.",
    )
    op.create_index(op.f("solubility_label_protein_idx"), "solubility_label", ["protein"])
    op.create_index(op.f("solubility_label_sequence_key_idx"), "solubility_label", ["sequence_key"])
    op.create_index(op.f("solubility_label_structure_idx"), "solubility_label", ["structure"])
    op.create_table(
        "solubility_prediction",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column(
            "predicted",
            sa.Double(),
            nullable=False,
            comment="The predicted share that stays in solution in eSOL's assay, from 0 to 1.",
        ),
        sa.Column("predicted_low", sa.Double(), nullable=False, comment="The low end of its 90% interval."),
        sa.Column("predicted_high", sa.Double(), nullable=False, comment="The high end of its 90% interval."),
        sa.Column(
            "eocc_membership",
            sa.Double(),
            nullable=True,
            comment="EOCC's soft decision, from 0 to 1. Null with no side chains.",
        ),
        sa.Column(
            "eocc_soluble",
            sa.Boolean(),
            nullable=True,
            comment="EOCC's hard decision: whether the chain is like the very soluble ones.",
        ),
        sa.Column(
            "drivers",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="The five properties that move the prediction most, and how far.",
        ),
        sa.Column(
            "model_version",
            sa.Text(),
            nullable=False,
            comment="The version of the features, with the model's checksum.",
        ),
        sa.Column(
            "input_checksum",
            sa.Text(),
            nullable=False,
            comment="The checksum of the chain that this was computed from.",
        ),
        sa.CheckConstraint(
            "predicted BETWEEN predicted_low AND predicted_high AND predicted_low >= 0 AND predicted_high <= 1",
            name=op.f("solubility_prediction_in_range"),
        ),
        sa.ForeignKeyConstraint(
            ["chain_id"], ["chain.chain_id"], name=op.f("solubility_prediction_chain_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("chain_id", name=op.f("solubility_prediction_pkey")),
        comment="What the solubility model says of a chain.",
    )
    op.create_table(
        "graph_feature_set",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column("num_vertices", sa.Integer(), nullable=False, comment="Number of residues."),
        sa.Column(
            "num_edges",
            sa.Integer(),
            nullable=False,
            comment="Number of residue pairs whose centres of mass are 4 to 8 Å apart.",
        ),
        sa.Column("num_chains", sa.Integer(), nullable=False, comment="Number of chains."),
        sa.Column(
            "gyration_radius",
            sa.Double(),
            nullable=False,
            comment="The residues' radius of gyration over √2, as in the paper, in Å.",
        ),
        sa.Column(
            "porosity",
            sa.Double(),
            nullable=False,
            comment="The empty share of the mean of three spheres that span the principal axes.",
        ),
        sa.Column(
            "modularity",
            sa.Double(),
            nullable=False,
            comment="The best modularity of the k-means partitions into 2 to 15 clusters.",
        ),
        sa.Column(
            "mean_closeness",
            sa.Double(),
            nullable=False,
            comment="The mean over vertices of Σ 2^−distance, over the number of vertices.",
        ),
        sa.Column("mean_degree", sa.Double(), nullable=False, comment="The mean degree."),
        sa.Column(
            "clustering_coefficient",
            sa.Double(),
            nullable=False,
            comment="The share of connected triples that are closed.",
        ),
        sa.Column(
            "energy",
            sa.Double(),
            nullable=False,
            comment="The sum of the magnitudes of the adjacency matrix's eigenvalues.",
        ),
        sa.Column(
            "laplacian_energy",
            sa.Double(),
            nullable=False,
            comment="The sum of the Laplacian's eigenvalues' distances from the mean degree.",
        ),
        sa.Column("heat_trace", sa.Double(), nullable=False, comment="The trace of the heat kernel at time 5."),
        sa.Column(
            "heat_content_invariant",
            sa.Double(),
            nullable=False,
            comment="The magnitude of the first heat content invariant.",
        ),
        sa.Column(
            "ambiguity",
            sa.Double(),
            nullable=False,
            comment="The least fuzzy entropy of those partitions: 0 for a regular graph, and at most 1.",
        ),
        sa.Column(
            "walk_entropy",
            sa.Double(),
            nullable=False,
            comment="The order-2 Rényi entropy of a random walk's stationary distribution, in bits.",
        ),
        sa.Column(
            "fractal_dimension",
            sa.Double(),
            nullable=True,
            comment="The exponent with which mass grows around the centre. Null for a few residues.",
        ),
        sa.ForeignKeyConstraint(
            ["chain_id"],
            ["solubility_prediction.chain_id"],
            name=op.f("graph_feature_set_chain_id_fkey"),
            ondelete="CASCADE",
        ),
        sa.PrimaryKeyConstraint("chain_id", name=op.f("graph_feature_set_pkey")),
        comment="A chain's 15 graph features. Its prediction has their version and input checksum.",
    )
