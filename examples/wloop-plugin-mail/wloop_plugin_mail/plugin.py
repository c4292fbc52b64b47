"""What the plugin declares. Every wloop command imports this, so the rest is imported late."""

import re
from contextlib import AbstractContextManager
from pathlib import Path

from wloop import hookimpl
from wloop.api import Delivery, Double, Host, Provider, Reader, Reading, Refused
from wloop_plugin_mail.facts import MailFacts
from wloop_plugin_mail.reply import Answer, Reply
from wloop_plugin_mail.settings import Settings

SAMPLE = Reading(
    title="Lunch",
    basis="5f3a9c0e7b1d2468",
    contents="From dana@example.org to me@example.com, 2026-01-05 09:00 UTC:\n    At noon?",
    facts=MailFacts.model_construct(messages=1, sender="dana@example.org", awaits_me=True),
)


def parse_key(text: str) -> str | None:
    return text.lower() if re.fullmatch("m-[0-9a-fA-F]{16}", text) else None


def connect(host: Host) -> Reader:
    from wloop_plugin_mail.connection import Connection

    return Connection(host)


def double(directory: Path) -> AbstractContextManager[Double]:
    try:
        from wloop_plugin_mail.double import double
    except ModuleNotFoundError as error:
        raise Refused(
            "no_double", "the mail plugin's double needs: pip install aiosmtpd"
        ) from error
    return double(directory)


@hookimpl
def wloop_api_version() -> int:
    return 1


@hookimpl
def wloop_providers() -> list[Provider]:
    reply = Delivery(name="reply", doc="An answer by mail.", payload=Reply, proposal=Answer)
    mail = Provider(
        id="mail",
        noun="mail thread",
        parse_key=parse_key,
        connect=connect,
        facts=MailFacts,
        samples=[SAMPLE],
        events=["received", "sent"],
        deliveries=[reply],
        # A server may keep a mail queued for days, so a missing copy never proves anything.
        write_window=None,
        sample_keys=["m-5f3a9c0e7b1d2468", "m-5F3A9C0E7B1D2468"],
        double=double,
    )
    return [mail]


@hookimpl
def wloop_config() -> type[Settings]:
    return Settings


@hookimpl
def wloop_profile() -> Path:
    return Path(__file__).parent / "profile"
