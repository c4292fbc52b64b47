"""What a unit's row keeps of its last reading."""

from typing import Any

from pydantic import ValidationError

from wloop.api import Provider, Reading, Standing
from wloop.store.database import Row

_READING = "_reading"
"""The column of facts holds, under this key, the fields of a reading that have no column.

No field of a pydantic model can have this name. Only this module reads or writes the key.
"""


def facts_to_store(reading: Reading) -> dict[str, Any]:
    ours = {"yours": reading.yours, "ref": reading.ref, "short": reading.short}
    return {**reading.facts.model_dump(mode="json"), _READING: ours}


def stored_facts(row: Row) -> dict[str, Any]:
    return {name: value for name, value in (row.facts or {}).items() if name != _READING}


def stored_short_name(row: Row) -> str:
    return str((row.facts or {}).get(_READING, {}).get("short") or "")


def stored_reading(provider: Provider, row: Row) -> Reading | None:
    """Without its contents. None if another version of its plugin stored it."""
    try:
        facts = provider.facts.model_validate(stored_facts(row), strict=False)
    except ValidationError:
        return None
    return Reading(
        title=row.title,
        url=row.url,
        basis=row.basis,
        facts=facts,
        open=row.open is not False,
        standing=Standing(kind=row.kind or "", reason=row.reason or ""),
        **row.facts.get(_READING, {}),
    )
