"""The parts of the engine that run a turn with no intent: a step's, a fire's or a judge's."""

from collections.abc import Callable
from dataclasses import dataclass

from wloop.profile.config import Config
from wloop.profile.workflows.tasks import Binding
from wloop.runs.rounds import Rounds
from wloop.turns.crews import Crew, Crews
from wloop.turns.errands import Errands
from wloop.turns.history import Turns
from wloop.turns.placing import Placer
from wloop.turns.tools.assignment import MoreTools
from wloop.workspaces.manager import Workspaces


@dataclass(frozen=True, kw_only=True)
class Parts:
    turns: Turns
    rounds: Rounds
    crews: Crews
    errands: Errands
    placer: Placer
    workspaces: Workspaces
    unconfined: Callable[[], bool]
    """Bubblewrap is wanted, and missing."""
    more_tools: MoreTools

    @property
    def config(self) -> Config:
        return self.crews.config

    def crew(self, binding: Binding, repo: str) -> Crew:
        project = self.config.project(repo)
        name = binding.agent or (project.agent if project else "")
        return self.crews.ready(name).with_model(binding.model)

    def judge(self, binding: Binding, worker: Binding, repo: str) -> Crew:
        """`headless.model` names a model of the default agent's."""
        crew = self.crew(Binding(agent=binding.agent or worker.agent), repo)
        settings = self.config.settings
        usual = settings.headless.model if crew.agent.name == settings.agent else ""
        return crew.with_model(binding.model or usual)
