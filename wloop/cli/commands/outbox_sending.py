"""`wloop outbox approve | retry`: the commands that send."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli import deciding
from wloop.cli.output import (
    AsJson,
    confirm,
    interactive,
    open_engine,
    say,
    say_json,
    tell,
)
from wloop.cli.views.draft import draft_json, show_draft
from wloop.outbox.wording import expect_sent
from wloop.services.actors import person, refuse_an_agent

if TYPE_CHECKING:
    from wloop.outbox.draft import Draft
    from wloop.services.engine import Engine

Id = Annotated[
    str,
    typer.Argument(
        metavar="ID", help="A draft's or fire's id or its start, or a unit that has one open draft."
    ),
]


def approve(
    draft_id: Id,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Do not ask.")] = False,
    stale: Annotated[
        bool, typer.Option("--stale", help="Send it even if its unit has moved on.")
    ] = False,
    digest: Annotated[
        str, typer.Option(help="Refuse unless `show --json` still gives this digest.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show a draft, ask, and send it once; or show a held fire, ask, and run it.

    A push and the drafts behind it go together.
    """
    from wloop.outbox.draft import APPROVED
    from wloop.services import gate_words

    with open_engine() as engine:
        refuse_an_agent(engine)
        if fire := engine.find.fire(draft_id):
            from wloop.cli import firing

            firing.approve(engine, fire, yes=yes, digest=digest, as_json=as_json)
            return
        draft = engine.find.any_of_group(draft_id)
        draft.expect("held", *APPROVED)
        if stale or not yes:
            draft = engine.outbox.refresh(draft)
        if digest and digest != draft.shown_digest:
            raise Refused("draft_changed", f"{draft.subject} no longer has that digest; look again")
        if not yes:
            show_draft(engine, draft, err=as_json)
            # A yes that was piped in was written before anyone knew that the draft is stale.
            stale = stale or (draft.stale and interactive())
            what = f"all {len(draft.group)}" if draft.group else "it"
            question = f"Send {what} anyway?" if stale and draft.stale else f"Send {what}?"
            first = gate_words.of_draft(engine, draft).choice("approve").confirm
            if not confirm(f"{first} {question}".strip()):
                raise Refused(
                    "not_approved", f"{draft.subject} was not approved, and stays in the outbox"
                )
        engine.outbox.approve(draft, person(), stale=stale, tell=tell)
        _report(engine, draft, draft.members, as_json)


def retry(
    draft_id: Annotated[
        str, typer.Argument(metavar="ID", help="By default, all that need it.")
    ] = "",
    force: Annotated[
        bool, typer.Option("--force", help="Send even if an earlier attempt may still arrive.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Finish sending an approved draft, unless it has arrived."""
    from wloop.outbox.draft import APPROVED

    if force and not draft_id:
        raise typer.BadParameter("--force needs an ID")
    with open_engine() as engine:
        refuse_an_agent(engine)
        if fire := engine.find.fire(draft_id):
            way = "outbox approve" if fire.state == "held" else "automation again"
            told = f"{fire.id} is a fire, and only drafts are retried"
            raise Refused("is_fire", f"{told}; to run it: wloop {way} {fire.id}")
        if draft_id:
            draft = engine.find.any_of_group(draft_id)
            members = engine.drafts.behind(draft.gate)
            engine.outbox.retry(draft, person(), force=force, tell=tell)
            _report(engine, draft, members, as_json)
            return
        waiting = engine.drafts.find(APPROVED)
        ids = [draft.id for draft in waiting]
        firsts = [draft for draft in waiting if draft.members[0].id == draft.id]
        failures = [_retry_one(engine, each, as_json) for each in firsts]
        if as_json:
            say_json([draft_json(engine, engine.drafts.get(each)) for each in ids])
    if not ids:
        tell("No approved draft is waiting to be sent.")
    raise typer.Exit(any(failures))


def attend(fire_id: str) -> None:
    """Run a fire that a client with no daemon has approved."""
    with open_engine() as engine:
        engine.firing.attend_in_turn(engine.firing.fires.get(fire_id))


def _retry_one(engine: "Engine", draft: "Draft", quiet: bool) -> bool:
    try:
        engine.outbox.retry(draft, person(), tell=tell)
        for each in deciding.as_now(engine, draft.members):
            (expect_sent if quiet else deciding.report)(each)
    except Refused as error:
        say(f"wloop: {error}", err=True)
        return True
    return False


def _report(engine: "Engine", draft: "Draft", members: Sequence["Draft"], as_json: bool) -> None:
    if as_json:
        say_json(draft_json(engine, engine.drafts.get(draft.id)))
    for each in deciding.as_now(engine, members):
        (expect_sent if as_json else deciding.report)(each)
