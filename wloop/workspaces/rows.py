"""What a workspace's row says, without a look inside its directory."""

import os
from dataclasses import asdict

from wloop.api import Changes, Checkout
from wloop.lang.amounts import count
from wloop.store import schema
from wloop.store.database import Row

TABLE = schema.workspaces
# A row's stages. While it is VOID, its directory is being made or deleted and holds no work.
VOID, MADE, SET_UP = "void", "made", "set_up"


def exists(row: Row) -> bool:
    return not row.removed_at and row.stage != VOID and os.path.isdir(row.path)


def last_seen(row: Row) -> Changes:
    """One that a turn has entered since may hold anything."""
    if row.removed_at:
        return Changes()
    seen = row.seen or {"unreadable": True}
    return Changes(**{name: value for name, value in seen.items() if name != "exists"})


def source(row: Row) -> Checkout | None:
    """What it was cloned from, with no credential."""
    return Checkout(**row.source) if row.source else None


def describe(changes: Changes) -> str:
    if changes.unreadable:
        return "files that could not be read"
    counts = {"commit": changes.commits, "modified file": changes.modified}
    counts["new file"] = changes.untracked
    return ", ".join(count(n, noun) for noun, n in counts.items() if n)


def as_seen(row: Row, changes: Changes) -> dict[str, object]:
    """What `last_seen` reads back."""
    return {"exists": exists(row), **asdict(changes)}
