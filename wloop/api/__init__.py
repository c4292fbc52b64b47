"""What plugins declare and what they receive. Import from here, not from the modules below."""

from wloop.api.agents import Agent, AgentJob, Driver, Exit, Spend
from wloop.api.commands import Command, Terminal
from wloop.api.deliveries import Delivery, Part, Payload, Post, Posted, Proposal, Publisher
from wloop.api.doubles import Double
from wloop.api.durations import Duration
from wloop.api.errors import Refused, Rejected, Throttled, UsageLimit
from wloop.api.facts import Fact, Facts
from wloop.api.host import Check, Host
from wloop.api.items import ME, Item
from wloop.api.providers import (
    Capturer,
    Comparer,
    Diagnoser,
    Forge,
    Keeper,
    Listener,
    Lister,
    Locator,
    Poller,
    Provider,
    Reader,
    Recaller,
    Receiver,
    Verb,
)
from wloop.api.state import Changes, SessionView, Tracking, TurnView, WorkspaceView
from wloop.api.steps import Step, StepContext
from wloop.api.times import weekday_time
from wloop.api.turns import Effect, EffectContext, Program, Role, Tool, TurnContext, Workspace
from wloop.api.units import Checkout, Event, Reading, Standing, Unit

API_VERSION = 1
"""Raised only by a change that breaks plugins. A plugin states its own in `wloop_api_version`."""

__all__ = [
    "API_VERSION",
    "ME",
    "Agent",
    "AgentJob",
    "Capturer",
    "Changes",
    "Check",
    "Checkout",
    "Command",
    "Comparer",
    "Delivery",
    "Diagnoser",
    "Double",
    "Driver",
    "Duration",
    "Effect",
    "EffectContext",
    "Event",
    "Exit",
    "Fact",
    "Facts",
    "Forge",
    "Host",
    "Item",
    "Keeper",
    "Listener",
    "Lister",
    "Locator",
    "Part",
    "Payload",
    "Poller",
    "Post",
    "Posted",
    "Program",
    "Proposal",
    "Provider",
    "Publisher",
    "Reader",
    "Reading",
    "Recaller",
    "Receiver",
    "Refused",
    "Rejected",
    "Role",
    "SessionView",
    "Spend",
    "Standing",
    "Step",
    "StepContext",
    "Terminal",
    "Throttled",
    "Tool",
    "Tracking",
    "TurnContext",
    "TurnView",
    "Unit",
    "UsageLimit",
    "Verb",
    "Workspace",
    "WorkspaceView",
    "weekday_time",
]
