"""Which rules and approval tables decide on a draft or a gate."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

from wloop.api import Reading, Unit
from wloop.lang.problems import LoadError, Problem, read_source
from wloop.outbox.rules import Rules
from wloop.outbox.verdicts import Tables
from wloop.profile.approval import HOLD_ALL, Policy
from wloop.profile.files import MANIFEST, files_under
from wloop.profile.intent import Intent
from wloop.services.declared import Declared
from wloop.turns.pauses import scopes_of

if TYPE_CHECKING:
    from wloop.services.engine import Engine


@dataclass(frozen=True)
class Rulebook:
    """It goes by the files as they were last saved, even for a turn that began before that."""

    _engine: "Engine"

    def doubt(self) -> str:
        """Why the files that this process has are no ground to release a draft, or nothing."""
        return self._engine.declared.latest.doubt or self._engine.odd_one_out()

    def of_intent(self, intent: Intent | None, workflow: str) -> Rules:
        """With no intent, for a workflow's own drafts. With no workflow, a person started it."""
        declared, doubt = self._engine.declared.latest, ""
        if intent and declared is not self._engine.declared:
            doubt = "" if intent.name in declared.profile.intents else "its intent is gone"
            intent = declared.profile.intents.get(intent.name, intent)
        rules = self._rules(tables_for(declared, intent, workflow), doubt)
        return replace(rules, halted=self._halted) if workflow else rules

    def of_automation(self, name: str) -> Rules:
        tables = tables_of_automation(self._engine.declared.latest, name)
        return replace(self._rules(tables), halted=self._halted)

    def _rules(self, tables: Tables, doubt: str = "") -> Rules:
        engine = self._engine
        doubt = self.doubt() or engine.pauses.of_rules() or doubt
        return Rules(tables, engine.outbox, engine.providers, doubt)

    def _halted(self, unit: Unit, reading: Reading) -> str:
        engine = self._engine
        return str(engine.pauses.over(*scopes_of(unit, reading)) or engine.runs.shunned(unit))


def tables_for(declared: Declared, intent: Intent | None, workflow: str) -> Tables:
    """For the turns of an intent, which a workflow may have started, or for a workflow's own.

    A file that was left out may have held back what the others would release.
    """
    loaded = declared.workflows.loaded.get(workflow) if workflow else None
    loaded = loaded if loaded and loaded.enabled else None
    if intent is None:
        own = loaded.approval if loaded else ("", HOLD_ALL)
    elif problems_behind(declared, intent) or (workflow and not loaded):
        own = ("", HOLD_ALL)
    else:
        own = (loaded.turn_approval if loaded else {}).get(intent.name, intent.approval)
    return _over_gates(declared, own)


def tables_of_automation(declared: Declared, name: str) -> Tables:
    loaded = declared.automations.loaded.get(name)
    return _over_gates(declared, loaded.approval if loaded and loaded.enabled else ("", HOLD_ALL))


def _over_gates(declared: Declared, own: tuple[str, Policy]) -> Tables:
    profile = declared.profile
    broken = any(name.endswith("gates.toml") for name in profile.problems)
    return [own, ("gates.toml:approval", HOLD_ALL if broken else profile.gates.policy)]


def problems_behind(declared: Declared, intent: Intent) -> list[Problem]:
    """Why a bundled intent runs in place of the person's version of it, if it does.

    A folder of intents that cannot be read may hold their version of any.
    """
    problems = declared.profile.problems.items() if intent.origin == "bundled" else ()
    return [
        problem
        for name, found in problems
        if name == intent.name
        or Path(name).name in ("", "intents")
        or _meant_to_hold(declared, name, intent.manifest.role)
        for problem in found
    ]


def _meant_to_hold(declared: Declared, name: str, role: str) -> bool:
    """Its manifest may not even parse, so the mere words count."""
    profile = declared.profile
    if not role or name not in profile.disabled:
        return False
    path = files_under("intents", profile.layers)[name].get(MANIFEST)
    try:
        return bool(path and role in read_source(path, name))
    except LoadError:
        return True
