"""The facts of sessions and workspaces, read as `session.NAME` and `workspace.NAME`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from wloop.api import Fact, Facts

NEVER = datetime.fromtimestamp(0, UTC)
PullState = Literal["", "OPEN", "CLOSED", "MERGED"]


class SessionFacts(Facts, frozen=True, defer_build=True):
    state: Annotated[
        Literal["active", "dormant", "closed"],
        Fact("Active while a turn runs in it; dormant if one could."),
    ] = "closed"
    manager: Annotated[str, Fact("wloop, or empty for one of your own.")] = ""
    repo: Annotated[str, Fact("The repository of its pull request, if it has one.")] = ""
    pr_state: Annotated[PullState, Fact("The state of that pull request.")] = ""
    managed: Annotated[bool, Fact("wloop started it.")] = False
    listed: Annotated[bool, Fact("wloop is running its agent.")] = False
    orphaned: Annotated[bool, Fact("Always false: no agent outlives its turn.")] = False
    agent_state: Annotated[
        str, Fact("While it is active: starting, needs you, idle or working.", untrusted=True)
    ] = ""
    user_active: Annotated[bool, Fact("You have it open, attached or not.")] = False
    user_typed_after_turn: Annotated[
        bool, Fact("You typed in it after wloop last prompted it.")
    ] = False
    prompt_knowable: Annotated[bool, Fact("Its agent's hooks have been heard from.")] = False
    prompted_while_idle: Annotated[
        bool, Fact("You started it, and it was prompted while idle.", untrusted=True)
    ] = False
    open_turn: Annotated[
        str, Fact("The state of its open turn, if it has one.", untrusted=True)
    ] = ""
    newest_state: Annotated[str, Fact("The state of its newest turn.", untrusted=True)] = ""
    newest_age: Annotated[timedelta, Fact("The age of that turn.")] = timedelta()
    newest_intent: Annotated[str, Fact("The intent of that turn.")] = ""
    closes_when_done: Annotated[bool, Fact("That intent sets session.close_when_done.")] = False
    idle_since: Annotated[
        datetime, Fact("When it fell idle, unless it is active.", untrusted=True)
    ] = NEVER
    idle_for: Annotated[timedelta, Fact("How long it has been idle.", untrusted=True)] = timedelta()
    unread_gates: Annotated[int, Fact("How many answers it was told of and has not read.")] = 0
    unread_since: Annotated[datetime, Fact("When it was told of the oldest.")] = NEVER
    unread_for: Annotated[timedelta, Fact("How long that one has gone unread.")] = timedelta()
    duplicate: Annotated[bool, Fact("Always false: a conversation has one session.")] = False
    worktree_gone: Annotated[bool, Fact("Its workspace is no longer on disk.")] = False
    transcript_gone: Annotated[bool, Fact("Its transcript is no longer on disk.")] = False
    closed_by_manager: Annotated[bool, Fact("wloop started it, and it is closed.")] = False
    process_gone: Annotated[bool, Fact("Always false: a lost process ends its turn.")] = False
    fingerprint: Annotated[
        str, Fact("Changes with its state, its idleness and its newest turn.", untrusted=True)
    ] = ""


class WorkspaceFacts(Facts, frozen=True, defer_build=True):
    role: Annotated[Literal["author", "review", "none"], Fact("What it is used for.")] = "none"
    main: Annotated[bool, Fact("It is its repository's main checkout.")] = False
    path_exists: Annotated[bool, Fact("It is on disk.")] = False
    removed: Annotated[bool, Fact("A workflow has removed it. Its other facts are unset.")] = False
    temporary: Annotated[bool, Fact("It lies under a temporary directory.")] = False
    duplicate: Annotated[
        bool, Fact("Its pull request has one of the same role that was used later.")
    ] = False
    pr: Annotated[str, Fact("Its pull request, if that is known.")] = ""
    pr_state: Annotated[PullState, Fact("The state of that pull request.")] = ""
    pr_finished_for: Annotated[
        timedelta, Fact("The working time since that pull request ended.")
    ] = timedelta()
    repo: Annotated[str, Fact("Its repository, if that is known.")] = ""
    manager: Annotated[str, Fact("Always wloop.")] = ""
    sessions: Annotated[
        int, Fact("How many of its sessions are active, or were in the last hour.")
    ] = 0
    dirty: Annotated[int, Fact("How many files are modified.", untrusted=True)] = 0
    untracked: Annotated[
        int, Fact("How many untracked files are worth keeping.", untrusted=True)
    ] = 0
    unpushed: Annotated[int, Fact("How many commits exist only here.", untrusted=True)] = 0
    newest_turn_state: Annotated[
        str, Fact("The state of its unit's newest turn.", untrusted=True)
    ] = ""
    open_turn: Annotated[bool, Fact("Its unit has an open turn.", untrusted=True)] = False
    pendency: Annotated[
        list[str],
        Fact("What is unfinished in it, such as modified files or turn open.", untrusted=True),
    ] = []
    last_activity: Annotated[datetime, Fact("When a turn last used it.", untrusted=True)] = NEVER
    quiet_for: Annotated[timedelta, Fact("The time since then.", untrusted=True)] = timedelta()
    fingerprint: Annotated[
        str, Fact("Changes with its path, its start and its collected work.", untrusted=True)
    ] = ""
