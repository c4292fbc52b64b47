"""What is known without opening the store: plugins, settings and intents."""

from functools import cached_property

import wloop.agents
from wloop.profile.config import Config, load_config
from wloop.profile.home import Home
from wloop.profile.layers import Profile, load_profile
from wloop.registry import discover


class Declared:
    def __init__(self, home: Home | None = None) -> None:
        self.home = home or Home.find()
        self.registry = discover({"agents": wloop.agents})

    @cached_property
    def config(self) -> Config:
        return load_config(self.home.config, self.registry)

    @cached_property
    def profile(self) -> Profile:
        return load_profile(self.home.profile, self.registry)

    @property
    def missing_provider(self) -> str:
        """What to install or repair if there is no provider at all, or nothing."""
        if self.registry.providers:
            return ""
        if self.registry.dropped:
            return self.registry.why_missing(self.registry.dropped[0].name)
        return f"no provider is installed, and {self.registry.why_missing('github')}"
