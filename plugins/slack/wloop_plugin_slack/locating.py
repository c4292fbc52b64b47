"""Finds the unit that a permalink or `CONVERSATION/TS` belongs to."""

import re
from urllib.parse import urlsplit

from wloop.api import Refused
from wloop_plugin_slack import stretches
from wloop_plugin_slack.directory import Directory
from wloop_plugin_slack.keys import TIMESTAMP

CONVERSATION = "[CDG][A-Z0-9]{1,20}"
SHORT = re.compile(rf"({CONVERSATION})/({TIMESTAMP})")
PERMALINK = re.compile(
    rf"https://[a-z0-9.-]+\.slack(?:-gov)?\.com/archives/({CONVERSATION})"
    r"/p([0-9]{10})([0-9]{6})/?(?:[?#]\S*)?"
)


def message_at(address: str) -> tuple[str, str]:
    """Its conversation and ts. It uses no network, since every provider is asked of an address."""
    address = address.removeprefix("slack:").strip("<>")
    if match := SHORT.fullmatch(address.upper()):
        return match[1], match[2]
    if match := PERMALINK.fullmatch(address):
        return match[1], f"{match[2]}.{match[3]}"
    forms = "give a message's link, or CONVERSATION/TS"
    raise Refused("bad_unit", f"{address[:200]!r} does not name a Slack thread; {forms}")


def root_in(permalink: str, ts: str) -> str:
    """Only its permalink tells which thread a match of a search is in."""
    match = re.search(rf"thread_ts=({TIMESTAMP})", urlsplit(permalink).query)
    return match[1] if match else ts


def key_of(directory: Directory, conversation: str, ts: str) -> str:
    found = directory.client.call("conversations.replies", channel=conversation, ts=ts, limit=1)
    root = next((each.get("thread_ts", ts) for each in found["messages"]), ts)
    if directory.conversation(conversation).direct:
        root = stretches.first_of(directory, conversation, root)
    return f"{directory.me.team_id}/{conversation}/{root}"
