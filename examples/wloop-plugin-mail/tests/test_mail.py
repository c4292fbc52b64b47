"""From a mail in the Maildir to an answer at the SMTP server, through the wloop command."""

from email import message_from_bytes, policy

import pytest

from wloop_plugin_mail.double import DANA, ME
from wloop_plugin_mail.threads import digest

KEY = f"m-{digest('<1@example.org>')}"


def arrive(office, number=1, more="", sender=DANA, to=ME):
    head = f"From: {sender}\nTo: {to}\nSubject: Lunch\nMessage-ID: <{number}@example.org>\n"
    return office.inbox.add(f"{head}{more}\nAt noon?")


def rows(wloop):
    return {row["id"]: row["kind"] for row in wloop.json("status")["rows"]}


@pytest.fixture
def draft(wloop, office):
    arrive(office)
    wloop.agent("propose({'text': 'Yes.'}, 'reply'); end()")
    return wloop.json("mail-reply", KEY)["drafts"][0]["id"]


def test_the_person_sees_and_changes_who_gets_the_answer(wloop, office):
    arrive(office, more="Cc: Sam <sam@example.net>, kim@example.net\n")
    wloop.run("sync", "mail", code=0)
    assert rows(wloop) == {f"mail:{KEY}": "unanswered"}
    wloop.agent("""
        report(prompt=PROMPT, env=sh("env")["out"])
        report(own=propose({"text": "Hi", "to": ["eve@example.net"]}, "reply"))
        propose({"text": "Ja, gern.\\n.\\nBis später", "to_all": True}, "reply")
        end()
    """)

    draft = wloop.json("mail-reply", KEY)["drafts"][0]["id"]

    seen, shown = wloop.seen(), wloop.run("outbox", "show", draft, code=0).out
    assert "At noon?" in seen["prompt"]
    assert "MAIL_PASSWORD" not in seen["env"]
    assert "refused" in seen["own"]
    assert all(address in shown for address in (DANA, "sam@example.net", "kim@example.net"))
    injected = ["--part", "subject", "--text", "Hi\nBcc: eve@example.net"]
    assert "subject" in wloop.run("outbox", "edit", draft, *injected).line
    wloop.run("outbox", "edit", draft, "--drop", "kim@example.net", code=0)
    assert office.taken == []

    wloop.run("outbox", "approve", draft, "--yes", code=0)

    (taken,) = office.taken
    mail = message_from_bytes(taken.content, policy=policy.default)
    assert (taken.mail_from, taken.rcpt_tos) == (ME, [DANA, "sam@example.net", ME])
    assert (mail["to"], mail["subject"]) == (f"{DANA}, sam@example.net", "Re: Lunch")
    assert mail["in-reply-to"] == mail["references"] == "<1@example.org>"
    assert mail.get_content().splitlines() == ["Ja, gern.", ".", "Bis später"]
    wloop.run("sync", "mail", code=0)
    assert rows(wloop) == {f"mail:{KEY}": "answered"}
    assert [each["kind"] for each in wloop.json("log", "--all")].count("mail.sent") == 1


def test_a_lost_answer_sends_nothing_twice(wloop, office, draft):
    office.answers.append(None)

    wloop.run("outbox", "approve", draft, "--yes", code=0)

    assert wloop.json("outbox", "show", draft)["state"] == "sent"
    assert len(office.taken) == 1


def test_with_no_receipt_a_person_decides(wloop, office, draft, flows):
    wloop.configure({"plugins.mail.bcc_self": False})
    office.answers.append(None)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    flows.work(days=7)

    retried = wloop.run("outbox", "retry", draft, code=1)

    assert "--force" in retried.out + retried.err
    assert wloop.json("outbox", "show", draft)["state"] == "unknown"
    office.inbox.add(office.taken[0].content)  # The sent copy is synced at last.
    wloop.run("outbox", "retry", draft, code=0)
    assert len(office.taken) == 1


def test_a_workflow_offers_to_answer_known_people(wloop, office, flows):
    wloop.agent("propose({'text': 'Yes.'}, 'reply'); end()")
    gone = arrive(office, 9, sender=ME, to=DANA)
    flows.sync("mail")
    arrive(office, 1)
    arrive(office, 2, sender="stranger@example.net")
    arrive(office, 3, "Auto-Submitted: auto-replied\n")
    flows.sync("mail")

    kinds = [each["kind"] for each in wloop.json("log", "--all")]
    assert (kinds.count("mail.sent"), kinds.count("mail.received")) == (0, 3)
    (run,) = wloop.json("plan")
    assert (run["unit"], run["state"]) == (f"mail:{KEY}", "pending")
    wloop.run("plan", "apply", run["id"], code=0)
    (draft,) = wloop.json("outbox", "list")

    arrive(office, 4, "In-Reply-To: <1@example.org>\nDate: 1 Jan 2001 00:00 +0000\n")
    assert "stale" in wloop.run("outbox", "approve", draft["id"], "--yes").line
    assert office.taken == []
    office.inbox.remove(gone)
    flows.sync("mail")
    assert len(rows(wloop)) == 3


def test_what_is_not_set_up_is_named(wloop):
    wloop.agent("")
    wloop.run("sync", "mail", code=0)
    assert "set plugins.mail.maildirs" in wloop.run("mail-reply", KEY).line
    assert "does not name a mail thread" in wloop.run("mail-reply", "../cur/1").line
    wloop.configure({"plugins.mail.maildirs": ["~/Mail"]})
    assert "set plugins.mail.address" in wloop.run("mail-reply", KEY).line
    wloop.configure({"plugins.mail.address": ME})
    assert f"{wloop.user}/Mail" in wloop.run("mail-reply", KEY).line


def test_it_passes_the_plugin_check(wloop):
    states = {each["name"]: each["state"] for each in wloop.json("plugin", "check", "mail")}

    assert {"keys", "send", "lost answer"} <= states.keys()
    assert set(states.values()) == {"ok"}
