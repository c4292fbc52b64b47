"""The first tables."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    op.create_table(
        "wloop_claims",
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("owner", sa.Text()),
        sa.Column("epoch", sa.Integer(), nullable=False),
        sa.Column("lease_until", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("subject", name="pk_wloop_claims"),
    )
    op.create_index("ix_wloop_claims_owner", "wloop_claims", ["owner"])
    op.create_table(
        "wloop_documents",
        sa.Column("plugin", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("value", sa.JSON()),
        sa.PrimaryKeyConstraint("plugin", "key", name="pk_wloop_documents"),
    )
    op.create_table(
        "wloop_events",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text()),
        sa.Column("actor", sa.Text(), nullable=False),
        sa.Column("data", sa.JSON(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_events"),
    )
    op.create_index("ix_wloop_events_kind", "wloop_events", ["kind"])
    op.create_index("ix_wloop_events_subject", "wloop_events", ["subject"])
    op.create_index("ix_wloop_events_unit", "wloop_events", ["unit"])
    op.create_table(
        "wloop_gates",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("subject", sa.Text(), nullable=False),
        sa.Column("digest", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("decided_at", sa.DateTime()),
        sa.Column("decided_by", sa.Text()),
        sa.Column("decision", sa.JSON()),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_gates"),
    )
    op.create_index("ix_wloop_gates_state", "wloop_gates", ["state"])
    op.create_index("ix_wloop_gates_subject", "wloop_gates", ["subject"])
    op.create_table(
        "wloop_sessions",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("agent", sa.Text(), nullable=False),
        sa.Column("driver", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("home", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_sessions"),
    )
    op.create_table(
        "wloop_units",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("provider", sa.Text(), nullable=False),
        sa.Column("key", sa.Text(), nullable=False),
        sa.Column("title", sa.Text(), nullable=False),
        sa.Column("url", sa.Text(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("facts", sa.JSON(), nullable=False),
        sa.Column("read_at", sa.DateTime(), nullable=False),
        sa.Column("read_error", sa.Text()),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_units"),
    )
    op.create_index("ix_wloop_units_provider", "wloop_units", ["provider"])
    op.create_table(
        "wloop_items",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("fields", sa.JSON(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["unit"], ["wloop_units.id"], name="fk_wloop_items_unit"),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_items"),
    )
    op.create_index("ix_wloop_items_state", "wloop_items", ["state"])
    op.create_index("ix_wloop_items_unit", "wloop_items", ["unit"])
    op.create_table(
        "wloop_links",
        sa.Column("source", sa.Text(), nullable=False),
        sa.Column("target", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["source"], ["wloop_units.id"], name="fk_wloop_links_source"),
        sa.ForeignKeyConstraint(["target"], ["wloop_units.id"], name="fk_wloop_links_target"),
        sa.PrimaryKeyConstraint("source", "target", "kind", name="pk_wloop_links"),
    )
    op.create_table(
        "wloop_runs",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text()),
        sa.Column("design", sa.JSON(), nullable=False),
        sa.Column("input", sa.JSON(), nullable=False),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["unit"], ["wloop_units.id"], name="fk_wloop_runs_unit"),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_runs"),
    )
    op.create_index("ix_wloop_runs_name", "wloop_runs", ["name"])
    op.create_index("ix_wloop_runs_state", "wloop_runs", ["state"])
    op.create_index("ix_wloop_runs_unit", "wloop_runs", ["unit"])
    op.create_table(
        "wloop_workspaces",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text()),
        sa.Column("path", sa.Text(), nullable=False),
        sa.Column("repo", sa.Text()),
        sa.Column("head", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["unit"], ["wloop_units.id"], name="fk_wloop_workspaces_unit"),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_workspaces"),
    )
    op.create_index("ix_wloop_workspaces_unit", "wloop_workspaces", ["unit"])
    op.create_table(
        "wloop_turns",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("origin", sa.Text(), nullable=False),
        sa.Column("session", sa.Text(), nullable=False),
        sa.Column("workspace", sa.Text(), nullable=False),
        sa.Column("tools", sa.JSON(), nullable=False),
        sa.Column("output_schema", sa.JSON()),
        sa.Column("confinement", sa.Text(), nullable=False),
        sa.Column("unit", sa.Text()),
        sa.Column("basis", sa.Text()),
        sa.Column("intent", sa.Text()),
        sa.Column("intent_version", sa.Text()),
        sa.Column("role", sa.Text()),
        sa.Column("inputs", sa.JSON(), nullable=False),
        sa.Column("guidance", sa.Text(), nullable=False),
        sa.Column("instructions", sa.Text(), nullable=False),
        sa.Column("record", sa.JSON()),
        sa.Column("error", sa.Text()),
        sa.Column("started_at", sa.DateTime(), nullable=False),
        sa.Column("ended_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["session"], ["wloop_sessions.id"], name="fk_wloop_turns_session"),
        sa.ForeignKeyConstraint(["unit"], ["wloop_units.id"], name="fk_wloop_turns_unit"),
        sa.ForeignKeyConstraint(
            ["workspace"], ["wloop_workspaces.id"], name="fk_wloop_turns_workspace"
        ),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_turns"),
    )
    op.create_index("ix_wloop_turns_session", "wloop_turns", ["session"])
    op.create_index("ix_wloop_turns_state", "wloop_turns", ["state"])
    op.create_index("ix_wloop_turns_unit", "wloop_turns", ["unit"])
    op.create_index("ix_wloop_turns_workspace", "wloop_turns", ["workspace"])
    op.create_table(
        "wloop_drafts",
        sa.Column("id", sa.Text(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("gate", sa.Text(), nullable=False),
        sa.Column("position", sa.Integer(), nullable=False),
        sa.Column("unit", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text()),
        sa.Column("proposer", sa.Text(), nullable=False),
        sa.Column("delivery", sa.Text(), nullable=False),
        sa.Column("payload", sa.JSON(), nullable=False),
        sa.Column("effects", sa.JSON(), nullable=False),
        sa.Column("basis", sa.Text(), nullable=False),
        sa.Column("receipt", sa.Text(), nullable=False),
        sa.Column("attempt", sa.JSON()),
        sa.Column("over_at", sa.DateTime()),
        sa.Column("posted", sa.JSON()),
        sa.Column("note", sa.Text()),
        sa.Column("created_at", sa.DateTime(), nullable=False),
        sa.Column("updated_at", sa.DateTime(), nullable=False),
        sa.ForeignKeyConstraint(["gate"], ["wloop_gates.id"], name="fk_wloop_drafts_gate"),
        sa.ForeignKeyConstraint(["turn"], ["wloop_turns.id"], name="fk_wloop_drafts_turn"),
        sa.ForeignKeyConstraint(["unit"], ["wloop_units.id"], name="fk_wloop_drafts_unit"),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_drafts"),
    )
    op.create_index("ix_wloop_drafts_gate", "wloop_drafts", ["gate"])
    op.create_index("ix_wloop_drafts_state", "wloop_drafts", ["state"])
    op.create_index("ix_wloop_drafts_turn", "wloop_drafts", ["turn"])
    op.create_index("ix_wloop_drafts_unit", "wloop_drafts", ["unit"])
    op.create_table(
        "wloop_entries",
        sa.Column("id", sa.BigInteger().with_variant(sa.Integer(), "sqlite"), nullable=False),
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("kind", sa.Text(), nullable=False),
        sa.Column("text", sa.Text(), nullable=False),
        sa.ForeignKeyConstraint(["turn"], ["wloop_turns.id"], name="fk_wloop_entries_turn"),
        sa.PrimaryKeyConstraint("id", name="pk_wloop_entries"),
    )
    op.create_index("ix_wloop_entries_turn", "wloop_entries", ["turn"])
    op.create_table(
        "wloop_spend",
        sa.Column("turn", sa.Text(), nullable=False),
        sa.Column("at", sa.DateTime(), nullable=False),
        sa.Column("usd", sa.Double(), nullable=False),
        sa.Column("estimated", sa.Boolean(), nullable=False),
        sa.Column("input_tokens", sa.BigInteger(), nullable=False),
        sa.Column("output_tokens", sa.BigInteger(), nullable=False),
        sa.ForeignKeyConstraint(["turn"], ["wloop_turns.id"], name="fk_wloop_spend_turn"),
        sa.PrimaryKeyConstraint("turn", name="pk_wloop_spend"),
    )
    op.create_index("ix_wloop_spend_at", "wloop_spend", ["at"])
    op.create_table(
        "wloop_steps",
        sa.Column("run", sa.Text(), nullable=False),
        sa.Column("step", sa.Text(), nullable=False),
        sa.Column("attempt", sa.Integer(), nullable=False),
        sa.Column("state", sa.Text(), nullable=False),
        sa.Column("turn", sa.Text()),
        sa.Column("gate", sa.Text()),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("result", sa.JSON()),
        sa.Column("started_at", sa.DateTime()),
        sa.Column("ended_at", sa.DateTime()),
        sa.ForeignKeyConstraint(["gate"], ["wloop_gates.id"], name="fk_wloop_steps_gate"),
        sa.ForeignKeyConstraint(["run"], ["wloop_runs.id"], name="fk_wloop_steps_run"),
        sa.ForeignKeyConstraint(["turn"], ["wloop_turns.id"], name="fk_wloop_steps_turn"),
        sa.PrimaryKeyConstraint("run", "step", "attempt", name="pk_wloop_steps"),
    )
    op.create_index("ix_wloop_steps_gate", "wloop_steps", ["gate"])
    op.create_index("ix_wloop_steps_state", "wloop_steps", ["state"])
    op.create_index("ix_wloop_steps_turn", "wloop_steps", ["turn"])
