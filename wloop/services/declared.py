"""What is known without opening the store: plugins, settings and intents."""

import os
from contextlib import suppress
from datetime import timedelta
from functools import cached_property
from typing import TYPE_CHECKING

import wloop.agents
import wloop.turns.builtins
from wloop.api import Refused
from wloop.lang.masking import conceal_variables
from wloop.lang.problems import LoadError
from wloop.lang.suggest import did_you_mean
from wloop.profile.config import Config, load_config
from wloop.profile.database import database_url
from wloop.profile.home import Home
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile, load_profile
from wloop.profile.settings import TeamTable
from wloop.registry import discover

if TYPE_CHECKING:
    from wloop.profile.automations.automation import Automations
    from wloop.profile.workflows.workflow import Workflows


class Declared:
    def __init__(self, home: Home | None = None, *, thorough: bool = False) -> None:
        conceal_variables(os.environ)
        self._thorough = thorough
        self.home = home or Home.find()
        self.registry = discover({"agents": wloop.agents, "turns": wloop.turns.builtins})
        self.newer: Declared | None = None
        """What the daemon has loaded since."""
        self.doubt = ""
        """Why no rule may release a draft, if the daemon runs on an older copy of a broken file."""

    @property
    def latest(self) -> "Declared":
        return self.newer or self

    @cached_property
    def config(self) -> Config:
        config = load_config(self.home.config, self.registry)
        for agent in config.agents.values():
            conceal_variables(agent.env)
        return config

    @cached_property
    def database_url(self) -> str:
        return database_url(self.home.config, lambda: self.config.settings.database_url)

    def stay_on(self, url: str) -> None:
        """For a program that is running on this database, and has loaded config.toml again."""
        self.database_url = url
        if self.config.settings.database_url != url:
            message = "has changed, which takes a restart"
            raise LoadError([self.config.file.problem(["database_url"], message)])

    @cached_property
    def fingerprint(self) -> str:
        from wloop.profile.fingerprint import fingerprint

        return fingerprint(self.home, self.config.settings, self.registry)

    @property
    def lease(self) -> timedelta:
        """A mistake in config.toml must not keep a person from their store."""
        with suppress(LoadError):
            return self.config.settings.team.lease
        return TeamTable().lease

    @cached_property
    def profile(self) -> Profile:
        return load_profile(self.home.profile, self.registry, thorough=self._thorough)

    @cached_property
    def workflows(self) -> "Workflows":
        from wloop.profile.workflows.loading import load_workflows

        return load_workflows(self.profile, self.config, self.registry)

    @cached_property
    def automations(self) -> "Automations":
        return self.saved_automations()

    def saved_automations(self) -> "Automations":
        """As their files are now, which a daemon takes a moment to notice."""
        from wloop.profile.automations.loading import load_automations

        return load_automations(self.profile, self.config, self.registry, self.workflows)

    def turn_intent(self, name: str) -> Intent:
        """The intent of this name, or why no turn can have it."""
        if name in self.profile.disabled:
            raise LoadError(self.profile.problems[name])
        intent = self.profile.intents.get(name)
        if intent is None:
            hint = did_you_mean(name, self.profile.intents)
            note = f": {self.missing_provider}" if self.missing_provider else hint
            raise Refused("no_intent", f"there is no intent {name}{note}")
        if intent.is_builder:
            raise Refused("builder", f"{name} is a builder, which has no turns")
        return intent

    @property
    def missing_provider(self) -> str:
        """What to install or repair if there is no provider at all, or nothing."""
        if self.registry.providers:
            return ""
        if self.registry.dropped:
            return self.registry.why_missing(self.registry.dropped[0].name)
        return f"no provider is installed, and {self.registry.why_missing('github')}"
