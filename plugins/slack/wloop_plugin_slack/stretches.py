"""In a direct conversation people seldom use threads, so one unit is a stretch of messages."""

from collections.abc import Iterator, Sequence
from datetime import timedelta

from wloop_plugin_slack.client import Json
from wloop_plugin_slack.directory import Directory
from wloop_plugin_slack.messages import spoken, time_of

# It decides units' keys, which is why it is no setting.
SILENCE = timedelta(hours=4)
ROOTS = ("tombstone", "huddle_thread")
"""Notices of Slack's own that people's replies hang from."""


def history(directory: Directory, conversation: str, **bounds: str) -> Iterator[Json]:
    """Without replies. Newest first, unless `oldest` is the only bound."""
    found = directory.client.pages(
        "conversations.history",
        "messages",
        channel=conversation,
        inclusive="true",
        include_all_metadata="true",
        **bounds,
    )
    for each in found:
        kept = spoken(each) or each.get("subtype") in ROOTS
        if kept and each.get("thread_ts", each["ts"]) == each["ts"]:
            yield each


def since(directory: Directory, conversation: str, ts: str) -> list[Json]:
    """Oldest first. Slack may give these pages from the old end, each with its newest first."""
    return sorted(history(directory, conversation, oldest=ts), key=lambda each: each["ts"])


def begins(before: Json, message: Json, me: str) -> bool:
    """The person's answer belongs with what it answers, however late it comes."""
    answers = message.get("user") == me != before.get("user")
    return not answers and time_of(message["ts"]) - time_of(before["ts"]) > SILENCE


def split(messages: Sequence[Json], me: str) -> list[list[Json]]:
    stretches: list[list[Json]] = []
    for each in messages:
        if not stretches or begins(stretches[-1][-1], each, me):
            stretches.append([])
        stretches[-1].append(each)
    return stretches


def first_of(directory: Directory, conversation: str, ts: str) -> str:
    """The ts at which the stretch around a message begins."""
    later = None
    for each in history(directory, conversation, latest=ts):
        if later and begins(each, later, directory.me.user_id):
            break
        later = each
    return str(later["ts"]) if later else ts
