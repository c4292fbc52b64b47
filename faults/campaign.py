"""Sets the world up, lets the faults strike, and waits until things have settled."""

import tempfile
import time
from contextlib import ExitStack
from unittest import mock

from faults.checker import check
from faults.client import Client
from faults.disk import small_disk
from faults.injector import Injector
from faults.pace import BRISK, REAL
from faults.person import Person
from faults.plan import plan
from faults.schedule import Schedule
from faults.services import GitHub, Slack, Wire
from faults.stage import Stage
from faults.team import HERE, HOOKS, Team
from faults.traffic import Traffic
from tests.support.postgres import Postgres

STALLED_SECONDS, SETTLING_SECONDS, QUIET_SECONDS = 240, 400, 1
"""Settling outlasts a sweep, and the three tries of a workflow's step."""


def run(options, directory, ledger):
    """Returns the team, which has stopped."""
    seed, count, postgres = options.seed, options.faults, options.database == "postgres"
    short = count < 50
    ledger.add("campaign", seed=seed, faults=count, database=options.database)
    with ExitStack() as stack:
        disk = stack.enter_context(small_disk(directory / "disk", 400 + count))
        github = stack.enter_context(GitHub(directory / "github"))
        slack = stack.enter_context(Slack())
        server = stack.enter_context(_postgres_on(disk, directory)) if postgres else None
        team = Team(disk, directory, server, BRISK if options.brisk else REAL)
        stack.callback(team.close)
        injector = Injector(plan(seed, count, postgres), seed, team, ledger)
        github.wire = slack.wire = wire = Wire(team, injector, ledger)
        stage = stack.enter_context(Stage(directory / "stage", team, injector, ledger))
        me = slack.add_user("me")
        traffic = Traffic(seed, github, slack, me, stage, ledger)
        team.configure(
            {
                "plugins.github.api_url": github.api_url,
                "plugins.github.git_url": github.git_url,
                "plugins.slack.api_url": slack.api_url,
            },
            {"GH_TOKEN": github.add_user(me.name), "SLACK_TOKEN": me.token},
            stage.server_address,
            # What a full disk held back waits for a sweep, but a sweep reads every unit so far.
            sweep="15s" if short else "2m",
        )
        client = Client(team, injector, team.ask("token", "show"))
        hooks = {name: team.ask("automation", "url", name).partition("=")[2] for name in HOOKS}
        # What the first sync finds is backlog, and starts nothing.
        team.ask("sync")
        changes = ",".join(name for name in ("brisk", "unguarded") if getattr(options, name))
        team.start([HERE / "altered.py", changes] if changes else ["-m", "wloop"])
        schedule = Schedule(team, injector, client, ledger)
        stack.callback(schedule.stop)
        schedule.thread.start()
        person = Person(seed, client, ledger, team.pace)
        stack.callback(person.stop)
        person.thread.start()
        traffic.start(client, hooks, at_once=2 if short else 4)
        if _strike(injector, ledger, until_a_duplicate=options.unguarded):
            traffic.stop()
            _settle(injector, wire, person, schedule)
    return team


def _postgres_on(disk, logs):
    """Its data shares the disk that is filled. Its log does not, so that it can complain."""
    with mock.patch.object(tempfile, "tempdir", str(disk)):
        server = Postgres(max_connections=200, min_wal_size="32MB", max_wal_size="64MB")
    (server.directory / "log").symlink_to(logs / "postgres.log")
    return server


def _strike(injector, ledger, until_a_duplicate):
    """Whether there is any reason to go on."""
    count, since = 0, time.monotonic()
    while not injector.spent and time.monotonic() < since + STALLED_SECONDS:
        time.sleep(0.5)
        if until_a_duplicate and check(ledger.entries.copy()).wrong["duplicate posts"]:
            return False
        if count != (count := len(ledger.of("fault"))):
            since = time.monotonic()
    injector.pending.clear()
    return True


def _settle(injector, wire, person, schedule):
    def wait(done):
        while not done() and time.monotonic() < deadline and person.thread.is_alive():
            time.sleep(0.5)

    def idle():
        return time.monotonic() > (person.idle_since or float("inf")) + QUIET_SECONDS

    deadline = time.monotonic() + SETTLING_SECONDS
    wait(lambda: injector.over)
    schedule.stop()
    wait(lambda: wire.quiet and schedule.is_through())
    person.finish()
    wait(idle)
    person.note_what_waits()
    schedule.note_its_fires()
