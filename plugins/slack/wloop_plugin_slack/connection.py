"""The provider at run time."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import cached_property, lru_cache
from threading import Event
from urllib.parse import urlsplit

from wloop.api import Check, Host, Part, Post, Posted, Reading
from wloop_plugin_slack import account, locating, publishing, threads
from wloop_plugin_slack.client import Client
from wloop_plugin_slack.credentials import find_token, source_of
from wloop_plugin_slack.directory import Directory
from wloop_plugin_slack.messages import time_of
from wloop_plugin_slack.polling import Poll
from wloop_plugin_slack.reading import not_ours, reading_of
from wloop_plugin_slack.settings import LOOPBACK, Settings
from wloop_plugin_slack.watching import stored_watch

RECENT = timedelta(minutes=15)


class Slack:
    def __init__(self, host: Host) -> None:
        self.host = host
        self.settings = host.config(Settings)
        self._poll: Poll | None = None

    @cached_property
    def directory(self) -> Directory:
        return Directory(self.host, account.user_client(self.host, self.settings))

    def locate(self, address: str) -> str:
        conversation, ts = locating.message_at(address)
        return locating.key_of(self.directory, conversation, ts)

    def read(self, key: str) -> Reading:
        directory = self.directory
        thread = threads.fetch_and_store(self.host, directory, key)
        return reading_of(self.host, thread, directory.me)

    def changes(self, key: str, then: str, now: str) -> list[Part]:
        """From the copy that the reading of `now` left."""
        from wloop_plugin_slack import drift

        if not (thread := threads.stored(self.host, key)):
            return []
        theirs = not_ours(self.host, thread, self.directory.me.user_id)
        return list(drift.since(thread, theirs, then, now))

    def publish(self, post: Post) -> Posted:
        return publishing.publish(self, post)

    def verify(self, post: Post) -> Posted | None:
        return publishing.Publishing(self).verify(post)

    def diagnose(self) -> list[Check]:
        return account.diagnose(self.host, self.settings)

    def recall(self, key: str) -> Reading:
        copy, watch = threads.stored(self.host, key), stored_watch(self.host)
        if copy and watch:
            # Polling keeps the copy of a watched thread up to date.
            at = time_of(watch.polled) if key in watch.threads else copy.fetched_at
            if self.host.now() - max(at, copy.fetched_at) < RECENT:
                return reading_of(self.host, copy, self.directory.me)
        return self.read(key)

    def poll(self) -> list[str] | None:
        if not source_of(self.host, self.settings, "SLACK_TOKEN"):
            return None
        self._poll = Poll(self.host, self.settings, self.directory)
        return self._poll.run()

    def refresh(self, key: str) -> Reading:
        return self._poll.refresh(key) if self._poll else self.read(key)

    def listen(self, heard: Callable[[Sequence[str]], None], stop: Event) -> None:
        token = find_token(self.host, self.settings, "SLACK_APP_TOKEN")
        if token and source_of(self.host, self.settings, "SLACK_TOKEN"):
            from wloop_plugin_slack.listening import Line

            url = self.settings.api_url
            app, local = Client(url, token, self.host.now), urlsplit(url).hostname in LOOPBACK
            Line(self.host, self.directory.me, app, local, heard, stop).keep_open()


@lru_cache(maxsize=2)
def connect(host: Host) -> Slack:
    """A daemon has a new host after each reload, so the old ones are not kept."""
    return Slack(host)
