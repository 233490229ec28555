"""Add curation"""

import sqlalchemy as sa
from alembic import op
from sqlalchemy.dialects import postgresql

revision = "0006"
down_revision = "0005"


def upgrade() -> None:
    op.create_table(
        "account",
        sa.Column("account_id", sa.Integer(), sa.Identity(), nullable=False, comment="The user."),
        sa.Column(
            "name", sa.Text(), nullable=False, comment="The name that they sign in with, and that their verdicts show."
        ),
        sa.Column(
            "password_hash", sa.Text(), nullable=True, comment="A salted scrypt hash. Null until a password is set."
        ),
        sa.Column(
            "is_active",
            sa.Boolean(),
            server_default="true",
            nullable=False,
            comment="False once the user is removed. Their verdicts stay.",
        ),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When they were added.",
        ),
        sa.PrimaryKeyConstraint("account_id", name=op.f("account_pkey")),
        comment="A user of the web service.",
    )
    op.create_index("account_one_name", "account", [sa.literal_column("lower(name)")], unique=True)
    op.create_table(
        "case_tally",
        sa.Column("method", sa.Text(collation="C"), nullable=False, comment="As in the cases."),
        sa.Column("reference", sa.Text(collation="C"), nullable=False, comment="As in the cases."),
        sa.Column(
            "superfamily", sa.Text(collation="C"), nullable=False, comment="A superfamily, or empty for all chains."
        ),
        sa.Column("kind", sa.Text(collation="C"), nullable=False, comment="As in the cases."),
        sa.Column("method_domains", sa.SmallInteger(), nullable=False, comment="As in the cases."),
        sa.Column("reference_domains", sa.SmallInteger(), nullable=False, comment="As in the cases."),
        sa.Column("chains", sa.Integer(), nullable=False, comment="The number of cases."),
        sa.PrimaryKeyConstraint(
            "method",
            "reference",
            "superfamily",
            "kind",
            "method_domains",
            "reference_domains",
            name=op.f("case_tally_pkey"),
        ),
        comment="How many cases there are of each sort, so that no page has to count them.",
    )
    op.create_index("case_tally_by_superfamily", "case_tally", ["superfamily"])
    op.create_table(
        "secret",
        sa.Column("name", sa.Text(), nullable=False, comment="What it is for."),
        sa.Column("value", sa.Text(), nullable=False, comment="The value."),
        sa.PrimaryKeyConstraint("name", name=op.f("secret_pkey")),
        comment="A random value that is made on first use.",
    )
    op.create_table(
        "sequence",
        sa.Column("sequence_key", sa.BigInteger(), autoincrement=False, nullable=False, comment="As in its chains."),
        sa.Column("residues", sa.Text(collation="C"), nullable=False, comment="The sequence."),
        sa.PrimaryKeyConstraint("sequence_key", name=op.f("sequence_pkey")),
        comment="Each distinct sequence, for searching.",
    )
    op.create_table(
        "credential",
        sa.Column("credential_id", sa.Integer(), sa.Identity(), nullable=False, comment="The credential."),
        sa.Column("account_id", sa.Integer(), nullable=False, comment="The user."),
        sa.Column(
            "kind",
            sa.Text(),
            nullable=False,
            comment="link (to sign in once), session (of a browser) or token (for the API).",
        ),
        sa.Column("digest", sa.Text(), nullable=False, comment="The secret's SHA-256."),
        sa.Column("label", sa.Text(), server_default="", nullable=False, comment="What a token is for."),
        sa.Column(
            "created_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was issued.",
        ),
        sa.Column("expires_at", sa.DateTime(timezone=True), nullable=True, comment="When it lapses. Null for a token."),
        sa.CheckConstraint("kind IN ('link', 'session', 'token')", name=op.f("credential_known_kind")),
        sa.ForeignKeyConstraint(["account_id"], ["account.account_id"], name=op.f("credential_account_id_fkey")),
        sa.PrimaryKeyConstraint("credential_id", name=op.f("credential_pkey")),
        sa.UniqueConstraint("digest", name=op.f("credential_digest_key")),
        comment="A random secret that stands for a user.",
    )
    op.create_index(op.f("credential_account_id_idx"), "credential", ["account_id"])
    op.create_table(
        "saved_query",
        sa.Column("query_id", sa.Integer(), sa.Identity(), nullable=False, comment="The query."),
        sa.Column("account_id", sa.Integer(), nullable=False, comment="Its owner."),
        sa.Column("name", sa.Text(), nullable=False, comment="Its name."),
        sa.Column("sql", sa.Text(), nullable=False, comment="Its text."),
        sa.Column(
            "saved_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was saved.",
        ),
        sa.ForeignKeyConstraint(["account_id"], ["account.account_id"], name=op.f("saved_query_account_id_fkey")),
        sa.PrimaryKeyConstraint("query_id", name=op.f("saved_query_pkey")),
        sa.UniqueConstraint("account_id", "name", name=op.f("saved_query_account_id_name_key")),
        comment="A query that a user keeps in the console.",
    )
    op.create_table(
        "submission",
        sa.Column(
            "submission_id",
            sa.Uuid(),
            server_default=sa.text("gen_random_uuid()"),
            nullable=False,
            comment="The submission.",
        ),
        sa.Column("account_id", sa.Integer(), nullable=False, comment="Who submitted it."),
        sa.Column("file_name", sa.Text(), nullable=True, comment="An upload's name."),
        sa.Column("contents", sa.LargeBinary(), nullable=True, comment="An upload's bytes, until it is finished."),
        sa.Column(
            "parameters",
            postgresql.JSONB(none_as_null=True, astext_type=sa.Text()),
            nullable=True,
            comment="A rerun's departures from KluDo's defaults.",
        ),
        sa.Column(
            "chain_ids",
            postgresql.ARRAY(sa.Text()),
            server_default="{}",
            nullable=False,
            comment="Its chains, once they are known.",
        ),
        sa.Column(
            "state",
            sa.Text(),
            server_default="waiting",
            nullable=False,
            comment="waiting, reading, cutting, done or failed.",
        ),
        sa.Column(
            "problems",
            postgresql.ARRAY(sa.Text()),
            server_default="{}",
            nullable=False,
            comment="What went wrong, for the whole or a chain.",
        ),
        sa.Column(
            "attempts", sa.Integer(), server_default="0", nullable=False, comment="How often work on it has begun."
        ),
        sa.Column(
            "submitted_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was submitted.",
        ),
        sa.Column("finished_at", sa.DateTime(timezone=True), nullable=True, comment="When it was done, or failed."),
        sa.CheckConstraint(
            "state IN ('waiting', 'reading', 'cutting', 'done', 'failed')", name=op.f("submission_known_state")
        ),
        sa.CheckConstraint("(file_name IS NULL) <> (parameters IS NULL)", name=op.f("submission_upload_or_rerun")),
        sa.ForeignKeyConstraint(["account_id"], ["account.account_id"], name=op.f("submission_account_id_fkey")),
        sa.PrimaryKeyConstraint("submission_id", name=op.f("submission_pkey")),
        comment="An upload, or a rerun of a chain with other parameters.",
    )
    op.create_index(op.f("submission_account_id_idx"), "submission", ["account_id"])
    op.create_index(
        "submission_unfinished", "submission", ["submitted_at"], postgresql_where=sa.text("finished_at IS NULL")
    )
    op.create_table(
        "outdated_cases",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.ForeignKeyConstraint(
            ["chain_id"], ["chain.chain_id"], name=op.f("outdated_cases_chain_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("chain_id", name=op.f("outdated_cases_pkey")),
        comment="The chains whose cases a migration has left to be worked out.",
    )
    op.create_table(
        "review_case",
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column(
            "method",
            sa.Text(collation="C"),
            nullable=False,
            comment="The source that is judged: a method, a tool or a reference.",
        ),
        sa.Column(
            "reference",
            sa.Text(collation="C"),
            nullable=False,
            comment="The source that it is held to. This may also be scop_or_cath or verdict.",
        ),
        sa.Column(
            "kind", sa.Text(collation="C"), nullable=False, comment="correct, overcut, undercut, boundary or other."
        ),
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
            "sequence_key", sa.BigInteger(), nullable=False, comment="The same for chains with identical sequences."
        ),
        sa.Column(
            "place",
            sa.Integer(),
            nullable=False,
            comment="Its rank in the queue: by evidence, score and overlap, with agreements last.",
        ),
        sa.Column("length", sa.Integer(), nullable=False, comment="The chain's number of residues."),
        sa.Column(
            "boundary_shift",
            sa.Integer(),
            nullable=True,
            comment="The longest run of residues in the wrong domain. Null where the domain counts differ.",
        ),
        sa.Column("method_domains", sa.SmallInteger(), nullable=False, comment="The method's number of domains."),
        sa.Column("reference_domains", sa.SmallInteger(), nullable=False, comment="The reference's number of domains."),
        sa.Column(
            "evidence",
            sa.SmallInteger(),
            nullable=False,
            comment="How strongly the other sources suggest that the reference is wrong.",
        ),
        sa.Column(
            "alternative_matches",
            sa.Boolean(),
            nullable=False,
            comment="Whether an alternative of the method agrees with the reference.",
        ),
        sa.Column(
            "references_differ", sa.Boolean(), nullable=False, comment="Whether two of the chain's references disagree."
        ),
        sa.Column(
            "review",
            sa.Text(collation="C"),
            nullable=False,
            comment="none, the verdict's decision, or changed if its basis has changed.",
        ),
        sa.Column(
            "superfamilies",
            postgresql.ARRAY(sa.Text(collation="C")),
            nullable=False,
            comment="The superfamilies of the chain's domains.",
        ),
        sa.CheckConstraint(
            "kind IN ('correct', 'overcut', 'undercut', 'boundary', 'other')", name=op.f("review_case_known_kind")
        ),
        sa.ForeignKeyConstraint(
            ["chain_id"], ["chain.chain_id"], name=op.f("review_case_chain_id_fkey"), ondelete="CASCADE"
        ),
        sa.PrimaryKeyConstraint("chain_id", "method", "reference", name=op.f("review_case_pkey")),
        comment="One source's chopping of a chain against another's.",
    )
    op.create_index(
        "review_case_by_alternative",
        "review_case",
        ["method", "reference", "place"],
        postgresql_where=sa.text("alternative_matches"),
    )
    op.create_index(
        "review_case_by_domains", "review_case", ["method", "reference", "reference_domains", "method_domains"]
    )
    op.create_index("review_case_by_length", "review_case", ["method", "reference", "length"])
    op.create_index(
        "review_case_by_review",
        "review_case",
        ["method", "reference", "review"],
        postgresql_where=sa.text("review <> 'none'"),
    )
    op.create_index("review_case_by_sequence", "review_case", ["sequence_key", "method", "reference", "place"])
    op.create_index("review_case_by_shift", "review_case", ["method", "reference", "boundary_shift"])
    op.create_index("review_case_by_superfamily", "review_case", ["superfamilies"], postgresql_using="gin")
    op.create_index(
        "review_case_order",
        "review_case",
        ["method", "reference", "place", "sequence_key", "chain_id"],
        postgresql_include=[
            "kind",
            "boundary_shift",
            "method_domains",
            "reference_domains",
            "length",
            "alternative_matches",
            "references_differ",
            "review",
            "superfamilies",
        ],
    )
    op.create_table(
        "verdict",
        sa.Column(
            "verdict_id", sa.BigInteger(), sa.Identity(), nullable=False, comment="The verdict, numbered in order."
        ),
        sa.Column("chain_id", sa.Text(collation="C"), nullable=False, comment="The chain."),
        sa.Column(
            "decision",
            sa.Text(),
            nullable=False,
            comment="accepted, edited, fragment, unpacked, ambiguous, or withdrawn for none.",
        ),
        sa.Column("source", sa.Text(), nullable=True, comment="Whose chopping was accepted."),
        sa.Column(
            "num_domains",
            sa.Integer(),
            nullable=True,
            comment="The number of domains, where it was accepted or edited.",
        ),
        sa.Column("chopping", sa.Text(), nullable=True, comment="Those domains' author labels, in TED notation."),
        sa.Column(
            "domains",
            postgresql.ARRAY(postgresql.INT4MULTIRANGE()),
            nullable=True,
            comment="Each domain's residue positions at the time, counted from 1.",
        ),
        sa.Column("note", sa.Text(), nullable=False, comment="The curator's note."),
        sa.Column("account_id", sa.Integer(), nullable=False, comment="The curator."),
        sa.Column(
            "decided_at",
            sa.DateTime(timezone=True),
            server_default=sa.text("now()"),
            nullable=False,
            comment="When it was recorded.",
        ),
        sa.Column(
            "copied_from",
            sa.Text(collation="C"),
            nullable=True,
            comment="The identical chain that the curator saw. Null for this one.",
        ),
        sa.Column("input_checksum", sa.Text(), nullable=False, comment="The chain's checksum at the time."),
        sa.Column(
            "basis",
            postgresql.JSONB(astext_type=sa.Text()),
            nullable=False,
            comment="Each source's chopping of the chain at the time.",
        ),
        sa.Column("is_current", sa.Boolean(), nullable=False, comment="Whether it is the chain's latest."),
        sa.CheckConstraint(
            "(domains IS NOT NULL) = (decision IN ('accepted', 'edited'))", name=op.f("verdict_domains_fit_decision")
        ),
        sa.CheckConstraint("(source IS NOT NULL) = (decision = 'accepted')", name=op.f("verdict_source_fits_decision")),
        sa.CheckConstraint(
            "decision IN ('accepted', 'edited', 'fragment', 'unpacked', 'ambiguous', 'withdrawn')",
            name=op.f("verdict_known_decision"),
        ),
        sa.ForeignKeyConstraint(["account_id"], ["account.account_id"], name=op.f("verdict_account_id_fkey")),
        sa.ForeignKeyConstraint(["chain_id"], ["chain.chain_id"], name=op.f("verdict_chain_id_fkey")),
        sa.PrimaryKeyConstraint("verdict_id", name=op.f("verdict_pkey")),
        comment="A curator's decision on a chain. A later one takes its place, and both are kept.",
    )
    op.create_index(op.f("verdict_chain_id_idx"), "verdict", ["chain_id"])
    op.create_index("verdict_one_current", "verdict", ["chain_id"], unique=True, postgresql_where=sa.text("is_current"))
    op.add_column(
        "chain", sa.Column("sequence_key", sa.BigInteger(), comment="The first 64 bits of the sequence's MD5.")
    )
    # Changing the type fills the column in one pass, and leaves no dead rows.
    key = "('x' || left(md5(sequence), 16))::bit(64)::bigint"
    op.alter_column("chain", "sequence_key", type_=sa.BigInteger(), nullable=False, postgresql_using=key)
    op.execute("INSERT INTO sequence SELECT DISTINCT ON (sequence_key) sequence_key, sequence FROM chain")
    op.create_index(op.f("chain_sequence_key_idx"), "chain", ["sequence_key"])
    op.create_index(
        "entry_by_word",
        "entry",
        [
            sa.literal_column(
                "to_tsvector('english', regexp_replace((entry_id || ' ') || left(coalesce(title, ''), 2000), '\\W|_', ' ', 'g'))"
            )
        ],
        postgresql_using="gin",
    )
    op.add_column(
        "run",
        sa.Column("new_chains", sa.Integer(), server_default="0", nullable=False, comment="How many chains it added."),
    )
    op.alter_column(
        "run",
        "command",
        existing_type=sa.TEXT(),
        comment="ingest, sync, retry, upload or rerun.",
        existing_comment="ingest, sync or retry.",
        existing_nullable=False,
        existing_server_default=sa.text("'ingest'::text"),
    )
    op.create_index(
        "sequence_by_seed",
        "sequence",
        [sa.literal_column("string_to_array(regexp_replace(residues, '(.{8})', '\\1 ', 'g'), ' ')")],
        postgresql_using="gin",
        postgresql_with={"fastupdate": "off"},
    )
    op.execute(
        "UPDATE run SET new_chains = read.count FROM (SELECT run_id, count(*) FROM chain GROUP BY 1) AS read WHERE read.run_id = run.run_id"
    )
    op.execute("INSERT INTO outdated_cases SELECT chain_id FROM chain")
    op.execute("ANALYZE chain, outdated_cases")
