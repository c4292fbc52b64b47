"""One small, real turn in a scratch workspace, which shows whether an agent works."""

import secrets
import shutil
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace

from wloop.api import Refused, Unit
from wloop.profile.intent import Intent
from wloop.services.actors import person
from wloop.services.engine import Engine
from wloop.turns.history import Turn
from wloop.turns.requests import Request
from wloop.workspaces import removal
from wloop.workspaces.entering import Placement
from wloop.workspaces.git import git
from wloop.workspaces.space import Space

# An agent that can only read the file cannot work out its hash.
TASK = (
    "Run `git hash-object probe.txt` in your shell. End as `done`, with its output as the summary."
)

Run = Callable[[Request], Turn]
Tell = Callable[[str], None]


@dataclass(frozen=True)
class Probe:
    agent: str
    turn: Turn
    checks: dict[str, bool]

    @property
    def passed(self) -> bool:
        return all(self.checks.values()) and self.turn.state == "done" and not self.turn.error

    def expect_passed(self) -> None:
        if self.passed:
            return
        turn = self.turn
        why = turn.error or (turn.summary if turn.state != "done" else "it did not run the command")
        raise Refused("probe_failed", f"the probe failed: {why}; see `wloop turn show {turn.id}`")


def probe(engine: Engine, agent: str, run: Run, tell: Tell) -> Probe:
    intent, provider = _intent(engine)
    name = engine.crews.ready(agent).agent.name
    with engine.claims.hold(f"the probe of {name}"):
        turn, proof = _run(engine, intent, provider, name, run, tell)
    record = turn.record or {}
    answered = record or turn.output_tokens or not turn.error or turn.state == "unrecorded"
    checks = {
        "answered": bool(answered),
        "shell": proof in record.get("summary", ""),
        "recorded": bool(record),
    }
    return Probe(name, turn, checks)


def _intent(engine: Engine) -> tuple[Intent, str]:
    declared = engine.declared
    held = [(declared.profile.by_role("probe", each), each) for each in declared.registry.providers]
    found = [(intent, provider) for intent, provider in held if intent]
    if not found:
        missing = "session" not in declared.registry.providers
        why = f": {declared.registry.why_missing('session')}" if missing else ""
        raise Refused("no_intent", f"no intent holds the role probe{why}")
    return max(found, key=lambda each: (each[0].origin == "yours", each[1] == "session"))


def _run(
    engine: Engine, intent: Intent, provider: str, agent: str, run: Run, tell: Tell
) -> tuple[Turn, str]:
    if intent.manifest.workspace != "given":
        raise Refused("no_workspace", f'{intent.name} needs workspace = "given" to be a probe')
    unit = Unit(provider, str(uuid.uuid5(uuid.NAMESPACE_URL, f"wloop:probe:{agent}")))
    sample = engine.declared.registry.provider(provider).samples[0]
    reading = replace(sample, title=f"A probe of {agent}", ref="a probe", short="probe")
    engine.providers.read(unit, reading)
    with _scratch(engine, unit, tell) as space:
        (space.path / "probe.txt").write_text(secrets.token_hex(16), encoding="utf-8")
        proof = git(space.path, "hash-object", "probe.txt").strip()[:12]
        request = Request(
            intent=intent,
            unit=unit,
            origin=person(),
            inputs={},
            guidance=TASK,
            agent=agent,
            runner="session",
            workspace=space.id,
            reading=reading,
        )
        return run(request), proof


@contextmanager
def _scratch(engine: Engine, unit: Unit, tell: Tell) -> Iterator[Space]:
    # A probe that was killed has left its own behind.
    _clear(engine, unit)
    try:
        with engine.placer.enter(Placement(None, ""), unit, "probe", tell=tell) as space:
            pass
        yield space
    finally:
        _clear(engine, unit)


def _clear(engine: Engine, unit: Unit) -> None:
    for row in engine.workspaces.here(unit=str(unit)):
        for turn in engine.turns.latest(None, workspace=row.id):
            if engine.answers.waits(turn):
                engine.answers.dismiss(turn, "wloop", "it was a probe")
            for draft in engine.drafts.find(["held"], turn=turn.id):
                engine.outbox.discard(draft, "wloop", "it was a probe")
            engine.sessions.close(turn.session, "wloop")
            if session := engine.sessions.newest(id=turn.session):
                shutil.rmtree(session.home.parent, ignore_errors=True)
        removal.discard(engine.workspaces, row)
