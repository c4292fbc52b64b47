"""The sessions and workspaces that a person means by what they type."""

import os
import re

from wloop.api import Host, Refused, SessionView, Unit, WorkspaceView

ID = re.compile(r"[0-9a-f][0-9a-f-]{3,35}")


def current(host: Host, session: str) -> SessionView:
    for each in host.sessions():
        if each.id == session:
            return each
    raise Refused("not_found", f"there is no session {session}")


def expect_here(it: SessionView | WorkspaceView, what: str) -> None:
    if it.machine:
        raise Refused("elsewhere", f"{what} is on the machine {it.machine}; run the command there")


def sessions_named(host: Host, text: str) -> list[SessionView]:
    """One by its id or a turn's, or all of a unit's or a workspace's. The latest used is first."""
    turns, sessions = host.turns(), {each.id: each for each in host.sessions()}
    start = text.strip().lower().removeprefix("session:")
    if ID.fullmatch(start):
        named = {key for key in sessions if key.startswith(start)}
        named |= {turn.session for turn in turns if turn.id.startswith(start)}
        if len(named) > 1:
            raise Refused("ambiguous", f"more than one session or turn starts with {start}")
        if named:
            return [sessions[named.pop()]]
    used = [sessions[key] for key in dict.fromkeys([*(it.session for it in turns), *sessions])]
    if spaces := _by_name(host, text):
        found = [each for each in used if each.workspace == spaces[0].id]
    else:
        unit = _unit(host, text, "session, turn")
        found = [each for each in used if each.unit == unit]
    if not found:
        raise Refused("not_found", f"there is no session for {text[:200]}")
    return found


def workspaces_named(host: Host, text: str) -> list[WorkspaceView]:
    """One by its name, id or path, or all of a unit's."""
    found = _by_name(host, text)
    if not found and ID.fullmatch(text):
        found = [each for each in host.workspaces() if each.id.startswith(text)]
        if len(found) > 1:
            raise Refused("ambiguous", f"more than one workspace starts with {text}")
    if not found:
        found = list(host.workspaces(unit=_unit(host, text, "workspace")))
    if not found:
        raise Refused("not_found", f"there is no workspace for {text[:200]}")
    return found


def _by_name(host: Host, text: str) -> list[WorkspaceView]:
    text = text.removeprefix("workspace:")
    path = text and os.path.realpath(os.path.expanduser(text))
    return [
        each for each in host.workspaces() if text in (each.id, each.name) or str(each.path) == path
    ]


def _unit(host: Host, text: str, what: str) -> Unit:
    try:
        return host.locate(text)
    except Refused as error:
        if error.code != "bad_unit":
            raise
        raise Refused("not_found", f"{text[:200]!r} names no {what} or unit") from None
