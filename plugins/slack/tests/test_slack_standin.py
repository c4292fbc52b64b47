"""The stand-in is as strict as the tests that rely on it assume, seen through Slack's own SDK."""

import queue
import time
from datetime import UTC, datetime

import pytest
from slack_sdk import WebClient
from slack_sdk.socket_mode import SocketModeClient
from slack_sdk.socket_mode.response import SocketModeResponse

from wloop.api import Refused, Throttled
from wloop_plugin_slack.client import Client


@pytest.fixture
def client(standin, me):
    return Client(standin.api_url, me.token, lambda: datetime.now(UTC))


def test_lists_are_paged_and_bounded_and_metadata_has_to_be_asked_for(client, eng, dana):
    root = eng.say(dana, "Root", metadata={"event_type": "x", "event_payload": {"a": 1}})
    replies = [root.reply(dana, str(number)) for number in range(250)]

    def read(method, **more):
        return list(client.pages(f"conversations.{method}", "messages", channel=eng.id, **more))

    (top,) = read("history")
    assert (top["latest_reply"], top["metadata"]) == (replies[-1].ts, {"event_type": "x"})
    assert read("history", include_all_metadata=True)[0]["metadata"] == root.metadata
    assert len(read("replies", ts=root.ts)) == 252
    assert [it["text"] for it in read("replies", ts=root.ts, oldest=replies[-2].ts)] == [
        "Root",
        "249",
    ]


def test_what_slack_refuses_is_refused(standin, client, me, dana, eng):
    theirs, secret = eng.say(dana, "Mine"), standin.add_channel("secret", dana, private=True)
    me.scopes.remove("users:read")

    for method, arguments, error in [
        ("chat.update", {"channel": eng.id, "ts": theirs.ts, "text": "x"}, "cant_update_message"),
        ("chat.postMessage", {"channel": eng.id, "markdown": "x"}, "invalid_arguments"),
        ("conversations.history", {"channel": secret.id}, "channel_not_found"),
        ("users.info", {"user": dana.id}, "missing_scope; give the app users:read"),
        ("apps.connections.open", {}, "not_allowed_token_type"),
        ("chat.scheduleMessage", {}, "unknown_method"),
    ]:
        with pytest.raises(Refused, match=error):
            client.call(method, **arguments)
    assert standin.writes == []


@pytest.mark.parametrize("answer", [502, None])
def test_the_client_tries_once_and_keeps_to_a_rate_limit(standin, client, eng, answer):
    standin.fail("chat.postMessage", answer, stored=True)
    standin.limit("auth.test", 1)

    with pytest.raises(Refused) as unclear:
        client.call("chat.postMessage", channel=eng.id, text="Once")
    client.call("auth.test")
    for _ in range(2):
        with pytest.raises(Throttled):
            client.call("auth.test")

    assert (unclear.value.code, len(standin.writes), len(standin.requests)) == ("unreachable", 1, 3)


def test_slacks_own_socket_client_gets_events_and_its_acks_count(standin, eng, dana):
    heard = queue.Queue()
    socket = SocketModeClient(standin.app_token, web_client=WebClient(base_url=standin.api_url))
    socket.socket_mode_request_listeners.append(lambda _, request: heard.put(request))
    socket.connect()
    while not standin.sockets:
        time.sleep(0.01)

    message = eng.say(dana, "Hello")

    request = heard.get(timeout=60)
    assert (request.payload["event"]["ts"], len(standin.unacked)) == (message.ts, 1)
    socket.send_socket_mode_response(SocketModeResponse(request.envelope_id))
    while standin.unacked:
        time.sleep(0.01)
    socket.close()
