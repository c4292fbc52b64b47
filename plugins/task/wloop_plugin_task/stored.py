"""A task as it is stored. Every later release must open this format."""

from datetime import datetime

from pydantic import AwareDatetime, BaseModel, JsonValue, ValidationError

from wloop.api import Refused, Unit
from wloop_plugin_task.facts import Category

VERSION = 1
"""Raised only for a change that an older release would misread. A new field needs a default."""

CATEGORIES: dict[str, Category] = {
    "inbox": "inbox",
    "next": "ready",
    "waiting": "ready",
    "scheduled": "deferred",
    "someday": "deferred",
    "done": "done",
}


class Task(BaseModel, frozen=True, extra="allow"):
    """Fields that this release does not know are written back as they came."""

    version: int = VERSION
    id: str
    title: str
    notes: str = ""
    repo: str = ""
    captured_by_user: bool = True
    state: str = "inbox"
    dropped: bool = False
    """It was dismissed. Its state is `done`, which every release takes for an end."""
    properties: dict[str, str] = {}
    waiting_on: str = ""
    until: AwareDatetime | None = None
    chosen: list[str] = []
    """Of the units that it holds, those that the person attached rather than an agent."""
    item: str = ""
    """The ask that it was made of, if it was."""
    item_state: str = ""
    """That ask as it was last seen: mine, theirs or resolved."""
    created_at: AwareDatetime
    updated_at: AwareDatetime
    state_since: AwareDatetime

    @property
    def unit(self) -> Unit:
        return Unit("task", self.id)

    @property
    def short_id(self) -> str:
        return self.id[2:8]

    @property
    def category(self) -> Category:
        if self.dropped and not self.open:
            return "dropped"
        return CATEGORIES.get(self.state, "inbox")

    @property
    def open(self) -> bool:
        return self.state != "done"

    def at(self, now: datetime) -> "Task":
        """The task as it reads at that time. Nothing has to run for a schedule to come due."""
        if self.state != "scheduled" or not self.until or self.until > now:
            return self
        woke = max(self.until, self.state_since)
        updated = max(woke, self.updated_at)
        return self.model_copy(
            update={"state": "next", "until": None, "state_since": woke, "updated_at": updated}
        )


def decode(key: str, document: JsonValue) -> Task:
    version = document.get("version") if isinstance(document, dict) else None
    if isinstance(version, int) and version > VERSION:
        raise Refused("newer_task", f"the task {key} is from a newer wloop; upgrade to open it")
    try:
        return Task.model_validate(document)
    except ValidationError as error:
        fault = error.errors()[0]
        where = "".join(f"{part}: " for part in fault["loc"])
        raise Refused("bad_task", f"the task {key} is damaged: {where}{fault['msg']}") from None
