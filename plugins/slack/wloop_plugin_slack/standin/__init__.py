"""A server on loopback that answers as Slack does, for tests. It shares no code with the client."""

from wloop_plugin_slack.standin._standin import Request, StandIn
from wloop_plugin_slack.standin._world import Channel, Message, User

__all__ = ["Channel", "Message", "Request", "StandIn", "User"]
