"""Wakes the persona of a triggered watch, and keeps track of what each has been told.

Every trigger gets a fire, so none can fall between two turns. A fire whose watch an earlier turn
has been told of is skipped, so triggers that come together cost one turn.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import timedelta

import sqlalchemy as sa

from wloop.api import Refused
from wloop.automations.fires import WATCH, Fire, Fires
from wloop.automations.intake import Intake
from wloop.jobs.claims import Busy
from wloop.profile.automations.automation import Automations, Persona
from wloop.store.schema import fires, told, watches
from wloop.watches import blocks
from wloop.watches.activity import Activity
from wloop.watches.callers import CREATOR, TRIGGERER, allowance, trace_of
from wloop.watches.rows import Watches
from wloop.watches.watch import Watch

MAX_DEPTH = 5
SOON = timedelta(minutes=10)
"""A watch that wloop matches this soon after a fire made it counts as that fire's doing."""
PROMPT = "A watch was triggered. Deal with each one that the background above says is yours."


def cause(watch: Watch) -> tuple[str, int]:
    """The fire that led to its trigger, if any did, and how many fires led to its wake."""
    trace = trace_of(watch, TRIGGERER)
    if not trace and watch.triggered_at and watch.triggered_at - watch.created_at < SOON:
        trace = trace_of(watch, CREATOR)
    return (trace["fire"], trace["depth"] + 1) if trace.get("fire") else ("", 0)


def wake(intake: Intake, automations: Automations, watch: Watch) -> None:
    """In the transaction of its trigger. A persona that does not load is woken once it does."""
    name, personas = watch.notify, automations.personas
    if watch.action == "notify" and (name in personas or name in automations.persona_problems):
        tools = allowance(watch, personas.get(name) or Persona(name=name), personas)
        intake.wake(name, PROMPT, key=watch.id, tools=tools, depth=cause(watch)[1])


@dataclass(frozen=True)
class Teller:
    watches: Watches
    fires: Fires
    automations: Automations

    def check(self, fire: Fire) -> None:
        """Refuses a wake that is not worth a turn, or not yet."""
        if fire.source != WATCH or not fire.key:
            return
        watch = self.watches.get(fire.key)
        if watch.state != "triggered":
            raise Refused("off", f"watch {watch.id} is {watch.state}")
        if other := self._told(fire.plan.persona, "completed").get(watch.id):
            raise Refused("off", f"fire {other} was told of watch {watch.id}")
        if fire.depth > MAX_DEPTH:
            chain = f"{fire.depth} fires in a row led to it"
            raise Refused("off", f"{chain}, so watch {watch.id} waits for the persona's next turn")
        if other := self._told(fire.plan.persona, "running").get(watch.id):
            raise Busy("told", f"fire {other} is at work on watch {watch.id}")

    def caused_by(self, fire: Fire) -> list[Fire]:
        """The wakes that are still to run, oldest first."""
        later = self.fires.find(fires.c.number > fire.number, source=WATCH, state="queued")[::-1]
        return [it for it in later if it.key and cause(self.watches.get(it.key))[0] == fire.id]

    def preface(self, fire: Fire, persona: Persona) -> str:
        store = self.fires.store
        pending = self.watches.find(watches.c.type.in_(persona.watches), state="pending")
        known = self._told(persona.name, "completed")
        needed = self._needed(fire, persona)
        needed.sort(key=lambda w: (w.id != fire.key, w.id in known, w.triggered_at or w.created_at))
        theirs = watches.c.notify.in_({persona.name, *persona.acts_for})
        expired = self.watches.find(theirs, state="expired") if fire.plan.tools is None else []
        expired = [watch for watch in expired if watch.id not in known]
        notes, count = Activity(store).recent(persona, blocks.MAX_ENTRIES)
        news: list[Watch] = []

        def tell(title: str, entry: Callable[[Watch], str], found: Sequence[Watch]) -> str:
            text, shown = blocks.section(title, map(entry, found), len(found))
            news.extend(watch for watch in found[:shown] if watch.id not in known)
            return text

        sections = [
            blocks.section("WATCHING FOR", map(blocks.watched, pending), len(pending))[0],
            tell("ACTION NEEDED", blocks.needed, needed),
            tell("EXPIRED", blocks.watched, expired),
            blocks.section("RECENT ACTIVITY", map(blocks.noted, notes), count)[0],
        ]
        with store.write() as connection:
            connection.execute(told.delete().filter_by(fire=fire.id))
            for watch in news:
                store.insert(told, fire=fire.id, watch=watch.id, persona=persona.name)
        return blocks.preface(sections)

    def _needed(self, fire: Fire, persona: Persona) -> list[Watch]:
        """What is meant for a wake with fewer tools is kept from a turn that has more."""
        theirs: sa.ColumnElement[bool] = watches.c.notify.in_(persona.acts_for)
        if fire.source == WATCH:
            theirs |= watches.c.notify == persona.name
        busy = self._told(persona.name, "running")
        waking = self.fires.find(automation=f"@{persona.name}", state="queued")
        limits = {each.key: each.plan.tools for each in waking}

        def belongs(watch: Watch) -> bool:
            if fire.source != WATCH:
                return limits.get(watch.id) is None
            tools = allowance(watch, persona, self.automations.personas)
            return limits.get(watch.id, tools) == fire.plan.tools

        found = self.watches.find(theirs, state="triggered")
        return [watch for watch in found if watch.id not in busy and belongs(watch)]

    def _told(self, persona: str, state: str) -> dict[str, str]:
        """By watch, a fire in this state that was told of it. One that failed has told nobody."""
        query = sa.select(told.c.watch, told.c.fire).join(fires, fires.c.id == told.c.fire)
        rows = self.fires.store.rows(query.where(told.c.persona == persona, fires.c.state == state))
        return {row.watch: row.fire for row in rows}
