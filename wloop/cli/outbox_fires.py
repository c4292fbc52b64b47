"""Finds the fires in the outbox."""

import re
from typing import TYPE_CHECKING, Any

from wloop.api import Refused

if TYPE_CHECKING:
    from wloop.automations.fires import Fire
    from wloop.services.engine import Engine


def held_fires(engine: "Engine", ever: bool) -> list[dict[str, Any]]:
    """Oldest first. An outbox that has none does not pay for loading what they need."""
    from wloop.store.schema import fires

    held = fires.c.gate.is_not(None) if ever else fires.c.state == "held"
    if not engine.store.rows(fires.select().where(held).limit(1)):
        return []
    from wloop.automations.fires import Fires
    from wloop.cli.views.fire import outbox_json

    return [outbox_json(engine, it) for it in reversed(Fires(engine.store).find(held))]


def fire_named(engine: "Engine", text: str) -> "Fire | None":
    """The fire whose id starts like this. One that is over yields to a draft's."""
    from wloop.store.database import id_starts
    from wloop.store.schema import drafts, fires

    if not re.fullmatch("[0-9a-f]+", start := text.strip()):
        return None
    rows = engine.store.rows
    found = rows(fires.select().where(id_starts(fires, start)).limit(100))
    waiting = [it for it in found if it.state in ("held", "queued")]
    if found and rows(drafts.select().where(id_starts(drafts, start)).limit(1)):
        if waiting:
            raise Refused("ambiguous", f"both a draft and a fire start with {start}")
        return None
    if not found:
        return None
    from wloop.automations.fires import Fires

    return Fires(engine.store).get(start)
