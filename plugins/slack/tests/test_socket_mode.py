import time
from contextlib import contextmanager
from threading import Event, Thread

from tests.support.daemon import Daemon
from wloop_plugin_slack import listening

ON_MENTION = """
summary = "Tells of a mention."
provider = "slack"
when = "slack.waits_on_me"
trigger.on = ["mention"]

[[step]]
use = "notify.self"
text = "You were mentioned."
"""


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


@contextmanager
def listener(wloop, slack):
    wloop.env["SLACK_APP_TOKEN"] = slack.app_token
    heard, stop = [], Event()
    with wloop.engine() as engine:
        connection = engine.providers.call("slack", lambda it: it)
        thread = Thread(target=connection.listen, args=[heard.extend, stop])
        thread.start()
        try:
            until(lambda: slack.sockets)
            yield engine, heard
        finally:
            stop.set()
            thread.join()


def logged(wloop, kind):
    return sorted(wloop.sql(f"SELECT subject FROM wloop_events WHERE kind = 'slack.{kind}'"))


def opened(slack):
    return sum(each.method == "apps.connections.open" for each in slack.requests)


def test_without_an_app_token_it_returns(wloop, slack):
    with wloop.engine() as engine:
        engine.providers.call("slack", lambda it: it.listen(print, Event()))

    assert not slack.requests


def test_however_events_come_each_message_is_told_once(wloop, slack, me, dana, eng):
    with listener(wloop, slack) as (engine, heard):
        engine.syncer.sync("slack")
        eng.say(dana, "Chatter").react(dana, "eyes")
        unseen = {"event": False, "indexed": False}
        root = eng.say(dana, f"<@{me.id}> one", **unseen)
        reply = root.reply(dana, f"<@{me.id}> two", **unseen)
        slack.send_event(reply, retry=2)
        until(lambda: heard and not slack.unacked)
        assert heard == [root.key]
        engine.syncer.sync("slack")
        told = logged(wloop, "mention")

        slack.send_event(root)
        slack.send_event(root)
        slack.send_event(root, kind="app_mention", retry=3)
        root.react(me, "eyes")
        until(lambda: len(heard) == 5)
        slack.index()
        engine.syncer.sync("slack")

    assert logged(wloop, "mention") == told == [(f"{eng.id}/{it.ts}",) for it in (root, reply)]


def test_it_connects_again(wloop, slack, me, dana, eng, monkeypatch):
    with listener(wloop, slack) as (_, heard):
        for count, end in enumerate([slack.refresh_sockets, slack.drop_sockets], 1):
            end()
            until(lambda: slack.sockets)
            eng.say(dana, f"<@{me.id}> still there?")
            until(lambda count=count: len(heard) == count)
        assert opened(slack) == 3

        monkeypatch.setattr(listening, "SILENCE_SECONDS", 0.1)
        until(lambda: opened(slack) > 3)


def test_in_a_daemon_one_mention_that_comes_twice_is_one_run(wloop, slack, me, dana, eng):
    wloop.env["SLACK_APP_TOKEN"] = slack.app_token
    wloop.configure({"sweep.fast": "1h"})
    wloop.write("profile/workflows/tell/workflow.toml", ON_MENTION)
    wloop.run("profile", "check", code=0)
    runs = "SELECT unit FROM wloop_runs WHERE name = 'tell'"
    with Daemon(wloop) as daemon:
        synced = "SELECT 1 FROM wloop_sources WHERE provider = 'slack' AND synced_at IS NOT NULL"
        daemon.until(lambda: slack.sockets and wloop.sql(synced))
        root = eng.say(dana, f"<@{me.id}> can you look?", indexed=False)
        slack.send_event(root, kind="app_mention")
        daemon.until(lambda: wloop.sql(runs) and not slack.unacked)
        assert daemon.stop() == 0
    slack.index()
    deaf = eng.say(dana, f"<@{me.id}> and here?", event=False)
    wloop.run("sync", "slack", code=0)

    assert sorted(wloop.sql(runs)) == [(f"slack:{root.key}",), (f"slack:{deaf.key}",)]
    assert len(logged(wloop, "mention")) == 2
