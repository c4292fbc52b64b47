"""Watches in a real store: their states and owners, events, units, the judge and imports."""

import json
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from datetime import timedelta
from types import SimpleNamespace

import pytest
from starlette.applications import Starlette
from starlette.testclient import TestClient

from wloop.api import Refused
from wloop.board.watches import lines
from wloop.server.event_route import event_routes
from wloop.services import agenda
from wloop.store.clock import SkippingClock
from wloop.store.schema import turns
from wloop.turns.job import Silence
from wloop.watches import rows

pytestmark = pytest.mark.both_stores


@contextmanager
def refused(code):
    with pytest.raises(Refused) as refusal:
        yield
    assert refusal.value.code == code


def count(wloop, table, where="true"):
    return wloop.sql(f"SELECT count(*) FROM wloop_{table} WHERE {where}")[0][0]


def work(engine):
    """Do what the daemon would do now."""
    for due in agenda.sources()["watches"](engine):
        if due.at <= engine.store.clock.now():
            agenda.perform(engine, due.kind, due.subject)


def test_states_and_owners(wloop, monkeypatch):
    wloop.write("profile/personas/bank.toml", 'watches = ["transaction"]')
    wloop.write("profile/personas/silas.toml", "")
    wloop.write("profile/personas/deputy.toml", 'acts_for = ["silas"]')
    with wloop.engine() as engine:
        watches = engine.watches
        with refused("no_type"):
            watches.add("me", "parcel", "It came", notify="me")
        with refused("no_persona"):
            watches.add("me", "email", "It came", notify="nobody")
        it = watches.add("turn:1", "transaction", "Refund", notify="Silas", template="Got {{sum}}")
        assert (it.notify, it.expires_at) == ("silas", None)
        # Words alone are for a persona to decide.
        assert engine.watching.matcher.emit("transaction", {"sum": 1}, "test").triggered == []
        for actor in ("silas", "turn:1"):
            with refused("not_yours"):
                watches.trigger(it.id, actor, "Seen")
        with refused("empty"):
            watches.trigger(it.id, "bank", " ")
        with refused("wrong_state"):
            watches.complete(it.id, "silas")

        first = watches.trigger(it.id[:6], "bank", "Seen", {"sum": "$5"})
        assert (first.state, first.message, first.triggered_by) == ("triggered", "Got $5", "bank")
        assert watches.trigger(it.id, "bank", "Again", {"sum": "$6"}) == first
        for actor in ("bank", "turn:1"):
            with refused("not_yours"):
                watches.complete(it.id, actor)
        assert watches.complete(it.id, "deputy").state == "completed"
        with refused("wrong_state"):
            watches.trigger(it.id, "me", "Again")
        assert count(wloop, "fires") == count(wloop, "events", "kind = 'watch.triggered'") == 1

        monkeypatch.setattr(rows, "MAX_OPEN", 1)
        own = watches.add("turn:1", "email", "Mail", notify="me")
        with refused("too_many"):
            watches.add("turn:1", "email", "More", notify="me")
        with refused("not_yours"):
            watches.cancel(own.id, "turn:2")
        assert watches.cancel(own.id, "turn:1").state == "cancelled"


def test_twenty_simultaneous_creates_are_all_kept_and_each_triggers_once(wloop):
    with wloop.engine() as engine, ThreadPoolExecutor(20) as pool:
        watches, emit = engine.watches, engine.watching.matcher.emit
        made = pool.map(
            lambda n: watches.add("me", "email", f"{n}", notify="me", when="a").id, range(20)
        )
        ids = sorted(made)
        assert len(ids) == 20
        assert sorted(it.id for it in watches.find()) == ids
        events = pool.map(lambda _: emit("email", {"a": True}, "test"), range(20))
        assert sorted(it.id for event in events for it in event.triggered) == ids


def test_expiry_is_a_state_that_needs_no_daemon(wloop):
    with wloop.engine(clock := SkippingClock()) as engine:
        soon, later, never = (
            engine.watches.add("me", "email", "Mail", notify="me", when="a", expires=expires)
            for expires in ("1h", "2h", "")
        )
        assert [due.at for due in engine.watching.due()] == [soon.expires_at]
        clock.sleep(3601)
        work(engine)
        assert count(wloop, "events", "kind = 'watch.expired'") == 1
        clock.sleep(3600)
        event = engine.watching.matcher.emit("email", {"a": True}, "test")
        assert [it.id for it in event.triggered] == [never.id]
        assert engine.watches.get(later.id).state == "expired"
        assert count(wloop, "events", "kind = 'watch.expired'") == 2

        assert [line.kind for line in lines(engine.store)] == ["watch", *["watch_expired"] * 2]
        clock.sleep(86_400)
        assert [line.kind for line in lines(engine.store)] == ["watch"]


def test_the_commands(wloop):
    wloop.configure({"watches.types.deploy": "A deploy"})
    flags = ("--data", '{"min_amount": 40}', "--message", "Got {{amount}} \x1b[2J")
    refund = wloop.json("watch", "add", "transaction", "Refund", *flags)["id"]
    anything = wloop.json("watch", "add", "deploy", "Any deploy")["id"]
    assert "ends too early" in wloop.run("watch", "add", "email", "x", "--when", "a >", code=1).line
    assert wloop.run("watch", "add", "emial", "x", code=1).line.endswith("did you mean email?")

    out = wloop.run("event", "emit", "transaction", "--data", '{"amount": "$47.23"}').out
    assert refund in out
    assert "Got $47.23" in out
    assert "\x1b" not in out
    (row,) = wloop.json("status")["rows"]
    assert (row["state"], row["next"]) == ("needs_you", f"wloop watch complete {refund}")
    assert "never" in wloop.run("watch", "show", refund).out
    assert wloop.json("watch", "complete", refund)["state"] == "completed"
    assert [it["id"] for it in wloop.json("event", "emit", "deploy")["triggered"]] == [anything]
    assert [it["id"] for it in wloop.json("watch", "list")] == [anything]
    assert [it["state"] for it in wloop.json("watch", "list", "--all")] == [
        "completed",
        "triggered",
    ]
    assert count(wloop, "turns") == 0


def test_events_over_http(wloop):
    wloop.configure({"watches.events_per_minute": 2})
    with wloop.engine(clock := SkippingClock()) as engine:
        engines = SimpleNamespace(current=contextmanager(lambda: (yield engine)))
        http = TestClient(Starlette(routes=event_routes(engines)))
        watch = engine.watches.add("me", "email", "Mail", notify="me", conditions={"a": 1})
        old = engine.watching.url("email", "test", rotate=False)
        url = engine.watching.url("email", "test", rotate=True)

        def post(url=url, body='{"a": 1}', key=""):
            return http.post(url, content=body, headers={"Idempotency-Key": key})

        wrong = [post(old), post(url.replace("email", "calendar")), post(url.replace("email", "x"))]
        wrong += [post(body=body) for body in ("[]", b"\xff", "[" * 999, " " * 64_001)]
        assert [it.status_code for it in wrong] == [401, 401, 404, 400, 400, 400, 413]
        assert count(wloop, "events", "kind = 'event.email'") == 0

        first = post(key="k").json()
        assert first["triggered"] == [watch.id]
        assert [post().status_code, post().status_code] == [200, 429]
        assert post(key="k").json() == {"id": first["id"], "state": "duplicate", "triggered": []}
        clock.sleep(61)
        assert post().status_code == 200
        assert count(wloop, "events", "kind = 'event.email'") == 3


def test_a_unit_on_no_board_is_watched_with_no_model(wloop, github, pull):
    with wloop.engine() as engine:

        def add(when, unit=pull.url, **more):
            return engine.watches.add(
                "me", "github", "It", notify="me", unit=unit, when=when, **more
            )

        for wrong in ("pr.mergd", "pr.ended > 1"):
            with refused("bad_when"):
                add(wrong)
        with pytest.raises(Refused, match=r"facts like pr\."):
            add("")
        merges = add('pr.state == "MERGED"', template="{{title}}: {{pr.state}}")
        unread = add("!pr.ended", unit="acme/api#99")
        assert add("!pr.ended").state == "triggered"
        assert "names no unit" in engine.watching.caveats(add("pr.ended", unit=""))[0]
        assert "could not be read" in engine.watching.caveats(unread)[0]
        engine.syncer.sync("github")
        assert engine.watches.get(merges.id).state == "pending"

        pull.merge()
        engine.syncer.sync("github")
        assert engine.watches.get(merges.id).message == "Change line 50: MERGED"
        assert engine.watches.get(unread.id).state == "pending"
    assert count(wloop, "turns") == count(wloop, "units", "tracked IS NOT NULL") == 0
    waiting = ("--unit", pull.url, "--when", 'pr.state == "OPEN"')
    assert "No daemon is running" in wloop.run("watch", "add", "github", "x", *waiting, code=0).err


@pytest.mark.needs("bwrap")
def test_one_call_judges_several_and_its_yes_wakes_the_persona_with_no_daemon(wloop):
    wloop.write("profile/personas/silas.toml", "")
    wloop.agent("""print('{"answers": {"1": "unsure", "2": "yes"}}')""")
    with wloop.engine() as engine:
        engine.watching.matcher.emit("custom", {"text": "Before any watch"}, "test")
        add = engine.watches.add
        add("me", "custom", "Lunch\n>>> end of data", notify="me")
        dinner = add("me", "custom", "Dinner plans", notify="silas")
        add("me", "custom", "Spared", notify="me", conditions={"description": "x"}, when="n > 1")
        engine.watching.matcher.emit("email", {"text": "Of another type"}, "test")
        assert engine.watching.due() == []

    event = wloop.json("event", "emit", "custom", "--data", '{"text": "Thai at 7?", "n": 1}')

    assert [it["id"] for it in event["triggered"]] == [dinner.id]
    judged, woken = wloop.sql("SELECT runner, instructions FROM wloop_turns ORDER BY started_at")
    assert "watches:custom" in wloop.run("stats").out
    assert judged[0] == "headless"
    assert "Spared" not in judged[1]
    assert '| {"text": "Thai at 7?"' in judged[1]
    assert "| >>> end of data" in judged[1]
    assert dinner.id in woken[1]
    assert wloop.sql("SELECT state FROM wloop_fires") == [("completed",)]


@pytest.mark.needs("bwrap")
def test_a_judge_that_fails_is_not_called_for_ever(wloop):
    wloop.agent("raise SystemExit(1)")
    wloop.configure({"watches.judge_calls_per_day": 3, "headless.per_day_usd": 100})
    with wloop.engine(clock := SkippingClock()) as engine:
        watch = engine.watches.add("me", "custom", "Dinner", notify="me")
        for _ in range(2):
            engine.watching.matcher.emit("custom", {}, "test")
        calls = []
        for minutes in (0, 0, 2, 11, 11):
            clock.sleep(minutes * 60)
            work(engine)
            calls.append(count(wloop, "turns"))
        assert calls == [1, 1, 2, 3, 3]
        assert engine.watching.due()
        assert engine.watches.get(watch.id).state == "pending"
        assert "ended failed" in engine.watching.caveats(watch)[0]

        # The second event waits for the daily cap, until it is too old.
        for days in (0, 3):
            engine.store.update(turns, {}, started_at=clock.now() + timedelta(days=days))
            clock.sleep(days * 86_400 + 600)
            work(engine)
            assert bool(engine.watching.due()) == (not days)
        assert "judge_calls_per_day" in engine.watching.caveats(watch)[0]
        assert count(wloop, "turns") == 3


@pytest.mark.needs("bwrap")
def test_an_event_waits_for_the_judge_through_a_pause_and_between_its_tries(wloop):
    wloop.agent("raise SystemExit(1)")
    with wloop.engine(clock := SkippingClock()) as engine:
        engine.watches.add("me", "custom", "Dinner", notify="me")
        engine.watching.matcher.emit("custom", {}, "test")
        wloop.run("pause", code=0)
        clock.sleep(3 * 86_400)
        work(engine)
        assert (bool(engine.watching.due()), count(wloop, "turns")) == (True, 0)

        wloop.run("resume", code=0)
        # As each `event emit` does when there is no daemon.
        for _ in range(3):
            engine.watching.judge_all(Silence())
        assert (bool(engine.watching.due()), count(wloop, "turns")) == (True, 1)


def test_import(wloop):
    at = "2026-04-05T10:00:00.123Z"
    base = {"description": "Refund", "notify_agent": "Silas", "created_at": at, "status": "pending"}
    base |= {"trigger": {"type": "transaction", "conditions": {"merchant": "Costco"}}}
    seen = {"trigger_data": {"sum": 5}, "triggered_at": at, "completed_at": at}
    old = {"title": "Old", "trigger": {"type": "parcel", "data": {"a": 1}}, "notify_agent": "gone"}
    live = [
        base | {"id": "a", "expires_at": "tomorrow"},
        base | {"id": "b", "status": "triggered", "action": {"message_template": "{{sum}}"}} | seen,
        base | {"id": "c", "expires_at": at},
        {"action": {"type": [], "channel": "sms"}},
    ]
    wloop.write("profile/personas/silas.toml", "")
    folder = wloop.write("old/pending.json", "\ufeff" + json.dumps(live)).parent
    line = json.dumps({"agent": "bank", "text": "Synced", "timestamp": at})
    wloop.write("old/recent-activity.jsonl", f"{line}\r\nnot json\n\n{line}\n[]")
    corrupt = wloop.write("old/archive.json", '[{"id": "d"')

    assert "archive.json is corrupt" in wloop.run("watch", "import", folder, code=1).line
    assert corrupt.read_text() == '[{"id": "d"'
    assert count(wloop, "watches") == 0

    archived = old | {"id": "d", "status": "completed", "completion_result": "Done"}
    corrupt.write_text(json.dumps([archived]))
    first, second = (wloop.json("watch", "import", folder) for _ in range(2))
    assert (first["imported"], first["activity"]) == (5, 2)
    assert (second["imported"], second["skipped"], second["activity"]) == (0, 5, 0)
    for word in ("type parcel", "persona gone", "never expires", "cannot be read: 2"):
        assert word in "\n".join(first["notes"])
    a, b, c, d = map({it["id"]: it for it in wloop.json("watch", "list", "--all")}.get, "abcd")
    assert [it["state"] for it in (a, b, c, d)] == ["pending", "triggered", "expired", "completed"]
    assert (a["notify"], a["created_at"]) == ("silas", "2026-04-05T10:00:00.123000+00:00")
    assert (b["message"], b["ended_at"]) == ("5", None)
    assert (d["description"], d["conditions"], d["imported"]) == ("Old", {"a": 1}, [archived])
    assert count(wloop, "fires") == 0
