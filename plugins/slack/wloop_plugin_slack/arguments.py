"""What an agent may pass to the Slack tools."""

from datetime import date

from pydantic import BaseModel, Field


class Read(BaseModel, frozen=True, extra="forbid", defer_build=True):
    target: str = Field(
        default="",
        max_length=500,
        description="A message's link or CONVERSATION/TS for its thread, or #name or an id for a "
        "channel's newest messages. By default, the turn's own thread.",
    )
    limit: int = Field(default=50, ge=1, le=200, description="The most messages to give.")
    before: str = Field(
        default="",
        pattern=r"^([0-9]{10}\.[0-9]{6})?$",
        description="A ts, to read only the messages before it.",
    )


class Search(BaseModel, frozen=True, extra="forbid", defer_build=True):
    query: str = Field(max_length=500, description="Plain words. Slack's operators do not work.")
    channel: str = Field(
        default="", pattern=r"^(#?[\w.-]{1,80})?$", description="A channel's name or id."
    )
    writer: str = Field(
        default="",
        alias="from",
        pattern=r"^((@|slack:)?[\w.-]{1,80})?$",
        description="A user's id or handle, or me.",
    )
    after: date | None = None
    before: date | None = None
    limit: int = Field(default=20, ge=1, le=100, description="The most messages to give.")
