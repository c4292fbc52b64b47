"""`wloop.testing`, as someone outside the project has it."""

import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from tests.test_docs import block
from wloop import testing


def test_the_example_passes_with_the_public_fixtures_alone(wloop):
    wloop.write("profile/intents/audit/intent.toml", block("intents.md", "toml"))
    wloop.write("profile/intents/audit/instructions.md.j2", block("intents.md", "jinja"))
    wloop.write("test_audit.py", block("testing.md", "python"))
    env = wloop.env | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    command = [sys.executable, "-m", "pytest", "-q", f"--basetemp={wloop.root / 't'}"]

    done = subprocess.run(command, cwd=wloop.home, env=env, capture_output=True, text=True)

    assert "2 passed in" in done.stdout, done.stdout + done.stderr


def test_any_setting_reaches_the_config_as_it_was_given(tmp_path):
    wloop = testing.Wloop(tmp_path)
    value = {"a b": ['"\N{ROCKET}\x7f\n', 1.5, True], "nested": {"n": 1}}

    wloop.configure({"x.y": value})
    wloop.configure({"x.folder": Path("/srv")})

    written = tomllib.loads((wloop.home / "config.toml").read_text())
    assert written == {"x": {"y": value, "folder": "/srv"}}


def test_what_goes_wrong_fails_the_test_and_says_why(tmp_path):
    wloop = testing.Wloop(tmp_path)
    flows = testing.Flows(wloop)

    with pytest.raises(AssertionError, match="not a refusal"):
        _ = wloop.run("version").line
    with pytest.raises(AssertionError, match=r"the status is 0:\s+wloop "):
        wloop.run("version", code=1)
    with pytest.raises(AssertionError, match="the session provider does not poll"):
        flows.sync("session")
    wloop.write("profile/workflows/broken/workflow.toml", "summary =")
    with pytest.raises(AssertionError, match=r"a workflow does not load.*broken"):
        flows.work()
