"""What a review turn is given: its checkout and its view of the diff."""

from wloop.api import Checkout, TurnContext
from wloop_plugin_github.changes import Change, changes_of
from wloop_plugin_github.connection import connect
from wloop_plugin_github.keys import Key

DIFF_BUDGET = 100_000
MAX_LISTED = 1_000


def place(turn: TurnContext) -> Checkout | None:
    if turn.unit.provider != "github":
        return None
    return connect(turn.host).checkout(Key.of(turn.unit.key), turn.reading)


def prepare(turn: TurnContext) -> dict[str, str | list[str]]:
    if turn.checkout is None:
        return {}
    changes = changes_of(turn.host, turn.checkout)
    files = [change for change in changes.files.values() if change.hunks]
    shown: dict[str, str] = {}
    room = DIFF_BUDGET
    # Smallest first, so that one lock file cannot crowd out the code.
    for change in sorted(files, key=lambda change: len(change.patch)):
        text = _numbered(change)
        if (room := room - len(text)) < 0:
            break
        shown[change.path] = text
    prior = turn.reading.data["Prior"]
    previous = str(prior["Head"]) if isinstance(prior, dict) else ""
    return {
        "files": _capped([str(change) for change in changes.files.values()]),
        "diff": "\n".join(shown[change.path] for change in files if change.path in shown),
        "unshown": _capped([change.path for change in files if change.path not in shown]),
        "omitted": _capped(changes.omitted),
        "previous_head": previous if previous != changes.head and changes.has(previous) else "",
    }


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
