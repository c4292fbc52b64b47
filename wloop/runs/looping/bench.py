"""What a step works with."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from wloop.profile.workflows.tasks import Task
from wloop.runs.attempt import Attempt
from wloop.runs.looping.budget import Budget
from wloop.runs.parts import Parts
from wloop.runs.rows import LOOP
from wloop.turns.job import Progress
from wloop.turns.processes.shell import toolchain
from wloop.turns.processes.surroundings import Surroundings
from wloop.turns.processes.watchdog import Stopped
from wloop.workspaces.entering import Placement
from wloop.workspaces.space import Space
from wloop.workspaces.trees import Trees


@dataclass(frozen=True, kw_only=True)
class Bench:
    """One step's, while its workspace is claimed."""

    parts: Parts
    attempt: Attempt
    task: Task
    kept: dict[str, Any]
    """The step's `result`. `keep` stores it."""
    placement: Placement
    space: Space
    trees: Trees
    budget: Budget

    @property
    def progress(self) -> Progress:
        return self.attempt.progress

    @property
    def actor(self) -> str:
        return self.attempt.actor

    @property
    def title(self) -> str:
        run = self.attempt.run
        return (
            f"Loop {run.id}" if run.kind == LOOP else f"Step {self.attempt.row.step} of {run.name}"
        )

    @property
    def around(self) -> Surroundings:
        """For a shell line, which gets a session of its own."""
        space = self.space
        return Surroundings(
            workspace=space.path,
            objects=space.objects,
            session=Path(),
            sandbox=self.trees.sandbox,
            in_place=space.in_place,
            toolchain=self.toolchain,
        )

    @cached_property
    def toolchain(self) -> frozenset[Path]:
        """An agent must be able to run the checks that it is held to."""
        return toolchain(command.line for command in self.task.commands)

    def keep(self, **values: object) -> None:
        self.kept.update(values)
        with self.attempt.claim.write():
            self.attempt.graph.runs.change_step(self.attempt.row, result=self.kept)

    def killed_by(self) -> str:
        stop = self.attempt.graph.runs.stop_of(self.attempt.run)
        return str(stop["by"]) if stop.get("kill") else ""

    def expect_alive(self) -> None:
        if actor := self.killed_by():
            raise Stopped("stopped", f"it was stopped by {actor}")
