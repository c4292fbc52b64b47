"""Drivers: how wloop runs one kind of agent program."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from wloop.api.host import Check

EntryKind = Literal["text", "tool", "result", "error"]
Confinement = Literal["bubblewrap", "agent", "off"]


@dataclass(frozen=True, kw_only=True)
class Agent:
    """One harness with one login: an `[agents.NAME]` table."""

    name: str
    command: Sequence[str] = ()
    model: str = ""
    home: Path | None = None
    env: Mapping[str, str] = field(default_factory=dict, repr=False)


@dataclass(frozen=True, kw_only=True)
class Spend:
    """What a turn has used so far."""

    usd: float = 0.0
    input_tokens: int = 0
    output_tokens: int = 0
    estimated: bool = False
    """The dollars were worked out from tokens, not reported by the agent."""


@dataclass(frozen=True, kw_only=True)
class Exit:
    """How an agent's process ended."""

    code: int
    stderr: str
    """The last of what it wrote there."""


class AgentJob(Protocol):
    """One turn, as its driver sees it. wloop implements it and may add to it."""

    agent: Agent
    prompt: str
    session: str
    """A UUID for the conversation."""
    max_usd: float
    mcp_url: str
    """The turn's tools. The bearer token is in the process's `WLOOP_TURN_TOKEN`."""
    confinement: Confinement
    """With `agent` there is no sandbox, and the driver must hold the agent back itself."""

    def execute(
        self,
        argv: Sequence[str],
        *,
        stdin: str,
        on_line: Callable[[str], None],
        env: Mapping[str, str] | None = None,
        logins: Mapping[str, Path] | None = None,
    ) -> Exit:
        """Run the program in the workspace, confined, until it ends or runs out of time.

        `logins` maps paths inside its private home to the files that bubblewrap binds there.
        """

    def say(self, kind: EntryKind, text: str) -> None:
        """Add to the transcript."""

    def spent(self, spend: Spend) -> None:
        """Report the turn's total so far."""


@dataclass(frozen=True, kw_only=True)
class Driver:
    """A value of an agent's `driver`."""

    name: str
    check: Callable[[Agent], Check]
    """Whether the agent is installed and logged in. It runs before each turn, and in `doctor`."""
    run: Callable[[AgentJob], None]
    """Run the turn. Raise `Refused` if the agent failed."""
