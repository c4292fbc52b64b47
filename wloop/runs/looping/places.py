"""Where a step works, what it is handed there, and how its work is kept."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from wloop.api import Checkout, Refused
from wloop.runs.attempt import Attempt
from wloop.runs.looping import checking, wording
from wloop.runs.looping.bench import Bench
from wloop.runs.looping.ends import End
from wloop.runs.parts import Parts
from wloop.runs.rows import LOOP, StepRow
from wloop.store.schema import turns
from wloop.turns.processes.shell import exclude
from wloop.workspaces import collecting
from wloop.workspaces.entering import STEP, Entry, Placement
from wloop.workspaces.git import environment, git
from wloop.workspaces.in_place import in_place
from wloop.workspaces.repositories import results
from wloop.workspaces.space import Space
from wloop.workspaces.trees import cut_diff

MAX_HANDED = 60_000
"""For the diffs of all the steps that one needs."""


@dataclass(frozen=True)
class Places:
    parts: Parts

    @contextmanager
    def enter(self, attempt: Attempt, kept: dict[str, Any]) -> Iterator[tuple[Placement, Space]]:
        """`kept` gets the workspace, and the conversation that goes on in it."""
        parts, run, tell = self.parts, attempt.run, attempt.progress.step
        if "workspace" not in kept:
            kept |= self._inherited(attempt)
        if directory := run.input.get("directory"):
            with in_place(parts.workspaces, Path(directory)) as space:
                kept["workspace"] = space.id
                yield Placement(None, directory), space
        elif "workspace" in kept:
            placement = parts.placer.look_up(kept["workspace"])
            with parts.placer.enter(placement, None, "", tell=tell) as space:
                yield placement, space
        else:
            checkout = Checkout(**it) if (it := run.input.get("checkout")) else None
            if checkout:
                parts.placer.bring(checkout, tell)
            placement = Placement(checkout, checkout.repo if checkout else "", STEP)
            name = f"loop-{run.id}" if run.kind == LOOP else f"{attempt.row.step}-{run.id}"
            with Entry(parts.workspaces, placement, None, name, tell).new() as space:
                self._fetch_needs(attempt, space)
                kept["workspace"] = space.id
                yield placement, space

    def handed(self, attempt: Attempt) -> list[str]:
        needs, sections = self._needs(attempt), []
        for row in needs:
            (last,) = self.parts.rounds.latest(row.run, row.step, 1)
            diff, there = "", attempt.node.task and attempt.node.task.handoff == "continue"
            if kept := self._result(row):
                store, start, commit = kept
                argv = ["git", "-C", str(store), "diff-tree", start, commit]
                diff = cut_diff(argv, environment(), MAX_HANDED // len(needs))
            branch = "" if there else f"steps/{row.step}"
            sections.append(wording.for_successor(row.step, last.found, diff, branch))
        return sections

    def collect(self, it: Bench) -> None:
        """Its last turn carries the result, which is what `wloop land` takes."""
        runs, row = it.attempt.graph.runs, it.attempt.row
        turn = runs.steps(row.run)[row.step].turn
        if it.space.in_place or not turn or "base" not in it.kept:
            return
        with suppress(Refused):
            exclude(it.trees.disowned, it.around)
        said = [each.found.summary for each in self.parts.rounds.latest(row.run, row.step, 1)]
        message = next(filter(None, said), it.attempt.run.name)
        result = collecting.collect(self.parts.workspaces, it.space.id, turn, message) or None
        with it.attempt.claim.write():
            runs.store.update(turns, {"id": turn}, result=result)
            it.keep(result=result)

    def confirmed(self, it: Bench, end: End) -> End:
        """The result follows the agent's own index and ignore rules, which no round has read."""
        if end.state != "done" or it.space.in_place:
            return end
        row = it.attempt.graph.runs.steps(it.attempt.run.id)[it.attempt.row.step]
        (last,), paths = self.parts.rounds.latest(row.run, row.step, 1), it.trees.nested()
        if kept := self._result(row):
            assert last.tree
            store, start, result = kept
            untrue = it.trees.untrue(it.kept["base"], last.tree, start, result, store)
            if named := checking.named_protected(it.task.protect, untrue):
                return End("error", f"its result changes protected files, by git's index: {named}")
            paths += untrue
        if paths:
            flag = f"the result is not as it was tested in: {checking.listed(paths)}"
            last.found.flags.append(flag)
            with it.attempt.claim.write():
                self.parts.rounds.save(last)
        return end

    def _inherited(self, attempt: Attempt) -> dict[str, str]:
        assert attempt.node.task
        before = attempt.run.input
        if attempt.node.task.handoff == "continue":
            before = next((row.result or {} for row in self._needs(attempt)), {})
        return {name: before[name] for name in ("workspace", "session") if name in before}

    def _needs(self, attempt: Attempt) -> list[StepRow]:
        rows, graph = attempt.graph.runs.steps(attempt.run.id), attempt.run.graph
        return [rows[step] for step in attempt.node.needs if graph.node(step).task]

    def _result(self, row: StepRow) -> tuple[Path, str, str] | None:
        """Where it is kept, where it started, and its commit."""
        kept, workspaces = row.result or {}, self.parts.workspaces
        if not kept.get("result"):
            return None
        workspace = workspaces.row(kept["workspace"])
        copy = workspaces.copy(workspace)
        return (results(copy), workspace.head, kept["result"]) if copy else None

    def _fetch_needs(self, attempt: Attempt, space: Space) -> None:
        """No turn has started there yet, so git may be run in it."""
        for row in self._needs(attempt):
            if kept := self._result(row):
                store, _, commit = kept
                wanted = f"{commit}:refs/heads/steps/{row.step}"
                git(space.path, "fetch", "--quiet", "--no-tags", "--", str(store), wanted)
