"""What a unit is called where a person reads it."""

from wloop.jobs.stored import stored_short_name
from wloop.services.engine import Engine
from wloop.store.schema import units


def label_of(engine: Engine, unit: str | None) -> str:
    """Its provider's short name for it, such as "#releases thread", or else its key."""
    row = engine.store.row(units, id=unit) if unit else None
    short = stored_short_name(row) if row else ""
    return short or (unit or "").partition(":")[2]
