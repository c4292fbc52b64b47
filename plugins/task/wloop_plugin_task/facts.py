"""The facts of a task, read as `task.NAME`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from wloop.api import Fact, Facts

NEVER = datetime.fromtimestamp(0, UTC)
Category = Literal["inbox", "ready", "active", "waiting", "deferred", "done", "dropped"]


class LinkSignal(Facts, frozen=True, defer_build=True):
    stalled: Annotated[
        bool, Fact("A pull request of its has been stuck for too long.", untrusted=True)
    ] = False
    in_loop: Annotated[
        bool, Fact("A pull request of its has a review workspace.", untrusted=True)
    ] = False
    ready: Annotated[bool, Fact("A pull request of its is approved.", untrusted=True)] = False
    workspace: Annotated[
        bool, Fact("A pull request of its has a workspace on disk.", untrusted=True)
    ] = False
    asked_reacted: Annotated[
        bool, Fact("Every ask in a thread of its has a check mark.", untrusted=True)
    ] = False
    replied_last: Annotated[
        bool, Fact("You spoke last in a thread of its, at least 3 days ago.", untrusted=True)
    ] = False


class TaskFacts(Facts, frozen=True, defer_build=True):
    id: Annotated[str, Fact("Its id.")] = ""
    short_id: Annotated[str, Fact("The first six digits of its id.", slots=["name"])] = ""
    title: Annotated[str, Fact("Its title.", slots=["name"], untrusted=True)] = ""
    captured_by_user: Annotated[
        bool, Fact("You made it; wloop did not derive it from a unit.", slots=["action"])
    ] = False
    repo: Annotated[str, Fact("The repository that its work runs in, if any.")] = ""
    state: Annotated[
        str, Fact("Its state, such as inbox, next, waiting or done.", untrusted=True)
    ] = ""
    category: Annotated[Category, Fact("The group that its state belongs to.", untrusted=True)] = (
        "inbox"
    )
    since_movement: Annotated[timedelta, Fact("The time since it or one of its units changed.")] = (
        timedelta()
    )
    settled_at: Annotated[
        datetime, Fact("When a draft that this workflow proposed on it was last decided.")
    ] = NEVER
    fingerprint: Annotated[str, Fact("Changes whenever the task does.", untrusted=True)] = ""

    unit: Annotated[str, Fact("The first unit that it holds.")] = ""
    unit_provider: Annotated[str, Fact("That unit's provider.")] = ""
    units: Annotated[list[str], Fact("The units that it holds, in order.")] = []
    unit_providers: Annotated[list[str], Fact("Their providers, in the same order.")] = []
    link_ended: Annotated[bool, Fact("It holds units, and all have ended.")] = False
    link_started_by_me: Annotated[bool, Fact("You started its first unit.", untrusted=True)] = False
    link_closure_posted: Annotated[
        bool, Fact("A message has wrapped up its first unit.", untrusted=True)
    ] = False
    link_owes: Annotated[
        list[str], Fact("The people whom its open items wait on.", untrusted=True)
    ] = []
    link_signals: Annotated[
        list[str], Fact("The names of the signals that its units report.", untrusted=True)
    ] = []
    link_signal: LinkSignal = LinkSignal.model_construct()

    turns: Annotated[int, Fact("How many turns ran on the task itself.")] = 0
    turns_open_by_hand: Annotated[
        int, Fact("Open turns that a person started on it or its units, chats aside.")
    ] = 0
    turns_running: Annotated[int, Fact("Automated turns under way on it or its units.")] = 0
    gates_open: Annotated[int, Fact("How many of its gates wait for a decision.")] = 0
    items_open: Annotated[int, Fact("How many of its items are open.", untrusted=True)] = 0
    items_resolved: Annotated[int, Fact("How many of its items are resolved.", untrusted=True)] = 0
    extraction_lag: Annotated[
        timedelta,
        Fact("How long its oldest message has waited to be read for items.", untrusted=True),
    ] = timedelta()

    owed_by: Annotated[
        str, Fact("Who owes the next step: me, a person's key, or nothing.", untrusted=True)
    ] = ""
    owed_since: Annotated[datetime, Fact("When they began to owe it.", untrusted=True)] = NEVER
    check_on: Annotated[
        datetime, Fact("When to follow up on what it waits for.", untrusted=True)
    ] = NEVER
    wake_until: Annotated[datetime, Fact("The date that it is snoozed until.", untrusted=True)] = (
        NEVER
    )
    wake_when: Annotated[str, Fact("The condition that ends its snooze.", untrusted=True)] = ""
    promised: Annotated[datetime, Fact("When it was promised for.", untrusted=True)] = NEVER
    ask_age: Annotated[
        timedelta, Fact("The age of the oldest ask that waits on you.", untrusted=True)
    ] = timedelta()
    askers: Annotated[list[str], Fact("The people whose asks wait on you.", untrusted=True)] = []

    sequential_next: Annotated[
        bool,
        Fact("It is the first open child of a parent whose children go in order.", untrusted=True),
    ] = False
    review_due: Annotated[
        bool, Fact("It is a parent that is due to be looked over.", untrusted=True)
    ] = False
    children_ready: Annotated[bool, Fact("One of its children is ready.", untrusted=True)] = False
    children_mine: Annotated[bool, Fact("You owe one of its children.", untrusted=True)] = False
