"""What a plugin receives from wloop, and what it gives to the command line."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, TypeVar

from pydantic import BaseModel, JsonValue

from wloop.api.units import Checkout

Settings = TypeVar("Settings", bound=BaseModel)


class Host(Hashable, Protocol):
    """One plugin's view of wloop. wloop implements it and may add methods; plugins only call."""

    def config(self, model: type[Settings]) -> Settings:
        """The plugin's table of config.toml, as the model that `wloop_config` returned."""

    def secret(self, name: str) -> str:
        """The secret in this environment variable, or an empty string."""

    def now(self) -> datetime:
        """The time, in UTC."""

    def document(self, key: str) -> JsonValue:
        """One of the plugin's own JSON documents, or None."""

    def save_document(self, key: str, value: JsonValue) -> None:
        """Store a document. Inside an effect, it commits with what caused the effect."""

    def git(self, checkout: Checkout, *args: str) -> str:
        """Run git on wloop's own bare copy of a fetched checkout, which no agent can write."""


@dataclass(frozen=True, kw_only=True)
class Command:
    """A top-level command."""

    name: str
    summary: str
    load: Callable[[], Callable[..., None]]
    """Returns a function whose parameters typer can read. Import heavy modules in here."""


@dataclass(frozen=True, kw_only=True)
class Check:
    """One line of `wloop doctor`."""

    name: str
    detail: str
    fix: str = ""
    """What to do about it. A check with no fix has passed."""
    required: bool = True
    """False when wloop works without the fix, only less well."""
