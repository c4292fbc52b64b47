"""The provider at run time."""

from wloop.api import Host, Refused
from wloop_plugin_slack.client import Client
from wloop_plugin_slack.credentials import find_token
from wloop_plugin_slack.settings import Settings


class Slack:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.settings = host.config(Settings)
        self._client: Client | None = None

    @property
    def client(self) -> Client:
        if self._client is None:
            if not (token := find_token(self.host, self.settings, "SLACK_TOKEN")):
                raise Refused("no_token", "there is no Slack token; run: wloop slack login")
            self._client = Client(self.settings.api_url, token, self.host.now)
        return self._client
