"""The sample world in which a page's examples run, and what single pages add to it."""

import json
import re
from collections import Counter
from contextlib import ExitStack
from unittest import mock

from tests.support.daemon import Daemon
from tests.support.keyrings import Memory
from tests.support.pulls import BASE, CHANGE, REVIEW
from tests.support.serving import Served
from tests.support.spaces import git
from wloop_plugin_github.standin import StandIn
from wloop_plugin_slack.standin import StandIn as Slack

AGENT = """
open("mended", "a").write("once more\\n") if "Review" not in PROMPT[:300] else propose(REVIEW)
end(output={"verdict": "ship"}) if "safe to release" in PROMPT else end()
"""
STAYING = ("serve", "worker", "tui", "demo", "open")
"""These hold a terminal, a browser or a port, and have tests of their own."""


class World(ExitStack):
    def __init__(self, wloop, fixture=None):
        super().__init__()
        self.fixture = fixture
        self.wloop, self.counts, self.project = wloop, Counter(), None
        self.server, self.addresses = "nowhere", set()
        self.texts = {}
        """What stands in a block for an address."""
        self.names = {}
        """For each word that stands for an id, how to find it when it is used."""

    def furnish(self, page):
        wloop = self.wloop
        self.github = github = self.enter_context(StandIn(wloop.root / "github"))
        wloop.agent(AGENT, REVIEW=REVIEW)
        urls = {"plugins.github.api_url": github.api_url, "plugins.github.git_url": github.git_url}
        wloop.configure({"sandbox.mode": "off", **urls})
        wloop.env["GH_TOKEN"] = github.add_user("me")
        github.add_user("dana")
        self.repo = github.add_repo("acme/api", BASE, private=False)
        pull = self.repo.open_pull(CHANGE, number=7, author="me", title="Retry failed uploads")
        pull.request_review("dana")
        self.place(r"https://github.com/(acme/api|OWNER/REPO)/pull/7", pull.url)
        self.project = wloop.user / "api"
        git(wloop.user, "clone", "-q", f"{github.git_url}/acme/api.git")
        git(self.project, "config", "user.name", "Me")
        git(self.project, "config", "user.email", "me@example.com")
        tests = wloop.write("bin/pytest", "#!/bin/sh\ntest -e mended\n")
        tests.chmod(0o755)
        wloop.env["PATH"] = f"{tests.parent}:{wloop.env['PATH']}"
        self.names |= dict.fromkeys(("TASK", "3fa85f"), self.first("task", "list"))
        self.names |= {"3f9c": self.first("turn", "list"), "ID": self.first("loop", "list")}
        STAGES.get(page.name, lambda _: None)(self)

    def first(self, *command):
        return lambda: self.wloop.json(*command)[0]["id"]

    def place(self, written, address):
        self.texts[written] = address
        self.addresses.add(re.match(r"\w+://[^/]*", address)[0])

    def localised(self, text):
        for written, address in self.texts.items():
            text = re.sub(written, address, text)
        return text

    def real(self, word):
        return self.names[word]() if word in self.names else word

    def stays(self, words):
        return words[0] in STAYING

    def after(self, words):
        """What the page then tells its reader to do by hand."""
        if words[:2] == ["store", "copy"]:
            self.wloop.configure({"database_url": words[2]})


def _served(world):
    world.served = served = world.enter_context(Served(world.wloop))
    world.wloop.configure({"public_url": served.url})
    world.server = served.url
    world.place("http://127.0.0.1:47800", served.url)


def _watches(world):
    world.repo.open_pull(CHANGE, number=412)
    _served(world)


def _slack(world):
    slack = world.enter_context(Slack())
    me, dana = slack.add_user("pat"), slack.add_user("dana")
    eng = slack.add_channel("eng", me, dana)
    ask, world.slack = eng.say(dana, f"<@{me.id}> does Friday work?"), (me, dana, eng)
    world.wloop.configure({"plugins.slack.api_url": slack.api_url})
    world.wloop.env["SLACK_TOKEN"] = me.token
    world.place(r"https://acme.slack.com/\S+", ask.url)
    return ask.url


def _login(world):
    """The token is piped in, where the reader would type it or have `pass` print it."""
    _slack(world)
    world.enter_context(mock.patch("keyring.core._keyring_backend", Memory()))
    token = world.wloop.env.pop("SLACK_TOKEN")
    world.texts[r"(pass show \S+ \| )?wloop slack login"] = f"echo {token} | wloop slack login"


def _menu_bar(world):
    world.texts["exec /path/to/wloop"] = "wloop"


def _items(world):
    wloop, thread = world.wloop, _slack(world)
    turn = wloop.json("instructions", "reply", thread)["id"]
    ask = {"op": "create", "fields": {"kind": "question", "summary": "Friday?"}}
    record = wloop.write("record", json.dumps({"state": "done", "summary": "A", "ledger": [ask]}))
    wloop.run("turn", "end", "--turn", turn, "--file", record, code=0)
    item = world.first("items")()
    world.names |= {"UNIT": lambda: thread, "ITEM": lambda: item}


def _own_agent(world):
    (world.wloop.user / ".codex").mkdir()
    (world.project / "record.json").write_text('{"state": "settled", "summary": "Nothing new."}')


def _planned(world):
    for _ in range(2):
        world.repo.open_pull(CHANGE, author="dana").request_review("me")
    world.wloop.configure({"plugins.github.trusted_authors": ["dana"]})
    world.wloop.run("sync", "github", code=0)
    world.names["ID"] = world.first("plan")


def _daemon(world):
    world.enter_context(Daemon(world.wloop))


def _database(world):
    world.place(r"postgresql://\S+", world.fixture("postgres").database())


STAGES = {
    "actions.md": _menu_bar,
    "api.md": _served,
    "items.md": _items,
    "operations.md": _database,
    "own-agent.md": _own_agent,
    "release-gates.md": _daemon,
    "slack.md": _slack,
    "slack-setup.md": _login,
    "watches.md": _watches,
    "webhooks.md": _served,
    "workflows.md": _planned,
}
