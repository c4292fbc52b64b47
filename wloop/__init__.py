"""Coding agents propose, a person approves, and it is published once.

The public API is `wloop.hookimpl`, `wloop.api`, `wloop.hookspecs` and, for tests, `wloop.testing`.
All else is private.
"""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from wloop.hookspecs import hookimpl

__all__ = ["hookimpl"]


def __getattr__(name: str) -> object:
    # Every command imports this package, and most of them never need pluggy.
    if name == "hookimpl":
        from wloop.hookspecs import hookimpl

        return hookimpl
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
