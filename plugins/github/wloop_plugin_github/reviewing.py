"""What a review turn is given: its checkout and its view of the diff."""

from wloop.api import Checkout, Refused, TurnContext
from wloop_plugin_github import marks
from wloop_plugin_github.changes import Change, changes_of
from wloop_plugin_github.connection import connect
from wloop_plugin_github.earlier import earlier_reviews
from wloop_plugin_github.keys import Key
from wloop_plugin_github.since import diffs_since

DIFF_BUDGET = 100_000
MAX_LISTED = 1_000


def place(turn: TurnContext) -> Checkout | None:
    if turn.unit.provider != "github":
        return None
    return connect(turn.host).checkout(Key.of(turn.unit.key), turn.reading)


def prepare(turn: TurnContext) -> dict[str, str | list[str]]:
    marks.pin(turn, "reviewed")
    if turn.checkout is None:
        return {}
    changes = changes_of(turn.host, turn.checkout)
    diff, unshown = _fitted({c.path: _numbered(c) for c in changes.files.values() if c.hunks})
    return {
        "files": _capped([str(change) for change in changes.files.values()]),
        "diff": diff,
        "unshown": unshown,
        "omitted": _capped(changes.omitted),
        "previous_head": "",
        **_follow_up(turn, turn.checkout),
    }


def _follow_up(turn: TurnContext, checkout: Checkout) -> dict[str, str | list[str]]:
    prior = turn.reading.data["Prior"]
    if not isinstance(prior, dict):
        return {}
    changes = changes_of(turn.host, checkout)
    try:
        earlier = earlier_reviews(connect(turn.host).client, Key.of(turn.unit.key))
    except Refused:
        # The whole change can still be reviewed.
        previous = str(prior["Head"])
        usable = previous != changes.head and changes.has(previous)
        return {"follow_up": "unread", "previous_head": previous if usable else ""}
    previous = earlier.head
    if not previous:
        return {}
    if previous == changes.head:
        return {"follow_up": "same", "earlier": earlier.posts}
    lost: dict[str, str | list[str]] = {"follow_up": "lost", "earlier": earlier.posts}
    if not changes.has(previous):
        return lost
    try:
        diff, unshown = _fitted(diffs_since(turn.host, checkout, previous))
    except Refused:
        # It shares no history with the base, which has been rewritten.
        return {**lost, "previous_head": previous}
    return {
        "follow_up": "new",
        "earlier": earlier.posts,
        "previous_head": previous,
        "new_diff": diff,
        "new_unshown": unshown,
    }


def _fitted(texts: dict[str, str]) -> tuple[str, list[str]]:
    """The diffs that fit the budget, and the paths of the others."""
    shown, room = set(), DIFF_BUDGET
    # Smallest first, so that one lock file cannot crowd out the code.
    for path in sorted(texts, key=lambda path: len(texts[path])):
        if (room := room - len(texts[path])) < 0:
            break
        shown.add(path)
    diff = "\n".join(text for path, text in texts.items() if path in shown)
    return diff, _capped([path for path in texts if path not in shown])


def _numbered(change: Change) -> str:
    """The diff with each line's number written out, since models count from hunk headers badly."""
    lines = [f"=== {change}"]
    for hunk in change.hunks:
        lines.append(f"@@ {hunk.section_header}".rstrip())
        for line in hunk:
            number = line.target_line_no or line.source_line_no or ""
            lines.append(f"{number:>5} {line.line_type}{line.value}".rstrip("\r\n"))
    return "\n".join(lines)


def _capped(names: list[str]) -> list[str]:
    more = len(names) - MAX_LISTED
    return names if more <= 0 else [*names[:MAX_LISTED], f"and {more:,} more"]
