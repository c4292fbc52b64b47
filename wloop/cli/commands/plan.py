"""`wloop plan`: what workflows would run, and a person's yes or no to it."""

from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated

import typer

from wloop.api import Refused
from wloop.cli.output import AsJson, confirm, new_app, open_engine, say, say_json, say_table, tell
from wloop.lang.problems import LoadError
from wloop.services import daemon
from wloop.services.actors import person, refuse_an_agent

if TYPE_CHECKING:
    from wloop.runs.plan import Item
    from wloop.services.engine import Engine
    from wloop.services.flows import Found

app = new_app(help="Show what workflows would run; apply or dismiss it.")
app.info.no_args_is_help = False

OneWorkflow = Annotated[str, typer.Option(metavar="NAME", help="Only this workflow.")]
Which = Annotated[
    list[str] | None,
    typer.Argument(metavar="[ID|UNIT]...", help="Items of the plan.", show_default=False),
]
Everything = Annotated[bool, typer.Option("--all", help="Every item that waits for you.")]
Yes = Annotated[bool, typer.Option("--yes", "-y", help="With --all, do not ask first.")]


@app.callback(invoke_without_command=True)
def plan(
    context: typer.Context,
    workflow: OneWorkflow = "",
    unit: Annotated[
        str,
        typer.Option(metavar="UNIT", help="Read this one now, and explain what does not match."),
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Show what workflows would run, as of the last sync. It starts nothing."""
    if context.invoked_subcommand:
        return
    from wloop.services import gate_words

    with open_engine() as engine:
        if not unit and (stored := _while_config_is_broken(engine)) is not None:
            _show([item for item in stored if workflow in ("", item.workflow)], as_json)
            return
        flows = engine.flows
        flows.expect_workflow(workflow)
        if unit:
            found = engine.find.unit(unit)
            items = [each.item for each in flows.explain(found, engine.providers.read(found))]
        else:
            items = [item for item, _ in flows.plan() if item.state != "skipped" or workflow]
        items = [item for item in items if workflow in ("", item.workflow)]
        _show([gate_words.planned(engine, item) for item in items], as_json)
        _hint(engine, items)


@app.command()
def apply(
    which: Which = None,
    workflow: OneWorkflow = "",
    everything: Everything = False,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Run it now, past limits and budgets. With no daemon, it runs here."""
    from wloop.cli.progress import TerminalProgress

    with open_engine() as engine:
        refuse_an_agent(engine)
        flows, items = engine.flows, []
        for item, match in _chosen(engine, which, workflow, everything, "" if yes else "Run"):
            run = flows.decisions.apply(item, match, person())
            if not daemon.alive(engine.store):
                with TerminalProgress() as progress:
                    flows.work_on(run.id, progress)
            items.append(flows.item(run.id))
        _show(items, as_json)
        if not as_json and any(engine.drafts.find(["held"], unit=it.unit) for it in items):
            tell("To decide on the drafts: wloop outbox list")
    if stuck := [it for it in items if it.state in ("failed", "blocked") or it.broken]:
        raise Refused("not_run", "; ".join(f"{it.workflow}: {it.reason}" for it in stuck))


@app.command()
def dismiss(
    which: Which = None,
    workflow: OneWorkflow = "",
    everything: Everything = False,
    yes: Yes = False,
    reason: Annotated[str, typer.Option(help="What the log says.")] = "",
    as_json: AsJson = False,
) -> None:
    """Do not run it. It comes back only when something new happens."""
    from wloop.runs.decisions import dismiss_run

    with open_engine() as engine:
        stored = _while_config_is_broken(engine) or ()
        if named := [item for item in stored if item.id in (which or ())]:
            _show([dismiss_run(engine.runs, it.id, person(), reason) for it in named], as_json)
            return
        flows = engine.flows
        chosen = _chosen(engine, which, workflow, everything, "" if yes else "Dismiss")
        _show([flows.decisions.dismiss(*each, person(), reason) for each in chosen], as_json)


@app.command(hidden=True)
def work(run: str) -> None:
    """Do for a run that a client has applied what a daemon would."""
    from wloop.turns.job import Silence

    with open_engine() as engine:
        engine.flows.work_on(run, Silence())


def _while_config_is_broken(engine: "Engine") -> list["Item"] | None:
    """The open runs, which a daemon goes on with under its last good config."""
    from wloop.runs.plan import open_items

    try:
        _ = engine.declared.config
    except LoadError as error:
        say((f"Only what is planned already is known, because of {error}", "yellow"), err=True)
        return open_items(engine.runs)
    return None


def _chosen(
    engine: "Engine", which: list[str] | None, workflow: str, everything: bool, verb: str
) -> list["Found"]:
    if bool(which) == everything:
        raise typer.BadParameter("name the items, or give --all")
    engine.flows.expect_workflow(workflow)
    if which:
        found = [engine.flows.find(text, workflow) for text in which]
        return list({item.id: (item, match) for item, match in found}.values())
    found = [
        (item, match)
        for item, match in engine.flows.plan()
        if item.needs_person or item.state in ("backlog", "observed")
        if workflow in ("", item.workflow)
    ]
    if found and verb:
        for item, _ in found:
            tell(f"{item.workflow} on {item.unit}: {', '.join(item.steps)}")
        if not confirm(f"{verb} these {len(found)}?"):
            raise Refused("declined", "nothing was changed")
    return found


def _show(items: list["Item"], as_json: bool) -> None:
    if as_json:
        say_json([asdict(item) for item in items])
    elif items:
        rows = [(it.id or "-", it.state, it.workflow, it.unit, it.told) for it in items]
        say_table(["ID", "STATE", "WORKFLOW", "ON", "WHY"], rows)
    else:
        say("Nothing is planned.")


def _hint(engine: "Engine", items: list["Item"]) -> None:
    from wloop.board.status import sources_of

    for name, problems in engine.declared.workflows.problems.items():
        say((f"{name} does not run: {problems[0]}", "yellow"), err=True)
    if not sources_of(engine.store):
        tell("Nothing has been synced; run: wloop sync")
    if any(it.needs_person or it.state in ("backlog", "observed") for it in items):
        tell("To run one: wloop plan apply ID. To drop it: wloop plan dismiss ID")
    unattended = any(it.due_at or it.state in ("run", "blocked") for it in items)
    if unattended and not daemon.alive(engine.store):
        tell("No daemon is running, so nothing starts by itself; run: wloop serve")
