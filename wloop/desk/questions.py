"""Turns that wait for a person. An answer commits with the intake that resumes its turn."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Literal

import sqlalchemy as sa

from wloop.api import Refused
from wloop.desk.labels import label_of
from wloop.desk.shapes import Outcome
from wloop.desk.shapes.outbox import Option, QuestionView, Waiting
from wloop.lang.digests import digest as digest_of
from wloop.services import background, daemon, gate_words, placement, requests
from wloop.services.engine import Engine
from wloop.store.schema import gates, turns, units
from wloop.turns.history import Turn
from wloop.turns.intake import OPEN, PICKED_UP_WITHIN, Intake

Reply = Literal["answer", "continue", "dismiss"]


def waiting(engine: Engine) -> list[Waiting]:
    """Those at a gate, and those that were answered but could not go on."""
    gated = sa.select(gates.c.turn).where(gates.c.state == "open", gates.c.turn.is_not(None))
    later = turns.alias()
    resumed = sa.select(later.c.resumes).where(later.c.resumes.is_not(None))
    resumed = resumed.where(later.c.runner != "terminal")
    stuck = sa.select(turns.c.id).where(turns.c.state == "answered", turns.c.id.not_in(resumed))
    found = (engine.turns.get(row[0]) for row in sorted(engine.store.rows(gated.union(stuck))))
    return [
        Waiting(
            id=turn.id,
            kind="question",
            state=turn.state,
            what="question" if shown.text else f"{turn.state} turn",
            on=shown.label,
            title=shown.title,
            created_at=turn.ended_at or turn.started_at,
        )
        for turn in found
        if (shown := view(engine, turn)).can
    ]


def question(engine: Engine, turn_id: str) -> QuestionView:
    return view(engine, engine.turns.get(turn_id))


def view(engine: Engine, turn: Turn) -> QuestionView:
    asked, mark = _asked(engine, turn)
    unit = engine.store.row(units, id=turn.unit) if turn.unit else None
    intake, newest = engine.intakes.resuming(turn), engine.turns.newest_of(turn)
    can: list[Reply] = []
    if engine.answers.waits(turn) and not _under_way(engine, intake):
        can = (
            ["answer", "dismiss"] if turn.state == "started" else ["answer", "continue", "dismiss"]
        )
    return QuestionView(
        id=turn.id,
        state=turn.state,
        digest=mark,
        unit=turn.unit or "",
        key=unit.key if unit else "",
        label=label_of(engine, turn.unit),
        title=unit.title if unit else "",
        intent=turn.intent or "",
        text=asked["text"] if asked else "",
        reason=_far(engine, turn, intake)
        or _reason(turn, intake, waits=bool(can), asks=bool(asked)),
        answer=turn.answer["text"] if turn.answer else "",
        next_turn="" if newest.id == turn.id else newest.id,
        options=_options(asked or {}),
        recommends=(asked or {}).get("recommend", ""),
        gate=gate_words.of_turn(engine, turn.id, translated=True),
        can=can,
    )


def answer(engine: Engine, turn_id: str, digest: str, text: str, actor: str) -> Outcome:
    """`text` is any words or, if there are options, starts with the id of one."""
    with engine.store.write():
        turn = _undecided(engine, turn_id)
        asked, mark = _asked(engine, turn)
        if digest != mark:
            raise Refused("changed", f"turn {turn.id} has changed since you saw it; look again")
        turn = engine.answers.answer(turn, asked, text.replace("\r\n", "\n"), actor)
        if turn.state == "started":
            return Outcome(message=f"Turn {turn.id} has been left your answer.", turn=turn.id)
        intake = _accept(engine, turn, "", actor)
    return _set_off(engine, turn, intake, "Answered.")


def go_on(engine: Engine, turn_id: str, guidance: str, actor: str) -> Outcome:
    """Resume it with no answer, or with the one that is stored."""
    with engine.store.write():
        turn = _undecided(engine, turn_id)
        engine.answers.expect_waiting(turn)
        intake = _accept(engine, turn, guidance.replace("\r\n", "\n").strip(), actor)
    return _set_off(engine, turn, intake, "Continued.")


def hand_over(engine: Engine, turn: Turn, guidance: str, actor: str, agent: str = "") -> str:
    """If another machine has its conversation, ask that to resume it, and say so."""
    if (machine := placement.to_resume(engine, turn)) in ("", engine.machine):
        return ""
    with engine.store.write():
        intake = _accept(engine, turn, guidance, actor, agent)
    there = engine.whereabouts.describe(machine)
    return f"Turn {turn.id} is resumed on {there}. To follow it: wloop intake follow {intake.id}"


def dismiss(engine: Engine, turn_id: str, actor: str, reason: str = "") -> Outcome:
    with engine.store.write():
        turn = _undecided(engine, turn_id)
        _cancel(engine, turn, actor)
        engine.answers.dismiss(turn, actor, reason)
    return Outcome(message=f"Turn {turn.id} no longer waits for you.")


def _asked(engine: Engine, turn: Turn) -> tuple[Mapping[str, Any] | None, str]:
    """The question and its digest. A running turn may ask the same thing twice."""
    posts = engine.turns.gates.find(turn=turn.id, state="open") if turn.state == "started" else []
    asked = posts[-1].asks if posts else engine.answers.question(turn)
    return asked, digest_of(turn.id, asked, turn.answer, posts[-1].id if posts else "")


def _undecided(engine: Engine, turn_id: str) -> Turn:
    turn = engine.turns.get(turn_id)
    if turn.state == "started" and not turn.gate:
        raise Refused("not_waiting", f"turn {turn.id} is running, and has no open question")
    engine.answers.expect_waiting(turn, running=True)
    if _under_way(engine, engine.intakes.resuming(turn)):
        done = "answered" if turn.answer else "continued"
        raise Refused("not_waiting", f"turn {turn.id} was already {done}, and is about to go on")
    return turn


def _under_way(engine: Engine, intake: Intake | None) -> bool:
    """False once nothing is left that would start it, so that the person is asked again."""
    if intake is None or intake.state not in OPEN:
        return False
    return bool(
        engine.pauses.behind(intake.error)
        or engine.store.clock.now() < intake.created_at + PICKED_UP_WITHIN
        or engine.claims.held(f"intake {intake.id}")
        or daemon.alive(engine.store)
    )


def _accept(engine: Engine, turn: Turn, guidance: str, actor: str, agent: str = "") -> Intake:
    before = engine.intakes.resuming(turn)
    if before and before.state != "canceled" and not guidance:
        guidance = before.request["guidance"]
    request = replace(requests.resuming(engine, turn, guidance, agent), origin=actor)
    request.check_lengths()
    _cancel(engine, turn, actor)
    return engine.intakes.accept(request, skip_brief=False, queue=True)


def _cancel(engine: Engine, turn: Turn, actor: str) -> None:
    if (intake := engine.intakes.resuming(turn)) and intake.state in OPEN:
        engine.intakes.move(intake.id, "canceled", actor)


def _set_off(engine: Engine, turn: Turn, intake: Intake, done: str) -> Outcome:
    if (machine := placement.to_resume(engine, turn)) not in ("", engine.machine):
        there = engine.whereabouts.describe(machine)
        return Outcome(message=f"{done} The agent is resumed on {there}.", turn=turn.id)
    background.run_intakes(engine, intake)
    if pause := engine.pauses.over(f"unit:{turn.unit}", f"agent:{turn.agent}"):
        return Outcome(message=f"{done} The agent goes on after the pause: {pause}.", turn=turn.id)
    return Outcome(
        message=f"{done} The agent goes on with {label_of(engine, turn.unit)}.", turn=turn.id
    )


def _far(engine: Engine, turn: Turn, intake: Intake | None) -> str:
    machine = placement.to_resume(engine, turn) if intake and intake.state in OPEN else ""
    if machine in ("", engine.machine) or engine.whereabouts.works(machine):
        return ""
    return f"It waits for {engine.whereabouts.describe(machine)}."


def _reason(turn: Turn, intake: Intake | None, *, waits: bool, asks: bool) -> str:
    if intake and intake.state in OPEN:
        gone = "No wloop is running that would resume it."
        return gone if waits else intake.error or "It is about to go on."
    if intake and intake.error and waits:
        return f"It could not go on: {intake.error}"
    return "" if asks else turn.summary or f"It is {turn.state}."


def _options(asked: Mapping[str, Any]) -> list[Option]:
    offered = asked.get("options") or []
    if asked.get("kind") == "confirm":
        yes = {"id": "yes", "label": "Yes", "publishes": asked.get("publishes", False)}
        offered = [yes, {"id": "no", "label": "No"}]
    return [Option(**it, recommended=it["id"] == asked.get("recommend")) for it in offered]
