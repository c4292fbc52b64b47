"""A reply in one of a pull request's review threads, and the resolving of one."""

from typing import Annotated

from pydantic import BaseModel, Field

from wloop.api import Part, Payload, Proposal, Refused, TurnContext
from wloop_plugin_github.comment import Comment
from wloop_plugin_github.keys import Key

MAX_QUOTED = 2_000

ThreadId = Annotated[str, Field(description="The id of a review thread of this pull request.")]


class Thread(BaseModel, frozen=True, extra="forbid", defer_build=True):
    id: str
    first_comment: int
    """GitHub takes a reply only to the comment that began the thread."""
    path: str
    line: int
    said: str

    def part(self, label: str) -> Part:
        return Part(name="thread", text=self.said, path=self.path, line=self.line, label=label)


class Reply(Comment, frozen=True):
    thread: Thread

    def parts(self) -> list[Part]:
        return [self.thread.part("(what it answers)"), *super().parts()]


class Resolve(Payload, frozen=True, defer_build=True):
    thread: Thread

    def parts(self) -> list[Part]:
        return [self.thread.part("(to be marked as resolved)")]


class ProposedReply(Proposal, frozen=True, defer_build=True):
    thread: ThreadId
    body: Annotated[str, Field(description="The reply, in GitHub's Markdown.")]

    def settle(self, turn: TurnContext) -> Reply:
        thread, _ = _find(turn, self.thread)
        return Reply(thread=thread, body=self.body)


class ProposedResolve(Proposal, frozen=True, defer_build=True):
    thread: ThreadId

    def settle(self, turn: TurnContext) -> Resolve:
        thread, resolved = _find(turn, self.thread)
        if resolved:
            raise Refused("invalid", "thread: it is resolved already")
        return Resolve(thread=thread)


def _find(turn: TurnContext, thread_id: str) -> tuple[Thread, bool]:
    """The thread, and whether it is resolved."""
    # Declaring a delivery must not import the HTTP client.
    from wloop_plugin_github.connection import connect
    from wloop_plugin_github.threads import conversation, threads

    for thread in threads(connect(turn.host).client, Key.of(turn.unit.key)):
        if thread["id"] == thread_id and thread["comments"]:
            found = Thread(
                id=thread_id,
                first_comment=int(thread["comments"][0]["fullDatabaseId"]),
                path=thread["path"],
                line=thread["line"] or 0,
                said=conversation(thread, MAX_QUOTED),
            )
            return found, thread["isResolved"]
    hint = "`gh pr view --comments` shows their ids"
    raise Refused("invalid", f"thread: {turn.unit.key} has no thread {thread_id[:100]!r}; {hint}")
