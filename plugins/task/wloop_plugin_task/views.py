"""How the commands print a task."""

from collections.abc import Sequence

from wloop.api import Host, Item, Terminal, TurnView
from wloop_plugin_task.dates import local
from wloop_plugin_task.held import Held
from wloop_plugin_task.props import told
from wloop_plugin_task.stored import Task
from wloop_plugin_task.words import shortened


def as_object(host: Host, task: Task) -> dict[str, object]:
    """What `--json` prints. It needs no network."""
    return {
        "id": task.id,
        "state": task.state,
        "short_id": task.short_id,
        "unit": str(task.unit),
        "title": task.title,
        "notes": task.notes,
        "repo": task.repo,
        "category": task.category,
        "waiting_on": task.waiting_on,
        "until": task.until,
        "props": task.properties,
        "units": [str(unit) for unit in host.attached(task.unit)],
        "created_at": task.created_at,
        "updated_at": task.updated_at,
    }


def details(
    held: Sequence[Held], turns: Sequence[TurnView], items: Sequence[Item]
) -> dict[str, object]:
    return {
        "items": [
            {
                "id": item.id,
                "state": "resolved" if item.resolution else "open",
                "summary": item.summary,
                "requester": item.requester,
                "owed_by": item.owed_by,
                "resolution": item.resolution,
            }
            for item in items
        ],
        "held": [
            {
                "id": str(each.unit),
                "state": each.state,
                "title": each.reading.title if each.reading else "",
                "url": each.reading.url if each.reading else "",
                "error": each.error,
            }
            for each in held
        ],
        "turns": [
            {
                "id": turn.id,
                "state": turn.state,
                "intent": turn.intent,
                "summary": turn.summary,
                "started_at": turn.started_at,
                "ended_at": turn.ended_at,
            }
            for turn in turns
        ],
    }


def standing(task: Task) -> str:
    if task.category == "dropped":
        return "dismissed"
    if task.until:
        return f"{task.state} for {local(task.until)}"
    return f"{task.state} on {task.waiting_on}" if task.waiting_on else task.state


def say_list(host: Host, terminal: Terminal, tasks: Sequence[Task]) -> None:
    def row(task: Task) -> list[str]:
        last = [f"{turn.intent} {turn.state}" for turn in host.turns(unit=task.unit)[:1]]
        return [task.short_id, shortened(standing(task), 32), "".join(last) or "-", task.title]

    terminal.table(["ID", "STATE", "LAST TURN", "TITLE"], map(row, tasks))


def say_task(
    terminal: Terminal,
    task: Task,
    held: Sequence[Held],
    turns: Sequence[TurnView],
    items: Sequence[Item],
) -> None:
    terminal.say(f"{task.unit}: {task.title}")
    terminal.say(f"State: {standing(task)}")
    if task.repo:
        terminal.say(f"Repository: {task.repo}")
    for name in task.properties:
        line = told(task.properties, name)
        terminal.say(line[0].upper() + line[1:])
    terminal.say(f"Created: {local(task.created_at)}")
    if task.notes not in ("", task.title):
        terminal.say("")
        terminal.quote(task.notes)
    if held:
        terminal.say("")
        terminal.table(
            ["UNIT", "STATE", "TITLE"],
            ([it.unit, it.state, it.reading.title if it.reading else it.error] for it in held),
        )
    if items:
        terminal.say("")
        terminal.table(
            ["ITEM", "STATE", "OWED BY", "ASK"],
            (
                [it.id, it.resolution or "open", it.called(*it.owed_by) or "-", it.summary]
                for it in items
            ),
        )
    if turns:
        terminal.say("")
        terminal.table(
            ["TURN", "INTENT", "STATE", "STARTED", "SUMMARY"],
            ([it.id, it.intent, it.state, local(it.started_at), it.summary] for it in turns),
        )
    for turn in turns:
        if turn.open and turn.ended_at:
            terminal.say(f"Turn {turn.id} waits for you; see `wloop turn show {turn.id}`.")
