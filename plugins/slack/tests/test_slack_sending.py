"""Messages, reactions and edits reach Slack once, and only where they may."""

import json
from datetime import UTC, datetime, timedelta

import pytest

from wloop.api import Post, Refused, Rejected
from wloop_plugin_slack.connection import Slack
from wloop_plugin_slack.double import double
from wloop_plugin_slack.payloads import Edit, Message, Reaction

INTENT = """
label = "Say"
summary = "Say something"
provider = "slack"
templates = "jinja"
workspace = "linked_else_main"
session = { strategy = "new", title = "say" }
headline.new = [{ line = "Say something" }]
"""


@pytest.fixture
def root(eng, dana):
    return eng.say(dana, "Can you look?")


@pytest.fixture
def connection(wloop, slack):
    with wloop.engine() as engine:
        yield Slack(engine.host_of("slack"))


def post_on(message, payload=None, receipt="a"):
    payload = payload or Message(text="On it")
    delivery = type(payload).__name__.lower()
    return Post(key=message.key, delivery=delivery, payload=payload, receipt=receipt * 32)


def test_from_proposal_to_post_to_edit(wloop, slack, me, dana, eng, root):
    def turn(*proposals):
        wloop.agent("report(said=[propose(*each) for each in ALL]); end()", ALL=proposals)
        wloop.run("say", root.url, code=0)
        return [each.get("refused") or each["id"] for each in wloop.seen()["said"]]

    wloop.write("profile/intents/say/intent.toml", INTENT)
    wloop.write("profile/intents/say/instructions.md.j2", "Say something.")
    elsewhere = eng.say(dana, "Another matter")
    long, astray, theirs, draft = turn(
        ({"text": "<" * 800}, "message"),
        ({"message": elsewhere.ts, "emoji": "eyes"}, "reaction"),
        ({"message": root.ts, "text": "Mine now"}, "edit"),
        ({"text": "**hi** [a](https://x.test) @here"}, "message"),
    )
    assert "3,200 characters" in long
    assert "this thread has no message" in astray
    assert "not a post of wloop's" in theirs
    reworded = wloop.run("outbox", "edit", draft, "--part", "text", "--text", "&" * 700)
    assert "3,500 characters" in reworded.line
    assert slack.writes == []

    slack.fail("chat.postMessage", None, stored=True)
    said = wloop.run("outbox", "approve", draft, "--yes", code=0)

    (posted,), (write,) = root.replies, slack.writes
    assert (posted.user, posted.text) == (me, "*hi* <https://x.test|a> @here")
    assert posted.url in said.out + said.err
    assert posted.blocks[0]["text"] == {"type": "mrkdwn", "text": posted.text, "verbatim": True}
    quiet = ("parse", "link_names", "unfurl_links", "unfurl_media")
    assert [write.arguments[name] for name in quiet] == ["none", "0", "0", "0"]

    wloop.write("profile/gates.toml", 'approval.mode = "send"')
    pings, linked, _ = turn(
        ({"message": posted.ts, "text": f"<@{dana.id}>"}, "edit"),
        ({"message": posted.ts, "text": "[a](https://other.test)"}, "edit"),
        ({"message": posted.ts, "text": "*Done*"}, "edit"),
    )
    assert f"an edit cannot add <@{dana.id}>" in pings
    assert wloop.state(linked) == "held"
    assert (posted.text, len(slack.writes)) == ("_Done_", 2)


def test_only_a_certain_no_is_a_rejection(slack, connection, root):
    def rejected(method, answer):
        slack.fail(method, answer)
        with pytest.raises(Refused) as failure:
            connection.publish(post_on(root))
        return isinstance(failure.value, Rejected)

    assert rejected("auth.test", 502)
    assert rejected("conversations.replies", None)
    for answer in (None, 500, 503, "internal_error", "fatal_error", "request_timeout"):
        assert not rejected("chat.postMessage", answer), answer
    for answer in ("is_archived", "invalid_auth", 429):
        assert rejected("chat.postMessage", answer), answer
    assert sum(each.method == "chat.postMessage" for each in slack.requests) == 9


@pytest.mark.parametrize("lost", ["metadata", "blocks"])
def test_either_receipt_is_found_but_only_in_the_persons_message(
    slack, connection, dana, root, lost
):
    post = post_on(root)
    slack.fail("chat.postMessage", 502)
    with pytest.raises(Refused):
        connection.publish(post)
    copied = {
        name: json.loads(slack.requests[-1].arguments[name]) for name in ("metadata", "blocks")
    }
    for _ in range(210):
        root.reply(dana, "On it", **copied)
    assert connection.verify(post) is None

    slack.fail("chat.postMessage", "internal_error", stored=True)
    with pytest.raises(Refused):
        connection.publish(post)
    mine = root.replies[-1]
    setattr(mine, lost, None)
    mine.edit("In my own words")
    slack.fail("conversations.replies", 503)
    with pytest.raises(Refused):
        connection.verify(post)

    assert connection.verify(post).url == mine.url
    assert list(connection.host.documents("posts/")) == [f"posts/{root.key}/{mine.ts}"]
    with pytest.raises(Rejected, match="changed or deleted in Slack"):
        connection.publish(post_on(root, Edit(message=mine.ts, text="Done"), "b"))
    mine.delete()
    assert connection.verify(post).id == mine.ts


def test_once_slack_refuses_metadata_posts_go_without(slack, connection, root):
    slack.fail("chat.postMessage", "metadata_must_be_sent_from_app")
    with pytest.raises(Rejected, match="a retry goes without"):
        connection.publish(post_on(root))

    connection.publish(post_on(root))

    (posted,) = root.replies
    assert (posted.metadata, posted.blocks[0]["block_id"]) == (None, f"wloop_post:{'a' * 32}")


def test_a_reaction_is_known_by_its_effect(slack, connection, me, dana, eng, root):
    post = post_on(root, Reaction(message=root.ts, emoji="eyes"))
    root.react(dana, "eyes")
    assert connection.verify(post) is None

    assert connection.publish(post) == connection.publish(post) == connection.verify(post)

    assert root.reactions == {"eyes": [dana.id, me.id]}
    with pytest.raises(Rejected, match="has no message"):
        connection.publish(post_on(root, Reaction(message=eng.say(dana, "x").ts, emoji="eyes")))


def test_an_edit_replaces_only_what_wloop_wrote_and_its_approver_saw(slack, connection, me, root):
    def edit(message, receipt, was="On it"):
        return post_on(root, Edit(message=message.ts, text=f"Done {receipt}", was=was), receipt)

    connection.publish(post_on(root))
    ours, by_hand = root.replies[0], root.reply(me, "On it")
    with pytest.raises(Rejected, match="not a post of wloop's"):
        connection.publish(edit(by_hand, "b"))
    assert connection.verify(edit(ours, "b")) is None
    slack.fail("chat.update", None, stored=True)
    with pytest.raises(Refused):
        connection.publish(edit(ours, "b"))
    assert connection.verify(edit(ours, "b")) == connection.verify(post_on(root))

    with pytest.raises(Rejected, match="edited after this was proposed"):
        connection.publish(edit(ours, "c"))
    ours.edit("In my own words")
    with pytest.raises(Rejected, match="changed or deleted in Slack"):
        connection.publish(edit(ours, "c", was="Done b"))
    assert (ours.text, by_hand.text, len(slack.writes)) == ("In my own words", "On it", 2)


def test_in_a_direct_conversation_it_replies_where_the_person_would(slack, connection, me, dana):
    def place(first, receipt):
        slack.fail("chat.postMessage", None, stored=True)
        with pytest.raises(Refused):
            connection.publish(post := post_on(first, receipt=receipt))
        assert connection.verify(post).url == dm.messages[-1].url
        return dm.messages[-1].parent

    dm = slack.add_dm(me, dana)
    old = dm.say(dana, "Lunch?", at=datetime.now(UTC) - timedelta(days=2))
    first, second = dm.say(dana, "Hello"), dm.say(dana, "Is it out?")

    assert place(first, "a") is None
    second.reply(dana, "The release, I mean")
    assert place(first, "b") is second
    assert place(old, "c") is old
    connection.publish(post_on(first, Reaction(message=second.ts, emoji="eyes")))
    with pytest.raises(Rejected, match="has no message"):
        connection.publish(post_on(old, Reaction(message=second.ts, emoji="+1")))


def test_the_double_loses_the_answer_to_each_kind_of_write(wloop, tmp_path):
    with double(tmp_path) as it:
        wloop.configure({f"plugins.slack.{name}": value for name, value in it.settings.items()})
        wloop.env |= it.secrets
        with wloop.engine() as engine:
            connection = Slack(engine.host_of("slack"))
            for delivery, payload in it.payloads:
                post = Post(key=it.key, delivery=delivery, payload=payload, receipt="a" * 32)
                it.lose_answer()
                with pytest.raises(Refused, match="did not answer"):
                    connection.publish(post)
                assert connection.verify(post)
        assert it.writes() == 2
