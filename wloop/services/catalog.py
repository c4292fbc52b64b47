"""The action catalog, for every surface."""

from collections.abc import Collection
from functools import lru_cache
from typing import TYPE_CHECKING

import sqlalchemy as sa

from wloop.api import Reading, Unit
from wloop.board.actions import Catalog
from wloop.board.catalog import Board
from wloop.board.doings import doings_at
from wloop.board.explaining import Explanation, explain
from wloop.board.inventory import tracking_of
from wloop.board.originals import manifest_path
from wloop.board.rows import Row, row_of
from wloop.jobs.stored import stored_reading
from wloop.lang.problems import Problem
from wloop.profile.intent import Intent
from wloop.profile.locales import system_language
from wloop.services.declared import Declared
from wloop.store.schema import units

if TYPE_CHECKING:
    from wloop.services.engine import Engine


def catalog_problems(declared: Declared) -> list[Problem]:
    """Those of actions.toml and of the translations."""
    return Board(declared.profile, declared.registry).problems


def language(declared: Declared) -> str:
    return declared.config.settings.ui.locale or system_language()


def row(engine: "Engine", unit: Unit, reading: Reading) -> Row:
    provider = engine.declared.registry.provider(unit.provider)
    tracking, doings = engine.inventory.tracking(unit), doings_at(engine.drafts, [str(unit)])
    profile = engine.declared.profile
    return row_of(engine.store, profile, provider, unit, reading, tracking, doings[str(unit)])


def stored_rows(engine: "Engine", ids: Collection[str]) -> dict[str, Row]:
    """Those of these units that can be told as they were last read."""
    if not ids:
        return {}
    store, declared, found = engine.store, engine.declared, {}
    doings, pauses = doings_at(engine.drafts, ids), engine.pauses.current()
    columns = (column for column in units.c if column.name != "seen")
    for stored in store.rows(sa.select(*columns).where(units.c.id.in_(list(ids)))):
        provider = declared.registry.providers.get(stored.provider)
        if provider and (reading := stored_reading(provider, stored)):
            unit = Unit(stored.provider, stored.key)
            tracking = tracking_of(unit, stored, pauses)
            found[stored.id] = row_of(
                store, declared.profile, provider, unit, reading, tracking, doings[stored.id]
            )
    return found


def catalog(declared: Declared, row: Row, *, locale: str = "") -> Catalog:
    """With no locale, nothing is translated."""
    return board(declared).catalog(row, locale=locale)


def explained(declared: Declared, intent: Intent, row: Row, *, locale: str = "") -> Explanation:
    translations, path = board(declared).translations, manifest_path(intent.name)
    return explain(intent, row, lambda key: translations.get(path, key, locale))


@lru_cache(maxsize=1)
def board(declared: Declared) -> Board:
    return Board(declared.profile, declared.registry)


def require_offered(engine: "Engine", intent: Intent, unit: Unit, reading: Reading) -> None:
    """Refuse a turn as its row would. One that no row offers to the CLI can always be run."""
    if intent.has_row and intent.manifest.action and "cli" in intent.manifest.action.surfaces:
        catalog(engine.declared, row(engine, unit, reading)).request(intent.name)
