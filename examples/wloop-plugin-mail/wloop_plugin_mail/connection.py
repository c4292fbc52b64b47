"""The provider at run time: a Reader, a Poller and a Publisher."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path

from wloop.api import Host, Post, Posted, Reading, Refused
from wloop_plugin_mail import smtp
from wloop_plugin_mail.messages import Message, parse
from wloop_plugin_mail.reading import GONE, reading
from wloop_plugin_mail.reply import Reply
from wloop_plugin_mail.settings import PASSWORD, Settings
from wloop_plugin_mail.threads import gather

# The text comes first in a message. What lies past this is attachments.
MOST_BYTES = 1_000_000


class Connection:
    def __init__(self, host: Host) -> None:
        self._host = host
        self._settings = host.config(Settings)
        self._parsed: dict[Path, tuple[datetime, Message]] = {}
        self._threads: dict[str, list[Message]] = {}
        self._written_to: set[str] = set()

    def read(self, key: str) -> Reading:
        if not self._settings.maildirs:
            raise Refused("no_maildir", "set plugins.mail.maildirs in config.toml")
        self._scan()
        if key not in self._threads:
            raise Refused("not_found", f"no thread {key} is in your Maildirs")
        return self.refresh(key)

    def poll(self) -> list[str]:
        self._scan()
        now, days = self._host.now(), self._settings.days
        # Mail from after the first sync is news, even if it starts a thread.
        if self._settings.maildirs and not self._host.document("since"):
            self._host.save_document("since", now.isoformat())
        return [key for key, thread in self._threads.items() if (now - thread[-1].at).days < days]

    def refresh(self, key: str) -> Reading:
        if not (thread := self._threads.get(key)):
            return GONE
        since = datetime.fromisoformat(str(self._host.document("since") or self._host.now()))
        return reading(thread, self._settings.address, self._written_to, since)

    def publish(self, post: Post) -> Posted:
        reply, message_id = _opened(post)
        content = smtp.compose(reply, message_id, self._host.now())
        smtp.send(reply, content, self._settings, self._host.secret(PASSWORD))
        return Posted(id=message_id)

    def verify(self, post: Post) -> Posted | None:
        _, message_id = _opened(post)
        # An answer to it proves as much as a copy of it.
        found = any(message_id in (each.id, *each.ancestors) for each in self._scan().values())
        return Posted(id=message_id) if found else None

    def _scan(self) -> dict[str, Message]:
        """Every message by id. Of two with one id, the first to arrive counts."""
        me = self._settings.address.lower()
        if self._settings.maildirs and not me:
            raise Refused("no_address", "set plugins.mail.address in config.toml")
        try:
            self._parsed = dict(self._files())
        except OSError as error:
            raise Refused("bad_maildir", f"a Maildir cannot be read: {error}") from error
        messages: dict[str, Message] = {}
        for _, message in sorted(self._parsed.values(), key=lambda each: each[0]):
            messages.setdefault(message.id, message)
        self._threads = gather(messages)
        mine = (each for each in messages.values() if each.sender.lower() == me)
        self._written_to = {address.lower() for each in mine for address in each.to + each.cc}
        return messages

    def _files(self) -> Iterator[tuple[Path, tuple[datetime, Message]]]:
        # `mailbox.Maildir` gives a file's time only by parsing all of it, which can raise.
        for maildir in self._settings.maildirs:
            # In this order, a file that a mail program moves meanwhile is still seen.
            for path in (path for part in ("new", "cur") for path in (maildir / part).iterdir()):
                if not path.name.startswith("."):
                    with suppress(FileNotFoundError, IsADirectoryError):
                        yield path, self._parsed.get(path) or _load(path)


def _load(path: Path) -> tuple[datetime, Message]:
    arrived = datetime.fromtimestamp(path.stat().st_mtime, UTC)
    with path.open("rb") as file:
        return arrived, parse(file.read(MOST_BYTES), arrived)


def _opened(post: Post) -> tuple[Reply, str]:
    assert isinstance(post.payload, Reply)
    return post.payload, f"<{post.receipt}@{post.payload.sender.partition('@')[2]}>"
