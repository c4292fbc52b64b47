"""What an address turn is given: open threads, reviews, failing checks and the base branch."""

from collections.abc import Iterable, Iterator

from wloop.api import Refused, TurnContext
from wloop_plugin_github import marks
from wloop_plugin_github.client import Client
from wloop_plugin_github.connection import connect
from wloop_plugin_github.failures import failures
from wloop_plugin_github.keys import Key
from wloop_plugin_github.outgoing import base_head
from wloop_plugin_github.pulls import login_in
from wloop_plugin_github.threads import conversation, threads
from wloop_plugin_github.words import cut

BUDGETS = {"threads": 40_000, "reviews": 15_000, "checks": 35_000}
MAX_COMMENT = 4_000


def prepare(turn: TurnContext) -> dict[str, bool | str | list[str]]:
    marks.pin(turn, "addressed")
    github, key = connect(turn.host), Key.of(turn.unit.key)
    found = {
        "threads": _threads(github.client, key),
        "reviews": _reviews(github.client, key),
        "checks": failures(github, key, str(turn.reading.data["Head"])),
    }
    prepared: dict[str, bool | str | list[str]] = {}
    gaps = []
    for name, items in found.items():
        try:
            prepared[name], left_out = _within(items, BUDGETS[name])
        except Refused as error:
            gaps.append(f"The {name} could not be read: {error}")
        else:
            gaps += [f"{left_out:,} more {name} did not fit."] if left_out else []
    try:
        prepared["conflicts_with"] = _conflicts_with(turn)
    except Refused as error:
        gaps.append(f"Whether it conflicts with its base branch is unknown: {error}")
    return {**prepared, "gaps": gaps}


def _threads(client: Client, key: Key) -> Iterator[str]:
    for thread in threads(client, key):
        if not thread["isResolved"]:
            place = thread["path"] + (f":{thread['line']}" if thread["line"] else "")
            outdated = " (the code has changed since)" if thread["isOutdated"] else ""
            yield f"Thread {thread['id']} on {place}{outdated}\n{conversation(thread, MAX_COMMENT)}"


def _reviews(client: Client, key: Key) -> Iterator[str]:
    """Newest first, so that the oldest are the ones that do not fit."""
    for review in reversed(list(client.pages(f"{key.path}/reviews"))):
        if review.get("body") and review["state"] not in ("PENDING", "DISMISSED"):
            at, body = (review.get("commit_id") or "")[:10], cut(review["body"], MAX_COMMENT)
            yield f"{login_in(review)}, {review['state']} at {at}\n{body}"


def _conflicts_with(turn: TurnContext) -> str:
    """The base branch's head, if it cannot be merged cleanly. The workspace can then read it."""
    if turn.checkout is None:
        return ""
    base = base_head(turn.host, turn.checkout, str(turn.reading.data["Base"]))
    try:
        # GitHub's own `mergeable` is null until some time after it is first asked for.
        turn.host.git(turn.checkout, "merge-tree", "--write-tree", turn.checkout.head, base)
    except Refused as error:
        # Git says nothing on stderr for a conflict, and always something for a failure.
        if not str(error).endswith("it exited 1"):
            raise
        return base
    return ""


def _within(items: Iterable[str], room: int) -> tuple[list[str], int]:
    """Those that fit, and how many do not."""
    kept, left_out = [], 0
    for item in items:
        if len(item) <= room:
            kept.append(item)
            room -= len(item)
        else:
            left_out += 1
    return kept, left_out
