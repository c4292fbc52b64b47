"""What a machine of a team has, and how the others go on without it."""

from contextlib import suppress
from dataclasses import dataclass

import sqlalchemy as sa

from wloop.api import Refused
from wloop.jobs.team import Team
from wloop.outbox.draft import OPEN
from wloop.runs import rows, stopping
from wloop.runs.graph import Graph
from wloop.runs.whereabouts import machine_of
from wloop.services.engine import Engine
from wloop.store import schema
from wloop.workspaces.rows import last_seen


@dataclass(frozen=True, kw_only=True)
class Machine:
    id: str
    name: str
    state: str
    """`working` while it has a worker, otherwise `idle`."""
    this: bool
    workspaces: list[str]
    with_work: list[str]
    """Those of its workspaces that may hold what exists nowhere else."""
    sessions: list[str]
    drafts: list[str]
    """Those that only it can send."""
    runs: list[str]


def machines(engine: Engine) -> list[Machine]:
    if not engine.machine:
        raise Refused("not_shared", "this store is not shared; database_url makes it a team's")
    store, places = engine.store, engine.whereabouts
    spaces = [(places.of(row), row) for row in engine.workspaces.rows()]
    talks = store.rows(sa.select(schema.sessions).filter_by(closed_at=None))
    leads = [it for it in engine.drafts.find(OPEN) if it.members[0].id == it.id]
    drafts = [(engine.outbox.sender_of(it), it.id) for it in leads]
    going = engine.runs.find(schema.runs.c.state.in_(rows.OPEN))
    runs = [(machine_of(run, places), run.id) for run in going]
    living = {it.machine for it in Team.of(store).living}
    return [
        Machine(
            id=it.id,
            name=it.name,
            state="working" if it.id in living else "idle",
            this=it.id == engine.machine,
            workspaces=[row.name for on, row in spaces if on == it.id],
            with_work=[row.name for on, row in spaces if on == it.id and last_seen(row)],
            sessions=[row.id for row in talks if places.of(row) == it.id],
            drafts=[draft for on, draft in drafts if on == it.id],
            runs=[run for on, run in runs if on == it.id],
        )
        for it in store.rows(sa.select(schema.machines).order_by(schema.machines.c.created_at))
    ]


def find_gone(engine: Engine, text: str) -> Machine:
    """By its id or its name. One that shows a sign of life is refused."""
    found = [it for it in machines(engine) if text.strip() in (it.id, it.name)]
    if not found:
        raise Refused("not_found", f"there is no machine {text[:80]}; see `wloop machine list`")
    if found[1:]:
        raise Refused("ambiguous", f"say which: {', '.join(it.id for it in found)}")
    machine = found[0]
    if machine.this:
        raise Refused("here", f"{machine.id} is this machine; `wloop remove` deletes a workspace")
    views = [it for it in engine.workspaces.views() if it.name in machine.workspaces]
    if machine.state == "working" or any(it.busy for it in views):
        raise Refused("busy", f"wloop is still running on {engine.whereabouts.label(machine.id)}")
    return machine


def give_up(engine: Engine, machine: Machine, actor: str) -> None:
    """It deletes no file, so a machine that turns up again still has all its work."""
    store, places = engine.store, engine.whereabouts
    why = f"the machine {places.label(machine.id)} was given up"
    for draft in map(engine.drafts.get, machine.drafts):
        try:
            engine.outbox.discard(draft, actor, why)
        except Refused as error:
            if error.code != "already_sent":
                raise
    with store.write():
        machine = find_gone(engine, machine.id)
        for run in machine.runs:
            stopping.stop(Graph(engine.runs), engine.claims, run, actor, kill=True)
        now = store.clock.now()
        for row in engine.workspaces.rows():
            if places.of(row) == machine.id:
                engine.workspaces.update(row.id, removed_at=now)
        for session in machine.sessions:
            engine.sessions.change(session, closed_at=now)
        for turn in engine.turns.latest(None, state="started", runner="own"):
            if places.of_turn(turn.id) == machine.id:
                with suppress(Refused):
                    engine.turns.stop(turn, actor)
        places.forget_repositories(machine.id)
        store.log("machine.given_up", machine.id, None, actor, note=why, left=machine.with_work)
