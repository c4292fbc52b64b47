"""`wloop task`."""

from collections.abc import Callable
from typing import Annotated, Literal

import typer

from wloop.api import Host, Refused, Terminal, Unit
from wloop_plugin_task import views
from wloop_plugin_task.dates import FORMS, parse_when
from wloop_plugin_task.held import read_held
from wloop_plugin_task.props import NAMES, told
from wloop_plugin_task.stored import CATEGORIES, Task
from wloop_plugin_task.tasks import Tasks, check_room
from wloop_plugin_task.words import MOST_NAME, checked_line, read_notes

AsJson = Annotated[bool, typer.Option("--json", help="Print JSON.")]
Id = Annotated[str, typer.Argument(metavar="ID", help="A task's id, or its first six digits.")]
State = Literal["inbox", "next", "waiting", "scheduled", "someday", "done"]


def new(
    host: Host,
    terminal: Terminal,
    title: Annotated[str, typer.Option(metavar="TEXT", help="What to do, in one line.")],
    notes: Annotated[str, typer.Option(metavar="TEXT", help="The details.")] = "",
    brief_file: Annotated[
        str, typer.Option(metavar="PATH", help="Read the notes from a file, or - for stdin.")
    ] = "",
    repo: Annotated[
        str, typer.Option("--repo", metavar="REPO", help="OWNER/NAME, or a repository's path.")
    ] = "",
    attach: Annotated[
        list[str] | None, typer.Option(metavar="UNIT", help="A unit to hold. May be repeated.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Add a task to the inbox, and print its id."""
    if notes and brief_file:
        raise typer.BadParameter("give --notes or --brief-file, not both")
    tasks = Tasks(host)
    notes = read_notes(brief_file) if brief_file else notes
    repo = repo and host.repository(repo)
    units = list(dict.fromkeys(_unit(tasks, text) for text in attach or ()))
    check_room(len(units))
    for unit in units:
        host.read(unit)
    task = tasks.create(title, notes, repo)
    host.read(task.unit)
    for unit in units:
        task = tasks.attach(task.id, unit)
    _report(host, terminal, task, task.id, as_json)


def list_tasks(
    host: Host,
    terminal: Terminal,
    state: Annotated[State | None, typer.Option(help="Only those in this state.")] = None,
    everything: Annotated[bool, typer.Option("--all", help="Also those that are done.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the open tasks, by state."""
    ranks = {name: rank for rank, name in enumerate(CATEGORIES)}
    found = [
        task
        for task in Tasks(host).each(lambda fault: terminal.tell(fault.message))
        if (task.state == state if state else everything or task.open)
    ]
    found.sort(key=lambda task: (ranks.get(task.state, 0), task.until or task.created_at))
    if as_json:
        terminal.json([views.as_object(host, task) for task in found])
    elif found:
        views.say_list(host, terminal, found)
    else:
        which = state or ("stored" if everything else "open")
        terminal.tell(f"No {which} tasks. Add one with `wloop task new --title TEXT`.")


def show(host: Host, terminal: Terminal, task_id: Id, as_json: AsJson = False) -> None:
    """Show a task, with its units, items and turns."""
    tasks = Tasks(host)
    task = tasks.find(task_id)
    held, turns = read_held(tasks, task), host.turns(unit=task.unit)
    if as_json:
        terminal.json(views.as_object(host, task) | views.details(held, turns, tasks.items(task)))
    else:
        views.say_task(terminal, task, held, turns, tasks.items(task))


def attach(
    host: Host,
    terminal: Terminal,
    task_id: Id,
    target: Annotated[
        str, typer.Argument(metavar="UNIT", help="A pull request, a task or any other unit.")
    ],
    remove: Annotated[bool, typer.Option("--remove", help="Let go of the unit.")] = False,
    as_json: AsJson = False,
) -> None:
    """Make a task hold a unit. The two may come in either order."""
    tasks = Tasks(host)
    if not _as_task(tasks, task_id) and _as_task(tasks, target):
        task_id, target = target, task_id
    task, unit = tasks.find(task_id), _unit(tasks, target)
    if remove:
        task = tasks.detach(task.id, unit)
    elif unit == task.unit:
        raise Refused("bad_unit", "a task cannot hold itself")
    else:
        host.read(unit)
        host.read(task.unit)
        task = tasks.attach(task.id, unit)
    holds = "no longer holds" if remove else "holds"
    _report(host, terminal, task, f"{task.short_id} {holds} {unit}", as_json)


def next_(host: Host, terminal: Terminal, task_id: Id, as_json: AsJson = False) -> None:
    """Mark a task as ready to work on. This reopens one that is done."""
    tasks = Tasks(host)
    _moved(host, terminal, tasks.move(tasks.locate(task_id), "next", "next"), as_json)


def waiting(
    host: Host,
    terminal: Terminal,
    task_id: Id,
    on: Annotated[str, typer.Option(metavar="WHO", help="Who owes the next step.")] = "",
    as_json: AsJson = False,
) -> None:
    """Mark a task as waiting on someone else."""
    tasks, who = Tasks(host), checked_line(on, "--on", MOST_NAME)
    task = tasks.move(tasks.locate(task_id), "waiting", "waiting", waiting_on=who)
    _moved(host, terminal, task, as_json)


def schedule(
    host: Host,
    terminal: Terminal,
    task_id: Id,
    when: Annotated[list[str] | None, typer.Argument(metavar="WHEN", help=f"{FORMS}.")] = None,
    until: Annotated[str, typer.Option(metavar="WHEN", help="The same, as a flag.")] = "",
    as_json: AsJson = False,
) -> None:
    """Put a task off until a time, when it becomes next."""
    if bool(when) == bool(until):
        raise typer.BadParameter("give the time once, as WHEN or with --until")
    tasks, moment = Tasks(host), parse_when(until or " ".join(when or ()), host.now())
    task = tasks.move(tasks.locate(task_id), "schedule", "scheduled", until=moment)
    if task.state != "scheduled":
        terminal.tell("That time has passed, so the task is due now.")
    _moved(host, terminal, task, as_json)


def someday(host: Host, terminal: Terminal, task_id: Id, as_json: AsJson = False) -> None:
    """Put a task off with no date."""
    tasks = Tasks(host)
    _moved(host, terminal, tasks.move(tasks.locate(task_id), "someday", "someday"), as_json)


def done(host: Host, terminal: Terminal, task_id: Id, as_json: AsJson = False) -> None:
    """Finish a task, and withdraw its questions and held drafts. Its workspace is kept."""
    tasks = Tasks(host)
    task = tasks.move(tasks.locate(task_id), "done", "done")
    _moved(host, terminal, task, as_json)
    for turn in host.turns(unit=task.unit):
        if turn.open and not turn.ended_at:
            terminal.tell(f"A turn still runs on it; `wloop turn stop {turn.id}` ends that.")
    for workspace in host.workspaces(unit=task.unit):
        if workspace.exists and not workspace.busy and host.changes(workspace.id):
            how = f"; `wloop land {task.short_id}` shows it" if workspace.repo else ""
            there = f" on {workspace.machine}" if workspace.machine else ""
            terminal.tell(f"Work that was not landed stays in {workspace.path}{there}{how}.")


def set_(
    host: Host,
    terminal: Terminal,
    task_id: Id,
    name: Annotated[str, typer.Argument(metavar="NAME", help=f"{', '.join(NAMES)}.")],
    value: Annotated[str, typer.Argument(metavar="VALUE", help="Leave it out to unset.")] = "",
    as_json: AsJson = False,
) -> None:
    """Set a property of a task, such as its priority."""
    tasks = Tasks(host)
    task = tasks.set(tasks.locate(task_id), name, value)
    _report(host, terminal, task, f"{task.short_id} {told(task.properties, name)}", as_json)


def _as_task(tasks: Tasks, text: str) -> Unit | None:
    try:
        return Unit("task", tasks.locate(text))
    except Refused as error:
        if error.code != "bad_unit":
            raise
        return None


def _unit(tasks: Tasks, text: str) -> Unit:
    return _as_task(tasks, text) or tasks.host.locate(text)


def _moved(host: Host, terminal: Terminal, task: Task, as_json: bool) -> None:
    # The board shows a unit as it was last read.
    host.read(task.unit, recent=True)
    line = f"{task.short_id} is {views.standing(task)}: {task.title}"
    _report(host, terminal, task, line, as_json)


def _report(host: Host, terminal: Terminal, task: Task, line: str, as_json: bool) -> None:
    if as_json:
        terminal.json(views.as_object(host, task))
    else:
        terminal.say(line)


COMMANDS: dict[str, Callable[..., None]] = {
    "new": new,
    "list": list_tasks,
    "show": show,
    "attach": attach,
    "set": set_,
    "next": next_,
    "waiting": waiting,
    "schedule": schedule,
    "someday": someday,
    "done": done,
}
