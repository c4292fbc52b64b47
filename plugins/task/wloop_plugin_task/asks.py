"""Makes a task of each ask that the person owes, and lets it follow its item."""

from wloop.api import ME, Host, Item
from wloop_plugin_task.stored import Task
from wloop_plugin_task.tasks import Tasks
from wloop_plugin_task.words import MOST_NAME, MOST_TITLE, shortened

MADE = "asks/"
"""By item, the task that was made of it. The note outlasts whatever becomes of the task."""


def keep_up(host: Host) -> None:
    if not (host.items() or host.documents(MADE)):
        return
    tasks = Tasks(host, automatic=True)
    with host.transaction():
        live, made = {item.id: item for item in host.items()}, host.documents(MADE)
        for task in list(tasks.each(lambda _: None)):
            if task.item:
                _follow(tasks, task, live.get(task.item))
        for item in live.values():
            new = ME in item.owed_by and MADE + item.id not in made
            if new and not host.tracking(item.unit).muted:
                _make(tasks, item)


def _make(tasks: Tasks, item: Item) -> None:
    task = tasks.create(shortened(item.summary, MOST_TITLE), item.context, "", item=item.id)
    tasks.attach(task.id, item.unit)
    if item.deadline:
        tasks.set(task.id, "due", item.deadline.isoformat())
    tasks.host.save_document(MADE + item.id, task.id)


def _follow(tasks: Tasks, task: Task, item: Item | None) -> None:
    """Only a change of the item moves the task, so the person can move it as they like."""
    state = "resolved" if item is None else "mine" if ME in item.owed_by else "theirs"
    if state == task.item_state or task.category == "dropped":
        return
    tasks.note_item(task, state)
    if item is None:
        tasks.move(task.id, "done", "done")
    elif state == "mine":
        tasks.move(task.id, "next", "next")
    elif task.open:
        tasks.move(task.id, "waiting", "waiting", waiting_on=item.called(*item.owed_by)[:MOST_NAME])
