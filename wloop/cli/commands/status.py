"""`wloop status` and `wloop sync`."""

from dataclasses import asdict, replace
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, Limit, dollars, open_engine, say, say_json, when
from wloop.lang.text import clip

if TYPE_CHECKING:
    from wloop.board.lines import Line
    from wloop.board.status import Status

HEADINGS = {
    "needs_you": ("Needs you", "bold yellow"),
    "running": ("Running", "bold cyan"),
    "waiting": ("Waiting", "bold"),
    "muted": ("Muted", "bold dim"),
}


def status(
    limit: Limit = 30,
    everything: Annotated[bool, typer.Option("--all", help="Every row, muted ones too.")] = False,
    form: Annotated[
        Literal["text", "xbar"], typer.Option("--format", help="xbar is for the macOS menu bar.")
    ] = "text",
    click: Annotated[str, typer.Option(hidden=True)] = "",
    as_json: AsJson = False,
) -> None:
    """List what needs you, what is running and what waits, as of the last sync."""
    if form == "text" and not click:
        _list(limit, everything, as_json)
        return
    if as_json or everything:
        raise typer.BadParameter("the menu bar takes neither --json nor --all")
    from wloop.cli import xbar

    with open_engine() as engine:
        if click:
            xbar.click(engine, click)
        else:
            typer.echo("\n".join(xbar.menu(engine, limit)))


def _list(limit: int, everything: bool, as_json: bool) -> None:
    from wloop.board.status import status
    from wloop.outbox.windows import Windows
    from wloop.services import daemon, gate_words

    with open_engine() as engine:
        board, pauses = (
            status(
                engine.store,
                engine.claims,
                None if everything else limit,
                engine.declared.registry.providers,
            ),
            engine.pauses.current(),
        )
        board = replace(board, rows=gate_words.on_board(engine, board.rows))
        alive = daemon.alive(engine.store)
        timed = bool(Windows(engine.store).open())
        problems = daemon.problems(engine.store)
    if as_json:
        paused = [{"id": it.scope, **asdict(it)} for it in pauses]
        served = {"state": "running" if alive else "stopped", "problems": problems}
        say_json(asdict(board) | {"pauses": paused, "daemon": served})
        return
    for state, (heading, style) in HEADINGS.items():
        shown = [it for it in board.rows if it.state == state and (everything or state != "muted")]
        if count := board.counts[state]:
            say((f"{heading} ({count})", style))
            for line in shown:
                _show(line)
            if count > len(shown):
                say((f"  and {count - len(shown)} more: wloop status --all", "dim"))
            say()
    if not board.counts["needs_you"]:
        say("Nothing needs you." if board.sources else "Nothing of wloop's own needs you.")
    planned = any(it.planned or it.kind == "queued" for it in board.rows)
    _show_unattended(board, alive, timed or planned, problems)
    for pause in pauses:
        say((f"{pause}; to go on, run: wloop resume{pause.arguments}", "yellow"))
    _show_footer(board)


def sync(
    provider: Annotated[str, typer.Argument(help="Only this one, such as github.")] = "",
    as_json: AsJson = False,
) -> None:
    """Read your pull requests and tasks once, for `status` and `plan`. No agent starts."""
    from wloop.services import controls

    with open_engine() as engine:
        registry = engine.declared.registry
        ids = [registry.provider(provider).id] if provider else registry.providers
        results = controls.sync(engine, list(ids))
    if provider and not results:
        raise Refused("no_sync", f"the {provider} provider has nothing to sync")
    if as_json:
        say_json([asdict(each) for each in results])
    for each in () if as_json else results:
        if each.units or not each.error:
            say(f"{each.id}: read {each.units}, new events {each.events}")
    controls.expect_synced(results)


def _show(line: "Line") -> None:
    stale = (" (stale)", "yellow") if line.stale else ""
    say((f"  {line.id.partition(':')[2]}", "bold"), stale, f"  {clip(line.title, 70)}")
    cost = f" ({dollars(line.usd, False)})" if line.usd else ""
    say(f"      {clip(line.reason, 90)}{cost}", (f"  → {line.next}" if line.next else "", "dim"))
    for text in line.planned:
        say((f"      {clip(text, 110)}", "dim"))


def _show_unattended(board: "Status", alive: bool, waiting: bool, problems: list[str]) -> None:
    for notice in board.notices:
        say((f"{when(notice['at'])} {notice['unit']}: ", "dim"), clip(notice["text"], 200))
    if board.backlog:
        say(f"Rounds from before the first sync wait for you ({board.backlog}); see: wloop plan")
    for problem in problems:
        say((f"The daemon reports {problem}", "yellow"))
    if not alive and waiting:
        say(("No daemon is running, so nothing happens by itself; run: wloop serve", "yellow"))


def _show_footer(board: "Status") -> None:
    day, week = (dollars(it.usd, it.estimated) for it in board.spend.values())
    say((f"Spent {day} in 24 hours, and {week} in 7 days.", "dim"))
    for source in board.sources:
        at = source["synced_at"]
        synced = f"synced {when(at)}" if at else "never synced"
        problem = f"; {source['error']}" if source["error"] else ""
        say((f"{source['id']}: {synced}{problem}", "yellow" if problem else "dim"))
    if not board.sources:
        say(("Nothing has been synced; run: wloop sync", "dim"))
