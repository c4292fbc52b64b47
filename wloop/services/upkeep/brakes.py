"""A backup does not know what was done after it. So nothing that it holds goes on by itself."""

from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from wloop.automations import cursors
from wloop.automations.fires import Fires
from wloop.outbox.draft import OPEN
from wloop.outbox.drafts import Drafts
from wloop.registry import Registry
from wloop.runs import triggers
from wloop.store import schema
from wloop.store.database import Store
from wloop.turns.pauses import EVERYTHING, RULES, Pauses
from wloop.workspaces.rows import VOID

RESTORE = "restore"
"""The actor of a post that is found to have been sent after the backup, by whom nobody knows."""
WHY = "the store was restored from a backup"
MAYBE_SENT = f"{WHY}, so it may have been sent; approving looks for that post first"
MAYBE_RUN = f"{WHY}, so it may have run already"


@dataclass(frozen=True)
class Doubts:
    drafts: list[str]
    fires: list[str]
    runs: list[str]
    """Those that fires had started, which are still to be stopped."""


def apply_brakes(store: Store, registry: Registry, actor: str) -> Doubts:
    with store.write() as connection:
        for scope in (EVERYTHING, RULES):
            Pauses(store).add(scope, actor, WHY)
        # A trigger with no cursor starts from now.
        for prefix in (cursors.PREFIX, triggers.PREFIX):
            connection.execute(
                schema.timers.delete().where(schema.timers.c.name.startswith(prefix))
            )
        doubts = Doubts(_hold_drafts(Drafts(store, registry), registry), *_hold_fires(Fires(store)))
        store.update(schema.gates, {"state": "open"}, due_at=None)
        _forget_unfinished_workspaces(store)
    return doubts


def _forget_unfinished_workspaces(store: Store) -> None:
    """Such a row lets wloop delete the directory unseen, and that may have gained work since."""
    spaces = schema.workspaces.c
    unfinished = (spaces.stage == VOID, spaces.removed_at.is_(None), spaces.kind != "own")
    with store.write() as connection:
        forgetting = schema.workspaces.update().values(removed_at=store.clock.now())
        connection.execute(forgetting.where(*unfinished))


def _hold_drafts(drafts: Drafts, registry: Registry) -> list[str]:
    """Each is made to look as if a send had begun, so its receipt is looked for before another."""
    found = drafts.find(OPEN)
    for gate in dict.fromkeys(each.gate for each in found):
        members = []
        for each in drafts.behind(gate):
            provider = registry.providers.get(each.target.provider)
            window = (provider and provider.write_window) or timedelta()
            attempt = each.attempt or {"gate": each.gate, "payload": each.payload}
            drafts.decide(each, "superseded", RESTORE, basis=each.basis)
            drafts.log(each, "held", RESTORE, note=MAYBE_SENT)
            over_at = drafts.store.clock.now() + window
            members.append(drafts.change(each, state="held", attempt=attempt, over_at=over_at))
        drafts.regate(members, RESTORE, MAYBE_SENT)
    return [each.id for each in found]


def _hold_fires(fires: Fires) -> tuple[list[str], list[str]]:
    state: sa.ColumnElement[str] = schema.fires.c.state
    found = fires.find(state.in_(("held", "queued", "running")))
    for fire in found:
        if fire.state == "running":
            fires.move(fire, "interrupted", RESTORE, MAYBE_RUN)
            continue
        if fire.state == "queued":
            fires.hold(fire, RESTORE, ask=True)
        fires.store.update(schema.fires, {"id": fire.id}, detail=MAYBE_RUN)
    return [it.id for it in found], [it.run for it in found if it.run]
