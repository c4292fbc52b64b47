"""What reaches a real SMTP server, and which failures are known to be over."""

import ssl
import subprocess
from datetime import UTC, datetime
from email import message_from_bytes, policy

import pytest
from pydantic import ValidationError

from wloop.api import Refused, Rejected
from wloop_plugin_mail import smtp
from wloop_plugin_mail.double import DANA, ME, SECRET, post_office
from wloop_plugin_mail.reply import Reply
from wloop_plugin_mail.settings import Settings


def reply(**changes):
    fields = {"sender": ME, "to": [DANA], "subject": "Re: Lunch", "text": "Yes.", "author": DANA}
    return Reply(**fields | {"references": ["<1@x>"]} | changes)


def send(office, password=SECRET, **changes):
    mail = reply(**changes)
    content = smtp.compose(mail, "<receipt@example.com>", datetime.now(UTC))
    smtp.send(mail, content, Settings(**office.settings), password)


@pytest.mark.parametrize(
    "changes",
    [
        {"to": [f"{DANA}\n"]},
        {"to": [f"{DANA},eve@example.net"]},
        {"to": []},
        {"sender": f"{ME}> AUTH=<>"},
        {"subject": "Hi\u2028Bcc: eve@example.net"},
        {"references": ["<1@x>\r\nBcc: eve@example.net"]},
    ],
)
def test_no_field_can_add_a_header_or_a_recipient(changes):
    with pytest.raises(ValidationError):
        reply(**changes)


def test_headers_arrive_as_they_were_approved(office):
    subject, long_id = "=?utf-8?q?=0D=0ABcc:_eve?= " + "ü" * 200, f"<{'a' * 200}@x>"

    send(office, subject=subject, references=["<1@x>", long_id])

    content = office.taken[0].content
    mail = message_from_bytes(content, policy=policy.default)
    assert (mail["subject"], mail["bcc"]) == (subject, None)
    assert content.count(long_id.encode()) == 2
    assert content.count(b"\n") == content.count(b"\r\n")


def test_no_rule_sends_to_anyone_but_the_author():
    assert reply(to=[DANA.upper()]).needs_person() == ""
    assert reply(to=["desk@example.net"]).needs_person()
    assert reply(to=[DANA, "sam@example.net"]).needs_person()


def test_only_a_clear_no_is_rejected(office):
    with pytest.raises(Rejected, match="535"):
        send(office, password="wrong")
    with pytest.raises(Rejected, match="must be ASCII"):
        send(office, password="pässword")
    office.unknown.add("sam@example.net")
    with pytest.raises(Rejected, match=r"sam@example\.net: 550"):
        send(office, to=[DANA, "sam@example.net"])
    office.answers = ["451 Later", None, "What?"]
    with pytest.raises(Rejected, match="451 Later"):
        send(office)
    assert office.taken == []

    for _ in range(2):
        with pytest.raises(Refused, match="may have taken") as unclear:
            send(office)
        assert not isinstance(unclear.value, Rejected)
    assert len(office.taken) == 2


def test_another_machine_gets_mail_only_over_verified_tls(office, tmp_path, monkeypatch):
    hosts = ["127.0.0.1", "::1", "localhost", "localhost.example.com", "192.0.2.1"]
    assert list(filter(smtp.is_loopback, hosts)) == hosts[:3]
    monkeypatch.setattr(smtp, "is_loopback", lambda host: False)
    with pytest.raises(Rejected, match="STARTTLS"):
        send(office)

    request = "openssl req -x509 -newkey ed25519 -nodes -keyout key -out cert -subj /CN=test"
    names = ["-addext", "subjectAltName=IP:127.0.0.1"]
    subprocess.run([*request.split(), *names], cwd=tmp_path, check=True, capture_output=True)
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    context.load_cert_chain(tmp_path / "cert", tmp_path / "key")
    with post_office(tmp_path, tls_context=context, require_starttls=True) as secure:
        with pytest.raises(Rejected, match="CERTIFICATE_VERIFY_FAILED"):
            send(secure)
        monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
        send(secure)

    assert (len(office.taken), len(secure.taken)) == (0, 1)
