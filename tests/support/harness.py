"""A person with an empty home, and the wloop command."""

import io
import json
import os
import shutil
import sqlite3
import subprocess
import sys
import textwrap
from contextlib import closing, contextmanager, redirect_stderr, redirect_stdout
from dataclasses import dataclass
from datetime import timedelta
from pathlib import Path
from unittest import mock

from wloop.cli import entry
from wloop.services.engine import Engine
from wloop.store.clock import Clock

PRELUDE = Path(__file__).with_name("agent_prelude.py").read_text()


@dataclass
class Result:
    code: int
    out: str
    err: str

    @property
    def line(self):
        """The one line that a refusal prints."""
        assert self.code == 1, self
        assert self.out == ""
        (line,) = self.err.splitlines()
        return line


class SkippingClock(Clock):
    """Real time, but a sleep is over at once."""

    def __init__(self, on_sleep=lambda: None):
        self.skipped = timedelta()
        self._on_sleep = on_sleep

    def now(self):
        return super().now() + self.skipped

    def sleep(self, seconds):
        self.skipped += timedelta(seconds=seconds)
        self._on_sleep()


class Wloop:
    def __init__(self, root):
        self.root = root
        self.user = root / "user"
        self.home = root / "home"
        self.user.mkdir()
        self.home.mkdir()
        self.settings = {}
        programs = [
            Path(found).parent for name in ("git", "bwrap") if (found := shutil.which(name))
        ]
        self.env = {
            "HOME": str(self.user),
            "WLOOP_HOME": str(self.home),
            "PATH": os.pathsep.join(map(str, [*programs, "/usr/bin", "/bin"])),
            "LANG": "C.UTF-8",
            "USER": "tester",
        }

    def configure(self, settings):
        """Add dotted keys to config.toml."""
        self.settings |= settings
        lines = [f"{key} = {json.dumps(value)}\n" for key, value in self.settings.items()]
        (self.home / "config.toml").write_text("".join(lines))

    def write(self, name, text):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text if isinstance(text, bytes) else textwrap.dedent(text).encode())
        return path

    def agent(self, script, **values):
        """Make a Python script the agent. It can use agent_prelude.py, and `values` by name."""
        path = self.root / "agent.py"
        given = "".join(f"{name} = {value!r}\n" for name, value in values.items())
        path.write_text(PRELUDE + given + textwrap.dedent(script))
        command = [sys.executable, "-I", "-S", str(path)]
        self.configure(
            {"agent": "script", "agents.script.driver": "command", "agents.script.command": command}
        )

    def only_programs(self, *names):
        """Leave nothing else on the PATH."""
        directory = self.root / "bin"
        directory.mkdir()
        for name in names:
            (directory / name).symlink_to(shutil.which(name))
        self.env["PATH"] = str(directory)
        return directory

    def run(self, *args, stdin="", code=None):
        """Run a command in this process, which spares the second that imports take."""
        out, err, status = io.StringIO(), io.StringIO(), 0
        with (
            mock.patch.dict(os.environ, self.env, clear=True),
            mock.patch.object(sys, "stdin", io.TextIOWrapper(io.BytesIO(stdin.encode()))),
            redirect_stdout(out),
            redirect_stderr(err),
        ):
            try:
                entry.run([str(arg) for arg in args])
            except SystemExit as stop:
                status = int(stop.code or 0)
        result = Result(status, out.getvalue(), err.getvalue())
        assert code in (None, result.code), result
        return result

    def json(self, *args, code=0):
        return json.loads(self.run(*args, "--json", code=code).out)

    def start(self, *args, through=("-m", "wloop")):
        """Run a command as a process of its own."""
        return subprocess.Popen(
            [sys.executable, *through, *args],
            env=self.env,
            cwd=self.user,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
        )

    def process(self, *args, **options):
        process = self.start(*args, **options)
        out, err = process.communicate()
        return Result(process.returncode, out, err)

    @contextmanager
    def engine(self, clock=None):
        with mock.patch.dict(os.environ, self.env, clear=True), Engine(clock=clock) as engine:
            yield engine

    def retry_later(self, draft_id, clock=None):
        """`outbox retry`, with its wait for an earlier attempt skipped."""
        with self.engine(clock or SkippingClock()) as engine:
            return engine.outbox.retry(
                engine.drafts.get(draft_id), "person:tester", tell=lambda _: None
            )

    def sql(self, statement):
        with closing(sqlite3.connect(self.home / "state/wloop.db")) as connection, connection:
            return connection.execute(statement).fetchall()

    def state(self, draft_id):
        return self.json("outbox", "show", draft_id)["state"]

    def seen(self):
        """What the latest turn's script passed to `report`."""
        turn = self.json("turn", "show")
        texts = [entry["text"] for entry in turn["transcript"]]
        reports = [json.loads(text[7:]) for text in texts if text.startswith("REPORT ")]
        assert reports, texts
        return {key: value for report in reports for key, value in report.items()}
