import pytest
from pydantic import ValidationError

from wloop_plugin_slack.keys import parse_key
from wloop_plugin_slack.payloads import Edit, Message, Reaction
from wloop_plugin_slack.plugin import wloop_providers

TS = "1790000000.000100"


def test_a_key_has_one_spelling():
    assert parse_key(f"t01/c024/{TS}") == f"T01/C024/{TS}"


@pytest.mark.parametrize(
    "text", [f"C024/{TS}", f"T01/U024/{TS}", "T01/C024/1790000000", f"T01/C024/{TS}\n", "a/b#7"]
)
def test_what_is_no_key(text):
    assert parse_key(text) is None


def test_only_a_message_is_marked_as_posting():
    (slack,) = wloop_providers()

    marks = [(each.name, each.posts) for each in slack.deliveries]
    assert marks == [("message", True), ("reaction", False), ("edit", False)]


@pytest.mark.parametrize(
    "payload",
    [Message(text="Done."), Reaction(message=TS, emoji="+1"), Edit(message=TS, text="Done.")],
)
def test_a_person_sees_all_that_would_be_sent(payload):
    (part,) = payload.parts()

    assert all(value in part.text + part.label for value in payload.model_dump().values())
    assert getattr(payload, *part.field) == part.text


@pytest.mark.parametrize(
    ("model", "fields"),
    [
        (Message, {"text": " \n"}),
        (Message, {"text": "x" * 40_001}),
        (Message, {"text": "Done.", "channel": "C999"}),
        (Reaction, {"message": TS, "emoji": ":eyes:"}),
        (Edit, {"message": "latest", "text": "Done."}),
        (Edit, {"message": TS, "text": "x" * 4_001}),
    ],
)
def test_payloads_that_are_refused(model, fields):
    with pytest.raises(ValidationError):
        model(**fields)
