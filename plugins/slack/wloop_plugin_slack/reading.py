"""What a thread means to the person: its text, its facts, and whether it waits on them."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from datetime import timedelta
from hashlib import sha256

from wloop.api import Event, Host, Reading, Standing, Unit, weekday_time
from wloop_plugin_slack.directory import Identity, tidy
from wloop_plugin_slack.facts import ThreadFacts
from wloop_plugin_slack.messages import Said, time_of
from wloop_plugin_slack.settings import Settings
from wloop_plugin_slack.threads import Thread
from wloop_plugin_slack.transcript import entry, plain, transcript

MAX_TITLE = 100


def reading_of(host: Host, thread: Thread, me: Identity, news_from: str = "") -> Reading:
    """Messages from the ts `news_from` on are news even at the unit's first sync."""
    unit, user, where = Unit("slack", thread.key), me.user_id, thread.conversation
    theirs = not_ours(host, thread, user)
    basis = basis_of(thread.gone, theirs, thread.followed)

    items, ask = host.items(unit), _unanswered(thread, user)
    unresolved = [each for each in items if not each.resolution]
    unowned = [each.since for each in unresolved if not each.owed_by]
    quiet = max(host.now() - time_of(thread.latest), timedelta())
    closed = bool(host.document(f"closed/{thread.key}"))
    reasons = {
        thread.gone: bool(thread.gone),
        "you have left its channel, or it was archived": _left(host, thread),
        "it has gone quiet": quiet >= host.config(Settings).ended_after,
        "it was wrapped up": closed and not (ask or unresolved),
        "the conversation has moved on": thread.followed and not (ask or unresolved),
    }
    end = next((reason for reason, holds in reasons.items() if holds), "")
    first = thread.messages[0] if thread.messages else None
    facts = ThreadFacts(
        channel=where.id,
        channel_name="" if where.direct else where.name,
        conversation=where.kind,
        started_by_me=bool(first and (first.ts, first.user) == (thread.ts, user)),
        mentioned=any(each.mentions(user) for each in theirs if each.user != user),
        participated=any(each.user == user for each in thread.messages),
        waits_on_me=bool(ask and not end),
        messages=len(thread.messages),
        quiet_for=quiet,
        closure_posted=closed,
        live_task=any(_live(host, holder) for holder in host.holders(unit)),
        items_open=len(unresolved),
        items_resolved=len(items) - len(unresolved),
        items_unowned=len(unowned),
        items_unowned_age_days=weekday_time(min(unowned), host.now()).days if unowned else 0,
        ended=bool(end),
        fingerprint=_digest(
            thread.key, basis, [(each.id, each.updated_at.isoformat()) for each in items]
        ),
    )
    line = " ".join(plain(first.text, thread.names).split()) if first else ""
    title = line if len(line) <= MAX_TITLE else f"{line[: MAX_TITLE - 1]}…"
    short, others = f"{place_of(thread)} thread", thread.names.keys() - {user}
    return Reading(
        title=title or short,
        basis=basis,
        url=me.link(where.id, thread.ts),
        facts=facts,
        contents=transcript(entries(thread, user)),
        ref=f"{short} {thread.ts}",
        short=short,
        open=not end,
        standing=Standing(kind="ended", reason=end) if end else _standing(thread, ask, user),
        events=list(_events(thread, theirs, user, news_from)),
        people={"me": thread.names[user]} | {f"slack:{i}": thread.names[i] for i in sorted(others)},
        mentions={f"slack:{each}": f"<@{each}>" for each in sorted(others)},
    )


def not_ours(host: Host, thread: Thread, me: str) -> list[Said]:
    """Its messages without wloop's own posts."""
    posts = {key.rpartition("/")[2] for key in host.documents(f"posts/{thread.key}/")}
    posts |= {each.ts for each in thread.messages if each.marked and each.user == me}
    return [each for each in thread.messages if each.ts not in posts]


def basis_of(gone: str, theirs: Sequence[Said], followed: bool) -> str:
    # "Never mind", written the next morning, is in a later stretch.
    return _digest(gone, [(each.ts, each.edited, each.text) for each in theirs], followed)


def concerns(thread: Thread, me: str, chosen: Collection[str]) -> bool:
    """Whether it comes to the board by itself."""
    where, messages = thread.conversation, thread.messages
    if where.id in chosen or any(each.mentions(me) and each.user != me for each in messages):
        return True
    if where.direct:
        return where.other != me and not thread.with_app
    return len(messages) > 1 and any(each.user == me for each in messages)


def entries(thread: Thread, me: str) -> list[str]:
    def note(message: Said) -> str:
        nested = thread.conversation.direct and message.root != message.ts
        return f"in reply to {message.root}" if nested else ""

    return [entry(each, thread.names, me, note(each)) for each in thread.messages]


def place_of(thread: Thread) -> str:
    where = thread.conversation
    if where.kind == "channel":
        return f"#{where.name}"
    return f"@{thread.names.get(where.other, where.other)}" if where.kind == "dm" else "group"


def _unanswered(thread: Thread, me: str) -> Said | None:
    """The last message meant for the person, unless they have since written, or reacted to it."""
    for each in [] if thread.answered_later else thread.messages[::-1]:
        if each.user == me:
            break
        if each.mentions(me) or (thread.conversation.kind == "dm" and not thread.with_app):
            return None if any(me in users for users in each.reactions.values()) else each
    return None


def _standing(thread: Thread, ask: Said | None, me: str) -> Standing:
    last = ask or thread.messages[-1]
    who, place = thread.names.get(last.user) or tidy(last.app), place_of(thread)
    there = {"channel": f" in {place}", "group": " in a group", "dm": ""}[thread.conversation.kind]
    if ask:
        did = "mentioned you" if ask.mentions(me) else "wrote to you"
        return Standing(kind="asked", reason=f"{who} {did}{there}", needs_you=True)
    if last.user == me:
        return Standing(kind="answered", reason=f"you wrote last{there}")
    return Standing(kind="following", reason=f"{who} wrote last{there}")


def _events(thread: Thread, theirs: Sequence[Said], me: str, news_from: str) -> Iterator[Event]:
    where = thread.conversation.id
    name = "" if thread.conversation.direct else thread.conversation.name
    for each in theirs:
        if each.user != me:
            who = thread.names.get(each.user) or tidy(each.app)
            message = Event(
                kind="message",
                key=f"{where}/{each.ts}",
                note=who,
                fresh=bool(news_from) and each.ts >= news_from,
                sender=each.user or each.bot,
                sender_name=who,
                bot=bool(each.bot) or each.user in ("", "USLACKBOT"),
                # Somebody else's wloop, which would answer the answer.
                ours=each.marked,
                channel=where,
                channel_name=name,
                text=plain(each.text, thread.names),
                mentioned=each.mentions(me),
                at=time_of(each.ts),
            )
            yield message
            if message.mentioned:
                yield replace(message, kind="mention")
    for each in thread.messages:
        for emoji, users in each.reactions.items() if each.user == me else ():
            for user in sorted(set(users) - {me}):
                yield Event(
                    kind="reaction",
                    key=f"{where}/{each.ts}/{emoji}/{user}",
                    note=emoji,
                    sender=user,
                    channel=where,
                    channel_name=name,
                    text=f":{emoji}:",
                )


def _left(host: Host, thread: Thread) -> bool:
    left = host.document(f"left/{thread.conversation.id}")
    # A mention reaches the person even in a public channel that they have left.
    return thread.conversation.archived or (isinstance(left, str) and thread.latest <= left)


def _live(host: Host, holder: Unit) -> bool:
    """Reading a task reads the units that it holds, so this goes by the task's last sync."""
    category = host.last_facts(holder).get("category") if holder.provider == "task" else None
    return category not in (None, "done", "dropped", "deferred")


def _digest(*parts: object) -> str:
    return sha256(json.dumps(parts).encode()).hexdigest()[:16]
