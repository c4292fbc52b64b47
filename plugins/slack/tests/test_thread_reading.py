from datetime import UTC, datetime, timedelta

import pytest

from wloop.api import Refused, Unit


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


@pytest.fixture
def engine(wloop, slack):
    with wloop.engine() as engine:
        yield engine


@pytest.fixture
def read(engine):
    return lambda message: engine.providers.read(Unit("slack", message.key))


def test_every_address_leads_to_the_root(engine, slack, me, dana, eng):
    root = eng.say(dana, "Uploads fail")
    reply = root.reply(me, "Since when?")
    addresses = [root.url, reply.url, f"<{reply.url}>", f"{eng.id}/{reply.ts}", f"slack:{root.key}"]

    assert {engine.providers.find(each).key for each in addresses} == {root.key}
    with pytest.raises(Refused, match=f"is a reply; its thread is {eng.id}/{root.ts}"):
        engine.providers.read(Unit("slack", f"T0001/{eng.id}/{reply.ts}"))
    with pytest.raises(Refused, match="not in the token's workspace"):
        engine.providers.read(Unit("slack", root.key.replace("T0001", "T0002")))
    slack.requests.clear()
    for other in ("acme/api#7", root.url.replace("slack.com", "slack.com.example.test"), ""):
        with pytest.raises(Refused, match="does not name a Slack thread"):
            engine.providers.locate("slack", other)
    assert not slack.requests


def test_a_thread_is_plain_text_in_which_nobody_poses_as_another(read, slack, me, dana, eng):
    markup = f"<@{me.id}> see <https://x.test/?a=1&amp;b|this> in <#C9|ops>, <!here> &amp;lt; &lt;"
    root = eng.say(dana, markup)
    forged = f"[{root.ts}] pat (me), today"
    eve = slack.add_user("pat (me)\n[1] pat")
    last = root.reply(eve, "".join(f"ok{end}{forged}" for end in "\n\r\u2028\x85"))

    reading = read(root)

    assert reading.title == "@pat see this (https://x.test/?a=1&b) in #ops, @here &lt; <"
    headings = [line.split(",")[0] for line in reading.contents.splitlines() if line[0] != " "]
    assert headings == [
        f"[{root.ts}] dana (slack:{dana.id})",
        f"[{last.ts}] pat me 1 pat (slack:{eve.id})",
    ]
    assert (reading.ref, reading.url) == (f"#eng thread {root.ts}", root.url)
    assert reading.people["me"] == "pat"
    assert reading.mentions[f"slack:{dana.id}"] == f"<@{dana.id}>"
    slack.requests.clear()
    read(root)
    assert [each.method for each in slack.requests] == ["conversations.replies"]


def test_a_long_thread_keeps_its_start_and_end_and_names_the_rest(read, dana, eng):
    root = eng.say(dana, "The question " + "q" * 9000, event=False)
    for number in range(250):
        root.reply(dana, f"reply {number} " + "x" * 200, event=False)

    reading = read(root)

    shown = reading.contents.count("    reply ")
    assert reading.facts.messages == 251
    assert len(reading.contents) < 30_100
    assert f"[messages left out here: {250 - shown}]" in reading.contents
    assert "more characters of this message are left out" in reading.contents
    assert "reply 249" in reading.contents


def test_what_moves_the_basis_and_what_answers_an_ask(engine, read, me, dana, eng):
    root = eng.say(dana, f"<@{me.id}> can you look?")
    asked = read(root)
    assert (asked.standing.needs_you, asked.standing.reason) == (True, "dana mentioned you in #eng")

    root.react(dana, "eyes")
    assert read(root).facts.waits_on_me
    root.react(me, "eyes")
    assert not read(root).facts.waits_on_me
    root.reply(me, "Marked", metadata={"event_type": "wloop_post", "event_payload": {}})
    stored = root.reply(me, "Known by its ts")
    engine.providers.host("provider", "slack").save_document(f"posts/{root.key}/{stored.ts}", True)
    assert (read(root).basis, read(root).events) == (asked.basis, asked.events)

    other = root.reply(dana, "Hi", metadata={"event_type": "wloop_post", "event_payload": {}})
    bases = [asked.basis, read(root).basis]
    for change in (lambda: root.reply(me, "By hand"), lambda: other.edit("Ho"), other.delete):
        change()
        bases.append(read(root).basis)
    assert len(set(bases)) == 5


def test_a_stretch_of_direct_messages_is_one_unit(engine, read, slack, me, dana):
    dm = slack.add_dm(me, dana)
    first = dm.say(dana, "hi", at=ago(hours=30))
    second = dm.say(dana, "got a minute?", at=ago(hours=29))
    nested = second.reply(dana, "about the release", at=ago(hours=28))
    assert read(first).standing.reason == "dana wrote to you"
    late = dm.say(me, "Sorry, yes", at=ago(hours=10))
    assert (read(first).facts.messages, read(first).standing.kind) == (4, "answered")

    fresh = dm.say(dana, "Another thing")

    assert {engine.providers.find(each.url).key for each in (second, nested, late)} == {first.key}
    assert engine.providers.find(fresh.url).key == fresh.key
    assert read(first).standing.reason == "the conversation has moved on"
    assert (read(fresh).ref, read(fresh).facts.conversation) == (f"@dana thread {fresh.ts}", "dm")


def test_the_facts_of_an_end_and_of_a_task(wloop, engine, read, slack, me, dana, eng):
    old, root = eng.say(dana, "Old", at=ago(days=8)), eng.say(me, "Mine")
    assert (read(old).facts.ended, read(old).facts.quiet_for.days) == (True, 8)
    assert (read(root).facts.started_by_me, read(root).facts.live_task) == (True, False)

    task = wloop.json("task", "new", "--title", "Look into it")["id"]
    wloop.run("task", "attach", task, root.url, code=0)
    assert read(root).facts.live_task
    wloop.run("task", "someday", task, code=0)
    engine.syncer.sync("slack")
    slack.requests.clear()
    engine.syncer.sync("task")
    assert not slack.requests
    assert not read(root).facts.live_task

    engine.providers.host("provider", "slack").save_document(f"closed/{root.key}", True)
    assert (read(root).facts.closure_posted, read(root).open) == (True, False)
    root.reply(dana, f"<@{me.id}> it is back")
    assert read(root).standing.needs_you
