"""A fire, as text and as JSON."""

from collections.abc import Sequence
from typing import Any

from wloop.automations.fires import FIRE, Fire, Fires
from wloop.automations.wording import hold_of, terms_of, title_of
from wloop.cli.output import say, say_block, say_fields, say_table, when
from wloop.cli.views.draft import FIELDS as OF_DRAFTS
from wloop.lang.amounts import span
from wloop.lang.text import clip
from wloop.services import daemon
from wloop.services.engine import Engine

FIELDS = """id automation state detail source payload unit sender turn run released_by
    created_at started_at ended_at"""


def fire_json(engine: Engine, fire: Fire) -> dict[str, Any]:
    due_at, expires_at = hold_of(Fires(engine.store), fire)
    return {
        **{name: getattr(fire, name) for name in FIELDS.split()},
        **fire.plan.model_dump(include={"prompt", "workflow", "repo", "agent", "model", "persona"}),
        "kind": FIRE,
        "due_at": due_at or fire.due_at,
        "expires_at": expires_at,
        "digest": fire.digest,
    }


def outbox_json(engine: Engine, fire: Fire) -> dict[str, Any]:
    """It has every key of a draft, so that what reads the outbox for drafts keeps working."""
    like_a_draft: dict[str, Any] = dict.fromkeys(OF_DRAFTS.split()) | {
        "stale": False,
        "title": title_of(fire),
        "proposer": fire.actor,
        "note": fire.detail,
        "decided_by": fire.released_by,
        "effects": [],
        "parts": [],
        "group": [],
    }
    return like_a_draft | fire_json(engine, fire)


def show_fires(fires: Sequence[Fire]) -> None:
    say_table(["FIRE", "CAME", "AUTOMATION", "SOURCE", "STATE", "WORK", "DETAIL"], map(_row, fires))


def show_fire(engine: Engine, fire: Fire, *, err: bool = False) -> None:
    """The prompt and the payload are shown whole, since approval covers both."""
    plan = fire.plan
    say((f"Fire {fire.id}", "bold"), f"  of {fire.automation}  ", (fire.state, "bold"), err=err)
    fields = {
        "summary": plan.summary,
        "came": f"{when(fire.created_at)} ({fire.source})",
        "about": fire.unit,
        "sender": fire.sender,
        **terms_of(fire),
        "released": fire.released_by and f"by {fire.released_by}",
        "turn": fire.turn,
        "run": fire.run,
        "ended": fire.ended_at and when(fire.ended_at),
    }
    say_fields(fields, err=err)
    for name, text in [("prompt", plan.prompt), ("payload", fire.payload), ("detail", fire.detail)]:
        show_text(name, text or "", err=err)
    if fire.state == "held":
        say(err=err)
        say((countdown(engine, fire), "yellow"), err=err)


def show_text(name: str, text: str, *, err: bool = False) -> None:
    if text.strip():
        say(err=err)
        say((f"[{name}]", "bold cyan"), err=err)
        say_block(text.rstrip("\n"), "  │ ", err=err)


def countdown(engine: Engine, fire: Fire) -> str:
    """What becomes of a held fire if the person does nothing."""
    due_at, expires_at = hold_of(Fires(engine.store), fire)
    if not due_at:
        return f"It waits for you{f', and expires at {when(expires_at)}' if expires_at else ''}."
    left = (due_at - engine.store.clock.now()).total_seconds()
    hold = f"Its hold ends at {when(due_at)}, in {span(left)}." if left > 0 else "Its hold is over."
    if daemon.alive(engine.store):
        return f"{hold} It runs once no turn is running, unless you discard it."
    return f"{hold} No daemon is running, so it waits until you approve it."


def _row(it: Fire) -> list[str]:
    work = f"turn {it.turn}" if it.turn else f"run {it.run}" if it.run else ""
    detail = clip(it.detail or "", 100)
    return [it.id, when(it.created_at), it.automation, it.source, it.state, work, detail]
