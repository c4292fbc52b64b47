"""The action catalog, for every surface."""

from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from wloop.api import Reading, Refused, Unit
from wloop.board.actions import Catalog
from wloop.board.catalog import Board
from wloop.board.rounds import row_facts
from wloop.board.rows import Row, row_of
from wloop.lang.problems import Problem
from wloop.profile.intent import Intent
from wloop.profile.locales import system_language
from wloop.services.declared import Declared

if TYPE_CHECKING:
    from wloop.services.engine import Engine


def catalog_problems(declared: Declared) -> list[Problem]:
    """Those of actions.toml and of the translations."""
    return Board(declared.profile, declared.registry).problems


def language(declared: Declared) -> str:
    return declared.config.settings.ui.locale or system_language()


def row(engine: "Engine", unit: Unit, reading: Reading) -> Row:
    provider = engine.declared.registry.provider(unit.provider)
    found = row_of(provider, unit, reading, engine.drafts, engine.inventory.tracking(unit))
    rounds = row_facts(engine.store, unit, engine.declared.profile)
    return replace(found, facts={**found.facts, **rounds})


def catalog(declared: Declared, row: Row, *, locale: str = "") -> Catalog:
    """With no locale, nothing is translated."""
    return _board(declared).catalog(row, locale=locale)


@lru_cache(maxsize=1)
def _board(declared: Declared) -> Board:
    return Board(declared.profile, declared.registry)


def require_offered(engine: "Engine", intent: Intent, unit: Unit, reading: Reading) -> None:
    """Refuse a turn as its row would. One that no row offers to the CLI can always be run."""
    if intent.has_row and intent.manifest.action and "cli" in intent.manifest.action.surfaces:
        catalog(engine.declared, row(engine, unit, reading)).request(intent.name)


def find_unit(engine: "Engine", text: str) -> Unit:
    """The unit that a key or an address names, whichever provider's it is."""
    if note := engine.declared.missing_provider:
        raise Refused("no_provider", note)
    return engine.providers.find(text)
