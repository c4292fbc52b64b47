"""One message, parsed. Every byte of it is a stranger's."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from email import message_from_bytes, policy
from email.headerregistry import BaseHeader, HeaderRegistry
from email.message import EmailMessage
from hashlib import sha256
from html.parser import HTMLParser

from wloop_plugin_mail.reply import MESSAGE_ID

LONGEST_HEADER = 20_000
LONGEST_TEXT = 20_000
MOST_MULTIPARTS = 100
HEADERS = HeaderRegistry()


@dataclass(frozen=True, kw_only=True)
class Message:
    id: str
    at: datetime
    text: str
    ancestors: list[str] = field(default_factory=list)
    """The ids of the messages that it answers, oldest first."""
    subject: str = ""
    sender: str = ""
    sender_name: str = ""
    reply_to: list[str] = field(default_factory=list)
    to: list[str] = field(default_factory=list)
    cc: list[str] = field(default_factory=list)
    automatic: bool = False


def parse(raw: bytes, arrived: datetime) -> Message:
    """Never raises, so that one bad message hides no other."""
    made_up_id = f"<{sha256(raw).hexdigest()[:32]}@wloop.invalid>"
    # `email` is slow on deep nesting, and has no one error for bad input.
    if raw.lower().count(b"multipart/") <= MOST_MULTIPARTS:
        with suppress(Exception):
            return _parse(raw, arrived, made_up_id)
    return Message(id=made_up_id, at=arrived, text="[This message cannot be read.]")


def _parse(raw: bytes, arrived: datetime, made_up_id: str) -> Message:
    mail = message_from_bytes(raw, policy=policy.default.clone(header_factory=_header))
    as_written = {name.lower(): value for name, value in mail.raw_items()}

    def ids(name: str) -> list[str]:
        return re.findall(MESSAGE_ID, as_written.get(name, ""))

    def addresses(name: str) -> list[str]:
        return [_line(each.addr_spec) for each in getattr(mail[name], "addresses", ())]

    author = next(iter(getattr(mail["from"], "addresses", ())), None)
    written = getattr(mail["date"], "datetime", None) or arrived
    return Message(
        id=next(iter(ids("message-id")), made_up_id),
        # A date in the future would make this the thread's last word for ever.
        at=min(arrived, written.replace(tzinfo=written.tzinfo or UTC)).astimezone(UTC),
        text=_text(mail),
        ancestors=list(dict.fromkeys(ids("references") + ids("in-reply-to")[:1])),
        subject=_line(mail.get("subject", "")),
        sender=_line(author.addr_spec) if author else "",
        sender_name=_line(author.display_name) if author else "",
        reply_to=addresses("reply-to"),
        to=addresses("to"),
        cc=addresses("cc"),
        automatic="list-id" in mail
        or not mail.get("auto-submitted", "no").lower().startswith("no")
        or mail.get("precedence", "").lower() in ("bulk", "list", "junk"),
    )


def _header(name: str, value: str) -> BaseHeader:
    """A header that is too long, or breaks the parser, counts as empty."""
    try:
        return HEADERS(name, value if len(value) <= LONGEST_HEADER else "")
    except Exception:
        return HEADERS(name, "")


def _line(text: str) -> str:
    decoded = text.encode(errors="surrogateescape").decode(errors="replace")
    return " ".join(re.sub(r"[\x00-\x1f\x7f-\x9f]", " ", decoded).split())[:300]


def _text(mail: EmailMessage) -> str:
    body = mail.get_body(("plain", "html"))
    content = body.get_payload(decode=True) if body else None
    if body is None or not isinstance(content, bytes):
        return "[This message has no text.]"
    try:
        text = content.decode(body.get_content_charset("utf-8"), "replace")
    except (LookupError, ValueError):
        text = content.decode(errors="replace")
    if body.get_content_subtype() == "html":
        text = _Page(text).text
    text = "\n".join(text.encode(errors="replace").decode().strip().splitlines())
    return text if len(text) <= LONGEST_TEXT else f"{text[:LONGEST_TEXT]}\n[The rest is cut off.]"


class _Page(HTMLParser):
    """The words of an HTML body, a line for each block."""

    def __init__(self, html: str) -> None:
        super().__init__()
        self._pieces: list[str] = []
        self._shown = True
        self.feed(f"{html}<br>")
        lines = (" ".join(line.split()) for line in "".join(self._pieces).split("\n"))
        self.text = "\n".join(filter(None, lines))

    def handle_starttag(self, tag: str, attrs: object) -> None:
        self._shown = tag not in ("script", "style", "title")
        self._separate(tag)

    def handle_endtag(self, tag: str) -> None:
        self._shown = True
        self._separate(tag)

    def handle_data(self, data: str) -> None:
        if self._shown:
            self._pieces.append(data.replace("\n", " "))

    def _separate(self, tag: str) -> None:
        if re.fullmatch("p|div|br|li|t[rdh]|h[1-6]|blockquote|pre", tag):
            self._pieces.append("\n")
