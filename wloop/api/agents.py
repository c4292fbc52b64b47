"""Drivers: how wloop runs one kind of agent program."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from pydantic import JsonValue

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
    logins: Sequence[Path] = ()
    """Files under the person's home that the agent needs in its own."""
    terminal: Sequence[str] = ()
    """The command that opens a conversation for a person, where the driver knows none."""
    price: tuple[float, float] | None = None
    """Dollars for a million tokens of input and of output, if the person gave them."""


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
    token: str
    """For a program that cannot take it from `WLOOP_TURN_TOKEN`. Keep it out of any argv."""
    confinement: Confinement
    """With `agent` there is no sandbox, and the driver must hold the agent back itself."""
    headless: bool
    """One read-only call: no shell, no tools of wloop's. Its last words are its answer."""
    workspace: Path
    objects: Path | None
    """The git objects that the workspace borrows, for an agent's own sandbox to let it read."""
    home: Path
    """The conversation's private home. The agent can write there, so trust nothing in it."""
    memory: Mapping[str, JsonValue]
    """What `remember` kept. If there is any, go on with that conversation."""
    stop_hook: str
    """A shell command for the agent's Stop hook. It blocks with what `reminder` says."""

    @property
    def mcp_url(self) -> str:
        """The turn's tools. The bearer token is in the process's `WLOOP_TURN_TOKEN`."""

    def execute(
        self,
        argv: Sequence[str],
        *,
        stdin: str | Iterator[str],
        on_line: Callable[[str], None],
        env: Mapping[str, str] | None = None,
        logins: Mapping[str, Path] | None = None,
    ) -> Exit:
        """Run the program in the workspace, confined, until it ends or runs out of time.

        `logins` maps paths inside its private home to the files that bubblewrap binds there.
        An iterator as `stdin` may wait for the program's output. Once it ends, the program has a
        moment to exit and is then stopped, which counts as status 0.
        """

    def attend(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        logins: Mapping[str, Path] | None = None,
    ) -> int:
        """Like `execute`, but on the person's terminal. It returns the program's status."""

    def say(self, kind: EntryKind, text: str) -> None:
        """Add to the transcript."""

    def spent(self, spend: Spend) -> None:
        """Report this run's total so far. Past the cap it raises, which stops the program."""

    def remember(self, **values: JsonValue) -> None:
        """Keep what a later turn needs to go on with the conversation, such as its id."""

    def reminder(self) -> str:
        """What to tell an agent that is about to stop, or nothing if it may.

        If a driver that remembers never asks, wloop runs it once more with this as the prompt.
        """


@dataclass(frozen=True, kw_only=True)
class Driver:
    """A value of an agent's `driver`."""

    name: str
    check: Callable[[Agent], Check]
    """Whether the agent is installed and logged in. It runs before each turn, and in `doctor`."""
    run: Callable[[AgentJob], None]
    """Run the turn. Raise `Refused` if the agent failed, or `UsageLimit`."""
    attend: Callable[[AgentJob], None] | None = None
    """Open the conversation for a person, with `AgentJob.attend`."""
