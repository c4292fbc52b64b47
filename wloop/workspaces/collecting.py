"""Brings a workspace's work into wloop's results, from where it is landed or pushed."""

from wloop.api import Refused
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.rows import as_seen, exists


def collect(workspaces: Workspaces, id: str, name: str, message: str) -> str:
    """The commit that holds all its work, kept at refs/wloop/NAME, or nothing.

    Raises `Refused` if the workspace cannot be read, or git will not take what it holds.
    """
    row = workspaces.row(id)
    if not exists(row) or not workspaces.copy(row):
        return ""
    try:
        with workspaces.look(row) as seen:
            if commit := seen.result(message):
                seen.keep(commit, f"refs/wloop/{name}")
            if workspaces.whereabouts.here:
                workspaces.update(row.id, seen=as_seen(row, seen.changes()))
            return commit
    except Refused as error:
        message = f"the work in {row.path} is still there, but cannot be collected: {error}"
        raise Refused("unreadable", message) from None


def committed(workspaces: Workspaces, id: str) -> str:
    """The commit that is checked out there, which wloop's results now hold too."""
    with workspaces.look(workspaces.row(id)) as seen:
        seen.keep(seen.head, f"refs/wloop/proposed/{seen.head}")
        return seen.head
