from collections import Counter
from datetime import UTC, datetime, timedelta

import pytest

from wloop.store.clock import SkippingClock


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


@pytest.fixture
def sync(wloop, slack):
    """Each is a new process's, two minutes after the last."""
    clock = SkippingClock()

    def sync(**later):
        clock.skipped += timedelta(**later or {"minutes": 2})
        with wloop.engine(clock) as engine:
            return engine.syncer.sync("slack")

    return sync


def board(wloop):
    query = "SELECT key, kind FROM wloop_units WHERE open AND tracked IS NOT NULL"
    return dict(wloop.sql(query))


def events(wloop, kind):
    rows = wloop.sql(f"SELECT subject FROM wloop_events WHERE kind = 'slack.{kind}'")
    return sorted(subject.split("/")[1] for (subject,) in rows)


def begin(wloop):
    """A first sync on the real clock, so that what is said next is news."""
    assert wloop.json("sync", "slack")


def test_without_a_token_there_is_no_sync(wloop, slack, sync):
    del wloop.env["SLACK_TOKEN"]

    assert (sync(), slack.requests) == (None, [])


def test_what_comes_to_the_board(wloop, slack, sync, me, dana, eng):
    ops, bot = slack.add_channel("ops", me, dana), slack.add_user("calendar", bot=True)
    wloop.configure({"plugins.slack.channels": ["#Ops", "typo"]})
    mention, joined = eng.say(dana, f"<@{me.id}> look"), eng.say(dana, "Anyone?", at=ago(days=20))
    joined.reply(me, "Me")
    chosen, dm = ops.say(dana, "Deploying"), slack.add_dm(me, dana)
    burst = [dm.say(dana, f"part {number}") for number in range(10)]
    group = slack.add_dm(me, dana, slack.add_user("lee")).say(dana, "Lunch?")
    eng.say(dana, "Chatter")
    eng.say(me, "A remark that nobody takes up")
    eng.say(dana, f"<@{me.id}> long ago", at=ago(days=4))
    slack.add_dm(me, bot).say(bot, "A meeting starts")
    slack.add_dm(me).say(me, "A note")

    synced = sync()

    assert board(wloop) == {
        mention.key: "asked",
        joined.key: "answered",
        chosen.key: "following",
        burst[0].key: "asked",
        group.key: "following",
    }
    assert (synced.state, synced.events) == ("partial", 0)
    assert "you are in no channel typo" in synced.error


def test_how_far_back_it_looks_and_when_a_thread_has_ended(wloop, sync, me, dana, eng):
    wloop.configure({"plugins.slack.look_back": "5d", "plugins.slack.ended_after": "6d"})
    old = eng.say(dana, f"<@{me.id}> long ago", at=ago(days=4))

    sync()
    assert board(wloop) == {old.key: "asked"}
    old.reply(me, "Done.", at=ago(days=3, hours=23))
    sync(days=2, hours=12)
    assert board(wloop) == {}


def test_the_poll_finds_what_no_event_and_no_search_tells(wloop, slack, sync, me, dana, eng):
    old, dm = eng.say(dana, "Old", at=ago(days=90)), slack.add_dm(me, dana)
    old.reply(me, "My answer", at=ago(days=89))
    begin(wloop)
    silent = {"event": False, "indexed": False}
    lagging = eng.say(dana, f"<@{me.id}> one", **silent)
    direct = dm.say(dana, "two", **silent)
    revived = old.reply(dana, "It is back", event=False)
    sync()
    assert board(wloop).keys() == {direct.key, old.key}

    again, more = old.reply(dana, "And again", **silent), dm.say(dana, "three", **silent)
    sync(hours=3)
    assert events(wloop, "message") == [direct.ts, revived.ts, again.ts, more.ts]
    slack.index()
    sync()
    sync()

    assert board(wloop).keys() == {direct.key, old.key, lagging.key}
    assert events(wloop, "mention") == [lagging.ts]


def test_limits_and_failures_in_mid_sync_lose_nothing(wloop, slack, sync, me, dana, eng):
    begin(wloop)
    asks = [eng.say(dana, f"<@{me.id}> {number}") for number in range(6)]
    slack.limit("conversations.replies", 0)
    assert (sync().state, sync(seconds=1).state) == ("throttled", "throttled")

    slack.limit("conversations.replies", 2)
    assert "rate limit holds conversations.replies" in sync().error
    assert len(board(wloop)) == 2
    slack.limit("conversations.replies", 50)
    slack.fail("conversations.replies", 502, times=None)
    assert sync().state == "failed"
    slack.heal()
    slack.fail("search.messages", "missing_scope", times=None)
    assert "missing_scope" in sync().error
    slack.heal()

    assert sync().state == "synced"
    assert events(wloop, "mention") == [each.ts for each in asks]


def test_an_odd_message_stops_no_other_thread(wloop, slack, sync, me, dana, eng):
    odd = eng.say(dana, f"<@{me.id}> one", event=False)
    odd.reactions["eyes"] = [7]
    cut = eng.say(dana, f"<@{me.id}> two \ud83d", event=False)

    assert f"{odd.key}: Slack's answer has a form" in sync().error
    assert board(wloop) == {cut.key: "asked"}


def test_a_thread_tracked_by_hand_is_polled_and_comes_back(wloop, slack, sync, dana, eng):
    root = eng.say(dana, "Between others")
    wloop.run("track", root.url, code=0)
    sync()
    first = root.reply(dana, "More")
    sync()
    assert events(wloop, "message") == [first.ts]
    sync(days=8)
    assert not board(wloop)

    root.reply(dana, "Again", at=ago(days=-8))
    sync(hours=2)

    assert board(wloop) == {root.key: "following"}


def test_a_thread_that_is_deleted_or_left_ends(wloop, slack, sync, me, dana, eng):
    private, public = (slack.add_channel(f"c{n}", me, dana, private=not n) for n in (0, 1))
    roots = [each.say(dana, f"<@{me.id}> look") for each in (eng, private, public)]
    dm = slack.add_dm(me, dana)
    typo, meant = dm.say(dana, "helo"), dm.say(dana, "hello")
    sync()
    assert len(board(wloop)) == 4

    roots[0].delete()
    typo.delete()
    private.members.remove(me)
    public.members.remove(me)

    assert (sync().state, sync().state) == ("synced", "synced")
    assert board(wloop) == {meant.key: "asked"}
    assert not wloop.sql("SELECT id FROM wloop_units WHERE read_error IS NOT NULL")
    sync(days=40)
    sync(days=1)
    assert not wloop.sql("SELECT key FROM wloop_documents WHERE value LIKE '%hello%'")


def test_a_large_workspace_stays_within_the_tiers(wloop, slack, me, dana):
    channels = [slack.add_channel(f"c{number}", me, dana) for number in range(200)]
    for _ in range(60):
        slack.add_dm(me, slack.add_user("somebody"))
    roots = [each.say(dana, f"<@{me.id}> look", event=False) for each in channels[:101]]

    clock = SkippingClock()

    def poll():
        clock.skipped += timedelta(minutes=2)
        slack.heal()
        slack.requests.clear()
        keys = engine.providers.call("slack", lambda it: it.poll())
        calls = Counter(each.method for each in slack.requests)
        assert max(calls.values()) <= 40
        assert calls["search.messages"] <= 16
        return set(keys)

    with wloop.engine(clock) as engine:
        assert [poll() for _ in range(3)][-1] == {each.key for each in roots}
        for each in roots:
            each.reply(me, "Answered unnoticed", event=False, indexed=False)
        for _ in range(4):
            poll()

    assert len(wloop.sql("SELECT key FROM wloop_documents WHERE value LIKE '%unnoticed%'")) == 101
