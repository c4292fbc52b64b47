"""What somebody asks of wloop when they want a turn."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Literal

from wloop.api import Reading, Refused, Unit
from wloop.profile.intent import Intent
from wloop.profile.manifest import InputValue
from wloop.turns.history import Turn

RunnerName = Literal["session", "headless", "terminal", "own"]
"""`terminal` is a session that a person has opened; `own` is one of the person's own agents."""


class Watcher:
    """Hears of a request's way to its turn, and may hold it up. This one does neither."""

    def reached(self, stage: Literal["briefing", "starting"]) -> None:
        """Raises if the request has been canceled."""

    def started(self, turn_id: str) -> None:
        """Called in the transaction that starts the turn, or on joining one."""

    def skips_brief(self) -> bool:
        return False

    def why(self) -> Mapping[str, object] | None:
        """A template's `Why`, unless a person asks."""
        return None


@dataclass(frozen=True, kw_only=True)
class Request:
    intent: Intent
    unit: Unit
    origin: str
    inputs: Mapping[str, InputValue]
    guidance: str = ""
    agent: str = ""
    runner: RunnerName | None = None
    """By default, the intent's first."""
    workspace: str = ""
    """For an intent whose workspace is `given`."""
    stage: str = ""
    """The one that a workflow has planned."""
    resumes: Turn | None = None
    reading: Reading | None = None
    """A made-up unit, which its provider is not asked about."""
    admit: Callable[[Reading], None] | None = None
    """Raises if the surface that asks may not ask this of the unit as it is now."""
    confirm: Callable[[str], bool] = lambda _: False
    """Puts a question to the person, if there is one to ask."""
    watcher: Watcher = field(default_factory=Watcher)

    @property
    def runs_as(self) -> RunnerName:
        return self.runner or self.intent.manifest.runners[0]

    def check_lengths(self) -> None:
        manifest = self.intent.manifest
        texts = [("the guidance", self.guidance, manifest.guidance.max)]
        for name, value in self.inputs.items():
            texts.append((manifest.inputs[name].flag, str(value), manifest.inputs[name].max))
        for what, text, most in texts:
            if most and len(text) > most:
                message = f"{what} has {len(text):,} characters; the limit is {most:,}"
                raise Refused("too_long", message)
