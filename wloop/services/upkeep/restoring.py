"""Puts a backup in the store's place."""

import os
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path

import sqlalchemy as sa

from wloop.api import Refused
from wloop.services.declared import Declared
from wloop.services.engine import Engine, open_store
from wloop.services.upkeep.brakes import Doubts, apply_brakes
from wloop.services.upkeep.quiet import expect_idle_home, expect_no_workers, settle_in
from wloop.store import backups, revocations, schema
from wloop.store.clock import Clock
from wloop.store.database import Store
from wloop.store.transfer import is_empty, transfer


@dataclass(frozen=True)
class Restored:
    rows: dict[str, int]
    replaced: Path | None
    doubts: Doubts
    tokens: list[str]
    """The named ones that open the API now."""
    ended_tokens: list[str]
    """Those of the backup that the replaced store had revoked or rotated since."""


def restore(declared: Declared, file: Path, actor: str, *, force: bool) -> Restored:
    state, clock = declared.home.state, Clock()
    expect_idle_home(state)
    kept = state / f"replaced-{clock.now():%Y%m%d-%H%M%S-%f}.db"
    with (
        backups.opened(file, state, clock) as staged,
        closing(_open_or_set_aside(declared, kept, force)) as store,
    ):
        expect_no_workers(store)
        last = store.last_event()
        if not is_empty(store):
            if not force:
                message = f"{store.name} is not empty; --force backs it up and replaces it"
                raise Refused("not_empty", message)
            backups.write(store, kept)
        # A client that followed the log of the replaced store must not meet an id again.
        event = {"kind": "store.restored", "subject": "store", "data": {"note": f"from {file}"}}
        number = max(last, staged.last_event()) + 1
        staged.insert(schema.events, id=number, at=clock.now(), actor=actor, **event)
        ended = revocations.carry_over(store, staged, actor)
        doubts = apply_brakes(staged, declared.registry, actor)
        with store.write():
            expect_idle_home(state)
            expect_no_workers(store)
            if store.last_event() != last:
                raise Refused("running", "something has just written to the store; stop it first")
            rows = transfer(staged, store)
            settle_in(store)
        tokens = [row.name for row in store.rows(sa.select(schema.named_tokens.c.name))]
    with Engine(declared) as engine:
        for run in doubts.runs:
            with suppress(Refused):
                engine.asked.stop(run, actor, kill=True)
    return Restored(rows, kept if kept.exists() else None, doubts, sorted(tokens), ended)


def _open_or_set_aside(declared: Declared, kept: Path, force: bool) -> Store:
    """A damaged store is the usual reason to restore, and it cannot be backed up."""
    path = declared.home.state / "wloop.db"
    if not declared.database_url and path.exists() and (fault := backups.fault_of(path)):
        if not force:
            raise Refused("not_empty", f"{path} cannot be used ({fault}); --force sets it aside")
        for ending in ("-wal", "-shm", ""):
            if os.path.exists(f"{path}{ending}"):
                Path(f"{path}{ending}").rename(f"{kept}{ending}")
    return open_store(declared, Clock())
