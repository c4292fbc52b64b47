"""A real SMTP server on loopback and a Maildir, for tests and `wloop plugin check`."""

import asyncio
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from mailbox import Maildir
from pathlib import Path
from threading import Thread
from typing import Any

from aiosmtpd.smtp import SMTP, AuthResult, Envelope

from wloop.api import Double
from wloop_plugin_mail.reply import Reply
from wloop_plugin_mail.settings import PASSWORD
from wloop_plugin_mail.threads import digest

ME, DANA, FIRST = "me@example.com", "dana@example.org", "<lunch@example.org>"
SECRET = "dummy-password"

# At each login, aiosmtpd warns of its own use of a deprecated name.
logging.getLogger("mail.log").setLevel(logging.ERROR)


class PostOffice:
    """It keeps what it takes, and puts the mail for `ME` in the Maildir."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.inbox = Maildir(folder)
        self.port = 0
        self.taken: list[Envelope] = []
        self.unknown: set[str] = set()
        """Recipients that it refuses."""
        self.answers: list[str | None] = []
        """What to say to the next mails. With None it takes one and hangs up."""

    @property
    def settings(self) -> dict[str, Any]:
        server = {"smtp_host": "127.0.0.1", "smtp_port": self.port}
        return {"address": ME, "maildirs": [str(self.folder)], **server}

    async def handle_RCPT(self, _: SMTP, __: Any, mail: Envelope, to: str, ___: Any) -> str:  # noqa: N802
        if to in self.unknown:
            return "550 No such user"
        mail.rcpt_tos.append(to)
        return "250 OK"

    async def handle_DATA(self, server: Any, _: Any, mail: Envelope) -> str:  # noqa: N802
        answer = self.answers.pop(0) if self.answers else "250 OK"
        if answer is None or not answer.startswith(("4", "5")):
            self.taken.append(mail)
            if ME in mail.rcpt_tos:
                self.inbox.add(mail.original_content or b"")
        if answer is None:
            server.transport.abort()
        return answer or ""


@contextmanager
def post_office(directory: Path, **options: Any) -> Iterator[PostOffice]:
    office, loop = PostOffice(directory / "Maildir"), asyncio.new_event_loop()

    def log_in(*given: Any) -> AuthResult:
        return AuthResult(success=tuple(given[-1]) == (ME.encode(), SECRET.encode()), handled=False)

    def session() -> SMTP:
        login: dict[str, Any] = {"authenticator": log_in, "auth_require_tls": False}
        return SMTP(office, hostname="localhost", loop=loop, **login, **options)

    server = loop.run_until_complete(loop.create_server(session, "127.0.0.1", 0))
    office.port = server.sockets[0].getsockname()[1]
    thread = Thread(target=loop.run_forever, daemon=True)
    thread.start()
    try:
        yield office
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        server.close()
        loop.run_until_complete(asyncio.sleep(0.01))  # Lets the last session see its end.
        loop.close()


@contextmanager
def double(directory: Path) -> Iterator[Double]:
    with post_office(directory) as office:
        office.inbox.add(f"From: {DANA}\nTo: {ME}\nSubject: Lunch\nMessage-ID: {FIRST}\n\nAt noon?")
        reply = Reply(
            sender=ME, to=[DANA], subject="Re: Lunch", text="Yes.", references=[FIRST], author=DANA
        )
        yield Double(
            key=f"m-{digest(FIRST)}",
            settings=office.settings,
            secrets={PASSWORD: SECRET},
            payloads=[("reply", reply)],
            writes=lambda: len(office.taken),
            lose_answer=lambda: office.answers.append(None),
        )
