"""Finds the person's tokens: in the environment, or else in their keyring."""

from typing import Literal

from wloop.api import Host
from wloop_plugin_slack.settings import Settings

Variable = Literal["SLACK_TOKEN", "SLACK_APP_TOKEN"]
"""The user token, and the app's token for Socket Mode."""


def find_token(host: Host, settings: Settings, variable: Variable) -> str:
    """Empty if there is none."""
    return host.secret(variable)
