"""Values as a page words them."""

import re
from urllib.parse import quote

from wloop.board import verbs
from wloop.desk.shapes.board import RowView

TONES = {
    "warn": "needs_you held blocked stale unknown interrupted unrecorded asked",
    "busy": "running sending queued ready",
    "good": "done settled sent completed",
    "bad": "failed error broken rejected",
}
_TONE = {state: tone for tone, states in TONES.items() for state in states.split()}
_WEB = re.compile(r"https?://[^\s\x00-\x1f]+", re.IGNORECASE)


def tone(state: str) -> str:
    return _TONE.get(state, "quiet")


def words(name: str) -> str:
    return name.replace("_", " ")


def web(url: str) -> str:
    """The address if following it can do no more than open a page, and otherwise nothing."""
    return url if _WEB.fullmatch(url) else ""


def dollars(usd: float | None, estimated: bool = False) -> str:
    if usd is None:
        return "\N{EN DASH}"
    if 0 < usd < 0.005:
        return "<$0.01"
    return f"{'~' if estimated else ''}${usd:,.2f}"


def span(seconds: float) -> str:
    minutes, rest = divmod(max(round(seconds), 0), 60)
    hours, minutes = divmod(minutes, 60)
    if hours:
        return f"{hours}h {minutes}m"
    return f"{minutes}m {rest}s" if minutes else f"{rest}s"


def subject(row: RowView) -> str:
    """The address of what the row is about, if that is more than the row itself."""
    needed = row.state == "needs_you"
    if row.draft:
        return f"/outbox/draft/{row.draft}"
    if row.turn:
        return f"/outbox/question/{row.turn}" if needed else f"/turns/{row.turn}"
    if row.run:
        return f"/runs/{row.run}"
    if row.fire:
        return f"/outbox/fire/{row.fire}"
    if row.automation:
        return f"/automations/{quote(row.automation, safe='')}"
    return "/watches" if row.watch else ""


def picture(row: RowView) -> str:
    pictures = {
        "outbox": row.draft,
        "question" if row.state == "needs_you" else "turns": row.turn,
        "runs": row.run,
        "automations": row.fire or row.automation,
        "watches": row.watch,
        "clock": row.state == "waiting",
        "tasks": any(action.id.startswith(verbs.PREFIX) for action in row.actions),
    }
    return next((name for name, applies in pictures.items() if applies), "ring")
