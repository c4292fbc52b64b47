"""What the log keeps of a provider's event for listeners, and how they read it back."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from wloop.api import Event
from wloop.lang.text import storable
from wloop.store.database import Row

MAX_TEXT = 8_000
MAX_NAME = 200
MAX_GROUPS = 200


def logged(event: Event, *, listened: bool) -> dict[str, object]:
    """What people write is copied into the log only while somebody listens."""
    data = {
        "sender": event.sender,
        "sender_name": event.sender_name[:MAX_NAME],
        "groups": list(event.groups)[:MAX_GROUPS],
        "bot": event.bot,
        "ours": event.ours,
        "channel": event.channel,
        "channel_name": event.channel_name[:MAX_NAME],
        "mentioned": event.mentioned,
        "text": event.text[: MAX_TEXT + 1] if listened else "",
        "at": event.at and event.at.isoformat(),
    }
    return {key: value for key, value in data.items() if value}


@dataclass(frozen=True)
class Heard:
    """A plugin can emit any JSON, so a value of the wrong type counts as left out."""

    event: Row

    def __getitem__(self, key: str) -> str:
        value = self.event.data.get(key)
        return storable(value) if isinstance(value, str) else ""

    def flag(self, key: str) -> bool:
        return self.event.data.get(key) is True

    @property
    def sender(self) -> str:
        # One that was cut short could be somebody else's.
        return self["sender"] if len(self["sender"]) <= MAX_NAME else ""

    @property
    def groups(self) -> list[str]:
        listed = self.event.data.get("groups")
        found = listed[:MAX_GROUPS] if isinstance(listed, list) else []
        return [storable(each) for each in found if isinstance(each, str)]

    @property
    def at(self) -> datetime:
        logged_at: datetime = self.event.at
        try:
            return datetime.fromisoformat(self["at"]).astimezone(logged_at.tzinfo)
        except (ValueError, OverflowError):
            return logged_at

    def repeats(self, other: "Heard") -> bool:
        """One message can be told as two kinds, such as `message` and `mention`."""
        one, two = self.event, other.event
        same = (one.unit, one.subject, one.data) == (two.unit, two.subject, two.data)
        return bool(self.sender) and same and one.kind != two.kind

    def line(self) -> str:
        """Even with every character escaped, it fits in a payload."""
        told: dict[str, Any] = {
            "event": self.event.kind.partition(".")[2][:MAX_NAME],
            "key": self.event.subject[:MAX_NAME],
            "at": self.at.isoformat(timespec="seconds"),
            "channel": self["channel"][:MAX_NAME],
            "sender": self.sender,
            "sender_name": self["sender_name"][:MAX_NAME],
            "mentioned": self.flag("mentioned"),
            "text": (text := self["text"] or self["note"])[:MAX_TEXT],
        }
        line = json.dumps(told | ({"cut": True} if text[MAX_TEXT:] else {}), ensure_ascii=False)
        # Some readers split lines at these too.
        return line.translate({each: f"\\u{each:04x}" for each in (0x85, 0x2028, 0x2029)}) + "\n"
