"""Runs a project's `setup` command in a new workspace."""

from collections.abc import Callable
from contextlib import suppress

import sqlalchemy as sa

from wloop.api import Refused
from wloop.profile.config import Config
from wloop.store.database import Store
from wloop.store.schema import events
from wloop.turns.job import Job
from wloop.turns.processes.shell import exclude, shell
from wloop.turns.processes.surroundings import Surroundings
from wloop.workspaces.entering import Placement
from wloop.workspaces.manager import Workspaces
from wloop.workspaces.rows import MADE, SET_UP, source
from wloop.workspaces.space import Space
from wloop.workspaces.trees import MAX_LISTED, patterns

MAX_LINES = 1_000
BROKEN, FIXED = "deps.broken", "deps.fixed"


def set_up(
    job: Job,
    space: Space,
    placement: Placement,
    config: Config,
    workspaces: Workspaces,
    confirm: Callable[[str], bool] = lambda _: False,
) -> None:
    """Run it if it is due. What it printed, and how long it was silent, are not the agent's."""
    project = config.project(placement.repo)
    if not project or not project.setup or (row := workspaces.row(space.id)).stage != MADE:
        return
    fork = any(each and each.fork for each in (placement.checkout, source(row)))
    question = f"This code comes from a fork. Run `{project.setup}` on it?"
    if fork and not project.setup_forks and not confirm(question):
        job.say("text", "Skipped setup: this code comes from a fork (projects.setup_forks).")
    else:
        fault = _run(project.setup, job, space, workspaces)
        if not fork:
            _tell(workspaces.store, placement.repo, space.id, fault)
        if fault:
            raise Refused("setup", fault)
        workspaces.update(space.id, stage=SET_UP)
    job.last_words = ""
    job.watchdog.heard()


def _run(line: str, job: Job, space: Space, workspaces: Workspaces) -> str:
    """Why it failed, or nothing."""
    job.say("tool", f"setup: {line}")
    with workspaces.look(workspaces.row(space.id)) as seen:
        loose, edits = set(seen.loose()), seen.edits()
    count, last = 0, ""

    def heard(said: str) -> None:
        nonlocal count, last
        count, last = count + 1, said.strip() or last
        if count <= MAX_LINES:
            job.say("result", said)
        elif count == MAX_LINES + 1:
            job.say("result", "(the rest of its output is not kept)")

    try:
        ended = shell(line, "", job.surroundings, job.watchdog, heard)
    finally:
        # Even a failed attempt leaves files, which must not pass for work.
        with suppress(Refused):
            _disown(space, loose, edits, workspaces, job.surroundings)
    last = (last or ended.stderr)[-300:] or "it printed nothing"
    return f"setup (`{line}`) exited {ended.code}: {last}" if ended.code else ""


def _tell(store: Store, repo: str, workspace: str, fault: str) -> None:
    """The log itself remembers how the repository's last setup went."""
    query = sa.select(events.c.kind).filter_by(subject=repo)
    query = query.where(events.c.kind.in_((BROKEN, FIXED))).order_by(events.c.id.desc()).limit(1)
    kind, note = (BROKEN, fault) if fault else (FIXED, "setup passes again")
    with store.write():
        if kind != next((row.kind for row in store.rows(query)), FIXED):
            store.log(kind, repo, None, "wloop", note=note, repo=repo, workspace=workspace)


def _disown(
    space: Space,
    loose: set[str],
    edits: dict[str, list[str]],
    workspaces: Workspaces,
    around: Surroundings,
) -> None:
    row = workspaces.row(space.id)
    with workspaces.look(row) as seen:
        made = []
        for path in (path for path in seen.loose() if path not in loose):
            # In a directory that is excluded whole, a file of the agent's would be lost unseen.
            files = [each for each in seen.others if path.endswith("/") and each.startswith(path)]
            made += files if path.endswith("/") and len(files) <= MAX_LISTED else [path]
        edited = {path: edit[3] for path, edit in seen.edits().items() if path not in edits}
    workspaces.update(space.id, setup_edits=(row.setup_edits or {}) | edited)
    if made:
        exclude(patterns(made), around)
