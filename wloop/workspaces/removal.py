"""Removes workspaces, and never the only copy of their work."""

from pathlib import Path

from wloop.api import Refused
from wloop.store.database import Row
from wloop.workspaces import directories
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.repositories import results
from wloop.workspaces.rows import VOID, describe


def remove(workspaces: Workspaces, id: str, *, force: bool = False) -> str:
    """Delete it, or refuse if it holds changes. `force` saves those first, and says where."""
    with workspaces.hold(workspaces.row(id)):
        row = workspaces.row(id)
        if row.removed_at:
            return ""
        if not directories.is_ours(workspaces.root, Path(row.path)):
            raise Refused("not_ours", f"{row.path} is outside {workspaces.root}; delete it by hand")
        workspaces.expect_released(row)
        changes = workspaces.changes(id)
        if changes and not force:
            fix = "land that, or force the removal to have it saved first"
            raise Refused("has_changes", f"{row.name} holds {describe(changes)}; {fix}")
        saved = _save(workspaces, row) if changes else ""
        discard(workspaces, row)
        return saved


def discard(workspaces: Workspaces, row: Row) -> None:
    """Delete it whatever it holds. The caller has its claim."""
    workspaces.update(row.id, stage=VOID)
    directories.delete(workspaces.root, Path(row.path))
    with workspaces.store.write():
        workspaces.update(row.id, removed_at=workspaces.store.clock.now())
        if row.kind != "throwaway":
            workspaces.store.log("workspace.removed", row.id, row.unit, "wloop", name=row.name)


def _save(workspaces: Workspaces, row: Row) -> str:
    copy, ref = workspaces.copy(row), f"refs/wloop/saved/{row.id}"
    try:
        with workspaces.look(row) as seen:
            if copy and not seen.nested:
                seen.keep(seen.everything(f"What {row.name} held when it was removed"), ref)
                return f"{ref} in {results(copy)}"
    except Refused:
        pass
    # No commit can hold it all, so the directory itself is set aside.
    now = workspaces.store.clock.now()
    kept = workspaces.state / "saved" / f"{row.name}-{now:%Y%m%d-%H%M%S-%f}"
    kept.parent.mkdir(exist_ok=True)
    return str(Path(row.path).rename(kept))
