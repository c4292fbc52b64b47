"""Tells when config.toml or the profile has been saved."""

import time
from collections.abc import Iterator

import watchfiles

from wloop.profile.home import Home
from wloop.profile.survey import Survey

QUIET_SECONDS = 0.15
"""An editor may empty or remove a file before it writes it, and an empty file is a valid one."""
LOOK_EVERY = 10
"""Seconds. Some file systems tell of no change."""


def saves(home: Home, known: Survey) -> Iterator[None]:
    """Yields whenever the files have come to differ from what is known, and are at rest."""
    while True:
        _wait_for_change(home, known)
        before, now = known, Survey.of(home)
        while now != before:
            time.sleep(QUIET_SECONDS)
            before, now = now, Survey.of(home)
        changed, known = now.files != known.files, now
        if changed:
            yield


def _wait_for_change(home: Home, known: Survey) -> None:
    try:
        # Each directory by itself: a recursive watch would take in the state, and follow no link.
        changes = watchfiles.watch(
            *known.directories,
            recursive=False,
            watch_filter=None,
            step=100,
            rust_timeout=1000,
            yield_on_timeout=True,
            ignore_permission_denied=True,
        )
        for count, changed in enumerate(changes):
            if (changed or count % LOOK_EVERY == 0) and Survey.of(home) != known:
                return
    except (OSError, RuntimeError):
        # A directory has just gone, or the system has no watches left.
        time.sleep(1)
