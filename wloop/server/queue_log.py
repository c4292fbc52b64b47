"""Puts what DBOS logs into the journal. A database that fails is one line, and no traceback."""

import logging
import threading
import time

import sqlalchemy as sa

from wloop.server.journal import Journal

REPEAT_SECONDS = 60.0


class QueueLog(logging.Handler):
    """Make it before DBOS, which prints for itself only if its logger has no handler."""

    def __init__(self, journal: Journal) -> None:
        super().__init__()
        self._journal = journal
        self._said, self._until, self._saying = "", 0.0, threading.Lock()
        logger = logging.getLogger("dbos")
        logger.handlers, logger.propagate = [self], False

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        if isinstance(error, sa.exc.DBAPIError):
            self.database_failed(error)
        else:
            self._say(record.getMessage().partition("\n")[0], error)

    def database_failed(self, error: sa.exc.DBAPIError) -> None:
        reason = str(error.orig).partition("\n")[0]
        self._say(f"their database failed: {reason}; jobs go on once it works again")

    def _say(self, note: str, error: BaseException | None = None) -> None:
        """Each job meets the same full disk."""
        with self._saying:
            if note == self._said and time.monotonic() < self._until:
                return
            self._said, self._until = note, time.monotonic() + REPEAT_SECONDS
        self._journal.note("daemon.trouble", "queues", note, error)
