"""What the runs of workflows wait for and cause, and the daemon's timers."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"


def upgrade() -> None:
    columns: list[tuple[str, str, sa.types.TypeEngine[Any]]] = [
        ("runs", "key", sa.Text()),
        ("runs", "note", sa.Text()),
        ("runs", "gate", sa.Text()),
        ("runs", "applied_by", sa.Text()),
        ("runs", "marks", sa.JSON()),
        ("runs", "began_at", sa.DateTime()),
        ("steps", "note", sa.Text()),
        ("drafts", "run", sa.Text()),
        ("drafts", "purpose", sa.Text()),
        ("drafts", "about", sa.JSON()),
        ("gates", "run", sa.Text()),
        ("gates", "window_seconds", sa.Double()),
        ("events", "run", sa.Text()),
        ("units", "settled", sa.Boolean()),
        ("sources", "backlog", sa.JSON()),
    ]
    for table, name, kind in columns:
        op.add_column(f"wloop_{table}", sa.Column(name, kind))
    for table, name in [("drafts", "run"), ("gates", "run"), ("turns", "origin")]:
        op.create_index(f"ix_wloop_{table}_{name}", f"wloop_{table}", [name])
    op.create_table(
        "wloop_timers",
        sa.Column("name", sa.Text(), nullable=False),
        sa.Column("due_at", sa.DateTime()),
        sa.Column("value", sa.JSON()),
        sa.PrimaryKeyConstraint("name", name="pk_wloop_timers"),
    )
