"""Sends what was decided while nobody is there: delayed drafts, and approvals that a crash cut."""

from datetime import timedelta
from typing import TYPE_CHECKING

import sqlalchemy as sa

from wloop.api import Reading, Refused
from wloop.jobs.due import Due
from wloop.jobs.links import unit_named
from wloop.outbox.draft import Draft
from wloop.outbox.verdicts import Verdict
from wloop.outbox.windows import Windows, length
from wloop.profile.approval import RELEASING
from wloop.store.database import Row
from wloop.store.schema import gates
from wloop.turns.job import Silence
from wloop.turns.pauses import scopes_of

if TYPE_CHECKING:
    from wloop.services.engine import Engine

STILL_MEANT = timedelta(hours=1)
"""After that, the person may have seen to it some other way, so it takes their `retry`."""
BETWEEN_TRIES = timedelta(minutes=2)


def window_ended(engine: "Engine", gate_id: str) -> None:
    windows = Windows(engine.store)
    for gate in windows.open(id=gate_id):
        if gate.due_at > engine.store.clock.now():
            return
        if gate.kind == "plan":
            engine.flows.decisions.window_ended(gate, None)
        elif (reading := _read_unless_halted(engine, gate)) is None:
            return
        elif gate.run:
            engine.flows.decisions.window_ended(gate, reading)
        elif (held := engine.drafts.behind(gate.id)) and held[0].state == "held":
            with engine.store.causing(_run_of(engine, held[0])):
                _release(engine, gate, held[0], reading)
        else:
            engine.store.update(gates, {"id": gate.id}, due_at=None)


def unsent(engine: "Engine") -> list[Due]:
    found, now = [], engine.store.clock.now()
    for draft in engine.drafts.find(["queued", "unknown"]):
        approval = sa.select(gates.c.decided_at).filter_by(id=draft.gate, state="approved")
        asked_for = draft.state == "queued" or draft.handed
        at = now if asked_for else draft.updated_at + BETWEEN_TRIES
        meant = engine.store.rows(approval.where(gates.c.decided_at > max(at, now) - STILL_MEANT))
        # Which repository a unit is in takes a read to tell, so any one's pause counts.
        repos = [it.scope for it in engine.pauses.current() if it.scope.startswith("repo:")]
        halted = engine.pauses.over(f"unit:{draft.unit}", *repos) or engine.runs.shunned(
            draft.target
        )
        if (
            (meant or draft.handed)
            and not halted
            and draft.members[0].id == draft.id
            and not engine.claims.held(draft.subject)
        ):
            found.append(Due("unsent", draft.id, at))
    return found


def go_on(engine: "Engine", draft_id: str) -> None:
    if any(it.subject == draft_id and it.at <= engine.store.clock.now() for it in unsent(engine)):
        engine.outbox.retry(engine.drafts.get(draft_id), "wloop", tell=Silence().step)


def _read_unless_halted(engine: "Engine", gate: Row) -> Reading | None:
    """If that cannot be, the window starts again."""
    unit = unit_named(gate.subject)
    try:
        if doubt := engine.rulebook.doubt():
            raise Refused("doubt", doubt)
        engine.pauses.check(f"unit:{unit}")
        reading = engine.providers.read(unit)
        engine.pauses.check(*scopes_of(unit, reading))
    except Refused as error:
        Windows(engine.store).restart(gate, str(error))
        return None
    return reading


def _release(engine: "Engine", gate: Row, draft: Draft, reading: Reading) -> None:
    """The rules are asked again, since they, the unit and the turn's story may have changed."""
    kind, _, name = draft.proposer.partition(":")
    if kind == "automation":
        rules, doubt = engine.rulebook.of_automation(name), ""
    elif draft.turn:
        turn = engine.turns.get(draft.turn)
        intent = engine.declared.profile.intents.get(turn.intent or "")
        rules = engine.rulebook.of_intent(
            intent, engine.turns.workflow_behind(turn) if intent else ""
        )
        doubt = engine.runner.doubt(intent, turn) if intent else ""
    else:
        rules, doubt = engine.rulebook.of_intent(None, draft.proposer.removeprefix("workflow:")), ""
    verdict = rules.verdict(draft, reading, doubt)
    if verdict.mode not in RELEASING:
        verdict = Verdict("wait", note=verdict.note or "no rule releases it any more")
    elif verdict.window <= length(gate):
        verdict = Verdict("send", verdict.rule)
    engine.outbox.follow(draft, verdict, Silence().step)


def _run_of(engine: "Engine", draft: Draft) -> str | None:
    started = engine.runs.attempts(turn=draft.turn) if draft.turn else []
    return started[0].run if started else draft.run
