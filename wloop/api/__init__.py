"""What plugins declare and what they receive. Import from here, not from the modules below."""

from wloop.api.agents import Agent, AgentJob, Driver, Exit, Spend
from wloop.api.deliveries import Delivery, Part, Payload, Post, Posted, Proposal, Publisher
from wloop.api.errors import Refused, Rejected
from wloop.api.facts import Fact, Facts
from wloop.api.host import Check, Command, Host
from wloop.api.providers import Diagnoser, Locator, Provider, Reader
from wloop.api.turns import Effect, EffectContext, Program, Role, TurnContext, Workspace
from wloop.api.units import Checkout, Reading, Unit

__all__ = [
    "Agent",
    "AgentJob",
    "Check",
    "Checkout",
    "Command",
    "Delivery",
    "Diagnoser",
    "Driver",
    "Effect",
    "EffectContext",
    "Exit",
    "Fact",
    "Facts",
    "Host",
    "Locator",
    "Part",
    "Payload",
    "Post",
    "Posted",
    "Program",
    "Proposal",
    "Provider",
    "Publisher",
    "Reader",
    "Reading",
    "Refused",
    "Rejected",
    "Role",
    "Spend",
    "TurnContext",
    "Unit",
    "Workspace",
]
