"""Schedules, listeners and workspace events, worked as the daemon would."""

import json
from datetime import UTC, datetime
from itertools import islice

import pytest

from tests.firing.test_fires import Site
from tests.support.spaces import repository
from wloop.automations.intake import MAX_PAYLOAD
from wloop.automations.senders import Senders
from wloop.jobs.cron import times
from wloop.profile.automations.automation import Schedule
from wloop.services.triggering import triggers
from wloop_plugin_slack.standin import StandIn

pytestmark = pytest.mark.needs("bwrap")


def look(site, minutes=0):
    site.clock.sleep(minutes * 60)
    with site.wloop.engine(site.clock) as engine:
        for due in triggers(engine).due():
            if due.at <= site.clock.now():
                triggers(engine).perform(due.subject)
        return engine.firing.fires.find()[::-1]


def test_clock_changes():
    def first(cron, month, day, count):
        after = datetime(2027, month, day, tzinfo=UTC)
        found = times(Schedule(cron=cron, tz="Europe/Berlin"), after)
        return [f"{it:%d %H:%M%z}" for it in islice(found, count)]

    assert first("30 2 * * *", 3, 28, 2) == ["28 03:00+0200", "29 02:30+0200"]
    assert first("30 2 * * *", 10, 31, 2) == ["31 02:30+0200", "01 02:30+0100"]
    for hourly in "30 * * * *", "30 0-23 * * *":
        assert first(hourly, 10, 31, 2) == ["31 02:30+0200", "31 02:30+0100"]


def test_a_long_sleep_is_caught_up_on_once(wloop):
    site = Site(wloop)
    wloop.write("profile/automations/a.toml", 'trigger.schedule = "0 * * * *"\nprompt = "Go."')
    assert look(site) == look(site) == []
    (fire,) = look(site, 14 * 60)
    assert json.loads(fire.payload)["late"]
    assert look(site, -180) == look(site, 120) == [fire]


def test_a_payload_of_nuls_still_fits_in_a_guards_environment(wloop):
    site = Site(wloop)
    site.write("guard = 'exit 3'")
    site.fire("\0" * MAX_PAYLOAD)

    (fire,) = site.work()

    assert (fire.state, fire.detail) == ("skipped", "the guard exited 3")


def test_setup_tells_of_changes_and_no_automation_sets_itself_off(wloop):
    site, path = Site(wloop), repository(wloop.root / "project", {"a": ""})
    site.write(f'repo = "{path}"')
    for name in "turn.settled", "deps.broken", "deps.fixed":
        text = f'trigger = {{ workspace = "{name}", repo = "{path}" }}\nprompt = "Go."\n'
        more = f'repo = "{path}"' if name == "turn.settled" else "require_approval = true"
        wloop.write(f"profile/automations/{name.split('.')[1]}.toml", text + more)
    look(site)
    for setup in "false", "true":
        wloop.configure({"projects": [{"match": str(path), "setup": setup}]})
        site.fire()
        site.work()
        look(site)
    site.work()
    names = sorted(fire.automation for fire in look(site))
    assert [name for name in names if name != "settled"] == ["broken", "fixed", "job", "job"]
    assert names.count("settled") == 2


def test_a_customer_the_boss_and_a_stranger(wloop):
    site = Site(wloop)
    with StandIn() as slack:
        me, customer, boss, stranger = map(slack.add_user, ["pat", "cal", "bo", "sam"])
        channel, bot = slack.add_channel("help", me), slack.add_user("ci", bot=True)
        wloop.configure({"plugins.slack.api_url": slack.api_url})
        wloop.env["SLACK_TOKEN"] = me.token
        wloop.agent('propose({"text": "On it."}, "message")\nend()')
        for persona in "support", "chief":
            wloop.write(f"profile/personas/{persona}.toml", 'prompt = "Be kind."')
        wloop.write(
            "profile/automations/desk.toml",
            f"""
            trigger = {{ listen = "slack", channel = "{channel.id}" }}
            prompt = "Answer."
            senders.others = "hold"
            senders.rule = [
              {{ ids = ["{customer.id}"], persona = "support" }},
              {{ groups = ["{slack.add_group("leads", boss)}"], persona = "chief" }},
            ]
            [[gates.approval.rule]]
            when = 'draft.delivery == "message"'
            mode = "send"
            """,
        )
        look(site)
        root = channel.say(customer, "Where is my refund?")
        for user in stranger, bot, customer:
            root.reply(user, f"From {user.name}")
        channel.say(boss, f"<@{me.id}> status?")
        wloop.run("sync")
        fires = {fire.plan.persona: fire for fire in look(site)}
        got = {name: (it.state, it.payload.count("\n")) for name, it in fires.items()}
        assert got == {"support": ("queued", 2), "chief": ("queued", 1), "": ("held", 1)}
        assert wloop.sql(f"SELECT tracked FROM wloop_units WHERE key = '{root.key}'") == [(None,)]
        assert sorted(site.states()) == ["completed", "completed", "held"]
        wloop.run("sync")
        assert len(look(site)) == 3
        assert [it.method for it in slack.writes] == ["chat.postMessage"] * 2
        assert len(wloop.sql("SELECT DISTINCT session FROM wloop_turns")) == 2
        with wloop.engine() as engine:
            assert len(Senders(engine.store).recent("desk")) == 4
