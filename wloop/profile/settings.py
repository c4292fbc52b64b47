"""The tables and keys of config.toml. Every one is optional."""

import os
import re
from datetime import timedelta
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, Field

from wloop.api.durations import Duration, above_zero
from wloop.lang.toml import Table
from wloop.profile.database import DatabaseUrl


def _absolute(text: str) -> str:
    path = os.path.expanduser(text)
    if not Path(path).is_absolute():
        raise ValueError("must be an absolute path, or start with ~/")
    return path


def _base_url(text: str) -> str:
    host = r"([\w.-]+|\[[0-9A-Fa-f:.]+\])(:\d{1,5})?"
    if text and not re.fullmatch(rf"https?://{host}(/[\w.~%+@:/-]*)?", text, re.ASCII):
        raise ValueError("must be like https://HOST or https://HOST/PREFIX, with no query or login")
    return text.rstrip("/")


Word = Annotated[str, Field(pattern=r"^[^\x00]*$")]
AbsolutePath = Annotated[Word, AfterValidator(_absolute)]
Dollars = Annotated[float, Field(gt=0, allow_inf_nan=False)]
Wait = Annotated[Duration, above_zero(at_most=timedelta(days=7))]


class PriceTable(Table, frozen=True):
    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)


class AgentTable(Table, frozen=True):
    driver: str = ""
    command: list[Word] = []
    model: Word = ""
    home: AbsolutePath = ""
    env: dict[Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")], Word] = {}
    logins: list[AbsolutePath] = []
    terminal: list[Word] = []
    price: PriceTable | None = None


class SandboxTable(Table, frozen=True):
    mode: Literal["auto", "required", "off"] = "auto"
    read: list[AbsolutePath] = []


class TurnsTable(Table, frozen=True):
    max_usd: Dollars = 5.0
    max_turns: int = Field(500, gt=0)
    timeout: Wait = timedelta(minutes=30)
    silence: Wait = timedelta(minutes=10)
    parallel: int = Field(2, ge=1, le=64)
    per_day: int = Field(20, ge=0)
    per_unit_per_day: int = Field(5, ge=0)
    per_day_usd: Dollars = 25.0
    per_day_tokens: int = Field(100_000_000, gt=0)
    per_unit: int = Field(15, gt=0)
    failures_per_unit: int = Field(3, gt=0)


class TeamTable(Table, frozen=True):
    lease: Duration = Field(timedelta(minutes=1), ge=timedelta(seconds=2), le=timedelta(hours=1))
    drain: Wait = timedelta(minutes=10)
    parallel: int = Field(0, ge=0)


class SweepTable(Table, frozen=True):
    fast: Wait = timedelta(minutes=2)
    slow: Wait = timedelta(hours=1)
    timeout: Wait = timedelta(minutes=1)


class CleanupTable(Table, frozen=True):
    idle: Duration = timedelta(hours=2)
    asked_idle: Duration = timedelta(hours=4)
    manual_idle: Duration = timedelta(days=1)
    workspace_grace: Duration = timedelta(days=1)
    stale_workspace: Duration = timedelta(days=14)

    @property
    def given(self) -> list[str]:
        """The keys that config.toml sets."""
        return sorted(self.model_fields_set)


class DraftsTable(Table, frozen=True):
    repeat_after: Duration = timedelta(days=7)


class HeadlessTable(Table, frozen=True):
    model: Word = ""
    per_call_usd: Dollars = 0.5
    per_day_usd: Dollars = 5.0


class BriefTable(Table, frozen=True):
    enabled: bool = False
    agent: str = ""
    model: Word = ""
    max_input_bytes: int = Field(60_000, ge=1_000, le=2_000_000)


class ProjectTable(Table, frozen=True):
    match: Word = Field(min_length=1)
    agent: str = ""
    setup: Word = ""
    setup_forks: bool = False


class PlacementTable(Table, frozen=True):
    match: Word = Field(min_length=1)
    repo: Word = Field(min_length=1)
    shared: bool = False


class WatchesTable(Table, frozen=True):
    types: dict[str, str] = {}
    wakes_per_day: int = Field(50, ge=0)
    events_per_minute: int = Field(120, ge=1, le=1_000_000)
    judge_calls_per_day: int = Field(200, ge=0)


class NotificationsTable(Table, frozen=True):
    enabled: bool = True
    command: list[Word] = []


class UiTable(Table, frozen=True):
    locale: str = Field("", pattern=r"^[A-Za-z]{2,8}([-_][A-Za-z0-9]{1,8})*$")


class Settings(Table, frozen=True):
    agent: str = "claude"
    database_url: DatabaseUrl = ""
    public_url: Annotated[str, AfterValidator(_base_url)] = ""
    agents: dict[str, AgentTable] = {}
    sandbox: SandboxTable = SandboxTable()
    turns: TurnsTable = TurnsTable()
    team: TeamTable = TeamTable()
    headless: HeadlessTable = HeadlessTable()
    brief: BriefTable = BriefTable()
    projects: list[ProjectTable] = []
    placement: list[PlacementTable] = []
    ui: UiTable = UiTable()
    watches: WatchesTable = WatchesTable()
    notifications: NotificationsTable = NotificationsTable()
    sweep: SweepTable = SweepTable()
    cleanup: CleanupTable = CleanupTable()
    drafts: DraftsTable = DraftsTable()
    workflows: dict[str, Any] = {}
    plugins: dict[str, dict[str, Any]] = {}
