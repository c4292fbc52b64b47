"""Fetches a thread whole, and keeps the last copy of it."""

from collections.abc import Iterator
from datetime import datetime

from pydantic import BaseModel

from wloop.api import Host, Refused
from wloop_plugin_slack import stretches
from wloop_plugin_slack.client import Json, SlackSaidNo
from wloop_plugin_slack.directory import Conversation, Directory
from wloop_plugin_slack.messages import Said, said, spoken
from wloop_plugin_slack.transcript import names_in

GONE = {
    "thread_not_found": "it was deleted",
    "message_not_found": "it was deleted",
    "channel_not_found": "you can no longer see its conversation",
    "not_in_channel": "you can no longer see its conversation",
}


class Thread(BaseModel, frozen=True):
    key: str
    conversation: Conversation
    messages: list[Said]
    names: dict[str, str]
    fetched_at: datetime
    with_app: bool = False
    """It is a direct conversation with an app."""
    followed: bool = False
    """A later stretch of its direct conversation has begun."""
    answered_later: bool = False
    """The person has written in one of those."""
    gone: str = ""
    """Why Slack no longer has it."""

    @property
    def ts(self) -> str:
        return self.key.rpartition("/")[2]

    @property
    def latest(self) -> str:
        return self.messages[-1].ts if self.messages else self.ts


def stored(host: Host, key: str) -> Thread | None:
    kept = host.document(f"threads/{key}")
    return Thread.model_validate(kept) if kept else None


def fetch_and_store(host: Host, directory: Directory, key: str) -> Thread:
    """One that wloop has read before ends when it vanishes. Any other is not found."""
    now = host.now()
    try:
        thread = fetch(directory, key, now)
    except SlackSaidNo as no:
        if no.error not in GONE or not (last := stored(host, key)):
            raise
        gone = {"gone": GONE[no.error], "messages": [], "fetched_at": now}
        thread = last.model_copy(update=gone)
    with host.transaction():
        # A sync and a send can fetch at once, and the slower must not bring back the past.
        if not ((last := stored(host, key)) and now < last.fetched_at <= host.now()):
            host.save_document(f"threads/{key}", thread.model_dump(mode="json"))
    return thread


def fetch(directory: Directory, key: str, now: datetime) -> Thread:
    team, where, ts = key.split("/")
    if team != directory.me.team_id:
        raise Refused("not_found", f"{key} is not in the token's workspace, {directory.me.team_id}")
    conversation, me = directory.conversation(where), directory.me.user_id
    later: list[Json] = []
    if conversation.direct:
        since = stretches.since(directory, where, ts)
        if not since or since[0]["ts"] != ts:
            raise SlackSaidNo("conversations.history", {"error": "message_not_found"})
        found = stretches.split(since, me)[0]
        later = since[len(found) :]
        for root in [each for each in found if each.get("reply_count")]:
            found += _thread_at(directory, where, root["ts"])
    else:
        found = _thread_at(directory, where, ts)
    # Each page of replies begins with the first message again.
    once = {each["ts"]: each for each in found if spoken(each)}
    messages = [said(once[each]) for each in sorted(once)]
    other = {conversation.other: directory.name(conversation.other)} if conversation.other else {}
    return Thread(
        key=key,
        conversation=conversation,
        messages=messages,
        names=names_in(messages, directory) | other,
        fetched_at=now,
        with_app=bool(other) and directory.is_app(conversation.other),
        followed=bool(later),
        answered_later=any(each.get("user") == me for each in later),
        gone="" if messages else GONE["thread_not_found"],
    )


def replies(directory: Directory, conversation: str, ts: str) -> Iterator[Json]:
    """With the message that they hang from."""
    arguments = {"channel": conversation, "ts": ts, "include_all_metadata": "true"}
    return directory.client.pages("conversations.replies", "messages", **arguments)


def _thread_at(directory: Directory, conversation: str, ts: str) -> list[Json]:
    found = list(replies(directory, conversation, ts))
    if found and (root := found[0].get("thread_ts", ts)) != ts:
        raise Refused("bad_unit", f"{ts} is a reply; its thread is {conversation}/{root}")
    return found
