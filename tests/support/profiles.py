"""Spares a command in the test's process the loading of a profile that has not changed.

A daemon keeps what it loaded in the same way. Loading is done afresh in every subprocess, by the
commands that check a profile, with other plugins than the usual ones, and whenever a file differs
or has a problem. Even then, a bundled intent that the difference cannot touch is compiled once.
"""

import copy
import os
from dataclasses import replace
from functools import cache
from pathlib import Path

import pytest

from wloop.profile.compiling import Compiler
from wloop.profile.files import Layer
from wloop.profile.layers import load_profile
from wloop.profile.workflows import loading
from wloop.profile.workflows.loading import load_workflows
from wloop.registry import discover
from wloop.services import declared

USUAL = {"agents", "turns", "github", "session", "slack", "task"}
NOWHERE = Path("/nonexistent/profile")
REGISTRY = []
BUNDLED_WORKFLOWS = []
BUNDLED_INTENTS = {}
APART = {"automations", "intents", "personas", "workflows"}
"""What a profile can hold with no effect on how the bundled version of an intent compiles."""


def _discover(builtins):
    found = discover(builtins)
    if found.dropped or found.plugins.keys() != USUAL or "PYTHONPATH" in os.environ:
        return found
    REGISTRY[:] = REGISTRY or [found]
    return REGISTRY[0]


@cache
def _bundled():
    return load_profile(NOWHERE, REGISTRY[0], thorough=False)


def _sharing_bundled(compile_intent):
    def shared(compiler, name, files):
        # A compiler rehearses whatever the person has a part in, and everything for a check.
        usual = not compiler.rehearses and any(compiler.known.registry is it for it in REGISTRY)
        yours = [layer.path for layer in compiler.layers if layer.yours]
        held = {it.name for path in yours for it in path.glob("*")}
        if not usual or held - APART:
            return compile_intent(compiler, name, files)
        if (key := (name, *files.values())) not in BUNDLED_INTENTS:
            BUNDLED_INTENTS[key] = compile_intent(compiler, name, files)
        return copy.copy(BUNDLED_INTENTS[key])

    return shared


def _contents(path):
    """All that loading could see of it. A link or an odd file equals nothing."""
    try:
        mode = path.lstat().st_mode
        if path.is_dir() and not path.is_symlink():
            return mode, tuple((each.name, _contents(each)) for each in sorted(path.iterdir()))
        return (mode, path.read_bytes()) if path.is_file() and not path.is_symlink() else object()
    except OSError:
        return object()


class _Kept:
    """What one test has loaded."""

    def __init__(self):
        self._profiles, self._workflows = {}, {}

    def profile(self, directory, registry, *, thorough):
        if thorough or not any(registry is it for it in REGISTRY):
            return load_profile(directory, registry, thorough=thorough)
        if not os.path.lexists(directory):
            return replace(_bundled(), layers=[*_bundled().layers[:-1], Layer(directory, True)])
        key = directory, _contents(directory)
        loaded = self._profiles.get(key) or load_profile(directory, registry, thorough=False)
        if not loaded.problems:
            self._profiles[key] = loaded
        return loaded

    def workflows(self, profile, config, registry):
        directory = next(layer.path for layer in profile.layers if layer.yours)
        bundled = REGISTRY and profile.intents is _bundled().intents
        if bundled and not os.path.lexists(directory) and "workflows" not in config.file.data:
            BUNDLED_WORKFLOWS[:] = BUNDLED_WORKFLOWS or [load_workflows(profile, config, registry)]
            return BUNDLED_WORKFLOWS[0]
        if not any(profile is it for it in self._profiles.values()):
            return load_workflows(profile, config, registry)
        key = id(profile), _contents(directory), repr(config.file.data), os.environ.get("HOME")
        loaded = self._workflows.get(key) or load_workflows(profile, config, registry)
        if not loaded.problems:
            self._workflows[key] = loaded
        return loaded


@pytest.fixture(autouse=True)
def _keep_profiles():
    kept = _Kept()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(declared, "discover", _discover)
        patch.setattr(declared, "load_profile", kept.profile)
        patch.setattr(Compiler, "compile", _sharing_bundled(Compiler.compile))
        patch.setattr(loading, "load_workflows", kept.workflows)
        yield
