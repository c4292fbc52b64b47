"""`wloop items`: the asks that a model has found, for the person to see and put right."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Annotated

import typer

from wloop.api import Item
from wloop.cli.output import AsJson, open_engine, say, say_json, say_table, when
from wloop.services.actors import person


def items(
    target: Annotated[
        str, typer.Argument(metavar="UNIT", help="Left out: every unit's open items.")
    ] = "",
    resolve: Annotated[str, typer.Option(metavar="ITEM", help="Resolve this item.")] = "",
    resolution: Annotated[
        str, typer.Option("--as", help="With --resolve: done, declined, moot and so on.")
    ] = "",
    reopen: Annotated[str, typer.Option(metavar="ITEM", help="Open this item again.")] = "",
    assign: Annotated[str, typer.Option(metavar="ITEM", help="Change who owes this item.")] = "",
    to: Annotated[
        str, typer.Option(help="With --assign: me, nobody, or a person's name or key.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """List the asks in a unit and who owes each, or correct one."""
    asked = {"resolve": resolve, "reopen": reopen, "assign": assign}
    chosen = [(op, item) for op, item in asked.items() if item]
    if chosen[1:] or bool(to) != bool(assign) or (resolution and not resolve):
        raise typer.BadParameter("give one of --resolve [--as], --reopen, or --assign with --to")
    with open_engine() as engine:
        unit = engine.providers.find(target) if target else None
        for op, item in chosen:
            from wloop.services.corrections import correct

            unit = correct(engine, unit, op, item, person(), resolution=resolution or "done", to=to)
        found = engine.items.of(unit)
    if as_json:
        rows = [(item, "resolved" if item.resolution else "open") for item in found]
        say_json([asdict(it) | {"unit": str(it.unit), "state": state} for it, state in rows])
    elif found:
        say_items(found, units=unit is None)
    else:
        say(f"{unit} has no items." if unit else "No item is open.")


def say_items(found: Sequence[Item], *, units: bool = False) -> None:
    say_table(
        ["ITEM", *["UNIT"] * units, "STATE", "ASKED BY", "OWED BY", "SINCE", "ASK"],
        (
            [
                it.id,
                *[it.unit] * units,
                it.resolution or "open",
                it.called(it.requester) or "-",
                it.called(*it.owed_by) or "-",
                when(it.since)[:16],
                it.summary,
            ]
            for it in found
        ),
    )
