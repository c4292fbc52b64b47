"""How a watch is shown, and the wake that a command runs when no daemon will."""

import json
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from wloop.cli.output import say, say_block, tell, when

if TYPE_CHECKING:
    from wloop.services.engine import Engine
    from wloop.watches.watch import Watch


def report(watch: "Watch") -> dict[str, Any]:
    told = {key: None if value == "" else value for key, value in asdict(watch).items()}
    more = {key: watch.extra.get(key) for key in ("said", "event", "imported")}
    return {key: value for key, value in told.items() if key not in ("cursor", "extra")} | more


def summary(watch: "Watch") -> str:
    if watch.message and watch.message != watch.description:
        return f"{watch.description} → {watch.message}"
    return watch.description


def show_one(watch: "Watch", caveats: Sequence[str]) -> None:
    say("Watch ", (watch.id, "bold"), f" is {watch.state}: {watch.description}")
    said = watch.extra.get("said")
    for label, value in {
        "type": watch.type,
        "unit": watch.unit,
        "conditions": watch.conditions and json.dumps(watch.conditions, ensure_ascii=False),
        "when": watch.when,
        "notify": f"{watch.notify} ({watch.action})",
        "template": watch.template,
        "created": f"{when(watch.created_at)} by {watch.created_by}",
        "expires": when(watch.expires_at) if watch.expires_at else "never",
        "triggered": watch.triggered_at
        and f"{when(watch.triggered_at)} by {watch.triggered_by or 'someone'}",
        "seen": said != watch.message and said,
        "data": watch.data and json.dumps(watch.data, ensure_ascii=False),
        "ended": watch.ended_at and f"{when(watch.ended_at)} by {watch.ended_by or 'someone'}",
    }.items():
        if value:
            say((f"  {label:<11}", "dim"), str(value))
    if watch.message:
        say_block(watch.message, "  │ ")
    for caveat in caveats:
        say((caveat, "yellow"))


def tell_of_syncs(engine: "Engine") -> None:
    from wloop.services import daemon

    if not daemon.alive(engine.store):
        tell("No daemon is running, so only `wloop sync` tests it again; run: wloop serve")


def attend(engine: "Engine", watches: Sequence["Watch"]) -> None:
    from wloop.services import daemon

    woken = any(it.state == "triggered" and it.notify != "me" for it in watches)
    if not woken or daemon.alive(engine.store):
        return
    from wloop.cli.progress import TerminalProgress

    sys.stdout.flush()
    with TerminalProgress() as progress:
        fires = engine.watching.attend(progress)
    for fire in fires:
        tell(
            f"The wake of {fire.automation} is {fire.state}"
            + f": {fire.detail}" * bool(fire.detail)
        )
