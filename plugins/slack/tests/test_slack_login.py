"""`wloop slack`, with a keyring of the tests' own."""

import json
import sys
from urllib.parse import parse_qs, urlsplit

import pytest
from keyring.backends import fail, null

from tests.support.keyrings import Memory
from wloop_plugin_slack import commands
from wloop_plugin_slack.connection import Slack


@pytest.fixture(autouse=True)
def ring(monkeypatch, wloop, slack):
    monkeypatch.setattr("keyring.core._keyring_backend", ring := Memory())
    del wloop.env["SLACK_TOKEN"]
    return ring


def checks(wloop):
    with wloop.engine() as engine:
        return Slack(engine.host_of("slack")).diagnose()


def stored(wloop):
    return b"".join(path.read_bytes() for path in wloop.root.rglob("*") if path.is_file())


def test_login_status_and_logout(wloop, slack, ring, me, dana, eng):
    slack.add_dm(me, dana)
    slack.add_channel("theirs", dana)

    said = wloop.run("slack", "login", stdin=f"\ufeff{slack.app_token}\r\n{me.token}\r\n", code=0)

    assert said.out == "Logged in as @pat in Acme, with Socket Mode.\n"
    assert sorted(ring.kept.values()) == [slack.app_token, me.token]
    assert wloop.run("slack", "status", code=0).out.splitlines() == [
        "Posts as:     @pat in Acme (https://acme.slack.com/)",
        "Token:        from the keyring",
        "Channels:     #eng",
        "DMs:          1",
        "Socket Mode:  set up, with the app token from the keyring",
    ]
    assert [(it.detail, it.fix) for it in checks(wloop)] == [("@pat in Acme, with Socket Mode", "")]
    assert me.token.encode() not in stored(wloop)

    ring.locked = True
    line = wloop.run("slack", "status").line
    assert "unlock it" in line
    assert me.token not in line
    wloop.env |= {"SLACK_TOKEN": dana.token, "SLACK_APP_TOKEN": "xapp-revoked"}
    status = wloop.json("slack", "status")
    assert (status["user"], status["token_source"]) == ("dana", "environment")
    assert "invalid_auth" in status["socket_mode"]["problem"]

    ring.locked = False
    assert wloop.json("slack", "logout") == {"removed": ["SLACK_TOKEN", "SLACK_APP_TOKEN"]}
    assert ring.kept == {}


def test_on_a_terminal_it_shows_the_way_and_asks_without_echo(wloop, monkeypatch, ring, me):
    typed = iter([me.token, ""])

    def getpass(_):
        return next(typed)

    monkeypatch.setattr(commands, "getpass", getpass)
    monkeypatch.setattr(commands, "_typing", lambda: True)

    said = wloop.run("slack", "login", "--json", code=0)

    assert json.loads(said.out)["kept"] == ["SLACK_TOKEN"]
    (link,) = [word for word in said.err.split() if word.startswith("https://")]
    manifest = json.loads(wloop.run("slack", "manifest", code=0).out)
    assert json.loads(parse_qs(urlsplit(link).query)["manifest_json"][0]) == manifest
    assert wloop.json("slack", "manifest") == {"manifest": manifest, "link": link}
    assert manifest["oauth_config"]["scopes"].keys() == {"user"}


def test_what_login_refuses_is_neither_kept_nor_printed(wloop, slack, ring, monkeypatch, me, dana):
    dana.scopes = [each for each in dana.scopes if each not in ("chat:write", "search:read")]

    for arguments, given, why in [
        ([], slack.add_user("helper", bot=True).token, "a bot's token"),
        ([], dana.token, "lacks chat:write, search:read"),
        ([], f"{me.token} xapp-revoked", "the app token does not work"),
        ([], "xoxp-café", "not ASCII"),
        ([], "ghp_of_another_kind", "give one xoxp- token"),
        ([me.token], "", "other users can see arguments"),
    ]:
        line = wloop.run("slack", "login", *arguments, stdin=given).line
        assert why in line
        assert not any(secret in line for secret in [*arguments, *given.split()])
    for backend in (fail, null):
        monkeypatch.setattr("keyring.core._keyring_backend", backend.Keyring())
        assert "set SLACK_TOKEN" in wloop.run("slack", "login", stdin=me.token).line

    assert ring.kept == {}
    assert me.token.encode() not in stored(wloop)
    wloop.env["SLACK_TOKEN"] = f"{me.token}\nmore"
    assert me.token not in wloop.run("slack", "status").line


def test_without_a_login_for_this_address_nothing_is_touched(wloop, slack, monkeypatch, me):
    wloop.run("slack", "login", stdin=me.token, code=0)
    wloop.configure({"plugins.slack.api_url": f"{slack.api_url}other/"})
    slack.requests.clear()
    # An import of it now fails.
    monkeypatch.setitem(sys.modules, "keyring", None)

    assert checks(wloop) == []
    assert "Slack is not set up" in wloop.run("slack", "status").line
    assert wloop.json("slack", "logout") == {"removed": []}
    assert slack.requests == []
