"""Finds, makes and changes tasks. Each change commits with its event."""

import re
import secrets
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime

from pydantic import JsonValue

from wloop.api import Host, Item, Refused, Unit
from wloop_plugin_task import props
from wloop_plugin_task.stored import Task, decode
from wloop_plugin_task.words import checked_notes, checked_title

FOLDER = "tasks/"
MOST_UNITS = 50
ID = re.compile("(task:)?(t-)?([0-9a-f]{6,16})")


@dataclass(frozen=True)
class Tasks:
    host: Host
    workflow: str = ""
    """The one that makes the changes, if a person does not."""
    automatic: bool = False
    """Nobody asked for the changes, so their events are not a person's."""

    def get(self, key: str) -> Task:
        document = self.host.document(FOLDER + key)
        if document is None:
            raise Refused("not_found", f"there is no task {key}")
        return decode(key, document).at(self.host.now())

    def each(self, on_fault: Callable[[Refused], None]) -> Iterator[Task]:
        """Every task that opens. One that does not hides no other."""
        now = self.host.now()
        for name, document in self.host.documents(FOLDER).items():
            try:
                yield decode(name.removeprefix(FOLDER), document).at(now)
            except Refused as fault:
                on_fault(fault)

    def locate(self, text: str) -> str:
        """The key of the task with this id, or with the one id that starts like this."""
        named = ID.fullmatch(text.strip().lower())
        found = list(self.host.documents(f"{FOLDER}t-{named[3]}")) if named else []
        if len(found) > 1:
            raise Refused("ambiguous", f"more than one task starts with {text}")
        if found:
            return found[0].removeprefix(FOLDER)
        # Bare digits may be a word or a commit, which an intent captures as a new task.
        if named and (named[1] or named[2] or len(named[3]) == 16):
            raise Refused("not_found", f"there is no task {text}")
        raise Refused("bad_unit", f"{text[:200]!r} does not name a task")

    def find(self, text: str) -> Task:
        return self.get(self.locate(text))

    def create(self, title: str, notes: str, repo: str, item: str = "") -> Task:
        title, notes = checked_title(title), checked_notes(notes)
        with self.host.transaction():
            now = self.host.now()
            task = Task(
                id=self._new_id(),
                title=title,
                notes=notes,
                repo=repo,
                captured_by_user=not item,
                item=item,
                item_state="mine" if item else "",
                created_at=now,
                updated_at=now,
                state_since=now,
            )
            return self._save(task, "new", {"title": title})

    def move(
        self,
        key: str,
        verb: str,
        state: str,
        *,
        waiting_on: str = "",
        until: datetime | None = None,
    ) -> Task:
        with self.host.transaction():
            task = self.get(key)
            if (task.state, task.waiting_on, task.until) != (state, waiting_on, until):
                now = self.host.now()
                times = {"until": until, "state_since": now, "updated_at": now}
                values = {"state": state, "waiting_on": waiting_on, "dropped": verb == "dismiss"}
                moved = task.model_copy(update=values | times)
                data: dict[str, JsonValue] = {"from": task.state, "to": state}
                data |= {"on": waiting_on} if waiting_on else {}
                data |= {"until": until.isoformat()} if until else {}
                task = self._save(moved, verb, data).at(now)
            if not task.open and task.item and task.item_state != "resolved":
                self.host.resolve_item(task.item, "dismissed" if task.dropped else "done")
                task = self.note_item(task, "resolved")
            if not task.open:
                self.host.withdraw(task.unit, "its task is done")
            return task

    def note_item(self, task: Task, state: str) -> Task:
        task = task.model_copy(update={"item_state": state})
        self.host.save_document(FOLDER + task.id, task.model_dump(mode="json"))
        return task

    def items(self, task: Task) -> list[Item]:
        """The one that it was made of, or else those of the units that it holds."""
        found = (item for unit in self.host.attached(task.unit) for item in self.host.items(unit))
        return [item for item in found if task.item in ("", item.id)]

    def set(self, key: str, name: str, value: str) -> Task:
        with self.host.transaction():
            task, now = self.get(key), self.host.now()
            if (value := props.checked(name, value, now)) == task.properties.get(name, ""):
                return task
            kept = {each: text for each, text in (task.properties | {name: value}).items() if text}
            changed = task.model_copy(update={"properties": kept, "updated_at": now})
            return self._save(changed, "set", {"prop": name, "value": value})

    def attach(self, key: str, unit: Unit) -> Task:
        """The unit must have been read."""
        with self.host.transaction():
            task = self.get(key)
            held = self.host.attached(task.unit)
            if unit in held and str(unit) in task.chosen:
                return task
            check_room(len({*held, unit}))
            self.host.attach(task.unit, unit)
            return self._relink(task, "attach", unit)

    def detach(self, key: str, unit: Unit) -> Task:
        with self.host.transaction():
            task = self.get(key)
            if unit not in self.host.attached(task.unit):
                raise Refused("not_held", f"the task {task.short_id} does not hold {unit}")
            self.host.detach(task.unit, unit)
            return self._relink(task, "detach", unit)

    def _relink(self, task: Task, verb: str, unit: Unit) -> Task:
        chosen = [each for each in task.chosen if each != str(unit)]
        chosen += [str(unit)] if verb == "attach" else []
        changed = task.model_copy(update={"chosen": chosen, "updated_at": self.host.now()})
        return self._save(changed, verb, {"held": str(unit)})

    def _save(self, task: Task, verb: str, data: dict[str, JsonValue]) -> Task:
        self.host.save_document(FOLDER + task.id, task.model_dump(mode="json"))
        by: dict[str, JsonValue] = {"workflow": self.workflow} if self.workflow else {}
        by |= {"automatic": True} if self.automatic else {}
        self.host.emit(f"verb_{verb}", task.unit, data | by)
        return task

    def _new_id(self) -> str:
        while True:
            digits = secrets.token_hex(8)
            # A short id names one task, and is never a word such as "facade".
            if not digits[:6].isalpha() and not self.host.documents(f"{FOLDER}t-{digits[:6]}"):
                return f"t-{digits}"


def check_room(count: int) -> None:
    if count > MOST_UNITS:
        raise Refused("too_many", f"a task holds at most {MOST_UNITS} units")
