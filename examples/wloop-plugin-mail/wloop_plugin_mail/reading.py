"""A thread, as wloop sees it."""

from collections.abc import Collection, Sequence
from datetime import datetime

from wloop.api import Event, Reading, Standing
from wloop_plugin_mail.facts import MailFacts
from wloop_plugin_mail.messages import Message
from wloop_plugin_mail.threads import digest

SHOWN = 20
GONE = Reading(title="No longer in your Maildirs", basis="", facts=MailFacts(), open=False)


def reading(
    thread: Sequence[Message], me: str, written_to: Collection[str], since: datetime
) -> Reading:
    def mine(address: str) -> bool:
        return address.lower() == me.lower()

    # An out-of-office notice neither asks nor answers.
    last = next((each for each in reversed(thread) if not each.automatic), thread[-1])
    awaits_me = not mine(last.sender) and not last.automatic and any(map(mine, last.to))
    state = digest(*sorted(each.id for each in thread))
    if awaits_me:
        standing = Standing(kind="unanswered", reason=f"{last.sender} wrote to you", needs_you=True)
    elif mine(last.sender):
        standing = Standing(kind="answered", reason="you wrote last")
    else:
        standing = Standing(kind="for_information", reason="nobody asks you for an answer")
    to = last.to if mine(last.sender) else last.reply_to or [last.sender]
    return Reading(
        title=thread[0].subject or "(no subject)",
        basis=state,
        contents=_contents(thread),
        facts=MailFacts(
            messages=len(thread),
            sender=last.sender.lower(),
            awaits_me=awaits_me,
            known_sender=last.sender.lower() in written_to,
            fingerprint=state,
        ),
        standing=standing,
        events=[
            Event(
                kind="sent" if mine(each.sender) else "received",
                key=digest(each.id),
                fresh=each.at > since,
            )
            for each in thread
        ],
        people={
            f"mail:{address.lower()}": address
            for each in thread
            for address in each.to + each.cc
            if not mine(address)
        }
        | {
            f"mail:{each.sender.lower()}": each.sender_name or each.sender
            for each in thread
            if each.sender and not mine(each.sender)
        }
        | {"me": me},
        data={
            "Author": last.sender,
            "To": [*to],
            "Others": [each for each in last.to + last.cc if not mine(each)],
            "Subject": last.subject,
            "References": [*last.ancestors[:1], *last.ancestors[1:][-18:], last.id],
        },
    )


def _contents(thread: Sequence[Message]) -> str:
    blocks = [f"[{len(thread) - SHOWN} older messages are left out.]"] * (len(thread) > SHOWN)
    for each in thread[-SHOWN:]:
        # Indented, so that a body cannot pass for another person's message.
        body = "\n".join(f"    {line}" for line in each.text.splitlines())
        to = ", ".join(each.to + each.cc)
        blocks.append(f"From {each.sender} to {to}, {each.at:%Y-%m-%d %H:%M} UTC:\n{body}")
    return "\n\n".join(blocks)
