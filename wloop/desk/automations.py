"""Automations and their fires."""

import json
from contextlib import suppress
from itertools import islice
from typing import Any

import sqlalchemy as sa

from wloop.api import Refused
from wloop.automations.fires import Fire
from wloop.desk import senders
from wloop.desk.shapes import Outcome
from wloop.desk.shapes.automations import AutomationLine, AutomationView, FireLine
from wloop.jobs.cron import times
from wloop.lang.suggest import did_you_mean
from wloop.lang.text import clip
from wloop.profile.automations.automation import Automation, Automations, Listen, Schedule, Webhook
from wloop.services.descriptions import guard_of, hold_of, trigger_sentence
from wloop.services.engine import Engine
from wloop.services.firing import REPEATABLE
from wloop.store.schema import fires as table

OTHERS = {"ignore": "Ignored", "hold": "Held until you approve", "allow": "Answered"}


def automations(engine: Engine) -> list[AutomationLine]:
    known = engine.declared.saved_automations()
    counted = sa.select(table.c.automation, sa.func.count()).filter_by(state="held")
    # Grouped by an expression, or SQLite would walk every fire in the order of their automations.
    held = {row[0]: row[1] for row in engine.store.rows(counted.group_by(table.c.automation + ""))}
    names = sorted({*known.loaded, *known.problems})
    return [AutomationLine(**_line(engine, known, it, 1), held=held.get(it, 0)) for it in names]


def automation(engine: Engine, name: str, limit: int = 50, offset: int = 0) -> AutomationView:
    """`limit` and `offset` are for its fires."""
    known = engine.declared.saved_automations()
    if not (it := known.loaded.get(name)) and name not in known.problems:
        hint = did_you_mean(name, known.loaded)
        raise Refused("not_found", f"there is no automation {name[:80]}{hint}")
    return AutomationView(
        **_line(engine, known, name, 5),
        held=engine.firing.fires.count(table.c.automation + "" == name, state="held"),
        file=senders.file_of(engine, name),
        prompt=it.prompt if it else "",
        settings={key: text for key, text in _settings(it).items() if text} if it else {},
        listens=bool(it and isinstance(it.trigger, Listen)),
        senders=senders.seen_by(engine, [it] if it else []),
        personas=sorted(known.personas),
        fires=_fires(engine, name, limit, offset),
    )


def fire(engine: Engine, name: str, payload: str, actor: str) -> Outcome:
    """It is not held, but its guard runs."""
    return _outcome(engine.firing.by_hand(name, payload, actor))


def again(engine: Engine, fire_id: str, actor: str) -> Outcome:
    return _outcome(engine.firing.again(engine.firing.fires.get(fire_id), actor))


def _outcome(it: Fire) -> Outcome:
    why = f": {it.detail}" if it.detail else ""
    return Outcome(message=f"Fire {it.id} of {it.automation} is {it.state}{why}.")


def _line(engine: Engine, known: Automations, name: str, coming: int) -> dict[str, Any]:
    line = {"name": name, "last": next(iter(_fires(engine, name, 1, 0)), None)}
    if not (it := known.loaded.get(name)):
        return line | {"state": "broken", "problems": list(map(str, known.problems[name]))}
    timed = it.trigger if it.enabled and isinstance(it.trigger, Schedule) else None
    return line | {
        "state": "on" if it.enabled else "off",
        "summary": it.summary,
        "chore": it.chore,
        "trigger": trigger_sentence(it),
        "next_at": list(islice(times(timed, engine.store.clock.now()), coming)) if timed else [],
        "can_fire": not isinstance(it.trigger, Listen),
    }


def _fires(engine: Engine, name: str, limit: int, offset: int) -> list[FireLine]:
    plain = ("id", "automation", "state", "source", "detail", "sender", "turn", "run", "created_at")
    repeat = table.alias()
    repeated = sa.exists().where(repeat.c.automation == name, repeat.c.key == "again " + table.c.id)
    query = sa.select(*(table.c[key] for key in plain), table.c.payload, repeated.label("repeated"))
    query = query.where(table.c.automation == name).limit(limit).offset(offset)
    return [
        FireLine(
            **{key: row._mapping[key] or "" for key in plain},
            payload=clip(_gist(row.source, row.payload), 400),
            can_repeat=row.state in REPEATABLE and not row.repeated,
        )
        for row in engine.store.rows(query.order_by(table.c.created_at.desc(), -table.c.number))
    ]


def _gist(source: str, payload: str) -> str:
    """A listener's payload is a line of JSON for each message, and what was said matters most."""
    if source == "listen":
        with suppress(ValueError, LookupError, TypeError):
            return str(json.loads(payload.partition("\n")[0])["text"]) or payload
    return payload


def _settings(it: Automation) -> dict[str, str]:
    trigger = it.trigger
    return {
        "Schedule": trigger.cron if isinstance(trigger, Schedule) else "",
        # Its token stays off every page, which may be on a shared screen.
        "Its URL": f"Run wloop automation url {it.name}" * isinstance(trigger, Webhook),
        "Workflow": it.workflow,
        "Persona": it.persona,
        "Agent": " ".join(filter(None, [it.agent, it.model])),
        "Repository": it.repo,
        "Guard": guard_of(it),
        "Hold": hold_of(it),
        "Strangers": OTHERS[it.senders.others] * isinstance(trigger, Listen),
        "Overlap": "The next is skipped" if it.overlap == "skip" else "The next waits",
        "At most": f"{it.daily_max:,} a day",
    }
