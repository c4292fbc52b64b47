"""The step `agent`, from its claim to the commit that ends it."""

from contextlib import closing, suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from wloop.api import Refused, TurnContext
from wloop.jobs.calls import explained
from wloop.jobs.claims import Busy
from wloop.jobs.providers import Providers
from wloop.lang.text import fence
from wloop.runs.attempt import Attempt
from wloop.runs.limits import UNCONFINED, Blocked, Moot, NeedsPerson
from wloop.runs.looping.bench import Bench
from wloop.runs.looping.budget import Budget
from wloop.runs.looping.course import Course
from wloop.runs.looping.ends import End
from wloop.runs.looping.places import Places
from wloop.runs.looping.sources import Sources
from wloop.runs.looping.wording import Setting
from wloop.runs.orders import MAX_REQUEST, PERSON, Functions
from wloop.runs.parts import Parts
from wloop.runs.rows import LOOP, OPEN
from wloop.runs.whereabouts import machine_of
from wloop.turns.pauses import Paused, repo_scope
from wloop.turns.processes.watchdog import Stopped


@dataclass(frozen=True)
class AgentStep:
    parts: Parts
    providers: Providers

    def work(self, attempt: Attempt, functions: Functions) -> None:
        """It raises only before a step on a unit has begun."""
        if self._is_anothers(attempt):
            return
        if attempt.run.unit and not attempt.row.started_at:
            self._admit(attempt)
        if not self._begin(attempt):
            return
        kept: dict[str, Any] = dict(attempt.row.result or {})
        try:
            end = self._run(attempt, kept, functions)
        except Stopped:
            # The daemon is leaving. The row stays `running`, for the next one.
            return
        except (Paused, Blocked, Busy) as error:
            if attempt.run.kind != LOOP:
                self._block(attempt, kept, error)
                return
            end = End("stopped" if isinstance(error, Paused) else "error", str(error))
        except Moot as error:
            end = End("stopped", str(error))
        except Exception as error:
            end = End("error", explained(error))
        with attempt.claim.write():
            attempt.graph.conclude(attempt.row, kept, end.state, end.reason)
        # Only a loop that has fallen short can be opened again.
        if attempt.run.kind != LOOP or end.state == "done":
            self.parts.workspaces.forget_trees(_trees_of(attempt))

    def _is_anothers(self, attempt: Attempt) -> bool:
        machines = self.parts.workspaces.whereabouts
        return machine_of(attempt.run, machines) not in ("", machines.here)

    def _admit(self, attempt: Attempt) -> None:
        run, unit = attempt.run, attempt.run.target
        attempt.check()
        reading = self.providers.read(unit)
        attempt.admit(reading)
        if not run.applied_by:
            attempt.limits.check_turn(str(unit))
            if not reading.yours and self.parts.unconfined():
                raise NeedsPerson("unconfined", UNCONFINED)
        if "request" in attempt.run.input:
            return
        host = self.providers.host("provider", unit.provider)
        context = TurnContext(host=host, unit=unit, reading=reading)
        checkout = self.parts.placer.linked(context, attempt.progress.step).checkout
        about = {
            "request": f"{unit}: {reading.title}\n\n{reading.contents}"[:MAX_REQUEST],
            "checkout": checkout and asdict(replace(checkout, authorization="")),
        }
        if checkout and checkout.repo.startswith("/") and self.parts.workspaces.whereabouts.here:
            about["machine"] = self.parts.workspaces.whereabouts.here
        with attempt.claim.write():
            # A step beside this one may have been first, and all start at the same commit.
            attempt.graph.runs.change(run, input=about | attempt.graph.runs.get(run.id).input)

    def _begin(self, attempt: Attempt) -> bool:
        runs, row = attempt.graph.runs, attempt.row
        with attempt.claim.write():
            attempt.expect_unchanged()
            if row.state != "running" and not attempt.graph.room(attempt.run):
                return False
            if self._is_anothers(attempt):
                return False
            if here := self.parts.workspaces.whereabouts.here:
                runs.change(attempt.run, input=attempt.run.input | {"machine": here})
            if attempt.match:
                if not attempt.run.applied_by:
                    attempt.limits.check_turn(str(attempt.run.target))
                attempt.begin()
            else:
                began = row.started_at or runs.store.clock.now()
                attempt.graph.schedule(row, "running", None, started_at=began)
                attempt.row = runs.steps(row.run)[row.step]
        return True

    def _run(self, attempt: Attempt, kept: dict[str, Any], functions: Functions) -> End:
        parts, places, run, row = self.parts, Places(self.parts), attempt.run, attempt.row
        task = attempt.node.task
        assert task
        budget = Budget(parts.rounds, run, row.step, task, parts.config.settings.turns)
        if "workspace" not in kept:
            if broke := budget.broke():
                return End("overspent", broke)
            self._guard(attempt)
        with (
            places.enter(attempt, kept) as (placement, space),
            closing(parts.workspaces.trees(_trees_of(attempt), space)) as trees,
        ):
            it = Bench(
                parts=parts,
                attempt=attempt,
                task=task,
                kept=kept,
                placement=placement,
                space=space,
                trees=trees,
                budget=budget,
            )
            it.keep()
            request = run.input.get("request", "")
            if request and run.origin != PERSON:
                request = fence(request, "What the run was started with")
            setting = Setting(title=it.title, request=request, handed=places.handed(attempt))
            checkout = Path(placement.repo) if placement.repo.startswith("/") else None
            sources = Sources(functions, checkout, space.path)
            try:
                end = Course(it, setting, sources, lambda: self._guard(attempt)).run()
            except Refused:
                with suppress(Refused):
                    places.collect(it)
                raise
            places.collect(it)
            return places.confirmed(it, end)

    def _guard(self, attempt: Attempt) -> None:
        run = attempt.run = attempt.graph.runs.get(attempt.run.id)
        repo = (run.input.get("checkout") or {}).get("repo") or run.input.get("directory", "")
        attempt.pauses.check(repo_scope(repo))
        if run.state not in OPEN:
            raise Moot("moot", f"its run is {run.state}")
        if run.unit:
            attempt.check()
            if why := attempt.graph.runs.shunned(run.target):
                raise Moot("moot", why)
        elif run.input.get("commit") and not run.applied_by and self.parts.unconfined():
            raise Refused("unconfined", UNCONFINED)
        if not run.applied_by:
            attempt.limits.check_spend()

    def _block(self, attempt: Attempt, kept: dict[str, Any], error: Refused) -> None:
        graph, runs = attempt.graph, attempt.graph.runs
        with attempt.claim.write():
            if stop := runs.stop_of(attempt.run):
                graph.conclude(attempt.row, kept, "stopped", f"it was stopped by {stop['by']}")
                return
            if str(error) != kept.get("blocked"):
                runs.log(attempt.run, "blocked", "wloop", str(error))
            later = runs.store.clock.now() + self.parts.config.settings.sweep.fast
            kept |= {"code": error.code, "blocked": str(error)}
            graph.schedule(attempt.row, "blocked", later, str(error), result=kept)


def _trees_of(attempt: Attempt) -> str:
    return f"{attempt.row.run}-{attempt.row.step}"
