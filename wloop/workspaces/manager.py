"""The workspaces that wloop has made: finding one, claiming it, and seeing what it holds."""

import os
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path

import sqlalchemy as sa

from wloop.api import Changes, Refused, WorkspaceView
from wloop.jobs.claims import Busy, Claim, Claims
from wloop.jobs.links import unit_named
from wloop.store import schema
from wloop.store.database import Row, Store
from wloop.workspaces import local
from wloop.workspaces.repositories import Repositories
from wloop.workspaces.rows import TABLE, as_seen, exists, last_seen, source
from wloop.workspaces.sandbox import Sandbox
from wloop.workspaces.snapshots import Snapshot, Subject, snapshot
from wloop.workspaces.space import Space
from wloop.workspaces.trees import Trees
from wloop.workspaces.whereabouts import Whereabouts

_OURS = sa.select(TABLE).where(TABLE.c.kind != "own").order_by(TABLE.c.created_at.desc())


class Workspaces:
    def __init__(
        self,
        state: Path,
        store: Store,
        claims: Claims,
        repositories: Repositories,
        sandbox: Callable[[], Sandbox | None],
    ) -> None:
        self.root = state / "workspaces"
        self.store = store
        self.repositories = repositories
        self.whereabouts = Whereabouts(store, claims.machine)
        self.state, self._claims, self.sandbox = state, claims, sandbox

    def views(self, **where: object) -> list[WorkspaceView]:
        """Those that have not been removed, newest first."""
        return [self._view(row) for row in self.rows(**where)]

    def find(self, text: str) -> WorkspaceView:
        """The workspace with this id, start of an id, name or path."""
        rows, path = self.rows(), _real(text)
        found = [row for row in rows if text in (row.id, row.name)]
        found = found or [row for row in rows if text and self._place(row) == path]
        found = found or [row for row in rows if text and row.id.startswith(text)]
        if not found:
            raise Refused("not_found", f"there is no workspace {text[:200]}")
        if len(found) > 1:
            raise Refused("ambiguous", f"more than one workspace starts with {text}")
        return self._view(found[0])

    def changes(self, id: str) -> Changes:
        """Of another machine's, what that last saw."""
        row = self.row(id)
        if self.whereabouts.away(row):
            return last_seen(row)
        telling = self.whereabouts.here and not self._claims.held(f"workspace {id}")
        changes = self._changes(row)
        if telling and (seen := as_seen(row, changes)) != row.seen:
            # A turn that has entered since has moved `used_at`, and knows better.
            self.store.update(TABLE, {"id": id, "used_at": row.used_at}, seen=seen)
        return changes

    def look_again(self, copy: Path) -> None:
        """Tell the other machines that work on this repository has left its workspace."""
        for row in self.here() if self.whereabouts.here else ():
            if last_seen(row) and self.copy(row) == copy:
                self.changes(row.id)

    def open_run(self, row: Row) -> Row | None:
        """The run that may go on in it, although no turn holds it now."""
        runs, turns = schema.runs, schema.turns
        here = sa.exists().where(turns.c.run == runs.c.id, turns.c.workspace == row.id)
        query = sa.select(runs.c.id, runs.c.kind).where(runs.c.state == "running", here)
        return next(iter(self.store.rows(query.limit(1))), None)

    def expect_released(self, row: Row) -> None:
        if run := self.open_run(row):
            fix = f"`wloop {run.kind} stop {run.id}` ends it"
            raise Refused("busy", f"{run.kind} {run.id} is not done with {row.name}; {fix}")

    def persons_repository(self, text: str) -> Path:
        """The top of a working tree that git may be run in, which no workspace is."""
        path = _real(text)
        if text and path.is_relative_to(self.state.resolve()):
            raise Refused("no_repository", f"{path} is wloop's, and not a checkout of yours")
        machines = self.whereabouts
        if machines.here and text and not path.is_dir():
            machines.note_repository(str(path), machines.here, there=False)
            for other in machines.with_repository(str(path)):
                machines.expect(other, f"the repository {path}")
        top = local.top(text)
        machines.note_repository(str(top), machines.here, there=True)
        return top

    def rows(self, **where: object) -> list[Row]:
        return self.store.matching(_OURS, TABLE, None, {"removed_at": None, **where})

    def here(self, **where: object) -> list[Row]:
        return [row for row in self.rows(**where) if not self.whereabouts.away(row)]

    def expect_here(self, row: Row) -> None:
        self.whereabouts.expect(self.whereabouts.of(row), f"the workspace {row.name}")

    def row(self, id: str) -> Row:
        """Its row, even if it has been removed."""
        rows = self.store.matching(_OURS, TABLE, None, {"id": id})
        if not rows:
            raise Refused("not_found", f"there is no workspace {id}")
        return rows[0]

    def update(self, id: str, **values: object) -> None:
        self.store.update(TABLE, {"id": id}, **values)

    def copy(self, row: Row) -> Path | None:
        """The bare copy whose objects it borrows."""
        if checkout := source(row):
            return self.repositories.path(checkout)
        return self.repositories.holding(row.repo, row.head) if row.repo else None

    @contextmanager
    def hold(self, row: Row) -> Iterator[Claim]:
        if not row.removed_at:
            self.expect_here(row)
        with ExitStack() as stack:
            try:
                claim = stack.enter_context(self._claims.hold(f"workspace {row.id}"))
            except Busy:
                mine = {"workspace": row.id, "state": "started", "runner": "terminal"}
                for turn in self.store.rows(sa.select(schema.turns).filter_by(**mine)):
                    raise opened(turn.session) from None
                message = f"the workspace {row.name} is in use; wait for its turn, or stop that"
                raise Busy("busy", message) from None
            yield claim

    def look(self, row: Row) -> AbstractContextManager[Snapshot]:
        self.expect_here(row)
        subject = Subject(
            path=Path(row.path),
            copy=self.copy(row),
            repo=row.repo or "",
            start=row.head or "",
            landed=row.landed or "",
            setup_edits=row.setup_edits or {},
        )
        return snapshot(subject, self.sandbox())

    def trees(self, name: str, space: Space) -> Trees:
        return Trees(self.state / "trees" / name, space.path, space.objects, self.sandbox())

    def forget_trees(self, name: str) -> None:
        shutil.rmtree(self.state / "trees" / name, ignore_errors=True)

    def _changes(self, row: Row) -> Changes:
        if not exists(row):
            return Changes()
        try:
            with self.look(row) as seen:
                return seen.changes()
        except Refused:
            return Changes(unreadable=True)

    def _place(self, row: Row) -> Path:
        return Path(row.path) if self.whereabouts.away(row) else _real(row.path)

    def _view(self, row: Row) -> WorkspaceView:
        run, away = self.open_run(row), self.whereabouts.away(row)
        return WorkspaceView(
            id=row.id,
            name=row.name or row.id,
            path=Path(row.path),
            kind=row.kind,
            unit=unit_named(row.unit) if row.unit else None,
            repo=row.repo or "",
            head=row.head or "",
            exists=(row.seen or {}).get("exists", True) if away else exists(row),
            busy=self._claims.held(f"workspace {row.id}"),
            used_at=row.used_at or row.created_at,
            run=run.id if run else "",
            machine=self.whereabouts.label(away),
        )


def opened(session: str) -> Busy:
    fix = f"leave the agent, or take it back with `wloop session close {session[:8]}`"
    return Busy("busy", f"you have that conversation open in tmux; {fix}")


def _real(text: str) -> Path:
    return Path(os.path.realpath(os.path.expanduser(text.replace("\0", "?"))))
