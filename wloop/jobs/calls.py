"""Calls into a plugin, which may hang or have a bug."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from contextvars import copy_context
from typing import TypeVar

from wloop.api import Refused
from wloop.lang.text import storable

DEADLINE_SECONDS = 180.0

Result = TypeVar("Result")


class Overdue(Refused):
    """The call is still running, and may yet have its effect."""


def explained(error: BaseException) -> str:
    """An expected failure in its own words, and a bug with its type, fit to be stored."""
    return storable(str(error) if isinstance(error, Refused | OSError) else repr(error))


def call(who: str, work: Callable[[], Result], seconds: float | None = None) -> Result:
    """Run `work` in a thread with a deadline. Whatever goes wrong becomes `Refused`."""
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(work())
        except (Exception, SystemExit) as error:
            future.set_exception(error)

    threading.Thread(target=copy_context().run, args=[run], daemon=True).start()
    seconds = seconds or DEADLINE_SECONDS
    if not wait([future], seconds).done:
        raise Overdue("overdue", f"{who} did not answer in {seconds:g} seconds")
    error = future.exception()
    if error is None or isinstance(error, Refused):
        return future.result()
    detail = " ".join(str(error).split())
    raise Refused("plugin_failed", f"{who} failed: {type(error).__name__}: {detail}") from error
