"""The plugin against emulate, a Slack that others wrote."""

import fcntl
import json
import platform
import socket
import subprocess
import sys
import time

import pytest

from wloop.api import Post
from wloop_plugin_slack.connection import Slack
from wloop_plugin_slack.manifest import SCOPES
from wloop_plugin_slack.payloads import Edit, Message, Reaction

# Its `latest` is an unrelated package, and this version does not start on Node 20.
EMULATE, NODE = "0.12.2", "24.16.0"
SEED = {
    "team": {"name": "Acme", "domain": "acme"},
    "users": [{"name": "pat"}],
    "channels": [{"name": "eng"}],
    "tokens": [{"token": "xoxp-pat", "user": "pat", "scopes": SCOPES}],
}


@pytest.fixture
def program(downloads):
    processor = "x64" if platform.machine() == "x86_64" else "arm64"
    system = "bin-darwin" if (sys.platform, processor) == ("darwin", "arm64") else sys.platform
    node, place = f"node-{system}-{processor}", downloads / f"emulate-{EMULATE}-node-{NODE}"
    with (downloads / "emulate.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (place / "installed").exists():
            install = ["npm", "install", "--ignore-scripts", "--no-audit", "--prefix", place]
            subprocess.run([*install, f"emulate@{EMULATE}", f"{node}@{NODE}"], check=True)
            (place / "installed").touch()
    modules = place / "node_modules"
    return [modules / node / "bin/node", modules / "emulate/dist/index.js"]


@pytest.fixture
def emulate(wloop, program, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (seed := tmp_path / "seed.json").write_text(json.dumps({"slack": SEED}))
    options = ["--service", "slack", "--host", "127.0.0.1", "--port", str(port), "--seed", seed]
    wloop.configure({"plugins.slack.api_url": f"http://127.0.0.1:{port}/api/"})
    wloop.env["SLACK_TOKEN"] = "xoxp-pat"
    home = {"HOME": str(tmp_path)}
    with subprocess.Popen([*program, "start", *options], cwd=tmp_path, env=home) as server:
        try:
            while not _listens(port):
                assert server.poll() is None
                time.sleep(0.05)
            yield
        finally:
            server.kill()


def _listens(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


@pytest.mark.needs("npm")
def test_read_post_verify_react_edit_and_status(wloop, emulate):
    status = wloop.json("slack", "status")
    assert (status["user"], status["team"]) == ("pat", "Acme")
    assert "users.conversations with status 404" in status["channels_problem"]

    with wloop.engine() as engine:
        slack = Slack(engine.host_of("slack"))
        channels = slack.directory.client.pages("conversations.list", "channels")
        (eng,) = [each["id"] for each in channels if each["name"] == "eng"]
        root = slack.directory.client.call("chat.postMessage", channel=eng, text="Can you look?")[
            "ts"
        ]
        key = f"{status['team_id']}/{eng}/{root}"

        def send(delivery, payload, receipt):
            post = Post(key=key, delivery=delivery, payload=payload, receipt=receipt * 32)
            assert slack.verify(post) is None
            posted = slack.publish(post)
            # With the documents out of the way, only emulate can tell that it arrived.
            wloop.sql("DELETE FROM wloop_documents WHERE key LIKE 'posts/%'")
            assert slack.verify(post) == posted
            return post, posted

        _, posted = send("message", Message(text="**On** it <!here>"), "a")
        send("edit", Edit(message=posted.id, text="Done", was="*On* it &lt;!here&gt;"), "b")
        post, reacted = send("reaction", Reaction(message=root, emoji="eyes"), "c")
        assert slack.publish(post) == reacted

        contents = slack.read(key).contents
        assert ("Can you look?" in contents, contents.count("Done")) == (True, 1)
        assert "here" not in contents
