"""Markdown becomes mrkdwn, and nothing in it can ping a channel."""

import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from wloop.api import Refused
from wloop_plugin_slack.mrkdwn import convert
from wloop_plugin_slack.payloads import Edit, Message

TS = "1790000000.000100"
TEXT = r"(?:[^<>&]|&(?:amp|lt|gt);)"
ALLOWED = re.compile(rf"(?:{TEXT}|<@[UW][A-Z0-9]+>|<(?i:https?://|mailto:){TEXT}*>)*")
PIECES = [
    *"<>&!@#|*_~`\\[]() \n\ta",
    *("<!channel>", "<!subteam^S1>", "<@U1>", "<@S1>", "&lt;", "&#60;", "%3C", "```", "\n\n"),
    *("https://x.test/", "](", "![", "](https://x.test)", "](<!here>)", "mailto:", "- ", "> "),
]


@pytest.mark.parametrize(
    ("markdown", "mrkdwn"),
    [
        (
            "**hi** [a](https://x.test) a<b <!channel>",
            "*hi* <https://x.test|a> a&lt;b &lt;!channel&gt;",
        ),
        ("`**a** <@U1>` *b* ~~c~~", "`**a** &lt;@U1&gt;` _b_ ~c~"),
        ("```py\n**a** && [b](c)\n\n  d\n```", "```\n**a** &amp;&amp; [b](c)\n\n  d\n```"),
        ("<@U1> <@U1|x> <@S1> <#C1>", "<@U1> &lt;@U1|x&gt; &lt;@S1&gt; &lt;#C1&gt;"),
        ("# A **b**\nc\nd\n\n> e\n> > f", "*A b*\n\nc\nd\n\n&gt; e\n&gt; f"),
        ("3. a\n   - b\n     c\n4.\n5. d", "3. a\n    • b\n        c\n4.\n5. d"),
        (
            "(See https://x.test/__init__.py?a=1&b_(c).)",
            "(See <https://x.test/__init__.py?a=1&amp;b_(c)>.)",
        ),
        ("[<@U1> **b**](https://x.test/a|b)", "<https://x.test/a%7Cb|&lt;@U1&gt; b>"),
        ("[https://a.test](https://b.test)", "<https://b.test|https://a.test>"),
        ("[a](!channel) ![b](https://x.test/b.png)", "a (!channel) <https://x.test/b.png|b>"),
        ("[todo]: later\n&#x202e;", "[todo]: later\n&amp;#x202e;"),
    ],
)
def test_conversion(markdown, mrkdwn):
    assert convert(markdown).text == mrkdwn


@settings(max_examples=500)
@given(st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=25).map("".join))
def test_only_links_and_people_are_left_unescaped(markdown):
    made = convert(markdown)

    assert "<!" not in made.text
    assert ALLOWED.fullmatch(made.text)
    assert re.findall("<@.*?>", made.text) == made.mentions
    assert all(mention in markdown for mention in made.mentions)
    assert made.text.count("<") == len(made.mentions) + len(made.links)


def test_the_approver_sees_where_a_link_leads():
    _, links = Message(text="[https://bank.test](https://&#x65;vil.test/a)").parts()

    assert (links.text, links.field) == ("https://evil.test/a", ())


@pytest.mark.parametrize(
    ("text", "why"),
    [("x" * 40_000, "40,000"), ("&" * 601, "3,005"), ("#", "only markup"), (">" * 50, "nested")],
    ids=["long", "long once escaped", "empty", "deep"],
)
def test_what_slack_would_not_take_whole_is_refused_but_opens_if_stored(text, why):
    stored = Message.model_validate({"text": text})

    assert stored.parts()[0].text == text
    with pytest.raises(Refused, match=why):
        stored.check()


def test_an_edit_that_adds_a_link_needs_a_person():
    was = convert("[a](https://x.test/?a&b)").text

    assert not Edit(message=TS, text="See https://x.test/?a&b", was=was).needs_person()
    assert Edit(message=TS, text="[a](https://x.test/?a)", was=was).needs_person()
