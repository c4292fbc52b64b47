"""The facts of a Slack thread, read as `slack.NAME`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from wloop.api import Fact, Facts

NEVER = datetime.fromtimestamp(0, UTC)


class ThreadFacts(Facts, frozen=True, defer_build=True):
    channel: Annotated[str, Fact("The id of the conversation that it is in.")] = ""
    channel_name: Annotated[
        str, Fact("That channel's name, without the `#`, or empty.", untrusted=True)
    ] = ""
    conversation: Annotated[
        Literal["channel", "dm", "group"], Fact("The kind of that conversation.")
    ] = "channel"
    started_by_me: Annotated[bool, Fact("You wrote its first message.", untrusted=True)] = False
    mentioned: Annotated[bool, Fact("Somebody has mentioned you in it.", untrusted=True)] = False
    participated: Annotated[bool, Fact("You have written in it.")] = False
    waits_on_me: Annotated[
        bool,
        Fact("You have not answered a mention or a direct message in it.", untrusted=True),
    ] = False
    messages: Annotated[int, Fact("How many messages it has.")] = 0
    quiet_for: Annotated[timedelta, Fact("The time since its last message.")] = timedelta()
    closure_posted: Annotated[bool, Fact("A message has wrapped it up.", untrusted=True)] = False
    live_task: Annotated[
        bool, Fact("A task that is not done, trashed or deferred holds it.", untrusted=True)
    ] = False
    items_open: Annotated[int, Fact("How many of its items are open.", untrusted=True)] = 0
    items_resolved: Annotated[int, Fact("How many of its items are resolved.", untrusted=True)] = 0
    items_unowned: Annotated[
        int, Fact("How many open items have no assignee, awaited person or basis.", untrusted=True)
    ] = 0
    items_unowned_age_days: Annotated[
        int, Fact("The age of the oldest of those, in working days.", untrusted=True)
    ] = 0
    ended: Annotated[
        bool, Fact("It was closed, or has been quiet for long enough to count as over.")
    ] = False
    settled_at: Annotated[
        datetime, Fact("When a draft that this workflow proposed on it was last decided.")
    ] = NEVER
    fingerprint: Annotated[
        str, Fact("Changes with each new message and each change to its items.", untrusted=True)
    ] = ""
