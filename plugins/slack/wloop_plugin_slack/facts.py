"""The facts of a Slack thread, read as `slack.NAME`."""

from datetime import UTC, datetime
from typing import Annotated, Literal

from wloop.api import Fact, Facts

NEVER = datetime.fromtimestamp(0, UTC)


class ThreadFacts(Facts, frozen=True, defer_build=True):
    channel: Annotated[str, Fact("The id of the conversation that it is in.")] = ""
    conversation: Annotated[
        Literal["channel", "dm", "group"], Fact("The kind of that conversation.")
    ] = "channel"
    started_by_me: Annotated[bool, Fact("You wrote its first message.", untrusted=True)] = False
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
