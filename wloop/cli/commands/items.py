"""`wloop items`: the asks that a model has found, for the person to see and put right."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Item, Refused, Unit
from wloop.cli.output import AsJson, open_engine, say, say_json, say_table, when
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.services.engine import Engine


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
            unit = _correct(engine, unit, op, item, resolution or "done", to)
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


def _correct(
    engine: "Engine", unit: Unit | None, op: str, prefix: str, resolution: str, to: str
) -> Unit:
    from wloop.items.ops import Op
    from wloop.lang.validation import not_one_of
    from wloop.outbox.payloads import parse

    item, people = engine.items.get(prefix), dict[str, str]()
    if unit not in (None, item.unit):
        raise Refused("not_found", f"the item {item.id} is in {item.unit}, not in {unit}")
    more: dict[str, object] = {"resolution": resolution} if op == "resolve" else {}
    if op == "assign":
        keys = {"me": ["me"], "nobody": []}.get(to)
        if keys is None:
            people = dict(engine.providers.read(item.unit).people)
            wanted = to.removeprefix("@").casefold()
            keys = [k for k, name in people.items() if wanted in (k.casefold(), name.casefold())]
            if not keys:
                raise Refused("no_person", f"--to: {not_one_of(to, list(people.values()))}")
            if keys[1:]:
                raise Refused("ambiguous", f"that could be {' or '.join(keys)}; say which")
        more["assignees"] = [{"key": key} for key in keys]
    checked = parse(Op, {"op": op, "item": item.id, **more})
    engine.items.apply(item.unit, [checked], person(), people=people)
    return item.unit
