"""What Slack really holds, beyond a person's line of text."""

from datetime import UTC, datetime, timedelta

from wloop.api import Unit
from wloop.store.clock import SkippingClock
from wloop_plugin_slack.directory import Conversation
from wloop_plugin_slack.messages import said
from wloop_plugin_slack.standin._calls import Call

TS = "1790000000.000100"


def ago(**time):
    return datetime.now(UTC) - timedelta(**time)


def board(wloop):
    return dict(wloop.sql("SELECT key, kind FROM wloop_units WHERE open AND tracked IS NOT NULL"))


def section(text):
    return {"type": "section", "text": {"type": "mrkdwn", "text": text}}


def test_a_mention_counts_wherever_an_app_puts_it():
    rich = {"type": "rich_text", "elements": [{"type": "user", "user_id": "U1"}]}
    for shape in (
        {"text": "New alert", "blocks": [section("<@U1> is on call")]},
        {"blocks": [rich]},
        {"attachments": [{"fallback": "Alert", "pretext": "<@U1>"}]},
        {"attachments": [{"fallback": "Alert", "text": "<@U1>"}]},
        {"attachments": [{"fallback": "Alert", "fields": [{"title": "Who", "value": "<@U1>"}]}]},
        {"attachments": [{"fallback": "[no preview available]", "blocks": [section("<@U1>")]}]},
    ):
        assert said({"ts": TS, "subtype": "bot_message", **shape}).mentions("U1"), shape


def test_what_both_the_text_and_the_blocks_say_is_said_once():
    typed = {"type": "rich_text", "elements": [{"type": "text", "text": "a < b"}]}

    assert said({"ts": TS, "text": "a &lt; b", "blocks": [typed]}).text == "a &lt; b"
    assert said({"ts": TS, "text": "a b", "blocks": [section("a\nb")]}).text == "a\nb"
    assert said({"ts": TS, "attachments": [{"fallback": "Alert"}]}).text == "[attached: Alert]"
    assert said({"ts": TS}).text == ""


def test_what_is_written_in_a_huddle_of_a_direct_conversation_is_found(wloop, slack, me, dana):
    huddle = slack.add_dm(me, dana).say(dana, "")
    shape = huddle.shape
    huddle.shape = lambda **how: shape(**how) | {"subtype": "huddle_thread", "user": "USLACKBOT"}
    wloop.run("sync", "slack", code=0)
    assert board(wloop) == {}

    huddle.reply(dana, "Can you send me that link?")
    wloop.run("sync", "slack", code=0)

    assert board(wloop) == {huddle.key: "asked"}


def test_history_may_be_paged_from_its_old_end(wloop, slack, me, dana, monkeypatch):
    def page(call, found, page=Call.page):
        forwards = "oldest" in call.arguments and "latest" not in call.arguments
        some, more = page(call, found[::-1] if forwards else found)
        return some[::-1] if forwards else some, more

    monkeypatch.setattr(Call, "page", page)
    dm = slack.add_dm(me, dana)
    first, *_ = [dm.say(dana, f"part {number}", event=False) for number in range(210)]

    with wloop.engine() as engine:
        assert engine.providers.read(Unit("slack", first.key)).facts.messages == 210


def test_a_later_stretch_moves_the_basis_once(wloop, slack, me, dana):
    dm = slack.add_dm(me, dana)
    unit = Unit("slack", dm.say(dana, "Can you restart it?", at=ago(hours=15)).key)
    with wloop.engine() as engine:
        bases = [engine.providers.read(unit).basis]
        for text in ("Never mind, do not", "Lunch?"):
            dm.say(dana, text)
            bases.append(engine.providers.read(unit).basis)

    assert bases[0] != bases[1] == bases[2]


def test_a_direct_conversation_is_private_however_a_search_describes_it():
    found = Conversation.of({"id": "D024", "name": "U02", "is_private": False, "is_mpim": False})

    assert (found.kind, found.public) == ("dm", False)


def test_a_stretch_too_large_for_the_rate_limit_holds_up_no_other(wloop, slack, me, dana, eng):
    ask, dm = eng.say(dana, f"<@{me.id}> look", at=ago(hours=1)), slack.add_dm(me, dana)
    for number in range(55):
        dm.say(dana, f"topic {number}", event=False).reply(dana, "More", event=False)

    with wloop.engine(clock := SkippingClock()) as engine:
        for _ in range(2):
            clock.skipped += timedelta(minutes=2)
            slack.heal()
            synced = engine.syncer.sync("slack")

    assert board(wloop) == {ask.key: "asked"}
    assert f"{dm.messages[0].key}: it takes more calls" in synced.error


def test_a_bots_token_neither_syncs_nor_reads(wloop, slack, eng, dana):
    ask = eng.say(dana, "Anyone?")
    wloop.env["SLACK_TOKEN"] = slack.add_user("helper", bot=True).token

    for command in (["sync", "slack"], ["why", ask.key]):
        assert "that is a bot's token" in wloop.run(*command).line

    assert {request.method for request in slack.requests} == {"auth.test"}
