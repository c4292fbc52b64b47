"""Mail as it really arrives."""

from datetime import UTC, datetime
from itertools import permutations

import pytest

from wloop_plugin_mail.messages import parse
from wloop_plugin_mail.plugin import parse_key
from wloop_plugin_mail.reading import reading
from wloop_plugin_mail.threads import digest, gather

NOW = datetime(2026, 1, 5, tzinfo=UTC)
PARTS = b"""Content-Type: multipart/mixed; boundary=a

--a
Content-Type: text/plain
Content-Disposition: attachment

Attached
--a
Content-Type: multipart/alternative; boundary=b

--b
Content-Type: text/html

<b>Rich</b>
--b
Content-Type: text/plain; charset=iso-8859-1
Content-Transfer-Encoding: quoted-printable

Sp=E4ter
--b--
--a--
"""
PAGE = b"<style>p{}</style><p>Fish\n&amp; <b>chips</b></p><script>x()</script>at AT&T"
NESTED = b"".join(
    b"Content-Type: multipart/mixed; boundary=%d\n\n--%d\n" % (it, it) for it in range(2000)
)


def threads(*heads):
    messages = [parse(f"Message-ID: {head}\n\nHi".encode(), NOW) for head in heads]
    found = gather({each.id: each for each in messages})
    return {key: [each.id for each in thread] for key, thread in found.items()}


@pytest.mark.parametrize(
    ("raw", "name", "value"),
    [
        (b"Subject: =?iso-8859-1?q?Sp=E4ter?=\r\n heute\r\n\r\n", "subject", "Später heute"),
        (b"Subject: =?utf-8?q?a=0D=0ABcc:_b?=\n\n", "subject", "a Bcc: b"),
        ("From: Zoë <zoe@example.org>\n\n".encode(), "sender_name", "Zoë"),
        (b'To: "Doe, J" <j@a.org>, team: k@a.org;\n\n', "to", ["j@a.org", "k@a.org"]),
        (
            b"References: <a@x>\n\t<b@x>\nIn-Reply-To: <b@x> (Dana)\n\n",
            "ancestors",
            ["<a@x>", "<b@x>"],
        ),
        (b"Date: Fri, 2 Jan 2026 01:00:00 +0100\n\n", "at", datetime(2026, 1, 2, tzinfo=UTC)),
        (b"Date: 1 Jan 2999 00:00 -0000\n\n", "at", NOW),
        (b"Date: soon\n\n", "at", NOW),
        (PARTS, "text", "Später"),
        (b"Content-Type: text/html\n\n" + PAGE, "text", "Fish & chips\nat AT&T"),
        (b"Content-Type: text/plain; charset=nope\n\nHi \xff", "text", "Hi \ufffd"),
        (b"Content-Type: image/png\n\nPNG", "text", "[This message has no text.]"),
        (b'From: "\nTo: a@\nCc: ' + b"(" * 5000 + b"\n\nHi", "text", "Hi"),
        (b"To: " + b"a@b.org, " * 5000 + b"\n\nHi", "to", []),
        (NESTED, "text", "[This message cannot be read.]"),
        (b"Content-Type: text/html\n\n<![x]>", "subject", ""),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_parsing(raw, name, value):
    assert getattr(parse(raw, NOW), name) == value


def test_a_thread_keeps_its_key_whatever_the_order_and_without_its_first_message():
    heads = ["<c@x>", "<b@x>\nReferences: <c@x>", "<a@x>\nIn-Reply-To: <b@x>"]
    key = f"m-{digest('<c@x>')}"

    for order in permutations(heads):
        assert threads(*order) == {key: ["<c@x>", "<b@x>", "<a@x>"]}
    assert list(threads(*heads[1:])) == [key]
    assert list(threads(*heads, "<z@x>\nReferences: <other@x> <c@x>")) == [key]


def test_hostile_ids_give_ordinary_keys():
    found = threads(
        "<../../etc/passwd>", "", "<a@x>\nReferences: <b@x>", "<b@x>\nReferences: <a@x>"
    )

    assert sorted(map(len, found.values())) == [1, 1, 2]
    assert [parse_key(key) for key in found] == list(found)


def test_an_automatic_notice_is_not_the_last_word():
    asks = b"From: Dana <Dana@a.org>\nReply-To: desk@a.org\nTo: ME@a.org\nCc: sam@a.org\n\nWell?"
    away = b"From: sam@a.org\nTo: me@a.org\nAuto-Submitted: auto-replied\n\nAway.\nFrom me@a.org"

    read = reading([parse(asks, NOW), parse(away, NOW)], "me@a.org", {"dana@a.org"}, NOW)

    assert (read.facts.awaits_me, read.facts.known_sender) == (True, True)
    assert (read.data["To"], read.data["Others"]) == (["desk@a.org"], ["sam@a.org"])
    assert read.people == {
        "me": "me@a.org",
        "mail:dana@a.org": "Dana",
        "mail:sam@a.org": "sam@a.org",
    }
    assert "\nFrom me@a.org" not in read.contents
