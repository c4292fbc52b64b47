"""Messages as plain text, in which none can pass for another person's."""

import re
from collections.abc import Mapping, Sequence

from wloop_plugin_slack.directory import Directory, tidy
from wloop_plugin_slack.messages import Said, time_of

MAX_TEXT = 30_000
MAX_MESSAGE = 8_000
MAX_LOOKUPS = 50
MENTION = re.compile(r"<@([UW][A-Z0-9]{1,20})[|>]")
MARKUP = re.compile(r"<([^<>|]*)(?:\|([^<>]*))?>|&(amp|lt|gt);")
ENTITIES = {"amp": "&", "lt": "<", "gt": ">"}


def names_in(messages: Sequence[Said], directory: Directory) -> dict[str, str]:
    """Writers first, newest first. A crowd would use up the rate limit, so the rest keep ids."""
    writers = [each.user for each in [*messages[:1], *messages[::-1]] if each.user]
    mentioned = [user for each in messages[::-1] for user in MENTION.findall(each.text)]
    users = list(dict.fromkeys([directory.me.user_id, *writers, *mentioned]))
    known = {user: directory.name(user) for user in users[:MAX_LOOKUPS]}
    return {user: user for user in writers} | known


def plain(text: str, names: Mapping[str, str]) -> str:
    def shown(match: re.Match[str]) -> str:
        if match[3]:
            return ENTITIES[match[3]]
        target, label = plain(match[1], names), plain(match[2] or "", names)
        if target.startswith("@"):
            return f"@{names.get(target[1:], target[1:])}"
        if target.startswith("#"):
            return f"#{label or target[1:]}"
        if target.startswith("!"):
            return label or f"@{target[1:]}"
        # A label can hide where a link leads.
        return f"{label} ({target})" if label and label != target else target

    return MARKUP.sub(shown, text)


def entry(message: Said, names: Mapping[str, str], me: str, note: str = "") -> str:
    """Only a heading starts at the margin."""
    who = names.get(message.user, message.user) or tidy(message.app)
    key = "me" if message.user == me else f"slack:{message.user}" if message.user else "app"
    notes = [f"{time_of(message.ts):%a %Y-%m-%d %H:%M} UTC", note, message.edited and "edited"]
    for emoji, users in list(message.reactions.items())[:10]:
        notes.append(f":{emoji}: {len(users)}{' with me' if me in users else ''}")
    lines = plain(message.text, names).splitlines()
    text = "\n".join(f"    {line}" for line in lines)
    if (more := len(text) - MAX_MESSAGE) > 0:
        text = f"{text[:MAX_MESSAGE]}\n[{more} more characters of this message are left out]"
    return f"[{message.ts}] {who} ({key}), {', '.join(filter(None, notes))}\n{text}"


def transcript(entries: Sequence[str], most: int | None = None) -> str:
    """The first, which says what it is about, and as many of the newest as fit."""
    if not entries:
        return ""
    room, kept = MAX_TEXT - len(entries[0]), list[str]()
    for each in entries[:0:-1][: None if most is None else most - 1]:
        if (room := room - len(each) - 1) < 0:
            break
        kept.append(each)
    missing = len(entries) - 1 - len(kept)
    gap = [f"[messages left out here: {missing}]"] if missing else []
    return "\n".join([entries[0], *gap, *kept[::-1]])
