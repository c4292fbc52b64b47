"""Claims a workspace that suits a turn, or makes one."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from wloop.api import Changes, Checkout, Refused, Unit
from wloop.jobs.claims import Busy
from wloop.store.database import Row
from wloop.workspaces import directories, local, removal
from wloop.workspaces.git import git
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.rows import MADE, TABLE, VOID, describe, exists, last_seen, source
from wloop.workspaces.space import Space

MAIN, THROWAWAY, STEP = "main", "throwaway", "step"


@dataclass(frozen=True)
class Placement:
    """Where a turn is to run."""

    checkout: Checkout | None
    repo: str
    kind: str = "repository"
    keeps_work: bool = True
    """A workspace that holds work is gone on in. Otherwise it is left alone, for a new one."""
    workspace: str = ""
    """The id of the only workspace that will do."""
    as_is: bool = False
    """That workspace stays at its commit even if it is clean."""


@dataclass(frozen=True)
class Entry:
    workspaces: Workspaces
    placement: Placement
    unit: Unit | None
    name: str
    tell: Callable[[str], None]

    @contextmanager
    def lasting(self) -> Iterator[Space]:
        only = bool(self.placement.workspace) or self.placement.kind in (MAIN, "repository")
        self._expect_no_work_elsewhere()
        for row in self._candidates():
            with ExitStack() as stack:
                try:
                    stack.enter_context(self.workspaces.hold(row))
                except Busy:
                    if only:
                        raise
                    continue
                if space := self._reuse(self.workspaces.row(row.id)):
                    yield space
                    return
        with self.new() as space:
            yield space

    @contextmanager
    def new(self) -> Iterator[Space]:
        with self._new(self.placement.kind) as row:
            yield self._build(row)

    @contextmanager
    def throwaway(self) -> Iterator[Space]:
        for left in self.workspaces.here(kind=THROWAWAY):
            with suppress(Refused, OSError), self.workspaces.hold(left):
                if not self.workspaces.row(left.id).removed_at:
                    removal.discard(self.workspaces, left)
        with self._new(THROWAWAY) as row:
            try:
                yield self._build(row)
            finally:
                removal.discard(self.workspaces, row)

    def _expect_no_work_elsewhere(self) -> None:
        """A new workspace here would go on without it. Each machine has its own main checkout."""
        workspaces, placement, kind = self.workspaces, self.placement, self.placement.kind
        shared = workspaces.whereabouts.here and self._owner(kind)
        if not (shared and placement.keeps_work) or placement.workspace:
            return
        rows = workspaces.rows(kind=kind, unit=self._owner(kind))
        rows = [row for row in rows if (row.repo or "") == placement.repo and row.used_at]
        last = max(rows, key=lambda row: row.used_at, default=None)
        if last and last_seen(last):
            what = f"the workspace {last.name}, which may hold earlier work,"
            way = "its turns run there, unless that is removed or given up"
            workspaces.whereabouts.expect(workspaces.whereabouts.of(last), what, way)

    def _candidates(self) -> list[Row]:
        workspaces, placement = self.workspaces, self.placement
        if placement.workspace:
            return [workspaces.row(placement.workspace)]
        copy = placement.checkout and workspaces.repositories.path(placement.checkout)
        rows = [
            row
            for row in workspaces.here(kind=placement.kind, unit=self._owner(placement.kind))
            if (row.repo or "") == placement.repo and workspaces.copy(row) == copy
            if directories.is_ours(workspaces.root, Path(row.path))
        ]
        # Work goes on in the first one, whatever was made beside it while it was busy.
        return rows[::-1] if placement.keeps_work else rows

    def _reuse(self, row: Row) -> Space | None:
        placement, checkout = self.placement, self.placement.checkout
        if row.removed_at:
            return None
        if not exists(row):
            return self._build(row)
        try:
            with self.workspaces.look(row) as seen:
                changes, at = seen.changes(), seen.head
        except Refused:
            changes, at = Changes(unreadable=True), row.head
        # A draft is written against the head, so a resumed review must not read an older one.
        current = not checkout or row.head == checkout.head
        goes_on = placement.keeps_work or (bool(placement.workspace) and current)
        if changes and not goes_on:
            self.tell(f"Leaving the workspace {row.name} alone: it holds {describe(changes)}")
            return None
        if checkout and not changes and not placement.as_is:
            strayed = not goes_on and (at != checkout.head or row.landed)
            if strayed or self._moved(row, checkout):
                return self._build(row)
        self.workspaces.update(row.id, used_at=self.workspaces.store.clock.now(), seen=None)
        return self._space(row, _local(row, changes, checkout))

    def _moved(self, row: Row, checkout: Checkout) -> bool:
        before, fork_point = source(row), self.workspaces.repositories.fork_point
        if not before or row.head != checkout.head:
            return True
        return before.base != checkout.base and fork_point(before) != fork_point(checkout)

    @contextmanager
    def _new(self, kind: str) -> Iterator[Row]:
        workspaces, store, checkout = (
            self.workspaces,
            self.workspaces.store,
            self.placement.checkout,
        )
        with ExitStack() as stack:
            with store.write():
                if kind == MAIN and not self.placement.workspace and self._candidates():
                    raise Busy("busy", f"the main checkout of {self.placement.repo} is in use")
                id, now = store.new_id(TABLE, 12), store.clock.now()
                taken = {row.name for row in workspaces.rows()}
                name = directories.free_name(workspaces.root, self._wanted_name(kind), taken)
                store.insert(
                    TABLE,
                    id=id,
                    kind=kind,
                    unit=self._owner(kind),
                    name=name,
                    path=str(workspaces.root / name),
                    stage=VOID,
                    machine=workspaces.whereabouts.here or None,
                    created_at=now,
                    **_origin(checkout),
                )
                row = workspaces.row(id)
                stack.enter_context(workspaces.hold(row))
            yield row

    def _wanted_name(self, kind: str) -> str:
        if kind == MAIN:
            return f"{Path(self.placement.repo).name}-main"
        key = self.unit.key.rpartition("/")[2] if self.unit else "scratch"
        plain = f"{self.unit.provider}-{key}" if self.unit else key
        usual = plain if kind == "repository" else f"{kind}-{key}"
        return self.name if self.name.strip() and kind != THROWAWAY else usual

    def _owner(self, kind: str) -> str | None:
        return str(self.unit) if self.unit and kind not in (MAIN, THROWAWAY) else None

    def _build(self, row: Row) -> Space:
        workspaces, checkout, path = self.workspaces, self.placement.checkout, Path(row.path)
        if row.repo and not checkout:
            raise Refused("no_workspace", f"{path} is gone; start a new turn to have another")
        workspaces.update(row.id, stage=VOID)
        directories.delete(workspaces.root, path)
        path.mkdir(parents=True)
        if checkout:
            workspaces.repositories.clone(checkout, path)
        else:
            git(path, "init", "--quiet", "--template=", "--initial-branch=main")
        for key, value in local.identity(self.placement.repo).items():
            git(path, "config", "--", key, value)
        now = workspaces.store.clock.now()
        anew = {"stage": MADE, "landed": None, "setup_edits": None, "used_at": now}
        workspaces.update(row.id, seen=None, **anew, **_origin(checkout))
        return self._space(workspaces.row(row.id), "")

    def _space(self, row: Row, sentence: str) -> Space:
        copy = self.workspaces.copy(row)
        objects = copy / "objects" if copy else None
        return Space(row.id, row.name, Path(row.path), objects, row.head or "", sentence)


def _origin(checkout: Checkout | None) -> dict[str, object]:
    if not checkout:
        return {}
    public = asdict(replace(checkout, authorization=""))
    return {"repo": checkout.repo, "head": checkout.head, "source": public}


def _local(row: Row, changes: Changes, checkout: Checkout | None) -> str:
    said = [f"This workspace holds earlier work: {describe(changes)}."] if changes else []
    if checkout and checkout.head != row.head:
        said.append(
            f"It started at {row.head[:10]}, and the head has since moved to {checkout.head}, "
            "which git can read here: merge it or rebase onto it if your work needs it."
        )
    return " ".join(said)
