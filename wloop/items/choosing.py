"""The items that a workflow means, as its facts and as the data of its texts."""

import hashlib
import re
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime, timedelta

from wloop.api import Item, Reading
from wloop.api.items import ME
from wloop.api.times import weekday_time
from wloop.lang.text import one_line

INERT = str.maketrans("@<>", "\uff20\u2039\u203a")
ENTITY = re.compile(r"&(?=#?\w+;)")


def owed(item: Item) -> bool:
    """You asked, and others have yet to deliver."""
    theirs = bool(item.owed_by) and ME not in item.owed_by
    return theirs and item.requester == ME and not item.resolution


CHOICES: Mapping[str, Callable[[Item], bool]] = {
    "all": lambda _: True,
    "owed": owed,
    "resolved": lambda item: bool(item.resolution),
    "unowned": lambda item: not (item.resolution or item.owed_by),
}


def facts(items: Sequence[Item], basis: str, *, read: bool, now: datetime) -> dict[str, object]:
    live, awaited = [it for it in items if not it.resolution], list(filter(owed, items))
    waits = (weekday_time(item.since, now) for item in awaited)
    state = " ".join([basis, *(item.updated_at.isoformat() for item in items)])
    return {
        "items.unread": not read,
        "items.basis": basis,
        "items.open": len(live),
        "items.resolved": len(items) - len(live),
        "items.unowned": sum(map(CHOICES["unowned"], items)),
        "items.owed_by_me": sum(ME in item.owed_by for item in live),
        "items.awaited": len(awaited),
        "items.awaited_for": max(waits, default=timedelta()),
        "items.fingerprint": hashlib.sha256(state.encode()).hexdigest()[:16],
    }


def others(items: Sequence[Item]) -> list[str]:
    """The keys of those who owe them, but for the person's own."""
    return list(dict.fromkeys(key for item in items for key in item.owed_by if key != ME))


def text_data(items: Sequence[Item], person: str, reading: Reading) -> dict[str, object]:
    """Only a provider's own `mentions` can call on anyone."""
    names = {key: _inert(reading.people.get(key, key)) for key in others(items)}
    calls = {key: reading.mentions.get(key, name) for key, name in names.items()}
    people = [person] if person else names
    return {
        "Items": [_line(item) for item in items],
        "Person": calls.get(person, ""),
        "People": [{"Key": key, "Name": names[key], "Mention": calls[key]} for key in people],
        **({"Since": min(item.since for item in items)} if items else {}),
    }


def _line(item: Item) -> dict[str, str]:
    ask = _inert(item.summary)
    line = f"{ask} ({item.resolution})" if item.resolution else ask
    return {"Line": line, "Ask": ask, "Resolution": item.resolution}


def _inert(text: str) -> str:
    """Look-alikes stand for the characters with which services write mentions and links."""
    return ENTITY.sub("\uff06", one_line(text)).translate(INERT).replace("](", "] (")
