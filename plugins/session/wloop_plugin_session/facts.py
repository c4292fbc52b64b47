"""The facts of sessions and workspaces, read as `session.NAME` and `workspace.NAME`."""

from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal

from wloop.api import Fact, Facts

NEVER = datetime.fromtimestamp(0, UTC)
PullState = Literal["", "OPEN", "CLOSED", "MERGED"]


class SessionFacts(Facts, frozen=True, defer_build=True):
    state: Annotated[
        Literal["active", "dormant", "closed"],
        Fact("Active with a process; dormant if it can be woken."),
    ] = "closed"
    manager: Annotated[str, Fact("What manages its workspace.")] = ""
    repo: Annotated[str, Fact("The repository of its pull request, if it has one.")] = ""
    pr_state: Annotated[PullState, Fact("The state of that pull request.")] = ""
    managed: Annotated[bool, Fact("wloop started it.")] = False
    listed: Annotated[bool, Fact("Its manager reports a process that can be used.")] = False
    orphaned: Annotated[bool, Fact("Its manager reports a process that cannot be used.")] = False
    agent_state: Annotated[
        str, Fact("What its manager says that the agent is doing.", untrusted=True)
    ] = ""
    user_active: Annotated[bool, Fact("You are in it now.")] = False
    user_typed_after_turn: Annotated[bool, Fact("You typed in it after its last turn.")] = False
    prompt_knowable: Annotated[bool, Fact("wloop can tell when you type in it.")] = False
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
    idle_since: Annotated[datetime, Fact("When it fell idle.", untrusted=True)] = NEVER
    idle_for: Annotated[timedelta, Fact("How long it has been idle.", untrusted=True)] = timedelta()
    unread_gates: Annotated[int, Fact("How many answers it was told of and has not read.")] = 0
    unread_since: Annotated[datetime, Fact("When it was told of the oldest.")] = NEVER
    unread_for: Annotated[timedelta, Fact("How long that one has gone unread.")] = timedelta()
    duplicate: Annotated[bool, Fact("Another session resumes the same conversation.")] = False
    worktree_gone: Annotated[bool, Fact("Its workspace is no longer on disk.")] = False
    transcript_gone: Annotated[bool, Fact("Its transcript is no longer on disk.")] = False
    closed_by_manager: Annotated[bool, Fact("Its manager closed it.")] = False
    process_gone: Annotated[bool, Fact("Its process was missing from two full listings.")] = False
    fingerprint: Annotated[
        str, Fact("Changes with its state, its idleness and its newest turn.", untrusted=True)
    ] = ""


class WorkspaceFacts(Facts, frozen=True, defer_build=True):
    role: Annotated[Literal["author", "review", "none"], Fact("What it is used for.")] = "none"
    main: Annotated[bool, Fact("It is its repository's main checkout.")] = False
    path_exists: Annotated[bool, Fact("It is on disk.")] = False
    temporary: Annotated[bool, Fact("It lies under a temporary directory.")] = False
    duplicate: Annotated[
        bool, Fact("Its pull request is linked to another workspace, not the main one.")
    ] = False
    pr: Annotated[str, Fact("Its pull request, if that is known.")] = ""
    pr_state: Annotated[PullState, Fact("The state of that pull request.")] = ""
    pr_finished_for: Annotated[
        timedelta, Fact("The working time since that pull request ended.")
    ] = timedelta()
    repo: Annotated[str, Fact("Its repository, if that is known.")] = ""
    manager: Annotated[str, Fact("What manages it, if that is known.")] = ""
    sessions: Annotated[int, Fact("How many of its sessions are active, or were lately.")] = 0
    dirty: Annotated[int, Fact("How many files are modified.", untrusted=True)] = 0
    untracked: Annotated[
        int, Fact("How many untracked files are worth keeping.", untrusted=True)
    ] = 0
    unpushed: Annotated[int, Fact("How many commits are on no remote.", untrusted=True)] = 0
    newest_turn_state: Annotated[
        str, Fact("The state of its pull request's newest turn.", untrusted=True)
    ] = ""
    open_turn: Annotated[bool, Fact("Its pull request has an open turn.", untrusted=True)] = False
    pendency: Annotated[
        list[str],
        Fact("What is unfinished in it, such as modified files or turn open.", untrusted=True),
    ] = []
    last_activity: Annotated[
        datetime, Fact("When something last happened in it.", untrusted=True)
    ] = NEVER
    quiet_for: Annotated[timedelta, Fact("The time since then.", untrusted=True)] = timedelta()
    fingerprint: Annotated[
        str, Fact("Changes with its path and its head commit.", untrusted=True)
    ] = ""
