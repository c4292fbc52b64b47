"""Fires that wait for a person, or for their hold to end."""

from wloop.api import Refused
from wloop.automations.fires import Fire, Fires
from wloop.automations.wording import hold_of, terms_of, title_of
from wloop.desk.shapes import Outcome
from wloop.desk.shapes.outbox import HeldFire, Waiting
from wloop.services import background, daemon
from wloop.services.engine import Engine
from wloop.store import schema

LISTED = 200
"""A flood of webhooks can hold thousands. The rest come up as the oldest are decided."""


def waiting(engine: Engine) -> list[Waiting]:
    fires, table = Fires(engine.store), schema.fires
    oldest = table.select().filter_by(state="held").order_by(table.c.number).limit(LISTED)
    return [
        Waiting(
            id=fire.id,
            kind="fire",
            state=fire.state,
            what="fire",
            on=fire.automation,
            title=title_of(fire),
            created_at=fire.created_at,
            due_at=hold_of(fires, fire)[0],
        )
        for fire in reversed(fires.find(table.c.id.in_(oldest.with_only_columns(table.c.id))))
    ]


def held(engine: Engine, fire_id: str) -> HeldFire:
    fires = Fires(engine.store)
    fire = fires.get(fire_id)
    due_at, expires_at = hold_of(fires, fire)
    plan = fire.plan
    details = {
        "summary": plan.summary,
        "source": fire.source,
        "about": fire.unit or "",
        **terms_of(fire),
        "tools": "" if plan.tools is None else ", ".join(plan.tools) or "none",
        "guard": plan.guard,
        "note": fire.detail or "",
    }
    shown = HeldFire(
        id=fire.id,
        state=fire.state,
        digest=fire.digest,
        automation=fire.automation,
        title=title_of(fire),
        sender=fire.sender or "",
        prompt=plan.prompt,
        payload=fire.payload,
        details={name: value for name, value in details.items() if value},
        due_at=due_at,
        expires_at=expires_at,
        turn=fire.turn or "",
        run=fire.run or "",
        can=["discard"] if fire.state == "queued" else [],
    )
    if fire.state != "held":
        return shown
    waits = _waits_for(engine, timed=due_at is not None)
    return shown.model_copy(update={"waits_for": waits, "can": ["approve", "discard"]})


def approve(engine: Engine, fire_id: str, digest: str, actor: str) -> Outcome:
    """The daemon runs it or, if there is none, a process in the background."""
    with engine.store.write():
        fire = engine.firing.fires.get(fire_id)
        if fire.state == "held" and digest != fire.digest:
            raise Refused("changed", f"fire {fire.id} is not what you saw; look again")
        fire = engine.firing.holds.approve(fire, actor)
    said = f"Approved fire {fire.id} of {fire.automation}."
    obstacle = engine.firing.worker.obstacle(fire)
    kept = f"It cannot start now: {obstacle}." if obstacle else ""
    if daemon.alive(engine.store):
        return Outcome(message=f"{said} {kept or 'The daemon runs it.'}")
    if kept := kept or _behind_others(engine, fire):
        message = f"{said} {kept} No daemon is running to start it then; run: wloop serve"
        return Outcome(message=message, command="wloop serve")
    background.detach("outbox", "attend", fire.id)
    return Outcome(message=f"{said} It runs in the background.")


def discard(engine: Engine, fire_id: str, actor: str, reason: str = "") -> Outcome:
    fire = engine.firing.holds.discard(engine.firing.fires.get(fire_id), actor, reason)
    return Outcome(message=f"Discarded fire {fire.id} of {fire.automation}.")


def _waits_for(engine: Engine, *, timed: bool) -> str:
    if not timed:
        return "It waits for you."
    if daemon.alive(engine.store):
        return "It runs once its hold is over and no turn is running, unless you discard it."
    return "No daemon is running, so it waits until you approve it."


def _behind_others(engine: Engine, fire: Fire) -> str:
    """Those that nobody approved are only ever started by a daemon."""
    ahead = schema.fires.c.number < fire.number
    found = engine.firing.fires.count(ahead, lane=fire.lane, state="queued", released_by=None)
    found += engine.firing.stands_still(fire.lane)
    return "It waits for earlier fires of its automation." if found else ""
