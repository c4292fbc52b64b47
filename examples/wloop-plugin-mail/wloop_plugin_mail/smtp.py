"""One attempt to hand a reply to an SMTP server."""

import smtplib
import ssl
from contextlib import ExitStack, suppress
from datetime import datetime
from email.header import Header
from email.mime.text import MIMEText
from email.utils import format_datetime
from ipaddress import ip_address

from wloop.api import Refused, Rejected
from wloop_plugin_mail.reply import Reply
from wloop_plugin_mail.settings import PASSWORD, Settings

TIMEOUT = 60
TLS_PORT = 465
# smtplib would otherwise look up this machine's name, and tell it to every recipient.
CLIENT = "[127.0.0.1]"


def compose(reply: Reply, message_id: str, now: datetime) -> bytes:
    # Not EmailMessage: it decodes the =?...?= in a value, and that can hold a line break.
    mail = MIMEText(reply.text, "plain", "utf-8")
    mail["From"] = reply.sender
    mail["To"] = ", ".join(reply.to)
    mail["Subject"] = Header(reply.subject, "utf-8", header_name="Subject").encode()
    mail["Date"] = format_datetime(now)
    mail["Message-ID"] = message_id
    mail["In-Reply-To"] = reply.references[-1]
    mail["References"] = "\n ".join(reply.references)
    return mail.as_bytes(policy=mail.policy.clone(linesep="\r\n"))


def send(reply: Reply, content: bytes, settings: Settings, password: str) -> None:
    host = settings.smtp_host
    if not host:
        raise Rejected("no_smtp", "set plugins.mail.smtp_host in config.toml")
    if not password.isascii():  # smtplib's own error would quote a piece of it.
        raise Rejected("bad_password", f"{PASSWORD} must be ASCII; use an app password")
    with ExitStack() as stack:
        try:
            server = _open(stack, settings, password)
            _expect(server.mail(reply.sender), reply.sender)
            # One by one: `sendmail` would go on with whichever recipients are left.
            for address in dict.fromkeys(reply.to + [reply.sender] * settings.bcc_self):
                _expect(server.rcpt(address), address)
        except (OSError, UnicodeError) as error:
            raise Rejected("smtp_failed", f"nothing was sent through {host}: {error}") from error
        try:
            code, said = server.data(content)
        except smtplib.SMTPDataError as error:
            code, said = error.smtp_code, b"it takes no DATA"
        except OSError as error:
            raise Refused("smtp_unclear", f"{host} may have taken the mail: {error}") from error
        if not 200 <= code < 600:
            raise Refused("smtp_unclear", f"{host} may have taken the mail: its answer is garbled")
        _expect((code, said), "the mail")
        with suppress(OSError):
            server.quit()


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _open(stack: ExitStack, settings: Settings, password: str) -> smtplib.SMTP:
    host, port = settings.smtp_host, settings.smtp_port
    server = (
        smtplib.SMTP_SSL(host, port, CLIENT, timeout=TIMEOUT, context=ssl.create_default_context())
        if port == TLS_PORT
        else smtplib.SMTP(host, port, CLIENT, timeout=TIMEOUT)
    )
    stack.callback(server.close)
    if port != TLS_PORT and not is_loopback(host):
        server.starttls(context=ssl.create_default_context())
    server.ehlo_or_helo_if_needed()
    if password:
        server.login(settings.smtp_user or settings.address, password)
    return server


def _expect(answer: tuple[int, bytes], what: str) -> None:
    code, said = answer
    if not 200 <= code < 300:
        reason = said.decode(errors="replace")
        raise Rejected("smtp_refused", f"the server refused {what}: {code} {reason}")
