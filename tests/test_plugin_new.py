"""`wloop plugin new` writes a package that works as it is."""

import subprocess
import sys
import tomllib
from pathlib import Path

from tests.support.installing import NOTES

LONGEST = "my-own-team-notes2"
UNREAD = """
[[tool.mypy.overrides]]
module = ["wloop.cli.*", "wloop.services.*", "wloop.store.*"]
follow_imports = "skip"
"""


def test_the_new_package_passes_its_tests_and_its_linters(wloop, monkeypatch):
    monkeypatch.chdir(wloop.user)

    made = wloop.json("plugin", "new", LONGEST)

    directory = wloop.user / f"wloop-plugin-{LONGEST}"
    assert made["directory"] == str(directory)
    assert {*map(Path, made["written"])} == {it for it in directory.rglob("*") if it.is_file()}
    project = tomllib.loads((directory / "pyproject.toml").read_text())["project"]
    (install,) = [it.partition(" pip install ")[2] for it in made["next"] if " pip " in it]
    assert "wloop" not in " ".join([install, *project["dependencies"]])

    info = "site/made-1.dist-info"
    ((name, module),) = project["entry-points"]["wloop"].items()
    wloop.write(f"{info}/METADATA", f"Name: {project['name']}\nVersion: 1\n")
    wloop.write(f"{info}/entry_points.txt", f"[wloop]\n{name} = {module}\n")
    env = wloop.env | {
        "PYTHONPATH": f"{wloop.home / 'site'}:{directory}",
        "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1",
    }
    # Reading all of wloop, which only `wloop.testing` imports, would take mypy most of its time.
    with (directory / "pyproject.toml").open("a") as file:
        file.write(UNREAD)
    for command, said in [
        (["pytest", "-q", f"--basetemp={wloop.root / 't'}"], "3 passed in"),
        (["ruff", "check"], "All checks passed"),
        (["ruff", "format", "--check"], "already formatted"),
        (["mypy", "--strict"], "Success"),
    ]:
        done = subprocess.run(
            [sys.executable, "-m", *command], cwd=directory, env=env, capture_output=True, text=True
        )
        assert (done.returncode, said in done.stdout) == (0, True), done.stdout + done.stderr


def test_a_name_that_cannot_work_is_refused_and_nothing_is_written(wloop, install, monkeypatch):
    monkeypatch.chdir(wloop.user)
    install("notes", NOTES)
    install("broken", "import not_installed")
    (wloop.user / "wloop-plugin-here").mkdir()
    refusals = {
        "must be 2 to 18": ["", "Jira", "../up", "a--b", "end-", "x\n", f"{LONGEST}x"],
        "leave out wloop-plugin-": ["wloop-plugin-jira"],
        "is taken by wloop-plugin-notes": ["notes", "note"],
        "is taken by wloop-plugin-github": ["pr"],
        "is taken by wloop-plugin-broken": ["broken"],
        "is reserved": ["any", "turn", "in"],
        "wloop-plugin-here already exists": ["here"],
    }

    for said, names in refusals.items():
        for name in names:
            assert said in wloop.run("plugin", "new", name).line

    assert [it.name for it in wloop.user.rglob("*")] == ["wloop-plugin-here"]
    assert "\n  wloop plugin check jira\n" in wloop.run("plugin", "new", "jira", code=0).out
