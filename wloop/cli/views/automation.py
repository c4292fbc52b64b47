"""Automations, as text and as JSON."""

from dataclasses import asdict
from typing import Any

from wloop.cli.output import say, say_fields, say_json, say_table, tell, when
from wloop.cli.views.fire import fire_json, show_fires, show_text
from wloop.jobs.cron import times
from wloop.lang.text import clip
from wloop.profile.automations.automation import Automation, Listen, Schedule, Webhook
from wloop.services import daemon
from wloop.services.descriptions import guard_of, hold_of
from wloop.services.engine import Engine

HEADER = ["STATE", "TRIGGER", "NEXT", "LAST", "SUMMARY"]
LATEST = 5


def show_automations(engine: Engine, *, as_json: bool) -> None:
    known = engine.declared.automations
    rows = [_entry(engine, name) for name in sorted({*known.loaded, *known.problems})]
    if as_json:
        say_json(rows)
        return
    if not rows:
        tell(f"There is no automation. Write one in {engine.declared.home.profile}/automations/")
    shelves = {
        "AUTOMATION": [row for row in rows if not row["chore"]],
        "CHORE": [row for row in rows if row["chore"]],
    }
    for index, heading in enumerate(name for name in shelves if shelves[name]):
        if index:
            say()
        say_table([heading, *HEADER], map(_row, shelves[heading]))
    if known.on and not daemon.alive(engine.store):
        tell("No daemon is running, so nothing fires by itself; run: wloop serve")


def show_automation(engine: Engine, it: Automation, *, as_json: bool) -> None:
    entry = _entry(engine, it.name)
    if as_json:
        say_json(entry | _settings(it))
        return
    say((it.name, "bold"), f"  {entry['state']}{', a chore' * it.chore}")
    say_fields(
        {
            "summary": it.summary,
            "trigger": entry["when"],
            "next": entry["next_at"] and when(entry["next_at"]),
            "repo": it.repo,
            "guard": guard_of(it),
            "hold": hold_of(it),
            "overlap": it.overlap,
            "daily max": it.daily_max,
            "workflow": it.workflow,
            "persona": it.persona,
            "agent": it.agent,
            "model": it.model,
        }
    )
    for rule in it.senders.rules:
        who = ", ".join([*sorted(rule.ids), *(f"group {each}" for each in sorted(rule.groups))])
        answered = (rule.persona or "no persona") + ", once you approve" * rule.require_approval
        say_fields({"sender": f"{who}: {'ignored' if rule.ignore else answered}"})
    say_fields({"others": isinstance(it.trigger, Listen) and it.senders.others})
    show_text("prompt", it.prompt)
    if fires := engine.firing.fires.find(automation=it.name, limit=LATEST):
        say()
        show_fires(fires)


def _entry(engine: Engine, name: str) -> dict[str, Any]:
    known = engine.declared.automations
    it, last = known.loaded.get(name), engine.firing.fires.find(automation=name, limit=1)
    kind, words = _trigger(it) if it else (None, "")
    upcoming = None
    if it and it.enabled and isinstance(it.trigger, Schedule):
        upcoming = next(times(it.trigger, engine.store.clock.now()), None)
    return {
        "id": name,
        "name": name,
        "state": "broken" if not it else "on" if it.enabled else "off",
        "summary": it.summary if it else "",
        "chore": bool(it and it.chore),
        "trigger": kind,
        "when": words,
        "next_at": upcoming,
        "last": fire_json(engine, last[0]) if last else None,
        "problems": [str(each) for each in known.problems.get(name, ())],
    }


def _row(entry: dict[str, Any]) -> list[str]:
    last, problems = entry["last"], entry["problems"]
    more = f" (and {len(problems) - 1} more)" if problems[1:] else ""
    return [
        entry["name"],
        entry["state"],
        entry["when"],
        when(entry["next_at"]) if entry["next_at"] else "",
        f"{last['state']} {when(last['created_at'])}" if last else "",
        problems[0] + more if problems else clip(entry["summary"], 60),
    ]


def _trigger(automation: Automation) -> tuple[str, str]:
    """Its kind, and all of it in a few words."""
    it = automation.trigger
    if isinstance(it, Schedule):
        return "schedule", f"{it.cron} {it.tz}".strip()
    if isinstance(it, Webhook):
        return "webhook", f"webhook, signed by {it.signature}" if it.signature else "webhook"
    if isinstance(it, Listen):
        where = f" in {it.channel}" if it.channel else ""
        return "listen", f"{it.provider} {it.event or 'event'}{where}{', mentioned' * it.mentioned}"
    return "workspace", f"{it.event} in {it.repo}" if it.repo else it.event


def _settings(it: Automation) -> dict[str, Any]:
    plain = "prompt workflow repo guard require_approval overlap daily_max agent model persona"
    rules = [
        asdict(rule) | {"ids": sorted(rule.ids), "groups": sorted(rule.groups)}
        for rule in it.senders.rules
    ]
    return {
        **{key: getattr(it, key) for key in plain.split()},
        **{
            f"{key}_seconds": getattr(it, key).total_seconds()
            for key in ("guard_timeout", "hold", "hold_expires")
        },
        "senders": {"others": it.senders.others, "rules": rules},
    }
