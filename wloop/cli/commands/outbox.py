"""`wloop outbox`: the drafts and fires that wait for a person."""

from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli import deciding
from wloop.cli.commands.outbox_sending import Id, approve, attend, retry
from wloop.cli.output import (
    AsJson,
    ask,
    interactive,
    new_app,
    open_engine,
    say,
    say_json,
    say_table,
    tell,
)
from wloop.cli.views.draft import draft_json, show_draft, state_of
from wloop.services import daemon
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.outbox.draft import Draft
    from wloop.services.engine import Engine

app = new_app(help="Approve, edit or discard what agents proposed.")

Reason = Annotated[str, typer.Option("--reason", "-r", help="Why. It is kept in the log.")]


@app.callback(invoke_without_command=True, no_args_is_help=False)
def _alone(context: typer.Context, as_json: AsJson = False) -> None:
    if context.invoked_subcommand is None:
        list_drafts(as_json=as_json)


@app.command("list")
def list_drafts(
    everything: Annotated[bool, typer.Option("--all", help="Sent and dropped ones too.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the drafts that are not yet sent or dropped, and the fires that are held."""
    from wloop.outbox.draft import APPROVED, LISTED

    with open_engine() as engine:
        drafts = engine.drafts.find(() if everything else LISTED)
        fires = []
        if held := engine.find.held_fires(ever=everything):
            from wloop.cli.views.fire import outbox_json

            fires = [outbox_json(engine, each) for each in held]
        if as_json:
            say_json([*(draft_json(engine, draft) for draft in drafts), *fires])
            return
    if not (drafts or fires):
        tell("The outbox is empty.")
        return
    rows = [(d.id, state_of(d), d.delivery, d.target.key, d.title) for d in drafts]
    for it in fires:
        state = "held, delayed" if it["state"] == "held" and it["due_at"] else it["state"]
        rows.append((it["id"], state, "fire", it["automation"], it["title"]))
    say_table(["ID", "STATE", "WHAT", "ON", "TITLE"], rows)
    for draft in drafts:
        if draft.group and draft.group[0].id == draft.id:
            tell(f"These go together, in order: {', '.join(each.id for each in draft.group)}")
    if any(draft.state in APPROVED for draft in drafts):
        tell("Some were approved but are not known to be sent. Run: wloop outbox retry")
    if any(draft.due_at for draft in drafts) and not daemon.alive(engine.store):
        tell("No daemon is running, so a delayed draft waits until you approve it.")
    elif any(it["due_at"] for it in fires) and not daemon.alive(engine.store):
        tell("No daemon is running, so a held fire waits until you approve it.")


@app.command()
def show(draft_id: Id, as_json: AsJson = False) -> None:
    """Show a draft, with each finding beside its code, or a fire."""
    with open_engine() as engine:
        if fire := engine.find.fire(draft_id):
            from wloop.cli.views.fire import outbox_json, show_fire

            say_json(outbox_json(engine, fire)) if as_json else show_fire(engine, fire)
            return
        _show(engine, engine.find.any_of_group(draft_id), as_json)


@app.command()
def edit(
    draft_id: Id,
    each: Annotated[
        bool, typer.Option("--each", help="Keep, reword or drop one part at a time.")
    ] = False,
    drop: Annotated[
        list[str] | None, typer.Option(metavar="PART", help="Drop it, or several, as in 1,3.")
    ] = None,
    part: Annotated[
        str, typer.Option("--part", metavar="PART", help="Reword only this part.")
    ] = "",
    text: Annotated[
        str | None, typer.Option(help="The new text of --part, with no editor.")
    ] = None,
    reason: Reason = "",
    as_json: AsJson = False,
) -> None:
    """Reword or drop parts of a draft; by default, in $EDITOR.

    A PART is what `outbox show` prints in brackets, such as 2 or summary.
    """
    from wloop.outbox.payloads import part_named

    if text is not None and not part:
        raise typer.BadParameter("--text needs --part")
    if (each and (drop or part or as_json)) or (drop and part and text is None):
        raise typer.BadParameter("use one of --each, --drop and --part at a time")
    with open_engine() as engine:
        if fire := engine.find.fire(draft_id):
            way = "approve it as it is, or discard it"
            raise Refused("is_fire", f"{fire.id} is a fire, which cannot be edited; {way}")
        draft = engine.find.draft(draft_id)
        if each:
            draft = deciding.one_by_one(engine, draft)
        elif drop or text is not None:
            edits = ({part: text} if part else {}) | dict.fromkeys(
                ",".join(drop).split(",") if drop else ()
            )
            draft = engine.outbox.edit(draft, edits, person(), reason)
        else:
            parts = [part_named(engine.drafts.payload(draft).parts(), part)] if part else []
            draft = deciding.in_editor(engine, draft, parts, reason)
        _show(engine, draft, as_json)


app.command()(approve)


@app.command()
def discard(draft_id: Id, reason: Reason = "", as_json: AsJson = False) -> None:
    """Drop a draft or a fire, and note why."""
    from wloop.outbox.draft import APPROVED

    with open_engine() as engine:
        if fire := engine.find.fire(draft_id):
            from wloop.cli import firing

            firing.discard(engine, fire, reason, as_json)
            return
        before = engine.find.draft(draft_id)
        before.expect("held", "dry_run", *APPROVED)
        if not reason and interactive():
            reason = ask("Why? (optional)")
        draft = engine.outbox.discard(before, person(), reason)
        if as_json:
            say_json(draft_json(engine, draft))
        else:
            say(f"Discarded draft {draft.id}.")
        for other in deciding.as_now(engine, before.group):
            if other.id != draft.id and other.state == "discarded":
                tell(f"Discarded draft {other.id} too: {other.note}.")
            elif other.id != draft.id:
                tell(f"Draft {other.id} went with it, and needs a new decision.")
    if before.state == "unknown":
        say(f"An earlier attempt may have posted it; look at {draft.url or draft.unit}", err=True)


app.command()(retry)
app.command(hidden=True)(attend)


def _show(engine: "Engine", draft: "Draft", as_json: bool) -> None:
    if as_json:
        # The digest covers the whole group, so the whole group is shown.
        others = [engine.drafts.get(each.id) for each in draft.group if each.id != draft.id]
        say_json(draft_json(engine, draft) | {"with": [draft_json(engine, it) for it in others]})
    else:
        show_draft(engine, draft)
