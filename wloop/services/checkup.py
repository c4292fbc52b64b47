"""Every problem in what a person has written, and where each intent stands."""

import os
from contextlib import suppress

from wloop.lang.problems import LoadError, Problem
from wloop.lang.toml import TomlFile
from wloop.profile import inert, inert_gates
from wloop.profile.automations.automation import Automations
from wloop.profile.automations.loading import load_automations
from wloop.profile.config import Config
from wloop.profile.intent import Intent
from wloop.profile.settings import Settings
from wloop.profile.workflows.loading import load_workflows
from wloop.profile.workflows.workflow import Workflow, Workflows
from wloop.services.catalog import catalog_problems
from wloop.services.declared import Declared


def all_problems(declared: Declared) -> list[Problem]:
    return sorted({*profile_problems(declared), *_config_problems(declared)})


def profile_problems(declared: Declared) -> list[Problem]:
    found = {*declared.profile.all_problems, *catalog_problems(declared)}
    found |= {problem for each in _workflows(declared).problems.values() for problem in each}
    automations = _automations(declared)
    for broken in (automations.problems, automations.persona_problems):
        found |= {problem for each in broken.values() for problem in each}
    if os.environ.get("WLOOP_PROFILE") and not os.path.lexists(declared.home.profile):
        found.add(Problem(str(declared.home.profile), 1, 1, "", "WLOOP_PROFILE names no directory"))
    return sorted(found)


def warnings(declared: Declared) -> list[Problem]:
    """What loads, and does nothing."""
    found = set(inert.in_profile(declared.profile))
    found.update(inert_gates.in_profile(declared.profile, declared.registry))
    with suppress(LoadError):
        found.update(inert.in_config(declared.config, declared.profile))
    return sorted(found)


def _config_problems(declared: Declared) -> list[Problem]:
    try:
        return declared.config.problems
    except LoadError as error:
        return error.problems


def _workflows(declared: Declared) -> Workflows:
    """They can be checked even while config.toml, which may change them, does not load."""
    try:
        return declared.workflows
    except LoadError:
        return load_workflows(declared.profile, _bare(), declared.registry)


def _automations(declared: Declared) -> Automations:
    try:
        return declared.automations
    except LoadError:
        return load_automations(declared.profile, _bare(), declared.registry, _workflows(declared))


def _bare() -> Config:
    return Config(Settings(), {}, {}, TomlFile("config.toml", ""))


def automation_standings(declared: Declared) -> dict[str, str]:
    automations = _automations(declared)
    found = dict.fromkeys(automations.problems, "disabled")
    found |= {n: "on" if it.enabled else "switched off" for n, it in automations.loaded.items()}
    return dict(sorted(found.items()))


def persona_standings(declared: Declared) -> dict[str, str]:
    automations = _automations(declared)
    found = dict.fromkeys(automations.persona_problems, "disabled")
    for name, persona in automations.personas.items():
        found[name] = f"yours: {persona.summary}" if persona.summary else "yours"
    return dict(sorted(found.items()))


def workflow_standings(declared: Declared) -> dict[str, str]:
    """Of those that a person has written or changed."""
    workflows = _workflows(declared)
    found = dict.fromkeys(workflows.problems, "disabled")
    for name in (*workflows.loaded, *workflows.asked):
        it = workflows.loaded.get(name) or workflows.asked[name]
        observing = isinstance(it, Workflow) and it.observe
        mood = ", switched off" if not it.enabled else ", observing" if observing else ""
        if mood or it.origin != "bundled":
            found[name] = it.origin.replace("override", "bundled, overridden") + mood
    return dict(sorted(found.items()))


def standings(declared: Declared) -> dict[str, str]:
    """The state of each intent in a few words, by name."""
    profile = declared.profile
    found = dict.fromkeys(profile.disabled, "disabled")
    found |= {name: _standing(declared, intent) for name, intent in profile.intents.items()}
    return dict(sorted(found.items()))


def _standing(declared: Declared, intent: Intent) -> str:
    words: str = intent.origin
    if intent.origin == "override":
        words = f"bundled, overridden: {', '.join(intent.overridden)}"
    if intent.name not in declared.profile.problems:
        return words
    return "running as bundled" if intent.origin == "bundled" else f"{words}, without its shortcut"
