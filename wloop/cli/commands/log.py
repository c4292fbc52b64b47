"""`wloop log`: what was sent, and who released it."""

from typing import Annotated

import typer

from wloop.cli.output import AsJson, Limit, open_engine, say_json, say_table, tell, when


def log(
    everything: Annotated[bool, typer.Option("--all", help="Every event, not only posts.")] = False,
    limit: Limit = 100,
    as_json: AsJson = False,
) -> None:
    """Show what was sent, and who or what released it."""
    with open_engine() as engine:
        events = engine.events(limit, None if everything else "draft.sent")
    if as_json:
        say_json([{**event._asdict(), "id": str(event.id)} for event in events])
    elif not events:
        tell("Nothing has happened yet." if everything else "Nothing has been sent.")
    elif everything:
        say_table(
            ["WHEN", "EVENT", "ID", "UNIT", "BY", "NOTE"],
            [
                (
                    when(e.at),
                    e.kind,
                    e.subject,
                    e.unit or "",
                    e.actor,
                    e.data.get("url") or e.data.get("note") or e.data.get("due_at") or "",
                )
                for e in events
            ],
        )
    else:
        say_table(
            ["SENT", "DRAFT", "WHAT", "UNIT", "APPROVED BY", "WHERE"],
            [
                (when(e.at), e.subject, e.data["delivery"], e.unit, e.actor, e.data["url"])
                for e in events
            ],
        )
