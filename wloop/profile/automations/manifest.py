"""The keys of automations/NAME.toml and personas/NAME.toml."""

from datetime import timedelta
from typing import Annotated, Literal

from pydantic import BeforeValidator, Field, Tag

from wloop.api.durations import Duration, above_zero
from wloop.lang.toml import TEXT_OR_OTHER, Table, key
from wloop.profile.approval import Approval
from wloop.profile.automations.automation import Signature, WorkspaceEvent
from wloop.profile.settings import Wait, Word
from wloop.profile.workflows.manifest import Names
from wloop.profile.workflows.prompts import ModelName, Text

KINDS = {
    "schedule": ("tz",),
    "webhook": ("signature", "secret_env", "per_minute"),
    "listen": ("channel", "event", "mentioned"),
    "workspace": ("repo",),
}
"""Each kind of trigger, and the keys that go with it alone."""


class PromptFile(Table, frozen=True):
    file: Text = key(..., "A path, from this file's directory.")


def _text_or_file(value: object) -> object:
    if not isinstance(value, str | dict):
        raise ValueError('must be a string or { file = "…" }')
    return value


def _whose(value: object) -> object:
    return (["all"] if value else []) if isinstance(value, bool) else value


Prompt = Annotated[
    Annotated[Text, Tag("[text]")] | Annotated[PromptFile, Tag("[other]")],
    TEXT_OR_OTHER,
    BeforeValidator(_text_or_file),
]
Whose = Annotated[Names, BeforeValidator(_whose, json_schema_input_type=bool | str | list[str])]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_][A-Za-z0-9_]*$")]
Line = Annotated[Word, Field(max_length=400)]


class AutomationTrigger(Table, frozen=True):
    schedule: Line = key("", "Five cron fields, six with the seconds first, or a name: `@daily`.")
    tz: Line = key("", "The schedule's time zone, such as `Europe/Lisbon`. Left out: local time.")
    webhook: bool = key(False, "Fire when its URL is called.")
    signature: Signature | None = key(None, "Whose signature each call must carry.")
    secret_env: Variable = key("", "The daemon's variable that holds the signature's secret.")
    per_minute: int = key(30, "The most calls that it takes in a minute.", ge=1)
    listen: Line = key("", "Fire on the events of this provider.")
    channel: Line = key("", "Only those in this channel or repository.")
    event: Line = key("", "Only those of this kind.")
    mentioned: bool = key(False, "Only those that mention you.")
    workspace: WorkspaceEvent | None = key(None, "Fire when this happens in a workspace.")
    repo: Word = key("", "Only in the workspaces of this repository.")


class SenderRuleTable(Table, frozen=True):
    ids: Names = key([], "Senders, by the id that their service vouches for.")
    groups: Names = key([], "Senders, by a group that their service vouches for.")
    persona: Line = key("", "Who answers them. Left out: no persona, not even the automation's.")
    require_approval: bool = key(False, "Their fires wait for you.")
    ignore: bool = key(False, "Their messages fire nothing. It wins over the other keys.")


class SendersTable(Table, frozen=True):
    others: Literal["ignore", "hold", "allow"] = key("ignore", "For those that no rule names.")
    rule: list[SenderRuleTable] = key([], "A rule; the first that names the sender applies.")


class AutomationGates(Table, frozen=True):
    approval: Approval | None = key(None, "The modes of its drafts, as in an intent.")


class AutomationFile(Table, frozen=True):
    summary: Line = key("", "What it does, in one line.")
    enabled: bool = key(True, "Whether its trigger fires it.")
    trigger: AutomationTrigger = key(..., "One of `schedule`, `webhook`, `listen` and `workspace`.")
    prompt: Prompt | None = key(None, "What the agent is told. It is no template.")
    workflow: Line = key("", "In place of `prompt`: a workflow that runs when asked.")
    repo: Word = key("", "`owner/name`, or a path from this directory. Left out: no checkout.")
    guard: Word = key("", "A shell line. Unless it exits 0, the fire is skipped.")
    guard_timeout: Wait = key(timedelta(minutes=1), "A guard that takes longer is an error.")
    hold: Duration = key(timedelta(), "How long you have to stop a fire.")
    require_approval: bool = key(False, "Each fire waits for you. It wins over `hold`.")
    hold_expires: Annotated[Duration, above_zero()] = key(
        timedelta(days=7), "A fire that is held so long, after its `hold`, is skipped."
    )
    overlap: Literal["queue", "skip"] = key("queue", "For a fire that comes while one is running.")
    daily_max: int = key(
        200,
        "The most fires that start in 24 hours; the rest wait. "
        "A webhook answers 429 after so many calls in a UTC day.",
        ge=1,
    )
    agent: Line = key("", "Left out: the persona's, the project's or the default.")
    model: ModelName = key("", "Left out: the agent's.")
    persona: Line = key("", "Who its turns run as.")
    chore: bool = key(False, "List it among the chores.")
    senders: SendersTable | None = key(None, "Whom a listener answers. Left out: everyone.")
    gates: AutomationGates = key(AutomationGates(), "What waits for a person.")


class PersonaFile(Table, frozen=True):
    summary: Line = key("", "What it is for, in one line.")
    prompt: Prompt | None = key(None, "Who it is; each of its turns is told. It is no template.")
    agent: Line = key("", "Left out: the project's or the default.")
    tools: Names | None = key(None, "Those of wloop's tools that it has. Left out: all.")
    watches: Names = key([], "The trigger types that it looks out for.")
    acts_for: Names | None = key(None, "Whose triggered watches it takes up. Left out: its own.")
    ambient: Whose = key([], "The personas whose activity it is told of, or `all`.")
    accepts: Names = key([], "The personas that may wake it with all its tools.")
