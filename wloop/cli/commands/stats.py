"""`wloop stats`: whether an edit to an intent made it better."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from datetime import UTC, datetime, timedelta
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, dollars, open_engine, say, say_json, tell, when
from wloop.lang.amounts import count

if TYPE_CHECKING:
    from wloop.board.stats import Cost, Tally

WORDS = {
    "started": "running",
    "unsent": "approved but not sent",
    "dry_run": "as a dry run",
    "by_rule": "released by a rule",
    "terminal": "from a terminal",
}


def stats(
    intent: Annotated[str, typer.Option(metavar="NAME", help="Only this intent.")] = "",
    since: Annotated[
        str, typer.Option(metavar="LENGTH", help="Only turns this recent, such as 30d or 12h.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show what each version of an intent cost, and what you kept of its drafts."""
    from wloop.board.stats import tally
    from wloop.lang.validation import not_one_of

    length = _length(since) if since else None
    with open_engine() as engine:
        now = engine.store.clock.now()
        # A length can reach back past the first year that a date can hold.
        longest = now - datetime.fromtimestamp(0, UTC)
        rows = tally(engine.drafts, None if length is None else now - min(length, longest))
        current = {name: each.version for name, each in engine.declared.profile.intents.items()}
        rows = [row for row in rows if intent in ("", row.intent)]
        if intent and not rows:
            names = sorted({*current, *(row.intent for row in tally(engine.drafts))})
            if intent not in names:
                raise Refused("no_intent", f"intent {not_one_of(intent, names)}")
    if as_json:
        say_json([_json(row, row.state_among(current)) for row in rows])
        return
    if not rows:
        tell("No turns to count.")
    for index, row in enumerate(rows):
        if index:
            say()
        version = "" if row.of_steps else f" {row.version} ({row.state_among(current)})"
        about = f"{version}, first used {when(row.first_used)}"
        say((row.intent, "bold"), about)
        for label, text in _lines(row).items():
            if text:
                say((f"  {label:<18}", "dim"), text)


def _length(text: str) -> timedelta:
    from wloop.api.durations import parse

    try:
        return parse(text)
    except ValueError:
        raise typer.BadParameter("give a length such as 30d or 12h", param_hint="--since") from None


def _json(row: "Tally", state: str) -> dict[str, object]:
    from wloop.board.stats import JUDGED, UNJUDGED

    return {
        "id": f"{row.intent}@{row.version}",
        "state": state,
        "intent": row.intent,
        "version": row.version,
        "first_used": row.first_used,
        "turns": dict(row.outcomes),
        "drafts": {name: row.drafts[name] for name in JUDGED},
        "unjudged_drafts": {name: row.drafts[name] for name in UNJUDGED},
        "findings": {name: row.findings[name] for name in JUDGED},
        "unreadable_drafts": row.unreadable,
        "cost": asdict(row.work),
        "builder_cost": asdict(row.builder),
        "judge_cost": asdict(row.judges),
        "terminal_cost": asdict(row.terminal),
        "per_kept_finding": {
            "usd": row.usd_per_finding,
            "estimated": row.rated.estimated,
            "turns": row.rated.turns,
            "findings": row.rated_findings,
        },
    }


def _lines(row: "Tally") -> dict[str, str]:
    from wloop.board.stats import JUDGED, UNJUDGED

    findings = _counts(row.findings, JUDGED)
    if row.unreadable:
        unknown = f"the rest unknown: no plugin can read {count(row.unreadable, 'draft')}"
        findings = f"{findings}; {unknown}" if findings else unknown.removeprefix("the rest ")
    each = ""
    if row.usd_per_finding is not None:
        over = f"{count(row.rated_findings, 'finding')} from {count(row.rated.turns, 'turn')}"
        each = f"{dollars(row.usd_per_finding, row.rated.estimated)} ({over})"
    return {
        "turns": _counts(row.outcomes, sorted(row.outcomes)),
        "drafts": _counts(row.drafts, JUDGED),
        "not your verdict": _counts(row.drafts, UNJUDGED),
        "findings": findings,
        "cost": _cost(row.work),
        "per kept finding": each,
        "builder's calls": _cost(row.builder),
        "judges' calls": _cost(row.judges),
        "in a terminal": _cost(row.terminal),
    }


def _counts(counts: Mapping[str, int], names: Sequence[str]) -> str:
    return ", ".join(f"{counts[name]} {WORDS.get(name, name)}" for name in names if counts[name])


def _cost(cost: "Cost") -> str:
    priced = cost.turns - cost.unpriced
    parts = [
        f"{dollars(cost.usd, cost.estimated)} for {count(priced, 'turn')}" if priced else "",
        f"no cost reported for {count(cost.unpriced, 'turn')}" if cost.unpriced else "",
    ]
    return "; ".join(filter(None, parts))
