"""Says when each trigger needs a look, and moves its cursor on with the fires that it makes."""

from dataclasses import asdict, dataclass, replace
from datetime import timedelta

import sqlalchemy as sa

from wloop.automations import listening, schedules, workspace_events
from wloop.automations.cursors import Cursor, Cursors
from wloop.automations.intake import Intake
from wloop.automations.senders import Senders
from wloop.jobs.cron import next_time
from wloop.jobs.due import Due
from wloop.profile.automations.automation import (
    Automation,
    Automations,
    Listen,
    OnWorkspace,
    Schedule,
    Webhook,
)
from wloop.store.database import Row, Store
from wloop.store.schema import events

TRIGGER = "automation"
"""The kind of job."""
PAGE = 500
STRIDE = 1_000
"""A cursor that is so many events behind is moved on, or each look would search more of the log."""
WRONG_CLOCK = timedelta(days=1)
"""A clock that goes back by more than this was wrong, and a schedule does not wait for it."""


@dataclass(frozen=True)
class Triggers:
    store: Store
    automations: Automations
    intake: Intake
    workspaces: workspace_events.WorkspaceEvents

    def due(self) -> list[Due]:
        now, cursors = self.store.clock.now(), Cursors(self.store).all()
        found = dict.fromkeys(self._forgotten(cursors), now)
        last = self.store.last_event() if cursors else 0
        for it in self._on():
            cursor = cursors.get(it.name)
            if cursor is None or self._is_stale(it, cursor):
                found[_subject(it)] = now
            elif not isinstance(it.trigger, Listen | OnWorkspace):
                found |= {it.name: cursor.due_at} if cursor.due_at else {}
            elif last > cursor.event and (
                last > cursor.event + STRIDE or self._events(it.trigger, cursor.event, last, 1)
            ):
                found[_subject(it)] = now
        return [Due(TRIGGER, subject, at) for subject, at in found.items()]

    def perform(self, subject: str) -> None:
        cursors, mine = Cursors(self.store), [it for it in self._on() if _subject(it) == subject]
        with self.store.write():
            known, now = cursors.all(), self.store.clock.now()
            if subject in self._forgotten(known):
                cursors.remove(subject)
            for it in mine:
                if it.name not in known or self._is_stale(it, known[it.name]):
                    timed = isinstance(it.trigger, Schedule) and it.trigger
                    known[it.name] = Cursor(
                        trigger=asdict(it.trigger),
                        since=now,
                        event=self.store.last_event(),
                        due_at=next_time(timed, now) if timed else None,
                    )
                    cursors.set(it.name, known[it.name])
        match mine[0].trigger if mine else None:
            case Schedule() as schedule:
                self._on_time(mine[0], schedule, known[subject])
            case OnWorkspace() as trigger:
                self._on_workspace(mine[0], trigger, known[subject])
            case Listen(provider=provider):
                self._listen(provider, mine)

    def _on_time(self, it: Automation, schedule: Schedule, cursor: Cursor) -> None:
        now = self.store.clock.now()
        if cursor.due_at and cursor.due_at <= now:
            moved = replace(cursor, since=now, due_at=next_time(schedule, now))
            with self.store.write():
                self.intake.add(it, schedules.occurrence(schedule, cursor.due_at, now))
                Cursors(self.store).set(it.name, moved)

    def _on_workspace(self, it: Automation, trigger: OnWorkspace, cursor: Cursor) -> None:
        """Naming a repository can take git, so the events are read before the transaction."""
        rows, end = self._page(trigger, cursor)
        found = [self.workspaces.occurrence(it.name, trigger, row) for row in rows]
        with self.store.write():
            for occurrence in filter(None, found):
                self.intake.add(it, occurrence)
            Cursors(self.store).set(it.name, replace(cursor, event=end))

    def _listen(self, provider: str, listeners: list[Automation]) -> None:
        cursors, heard = Cursors(self.store), {}
        with self.store.write():
            known = cursors.all()
            for it in listeners:
                assert isinstance(it.trigger, Listen)
                cursor = known[it.name]
                rows, end = self._page(it.trigger, cursor)
                # The last event of one page can be the same message as the first of the next.
                rows = [*self._events(it.trigger, cursor.event - 1, cursor.event, 1), *rows]
                found = listening.hear(it.trigger, rows, cursor.since)
                found = [each for each in found if each.event.id > cursor.event]
                heard[it.name] = [each for each in found if not listening.moved(self.store, each)]
                for occurrence in listening.occurrences(it, heard[it.name]):
                    self.intake.add(it, occurrence)
                cursors.set(it.name, replace(cursor, event=end))
            listening.note_senders(Senders(self.store), provider, heard)

    def _page(self, trigger: Listen | OnWorkspace, cursor: Cursor) -> tuple[list[Row], int]:
        """The next events, and where the cursor is after them."""
        last = self.store.last_event()
        rows = self._events(trigger, cursor.event, last, PAGE)
        return rows, rows[-1].id if len(rows) == PAGE else last

    def _events(self, on: Listen | OnWorkspace, after: int, last: int, limit: int) -> list[Row]:
        wanted = listening.wanted(on) if isinstance(on, Listen) else workspace_events.wanted(on)
        query = sa.select(events).where(events.c.id > after, events.c.id <= last, wanted)
        return self.store.rows(query.order_by(events.c.id).limit(limit))

    def _on(self) -> list[Automation]:
        return [it for it in self.automations.on if not isinstance(it.trigger, Webhook)]

    def _is_stale(self, it: Automation, cursor: Cursor) -> bool:
        went_back = cursor.since - self.store.clock.now() > WRONG_CLOCK
        return went_back or cursor.trigger != asdict(it.trigger)

    def _forgotten(self, cursors: dict[str, Cursor]) -> set[str]:
        """One that is merely broken keeps its cursor, and loses nothing."""
        gone = cursors.keys() - {it.name for it in self._on()}
        return {name for name in gone if not self.automations.is_broken(name)}


def _subject(it: Automation) -> str:
    """A provider's listeners share a job, so that a sender's message is counted once."""
    return f"listeners of {it.trigger.provider}" if isinstance(it.trigger, Listen) else it.name
