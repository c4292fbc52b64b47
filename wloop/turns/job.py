"""The turn as its driver sees it: a way to run the agent, a transcript and a ledger."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from datetime import timedelta
from pathlib import Path
from typing import Protocol

from wloop.api import Agent, Exit, Spend
from wloop.api.agents import Confinement, EntryKind
from wloop.jobs.claims import Claim
from wloop.store import schema
from wloop.turns.process import Process
from wloop.turns.surroundings import Surroundings

MAX_ENTRIES = 5_000
MAX_ENTRY = 20_000


class Progress(Protocol):
    """Whoever watches a turn."""

    def step(self, text: str) -> None: ...
    def entry(self, kind: EntryKind, text: str) -> None: ...
    def spend(self, spend: Spend) -> None: ...


@dataclass(kw_only=True)
class Job:
    agent: Agent
    prompt: str
    session: str
    max_usd: float
    confinement: Confinement
    turn_id: str
    endpoint: str
    token: str
    timeout: timedelta
    surroundings: Surroundings
    claim: Claim
    progress: Progress

    def __post_init__(self) -> None:
        self.mcp_url = f"{self.endpoint}/mcp"
        self._said = 0

    def execute(
        self,
        argv: Sequence[str],
        *,
        stdin: str,
        on_line: Callable[[str], None],
        env: Mapping[str, str] | None = None,
        logins: Mapping[str, Path] | None = None,
    ) -> Exit:
        ours = {
            "WLOOP_TURN": self.turn_id,
            "WLOOP_ENDPOINT": self.endpoint,
            "WLOOP_TURN_TOKEN": self.token,
        }
        environment = self.surroundings.environment({**(env or {}), **self.agent.env, **ours})
        command = self.surroundings.command(argv, environment, logins or {})
        process = Process(command, self.surroundings.workspace, environment)
        return process.run(stdin, on_line, self.timeout)

    def say(self, kind: EntryKind, text: str) -> None:
        self._said += 1
        if self._said > MAX_ENTRIES + 1:
            return
        if self._said > MAX_ENTRIES:
            kind, text = "error", f"The transcript stops here, at {MAX_ENTRIES:,} entries."
        if len(text) > MAX_ENTRY:
            text = f"{text[:MAX_ENTRY]}… ({len(text) - MAX_ENTRY:,} more characters)"
        # No database takes a lone surrogate, and PostgreSQL takes no NUL.
        text = text.encode(errors="replace").decode().replace("\0", "\\x00")
        store = self.claim.store
        with self.claim.write():
            store.insert(
                schema.entries, turn=self.turn_id, at=store.clock.now(), kind=kind, text=text
            )
        self.progress.entry(kind, text)

    def spent(self, spend: Spend) -> None:
        store = self.claim.store
        with self.claim.write():
            store.put(schema.spend, {"turn": self.turn_id}, at=store.clock.now(), **asdict(spend))
        self.progress.spend(spend)
