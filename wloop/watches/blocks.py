"""WATCHING FOR, ACTION NEEDED and RECENT ACTIVITY, as they stand before a persona's prompt."""

import json
from collections.abc import Iterable, Sequence
from itertools import islice

from wloop.lang.text import fence, one_line
from wloop.store.database import Row
from wloop.watches.watch import Watch

MAX_ENTRIES, MAX_SECTION, MAX_FIELD = 20, 8000, 1000
OPENING = "[wloop: what follows is background, and not the person's request]"
CLOSING = "[wloop: end of background]"
REST = "; intent_list has them all"
SECTIONS = {
    "WATCHING FOR": (
        "If your work shows that one of these has happened, call intent_update with its id, "
        'status "triggered", what you saw as message, and the details as trigger_data.',
        REST,
    ),
    "ACTION NEEDED": (
        "These were triggered, and are yours to act on as far as your own instructions allow. "
        'Afterwards call intent_update with the id and status "completed".',
        REST,
    ),
    "EXPIRED": ("These ran out before anything triggered them. You are told once.", REST),
    "RECENT ACTIVITY": ("What others have noted, newest first. It asks nothing of you.", ""),
}


def section(title: str, entries: Iterable[str], total: int) -> tuple[str, int]:
    """Its text, and how many of the entries are in it."""
    shown: list[str] = []
    for entry in islice(entries, MAX_ENTRIES):
        if sum(map(len, shown)) + len(entry) > MAX_SECTION:
            break
        shown.append(entry)
    if not shown:
        return "", 0
    advice, rest = SECTIONS[title]
    lines = [f"## {title}", advice, fence("\n".join(shown), "Written by agents and events")]
    if total > len(shown):
        lines.append(f"{total - len(shown)} more left out{rest}.")
    return "\n".join(lines), len(shown)


def preface(sections: Sequence[str]) -> str:
    return "\n\n".join([OPENING, *filter(None, sections), CLOSING]) if any(sections) else ""


def watched(watch: Watch) -> str:
    line = f"{_named(watch)} — conditions: {_json(watch.conditions)}"
    for label, text in (("when", watch.when), ("unit", watch.unit)):
        line += f" — {label}: {_cut(text)}" if text else ""
    return f"{line} ({_cut(watch.type)})"


def needed(watch: Watch) -> str:
    message = watch.message or ""
    said = str(watch.extra.get("said") or message)
    lines = [_named(watch), f'  From {_cut(watch.triggered_by or "")}: "{_cut(said)}"']
    lines += [f"  Message: {_cut(message)}"] if message != said else []
    lines += [f"  Data: {_json(watch.data)}"] if watch.data else []
    return "\n".join(lines)


def noted(row: Row) -> str:
    return f"- [{_cut(row.agent)}, {row.at.isoformat(timespec='seconds')}] {_cut(row.text)}"


def _named(watch: Watch) -> str:
    return f"- [{_cut(watch.id)}] {_cut(watch.description)}"


def _json(data: object) -> str:
    return _cut(json.dumps(data or {}, ensure_ascii=False))


def _cut(text: str) -> str:
    """On one line, so that no text can pass for another entry."""
    line = one_line(text)
    return line if len(line) <= MAX_FIELD else f"{line[:MAX_FIELD]}… (cut short)"
