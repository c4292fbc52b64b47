"""The machines under test, their settings and their database."""

import sqlite3
import sys
from contextlib import closing, suppress
from pathlib import Path

from faults import schedule
from faults.machine import Machine

HERE = Path(__file__).parent
HOOKS = ("hook-a", "hook-b", "hook-c")
RULED_REPO, RULED_CHANNEL = "acme/ruled", "C0001"
RULES = {
    "review": f'pr.repo == "{RULED_REPO}"',
    "push": f'pr.repo == "{RULED_REPO}"',
    "reply": f'pr.repo == "{RULED_REPO}"',
    "message": f'slack.channel == "{RULED_CHANNEL}"',
}
RULE = "[[approval.rule]]\nwhen = 'draft.delivery == \"{}\" && {}'\nmode = 'send'\n"
HOOK = """
summary = "Take a delivery"
trigger = { webhook = true, per_minute = 10000 }
prompt = "Take the delivery."
daily_max = 10000
"""
WATCHED_AUTHOR = "regular"
WORKFLOW = f"""
summary = "Review what one author opens, unasked"
provider = "github"
when = 'pr.author == "{WATCHED_AUTHOR}"'
key = ["pr.head"]

[[gates.approval.rule]]
when = 'gate.kind == "plan"'
mode = "run"

[[step]]
use = "turn.start"
intent = "review"
"""
# Each would give a unit a second turn.
WORKFLOWS = ("review-first-round", "review-follow-up", "address", "slack-extract")


class Team:
    def __init__(self, disk, logs, postgres, pace):
        names = ["daemon", *(f"worker-{it + 1}" for it in range(pace.workers) if postgres)]
        self.disk, self.postgres, self._logs = disk, postgres, logs
        self.machines = [Machine(name, disk, logs) for name in names]
        self.daemon = self.machines[0]
        self.pace = pace
        self.lease = pace.lease if postgres else 60
        """Only a team can set it."""
        self.answers = []
        """What the API and the webhooks said when they failed."""

    def named(self, name):
        return next((it for it in self.machines if it.name == name), None)

    def configure(self, settings, tokens, stage, sweep):
        agent = [sys.executable, "-I", "-S", HERE / "agent.py", stage]
        settings = settings | {f"workflows.{name}.enabled": False for name in WORKFLOWS}
        settings |= {
            "agent": "script",
            "agents.script": {"driver": "command", "command": agent},
            "sandbox.mode": "off",
            "notifications.enabled": False,
            "sweep.fast": sweep,
            "turns.parallel": 4,
            "turns.per_day": 10000,
        }
        if self.postgres:
            settings |= {"database_url": self.postgres.database(), "team.lease": f"{self.lease}s"}
        for machine in self.machines:
            wloop = machine.wloop
            wloop.configure(settings)
            wloop.env |= {name: f"{token}.{machine.name}" for name, token in tokens.items()}
            wloop.write("profile/gates.toml", "".join(RULE.format(*it) for it in RULES.items()))
            wloop.write("profile/workflows/unasked/workflow.toml", WORKFLOW)
            wloop.write(f"profile/automations/{schedule.NAME}.toml", schedule.FILE)
            for name in HOOKS:
                wloop.write(f"profile/automations/{name}.toml", HOOK)

    def ask(self, *args):
        """What a command prints on the daemon's machine."""
        done = self.daemon.wloop.process(*args)
        assert done.code == 0, done
        return done.out.strip()

    def start(self, through):
        self.daemon.start([*through, "serve", "--port", "0", "--json"])
        for worker in self.machines[1:]:
            worker.start([*through, "worker", "--json"])

    def close(self):
        for machine in self.machines:
            machine.close()

    def complaints(self, words):
        logs = [path.read_text(errors="replace") for path in self._logs.glob("*.log")]
        return sum(text.count(word) for text in [*logs, *self.answers] for word in words)

    def shrink_log(self):
        """SQLite would otherwise write over the old pages of its log, and need no room."""
        if not self.postgres:
            path = self.daemon.home / "state/wloop.db"
            with suppress(sqlite3.OperationalError), closing(sqlite3.connect(path, 1)) as store:
                store.execute("PRAGMA wal_checkpoint(TRUNCATE)")
