"""The provider at run time."""

from wloop.api import Host, Reading, Refused
from wloop_plugin_task.asks import keep_up
from wloop_plugin_task.held import read_held
from wloop_plugin_task.reading import Snapshot
from wloop_plugin_task.tasks import Tasks
from wloop_plugin_task.words import MOST_TITLE, shortened


class Connection:
    def __init__(self, host: Host) -> None:
        self._tasks = Tasks(host)
        self._ruled = Tasks(host, automatic=True)

    def read(self, key: str) -> Reading:
        task = self._tasks.get(key)
        return Snapshot(self._tasks.host, task, read_held(self._tasks, task)).reading()

    def poll(self) -> list[str]:
        keep_up(self._tasks.host)
        # One that a later release wrote is named by `wloop task list`.
        return [task.id for task in self._tasks.each(lambda _: None) if task.open]

    def refresh(self, key: str) -> Reading:
        task = self._tasks.get(key)
        return Snapshot(self._tasks.host, task, read_held(self._tasks, task, recent=True)).reading()

    def recall(self, key: str) -> Reading:
        return self.refresh(key)

    def locate(self, address: str) -> str:
        return self._tasks.locate(address)

    def end(self, key: str, *, dropped: bool) -> None:
        if self._tasks.get(key).open:
            self._ruled.move(key, "dismiss" if dropped else "done", "done")

    def set_property(self, key: str, name: str, value: str) -> None:
        """It replaces a value that it set itself, and no other."""
        host, note = self._ruled.host, f"projected/{key}/{name}"
        if (had := self._tasks.get(key).properties.get(name)) not in (None, host.document(note)):
            raise Refused("theirs", f"its {name} stays {had!r}, which no record set")
        host.save_document(note, self._ruled.set(key, name, value).properties.get(name, ""))

    def capture(self, title: str, notes: str, repo: str) -> str:
        # A template made the title, and the notes hold all of the words, so cutting loses nothing.
        line = " ".join(title.split() or notes.split())
        return self._tasks.create(shortened(line, MOST_TITLE), notes, repo).id
