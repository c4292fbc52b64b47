"""What the store needs of a database, and which one it gets."""

from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import Protocol

import sqlalchemy as sa

from wloop.store.sqlite import File


class Backend(Protocol):
    name: str
    """For people to read. It has no password."""
    engine: sa.Engine

    def opening(self) -> AbstractContextManager[None]:
        """Held while the store's revision is read and raised."""

    def accept(self, connection: sa.Connection) -> None:
        """Check and prepare a database, once it is known not to be from a newer wloop."""

    def write(self) -> AbstractContextManager[sa.Connection]:
        """A transaction during which nobody else writes."""

    def aside(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that waits for other writers only if the database has no other way."""

    def snapshot(self) -> AbstractContextManager[sa.Connection]:
        """A transaction that only reads, and sees one state throughout."""

    def unhurried(self, connection: sa.Connection) -> AbstractContextManager[None]:
        """Lifts the limit on how long a statement of this transaction may take."""

    def version(self) -> object:
        """A value that changes with each commit of any process."""

    def reason(self, error: Exception) -> str:
        """What went wrong, in one line."""


@lru_cache(maxsize=1)
def backend_at(path: Path, url: str) -> Backend:
    """It keeps compiled statements, for a process that opens the store again for each call."""
    if not url:
        return File(path)
    from wloop.store.postgres.server import Server

    return Server(url)
