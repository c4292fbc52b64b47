"""A check that each write transaction makes first, whichever code opens it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_CHECKS: ContextVar[list[Callable[[], None]] | None] = ContextVar("fence", default=None)


@contextmanager
def fenced(check: Callable[[], None]) -> Iterator[None]:
    """`check` raises to refuse. A thread that copied the context is free once the block is over."""
    token = _CHECKS.set(checks := [check])
    try:
        yield
    finally:
        checks.clear()
        _CHECKS.reset(token)


def check() -> None:
    # Over a copy, since the thread that set the fence may clear it meanwhile.
    for each in [*(_CHECKS.get() or ())]:
        each()
