"""Whose the token is, and what it may do."""

from dataclasses import dataclass

from wloop.api import Check, Host, Refused
from wloop_plugin_slack.client import Client, Json
from wloop_plugin_slack.credentials import find_token, source_of
from wloop_plugin_slack.manifest import SCOPES
from wloop_plugin_slack.settings import Settings

BOT = (
    "that is a bot's token, and wloop acts as you; "
    "use the User OAuth Token (xoxp-) on the app's OAuth & Permissions page"
)


@dataclass(frozen=True)
class Account:
    user: str
    user_id: str
    team: str
    team_id: str
    url: str
    missing_scopes: list[str]

    def __str__(self) -> str:
        return f"@{self.user} in {self.team}"

    def require_scopes(self) -> None:
        if self.missing_scopes:
            fix = "add them under the app's User Token Scopes, and install it again"
            raise Refused("forbidden", f"the token lacks {', '.join(self.missing_scopes)}; {fix}")


def whose(client: Client) -> Json:
    """Another tool may have left its bot's token in SLACK_TOKEN."""
    who = client.call("auth.test")
    if who.get("bot_id"):
        raise Refused("bot_token", BOT)
    return who


def identify(client: Client) -> Account:
    who = whose(client)
    missing = [] if client.scopes is None else [it for it in SCOPES if it not in client.scopes]
    names = ("user", "user_id", "team", "team_id", "url")
    return Account(**{name: who.get(name, "") for name in names}, missing_scopes=missing)


def user_client(host: Host, settings: Settings) -> Client:
    if not (token := find_token(host, settings, "SLACK_TOKEN")):
        raise Refused("no_token", "Slack is not set up; run: wloop slack login")
    return Client(settings.api_url, token, host.now)


def check_app_token(host: Host, settings: Settings, token: str) -> None:
    """This only asks for an address. A connection would take events from the daemon."""
    try:
        Client(settings.api_url, token, host.now).call("apps.connections.open")
    except Refused as error:
        raise Refused(error.code, f"the app token does not work: {error}") from None


def diagnose(host: Host, settings: Settings) -> list[Check]:
    if not source_of(host, settings, "SLACK_TOKEN"):
        return []
    try:
        account = identify(user_client(host, settings))
        account.require_scopes()
        if token := find_token(host, settings, "SLACK_APP_TOKEN"):
            check_app_token(host, settings, token)
    except Refused as error:
        detail, _, fix = str(error).partition("; ")
        fix = fix or "check the network, and api_url under [plugins.slack] in config.toml"
        return [Check(name="slack", detail=detail, fix=fix)]
    return [Check(name="slack", detail=f"{account}, {'with' if token else 'without'} Socket Mode")]
