"""A turn that has a prompt and no intent: a round's work, its judge, or a fire's."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from wloop.store import schema
from wloop.turns.crews import Crew
from wloop.turns.execution import Executor, Started
from wloop.turns.history import Turn
from wloop.turns.job import Job, Progress
from wloop.turns.processes.watchdog import Caps
from wloop.turns.sessions import Session, Sessions
from wloop.turns.tools.assignment import Duty, Json, schema_of
from wloop.turns.tools.outputs import OutputKit
from wloop.workspaces.space import Space


@dataclass(frozen=True, kw_only=True)
class Errand:
    prompt: str
    title: str
    origin: str
    crew: Crew
    space: Space
    caps: Caps | None
    """None leaves them to config.toml."""
    headless: bool
    attended: bool = False
    """A person has the conversation in a terminal."""
    collects: bool = False
    """What it changes is kept as a commit when it ends."""
    equip: Callable[[OutputKit], None] = lambda kit: None
    """Adds to its tools."""
    session: str = ""
    """The conversation to go on with, if it is this agent's in this workspace."""
    output: Json | None = None
    """The schema of what it owes."""
    row: Mapping[str, object]
    """More columns of its turn."""


@dataclass(frozen=True)
class Errands:
    sessions: Sessions
    executor: Executor

    def run(
        self,
        errand: Errand,
        progress: Progress,
        work: Callable[[Job, OutputKit], None],
        started: Callable[[Turn], None],
    ) -> Turn:
        """`started` is called in the transaction that starts the turn."""
        turns, store = self.executor.turns, self.executor.turns.store
        turn_id = store.new_id(schema.turns, 12)
        unattended = "headless" if errand.headless else "session"
        with turns.claims.hold(f"turn {turn_id}") as claim:
            duty = Duty(turn=turn_id, headless=errand.headless, claim=claim, turns=turns)
            kit = OutputKit(duty, errand.output)
            errand.equip(kit)
            with claim.write():
                session = self._session(errand)
                store.insert(
                    schema.turns,
                    id=turn_id,
                    state="started",
                    origin=errand.origin,
                    runner="terminal" if errand.attended else unattended,
                    session=session.id,
                    workspace=errand.space.id,
                    head=errand.space.head or None,
                    tools=list(kit.tools),
                    output_schema=schema_of(kit.record),
                    confinement=errand.crew.confinement,
                    inputs={},
                    guidance="",
                    instructions=errand.prompt,
                    reports=False,
                    owes_record=errand.output is not None,
                    started_at=store.clock.now(),
                    **errand.row,
                )
                store.log("turn.started", turn_id, None, errand.origin, note=errand.title)
                turn = turns.get(turn_id)
                started(turn)
            it = Started(
                turn=turn,
                claim=claim,
                crew=errand.crew,
                session=session,
                space=errand.space,
                toolbox=kit,
                caps=errand.caps,
                collects=errand.collects or errand.attended,
            )
            return self.executor.execute(it, progress, lambda job: work(job, kit))

    def _session(self, errand: Errand) -> Session:
        crew = errand.crew
        same = {"agent": crew.agent.name, "driver": crew.driver.name, "workspace": errand.space.id}
        goes_on = errand.session and not errand.headless
        if goes_on and (found := self.sessions.newest(id=errand.session, **same)):
            return found
        # It is closed whenever no turn runs in it, so that a long loop leaves none lying about.
        now = self.executor.turns.store.clock.now()
        return self.sessions.add(name=errand.title, title=errand.title, closed_at=now, **same)
