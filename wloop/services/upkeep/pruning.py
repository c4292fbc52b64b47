"""Removes the old rows and then the old files, and logs how many."""

from collections.abc import Mapping
from datetime import timedelta

from wloop.services.engine import Engine
from wloop.services.upkeep.old_files import prune_files
from wloop.services.upkeep.old_rows import prune_rows


def prune(engine: Engine, age: timedelta, actor: str, *, dry_run: bool) -> dict[str, int]:
    """How many of each kind were removed, or would be."""
    store, before = engine.store, engine.store.clock.now() - age
    removed = prune_rows(store, before, dry_run=dry_run)
    removed |= prune_files(engine, before, dry_run=dry_run)
    if not dry_run:
        with store.write():
            store.log("store.pruned", "store", None, actor, note=told(removed))
    return removed


def told(removed: Mapping[str, int]) -> str:
    return ", ".join(f"{name.replace('_', ' ')} {count:,}" for name, count in removed.items())
