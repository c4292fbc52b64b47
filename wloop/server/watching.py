"""Tells when config.toml or the profile has been saved."""

import os
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import watchfiles

from wloop.profile.home import Home

QUIET_SECONDS = 0.15
"""An editor may empty or remove a file before it writes it, and an empty file is a valid one."""
LOOK_EVERY = 10
"""Seconds. Some file systems tell of no change."""
MAX_LINKS = 40


@dataclass
class Survey:
    """The files as they are now, and the directories in which a change to them would show."""

    files: dict[Path, tuple[int, ...]] = field(default_factory=dict)
    directories: set[Path] = field(default_factory=set)

    @classmethod
    def of(cls, home: Home) -> "Survey":
        survey, walked = cls(), {home.state}
        pending = [home.config, home.profile]
        for path in pending:
            if path in (home.config, home.profile) or os.path.islink(path):  # noqa: PTH114
                survey.directories.update(_ways_to(path))
            with suppress(OSError):
                about = path.lstat()
                survey.files[path] = (about.st_mode,)
                about = path.stat()
                if not path.is_dir():
                    survey.files[path] = (about.st_ino, about.st_size, about.st_ctime_ns)
                elif (real := path.resolve()) not in walked:
                    walked.add(real)
                    pending += [each for each in sorted(path.iterdir()) if _is_read(each.name)]
                    survey.directories.add(real)
        survey.directories = {it for it in survey.directories if not it.is_relative_to(home.state)}
        return survey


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


def _is_read(name: str) -> bool:
    return not name.startswith((".", "#")) and not name.endswith("~")


def _ways_to(path: Path) -> Iterator[Path]:
    """The nearest directory that exists above the path, and above each link on the way to it."""
    for _ in range(MAX_LINKS):
        yield next(it for it in path.parents if os.path.isdir(it)).resolve()
        try:
            path = path.parent / path.readlink()
        except OSError:
            return
