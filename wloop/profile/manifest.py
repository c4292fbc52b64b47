"""The keys of intent.toml."""

from typing import Annotated, Literal

from pydantic import Field

from wloop.lang.toml import Table

Text = Annotated[str, Field(min_length=1)]
InputValue = bool | str | list[str]


class Help(Table, frozen=True):
    target: str = ""
    summary: str = ""
    examples: list[str] = []


class Session(Table, frozen=True):
    strategy: Literal["new"]
    title: str = Field(pattern=r"^[a-z]{1,12}$")


class Input(Table, frozen=True):
    type: Literal["bool", "text", "list"]
    flag: str = Field("", pattern=r"^--[a-z][a-z0-9-]*$")
    help: str = ""
    source: Literal["user", "prepare"] = Field("user", alias="from")
    max: int = Field(0, ge=0)

    @property
    def zero(self) -> InputValue:
        zeros: dict[str, InputValue] = {"bool": False, "text": "", "list": []}
        return zeros[self.type]


class HeadlineCase(Table, frozen=True):
    when: str | None = None
    line: Text


class Headline(Table, frozen=True):
    new: list[HeadlineCase] = Field(min_length=1)


class Guidance(Table, frozen=True):
    help: str = "Anything else that the agent should know."
    max: int = Field(0, ge=0)


class RecordRules(Table, frozen=True):
    states: list[Literal["done", "settled", "failed"]] = Field(min_length=1)
    outcome: list[Literal["verdict", "url"]] = []


class Drafts(Table, frozen=True):
    allowed_effects: list[str] = []


class Manifest(Table, frozen=True):
    label: Text
    summary: Text
    templates: Literal["jinja"]
    provider: str
    role: str = ""
    workspace: str
    session: Session
    help: Help = Help()
    inputs: dict[Annotated[str, Field(pattern=r"^[a-z][a-z0-9_]*$")], Input] = {}
    headline: Headline
    guidance: Guidance = Guidance()
    record: RecordRules | None = None
    effects: list[str] = []
    drafts: Drafts = Drafts()
