"""The facts of a task, read as `task.NAME`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from wloop.api import Fact, Facts

NEVER = datetime.fromtimestamp(0, UTC)
CHILDREN = "Always false: tasks have no children."
THREADS = "Always false: no thread reports it."
Category = Literal["inbox", "ready", "active", "waiting", "deferred", "done", "dropped"]


class LinkSignal(Facts, frozen=True, defer_build=True):
    stalled: Annotated[
        bool,
        Fact("A pull request of its has a check that is stuck.", untrusted=True),
    ] = False
    in_loop: Annotated[
        bool, Fact("A pull request of its has a review workspace.", untrusted=True)
    ] = False
    ready: Annotated[
        bool,
        Fact("A pull request of its is approved. Always false: none reports it.", untrusted=True),
    ] = False
    workspace: Annotated[
        bool, Fact("A pull request of its has a workspace on disk.", untrusted=True)
    ] = False
    asked_reacted: Annotated[
        bool, Fact(f"Every ask in a thread of its has a check mark. {THREADS}", untrusted=True)
    ] = False
    replied_last: Annotated[
        bool,
        Fact(f"You spoke last in a thread of its, at least 3 days ago. {THREADS}", untrusted=True),
    ] = False


class Props(Facts, frozen=True, defer_build=True):
    priority: Annotated[str, Fact("Its priority, in your words.", untrusted=True)] = ""
    due: Annotated[datetime, Fact("When it is due.", untrusted=True)] = NEVER
    size: Annotated[str, Fact("Its size, in your words.", untrusted=True)] = ""
    effort: Annotated[str, Fact("The effort that it takes, in your words.", untrusted=True)] = ""
    risk: Annotated[str, Fact("Its risk, in your words.", untrusted=True)] = ""
    kind: Annotated[str, Fact("The kind of work that it is.", untrusted=True)] = ""
    area: Annotated[str, Fact("The area that it belongs to.", untrusted=True)] = ""
    owner: Annotated[str, Fact("Whose it is.", untrusted=True)] = ""


class TaskFacts(Facts, frozen=True, defer_build=True):
    id: Annotated[str, Fact("Its id.")] = ""
    short_id: Annotated[str, Fact("The first six digits of its id.", slots=["name"])] = ""
    title: Annotated[str, Fact("Its title.", slots=["name"], untrusted=True)] = ""
    captured_by_user: Annotated[
        bool, Fact("You made it; wloop did not derive it from a unit.", slots=["action"])
    ] = False
    repo: Annotated[str, Fact("The repository that its work runs in, if any.")] = ""
    state: Annotated[
        str, Fact("inbox, next, waiting, scheduled, someday or done.", untrusted=True)
    ] = ""
    category: Annotated[Category, Fact("The group that its state belongs to.", untrusted=True)] = (
        "inbox"
    )
    since_movement: Annotated[
        timedelta,
        Fact("The time since it, its turns or its units changed; 0 if a unit is unreadable."),
    ] = timedelta()
    settled_at: Annotated[
        datetime,
        Fact("When its last draft was decided. Always unset: tasks take no drafts."),
    ] = NEVER
    fingerprint: Annotated[str, Fact("Changes whenever the task does.", untrusted=True)] = ""
    prop: Props = Props.model_construct()

    unit: Annotated[str, Fact("The first unit that it holds.")] = ""
    unit_provider: Annotated[str, Fact("That unit's provider.")] = ""
    units: Annotated[list[str], Fact("The units that it holds, in order.")] = []
    unit_providers: Annotated[list[str], Fact("Their providers, in the same order.")] = []
    link_ended: Annotated[bool, Fact("It holds units, and all were read and have ended.")] = False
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
        Fact(
            "How long its oldest message has waited to be read for items. Always 0.",
            untrusted=True,
        ),
    ] = timedelta()

    owed_by: Annotated[
        str, Fact("Who owes the next step: me, whom it waits on, or nothing.", untrusted=True)
    ] = ""
    owed_since: Annotated[datetime, Fact("When they began to owe it.", untrusted=True)] = NEVER
    check_on: Annotated[
        datetime, Fact("When to follow up: two days after it began to wait.", untrusted=True)
    ] = NEVER
    wake_until: Annotated[datetime, Fact("The time that it is scheduled for.", untrusted=True)] = (
        NEVER
    )
    wake_when: Annotated[
        str,
        Fact("The condition that ends its snooze. Always empty: only a date does.", untrusted=True),
    ] = ""
    promised: Annotated[
        datetime,
        Fact("When it was promised for. Always unset: no command sets it.", untrusted=True),
    ] = NEVER
    ask_age: Annotated[
        timedelta, Fact("The age of the oldest ask that waits on you.", untrusted=True)
    ] = timedelta()
    askers: Annotated[list[str], Fact("The people whose asks wait on you.", untrusted=True)] = []

    sequential_next: Annotated[
        bool,
        Fact(
            f"It is the first open child of a parent whose children go in order. {CHILDREN}",
            untrusted=True,
        ),
    ] = False
    review_due: Annotated[
        bool, Fact(f"It is a parent that is due to be looked over. {CHILDREN}", untrusted=True)
    ] = False
    children_ready: Annotated[
        bool, Fact(f"One of its children is ready. {CHILDREN}", untrusted=True)
    ] = False
    children_mine: Annotated[
        bool, Fact(f"You owe one of its children. {CHILDREN}", untrusted=True)
    ] = False
