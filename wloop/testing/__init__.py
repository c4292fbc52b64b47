"""Fixtures for testing a plugin or a profile: `pytest_plugins = ["wloop.testing"]`.

It needs pytest, which wloop does not install. Import from here, not from the modules below.

PYTEST_DONT_REWRITE lets a conftest.py import these types without a warning.
"""

from pathlib import Path

import pytest

from wloop.testing._flows import Flows
from wloop.testing._harness import Result, Wloop

__all__ = ["Flows", "Result", "Wloop"]


@pytest.fixture(name="wloop")
def _wloop(tmp_path: Path) -> Wloop:
    """A person with an empty home, and the wloop command."""
    return Wloop(tmp_path)


@pytest.fixture(name="flows")
def _flows_of(wloop: Wloop) -> Flows:
    """Does the daemon's work in the test's process, on a clock that can be moved on."""
    return Flows(wloop)
