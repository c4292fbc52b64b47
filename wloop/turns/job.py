"""The turn as its driver sees it: a way to run the agent, a transcript and a ledger."""

import os
import shlex
import shutil
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field
from importlib import import_module
from pathlib import Path
from typing import Protocol

from pydantic import JsonValue

from wloop.api import Agent, Exit, Spend
from wloop.api.agents import Confinement, EntryKind
from wloop.jobs.claims import Claim
from wloop.store import schema
from wloop.turns.processes.process import Process
from wloop.turns.processes.surroundings import PYTHON, Surroundings
from wloop.turns.processes.terminal_relay import Relay
from wloop.turns.processes.watchdog import Watchdog
from wloop.turns.totals import total

LEADER = Path(__file__).parent / "processes/terminal_leader.py"
MAX_ENTRIES = 5_000
MAX_ENTRY = 20_000
MAX_LAST_WORDS = 512 * 1024


class Progress(Protocol):
    """Whoever watches a turn."""

    def step(self, text: str) -> None: ...
    def entry(self, kind: EntryKind, text: str) -> None: ...
    def spend(self, spend: Spend) -> None: ...


class Silence:
    """Nobody watches."""

    def step(self, text: str) -> None: ...
    def entry(self, kind: EntryKind, text: str) -> None: ...
    def spend(self, spend: Spend) -> None: ...


@dataclass(kw_only=True)
class Job:
    agent: Agent
    prompt: str
    session: str
    confinement: Confinement
    headless: bool = False
    memory: Mapping[str, JsonValue] = field(default_factory=dict)
    turn_id: str
    endpoint: str = ""
    token: str = ""
    remind: Callable[[], str] = lambda: ""
    watchdog: Watchdog
    surroundings: Surroundings
    claim: Claim
    progress: Progress

    def __post_init__(self) -> None:
        self.max_usd = self.watchdog.caps.usd
        self.workspace, self.home = self.surroundings.workspace, self.surroundings.home
        self.objects = self.surroundings.objects
        self.stop_hook = shlex.join([str(self.surroundings.bin / "wloop"), "hook", "stop"])
        self.last_words = ""
        """What the agent has said since its last tool call."""
        self.last_screen = ""
        """The end of what it showed to a person."""
        self._said = 0
        self._earlier = self._total = Spend()

    def serve_at(self, endpoint: str, token: str) -> None:
        self.endpoint, self.token = endpoint, token

    @property
    def mcp_url(self) -> str:
        # Now, and not at the first request: an agent goes on without a server that is slow.
        import_module("wloop.turns.tools.mcp_app")
        return f"{self.endpoint}/mcp"

    def again(self, prompt: str) -> None:
        """Make ready for one more run of the driver in the same turn."""
        self.watchdog.spent(self._total.usd)
        self.prompt, self._earlier = prompt, self._total
        self.max_usd = max(0.01, self.watchdog.caps.usd - self._total.usd)

    def execute(
        self,
        argv: Sequence[str],
        *,
        stdin: str | Iterator[str],
        on_line: Callable[[str], None],
        env: Mapping[str, str] | None = None,
        logins: Mapping[str, Path] | None = None,
    ) -> Exit:
        command, environment = self.confined(argv, env or {}, logins or {})
        return Process(command, self.workspace, environment, self.watchdog).run(stdin, on_line)

    def attend(
        self,
        argv: Sequence[str],
        *,
        env: Mapping[str, str] | None = None,
        logins: Mapping[str, Path] | None = None,
    ) -> int:
        looks = {name: os.environ[name] for name in ("TERM", "COLORTERM") if name in os.environ}
        command, environment = self.confined(argv, {**looks, **(env or {})}, logins or {})
        leader = [str(PYTHON), "-I", "-S", str(shutil.copy(LEADER, self.surroundings.bin))]
        command = [*command[: -len(argv)], *leader, *argv]
        ended = Relay(command, self.workspace, environment, self.watchdog).run()
        self.last_screen = ended.stderr
        return ended.code

    def confined(
        self, argv: Sequence[str], env: Mapping[str, str], logins: Mapping[str, Path]
    ) -> tuple[list[str], dict[str, str]]:
        """The command line and the environment that run a program as this turn's agent."""
        ours = {
            "WLOOP_TURN": self.turn_id,
            "WLOOP_ENDPOINT": self.endpoint,
            "WLOOP_TURN_TOKEN": self.token,
        }
        environment = self.surroundings.environment({**env, **self.agent.env, **ours})
        return self.surroundings.command(argv, environment, logins), environment

    def say(self, kind: EntryKind, text: str) -> None:
        # No database takes a lone surrogate, and PostgreSQL takes no NUL.
        text = text.encode(errors="replace").decode().replace("\0", "\\x00")
        if kind == "text" and len(self.last_words) < MAX_LAST_WORDS:
            self.last_words += f"{text[:MAX_LAST_WORDS]}\n"
        self._said += 1
        if self._said == MAX_ENTRIES + 1:
            self._add("error", f"The transcript stops here, at {MAX_ENTRIES:,} entries.")
        elif self._said <= MAX_ENTRIES:
            more = len(text) - MAX_ENTRY
            self._add(kind, f"{text[:MAX_ENTRY]}… ({more:,} more characters)" if more > 0 else text)
        if kind == "tool":
            self.last_words = ""
            self.watchdog.called("transcript")

    def spent(self, spend: Spend) -> None:
        store, self._total = self.claim.store, total(self._earlier, spend)
        with self.claim.write():
            where = {"turn": self.turn_id}
            store.put(schema.spend, where, at=store.clock.now(), **asdict(self._total))
        self.progress.spend(self._total)
        self.watchdog.spent(self._total.usd)

    def remember(self, **values: JsonValue) -> None:
        self.memory = {**self.memory, **values}
        with self.claim.write():
            self.claim.store.update(schema.sessions, {"id": self.session}, memory=self.memory)

    def reminder(self) -> str:
        return self.remind()

    def _add(self, kind: EntryKind, text: str) -> None:
        store = self.claim.store
        with self.claim.write():
            store.insert(
                schema.entries, turn=self.turn_id, at=store.clock.now(), kind=kind, text=text
            )
        self.progress.entry(kind, text)
