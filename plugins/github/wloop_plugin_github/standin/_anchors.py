"""Where an inline comment may go, and where it is after a push."""

from dataclasses import replace

from ._diff import Diff, FileDiff, Row
from ._state import Anchor, PullRecord, Thread
from ._wire import Json, Refusal

# GitHub shows this many lines with a comment. Once they change, the thread is outdated.
_QUOTED_LINES = 4


def unprocessable(reason: str) -> Refusal:
    return Refusal(422, "Unprocessable Entity", [reason])


def place(diff: Diff, comment: Json) -> Anchor:
    file = diff.files.get(comment["path"])
    if file is None:
        raise unprocessable("Path could not be resolved")
    if file.too_large:
        raise unprocessable(f"Diff entry {file.path} diff is too large")
    side, row = _end(file, comment)
    line = row.line(side)
    assert line is not None
    start_side, start_line = None, comment.get("start_line")
    if start_line is not None:
        start_side = comment.get("start_side", "RIGHT")
        start = file.row(start_side, start_line)
        if start is None:
            raise unprocessable("Start line could not be resolved")
        if start.hunk != row.hunk:
            raise unprocessable("Start line must be part of the same hunk as the line")
        if start.position >= row.position:
            raise unprocessable("Start line must precede the end line")
    hunk = file.hunk_up_to(row)
    return Anchor(file.path, side, line, start_side, start_line, row.position, hunk)


def _end(file: FileDiff, comment: Json) -> tuple[str, Row]:
    if "position" in comment:
        row = next((row for row in file.rows if row.position == comment["position"]), None)
        if row is None or "line" in comment:
            raise unprocessable("Position could not be resolved")
        return "LEFT" if row.right is None else "RIGHT", row
    side = comment.get("side", "RIGHT")
    row = file.row(side, comment.get("line", 0))
    if row is None:
        raise unprocessable("Line could not be resolved")
    return side, row


def at_head(pull: PullRecord, thread: Thread) -> Anchor | None:
    """The thread's place in the present diff, or None if it is outdated."""
    anchor = thread.anchor
    if thread.review.content.commit_id == pull.head:
        return anchor
    file = pull.diff().files.get(anchor.path)
    if file is None:
        return None
    quoted = anchor.hunk[1:][-_QUOTED_LINES:]
    matches = [
        (line - anchor.line, row)
        for row in file.rows
        if row.text == quoted[-1]
        and (line := row.line(anchor.side))
        and file.hunk_up_to(row)[-len(quoted) :] == quoted
    ]
    if not matches:
        return None
    shift, row = min(matches, key=lambda match: abs(match[0]))
    start_line = anchor.start_line and anchor.start_line + shift
    return replace(anchor, line=anchor.line + shift, start_line=start_line, position=row.position)
