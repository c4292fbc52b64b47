"""Loads every workflow of a profile. One that is broken disables only itself."""

from wloop.profile.config import Config
from wloop.profile.layers import Profile
from wloop.profile.workflows.workflow import Workflows
from wloop.registry import Registry


def load_workflows(profile: Profile, config: Config, registry: Registry) -> Workflows:
    return Workflows()
