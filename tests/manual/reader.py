"""Goes through a page as its reader would: saves each file, and runs each command."""

import json
import re
import textwrap
from contextlib import chdir
from dataclasses import replace

import httpx
import tomlkit
import yaml

from tests.manual import shell
from tests.manual.blocks import ROOT
from tests.manual.comparing import assert_printed
from tests.manual.outputs import PRINTERS
from wloop.profile.home import Home
from wloop.services import checkup
from wloop.services.declared import Declared
from wloop.services.loops import define
from wloop.turns.tools.records import parse_record, record_model

WHOLES = {
    "an intent": (
        "profile/intents/part/intent.toml",
        'label = "A"\nsummary = "A"\nworkspace = "review"\nheadline.new = [{ line = "A" }]\n'
        'session = { strategy = "new", title = "a" }',
    ),
    "an automation": ("profile/automations/part.toml", 'prompt = "A"'),
}


def post_review(api_url, token, _pull_url):
    """The stand-ins' examples call this and `answer`, as the code under test."""
    url, review = f"{api_url}/repos/acme/api/pulls/1/reviews", {"event": "COMMENT", "body": "A"}
    httpx.post(url, json=review, headers={"Authorization": f"Bearer {token}"}, trust_env=False)


def answer(api_url, token, permalink):
    channel, seconds, part = re.search(r"/archives/(\w+)/p(\d+)(\d{6})", permalink).groups()
    reply = {"channel": channel, "thread_ts": f"{seconds}.{part}", "text": "A"}
    url = f"{api_url.rstrip('/')}/chat.postMessage"
    httpx.post(url, json=reply, headers={"Authorization": f"Bearer {token}"}, trust_env=False)


class Reader:
    """It has a method for each kind of block."""

    def __init__(self, world):
        self.world, self.wloop, self._unchecked = world, world.wloop, {}

    def follow(self, blocks):
        for block in blocks:
            getattr(self, block.kind.replace(" ", "_"))(block)
            self.world.counts[block.kind] += 1
        self._check_files()

    def output(self, block):
        printers = PRINTERS.get(block.page.name, [])[self.world.counts["output"] :]
        assert printers, f"{block} is output that nothing in tests/manual/outputs.py prints"
        self._furnish(block)
        assert_printed(block.text, printers[0](self.world))

    def drawing(self, block):
        assert not re.match(r"\$ |wloop ", block.text), f"{block} is a command, and no drawing"

    def shell(self, block):
        self._furnish(block)
        shell.run(self.world, block)

    def not_run(self, block):
        shell.read(self.world, block)

    def python(self, block):
        self._furnish(block)
        names = {"tmp_path": self.wloop.root / "new", "post_review": post_review, "answer": answer}
        with self.wloop._environment(), chdir(self.world.project):
            exec(compile(block.text, str(block), "exec"), names)

    def sql(self, block):
        """The tests' server has a role `wloop` already, so here it has another name."""
        server = self.world.fixture("postgres")
        for statement in filter(str.strip, block.text.replace("wloop", "manual").split(";")):
            server.sql(statement)

    def config(self, block):
        """It names agents and hosts that are not here, so it is kept apart from the world's."""
        problems = self._problems(config=self.wloop.write("example.toml", block.text))
        assert not problems, f"{block}: {problems}"

    def file(self, block, name="", text=""):
        name = name or block.about
        if name in self._unchecked:
            self._check_files()
        path = self.wloop.write(name, text or block.text)
        for other in re.findall(r'"([\w-]+\.md)"', block.text):
            path.with_name(other).write_text("Words.")
        if name == "loop.toml":
            define(path, {}, "person:tester")
        else:
            assert name.startswith("profile/"), f"{block}: nothing loads {name}"
            self._unchecked[name] = block

    def part_of(self, block):
        name, rest = WHOLES[block.about]
        if block.about == "an intent":
            self.wloop.write("profile/intents/part/instructions.md.j2", "A")
        self.file(block, name, tomlkit.dumps({**tomlkit.loads(rest), **tomlkit.loads(block.text)}))

    def excerpt(self, block):
        source = (block.page.parent / block.about).read_text()
        assert any(textwrap.indent(block.text, " " * it) in source for it in (0, 4, 8)), block

    def tested_by(self, block):
        path, _, test = block.about.partition("::")
        source = (ROOT / path).read_text()
        assert f"def {test}(" in source, block
        assert block.page.name in source, block

    def record(self, block):
        parse_record(record_model(None, {}, ledger=True), None, json.loads(block.text))

    def action(self, block):
        (step,) = yaml.safe_load(block.text)
        declared = yaml.safe_load((ROOT / "action.yml").read_text())["inputs"]
        assert step["with"].keys() <= declared.keys(), block

    def _furnish(self, block):
        self._check_files()
        if not self.world.project:
            self.world.furnish(block.page)

    def _check_files(self):
        if self._unchecked:
            problems = self._problems()
            assert not problems, f"{', '.join(map(str, self._unchecked.values()))}: {problems}"
            self._unchecked.clear()

    def _problems(self, **places):
        with self.wloop._environment():
            declared = Declared(replace(Home.find(), **places))
            return list(map(str, [*checkup.all_problems(declared), *checkup.warnings(declared)]))
