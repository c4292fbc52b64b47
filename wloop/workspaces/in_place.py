"""A directory of the person's as a turn's workspace. wloop never lists or removes it."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from wloop.workspaces import local
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.rows import TABLE
from wloop.workspaces.space import Space


@contextmanager
def in_place(workspaces: Workspaces, directory: Path) -> Iterator[Space]:
    store, machines, id = workspaces.store, workspaces.whereabouts, _id(directory)
    with store.write():
        # Another machine's directory of the same name is another directory.
        if (first := store.row(TABLE, id=id)) and machines.away(first):
            id = _id(f"{machines.here}:{directory}")
        if not store.row(TABLE, id=id):
            about = {"kind": "own", "name": directory.name, "path": str(directory)}
            store.insert(
                TABLE, id=id, created_at=store.clock.now(), machine=machines.here or None, **about
            )
        row = store.row(TABLE, id=id)
    assert row
    head = objects = ""
    if (directory / ".git").exists():
        head = local.ask(directory, "rev-parse", "--quiet", "--verify", "HEAD")
        objects = local.ask(directory, "rev-parse", "--git-path", "objects")
    with workspaces.hold(row):
        borrowed = (directory / objects).resolve() if objects else None
        yield Space(id, directory.name, directory, borrowed, head, "", in_place=True)


def _id(place: Path | str) -> str:
    return hashlib.sha256(os.fsencode(place)).hexdigest()[:12]
