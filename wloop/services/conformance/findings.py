"""How a check tells what it found."""

import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Literal

from wloop.api import Refused


@dataclass(frozen=True)
class Finding:
    name: str
    subject: str
    """The plugin, one of its providers, or `PROVIDER.DELIVERY`."""
    state: Literal["ok", "failed", "skipped"]
    detail: str
    fix: str = ""


class Fault(Exception):
    """The plugin is wrong."""

    def __init__(self, detail: str | Iterable[object], fix: str) -> None:
        self.detail = detail if isinstance(detail, str) else "\n".join(map(str, detail))
        self.fix = fix


class Untried(Fault):
    """The plugin lacks something that the check needs."""


def judge(name: str, subject: str, check: Callable[[], str]) -> Finding:
    """Run a check, which returns what it has shown."""
    try:
        return Finding(name, subject, "ok", check())
    except (Exception, SystemExit) as error:
        return finding_of(name, subject, error)


def finding_of(name: str, subject: str, error: BaseException) -> Finding:
    if isinstance(error, Fault):
        state: Literal["skipped", "failed"] = "skipped" if isinstance(error, Untried) else "failed"
        return Finding(name, subject, state, error.detail, error.fix)
    return Finding(name, subject, "failed", described(error), "mend what raised this")


def described(error: BaseException) -> str:
    """A bug comes with the line that raised it, since the plugin's author is the reader."""
    if isinstance(error, Refused):
        if error.code != "plugin_failed" or error.__cause__ is None:
            return str(error)
        error = error.__cause__
    places = [
        f" ({it.filename}:{it.lineno})" for it in traceback.extract_tb(error.__traceback__)[-1:]
    ]
    return f"{type(error).__name__}: {error}{''.join(places)}"
