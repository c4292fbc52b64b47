"""Each documented way to install gives a working demo, and asks no index for wloop's names."""

import json
import os
import shutil
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
import tomli
import uv

ROOT = Path(__file__).parents[1]
SLACK_INTENT = """
label = "Thank"
summary = "Thank them."
provider = "slack"
workspace = "linked_else_main"
session = { strategy = "new", title = "thank" }
headline.new = [{ line = "Say thanks" }]
"""


def run(*argv, **options):
    done = subprocess.run(
        list(map(str, argv)), capture_output=True, text=True, stdin=subprocess.DEVNULL, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@pytest.fixture
def index():
    """An index with nothing in it. pip asks every index for every name, so it sees them all."""
    asked = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path.strip("/"))
            self.send_error(404)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", asked
        server.shutdown()


@pytest.fixture
def clone(tmp_path):
    clone = tmp_path / "clone"
    for name in ("wloop", "plugins"):
        shutil.copytree(ROOT / name, clone / name, ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", "LICENSE", ".gitignore"):
        shutil.copy(ROOT / name, clone)
    git = ("git", "-C", clone, "-c", "user.name=test", "-c", "user.email=test@example.com")
    for step in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *step)
    return clone


def _slack_comes_with_its_package(wloop, quickly, command, wheels):
    """With the core alone."""

    def check():
        argv = [command, "profile", "check", wloop.root / "mine"]
        return subprocess.run(argv, env=wloop.env, capture_output=True, text=True)

    wloop.write("../mine/intents/thank/intent.toml", SLACK_INTENT)
    wloop.write("../mine/intents/thank/instructions.md.j2", "{{ Headline }}")
    (line,) = [line for line in check().stdout.splitlines() if line.startswith("intents/")]
    assert "needs the package wloop-plugin-slack" in line

    quickly("install", "--no-index", *wheels.glob("wloop_plugin_slack*"))
    assert check().returncode == 0
    keys = json.loads(run(command, "profile", "schema", env=wloop.env))["properties"]
    assert keys["provider"]["oneOf"][0]["enum"] == ["slack", "any"]


def _installed(venv):
    """The digest of each file of wloop's packages, but for those that say where they came from."""
    records = venv.glob("lib/*/site-packages/wloop*.dist-info/RECORD")
    lines = {line for record in records for line in record.read_text().splitlines()}
    return {line for line in lines if "/direct_url.json," not in line}


@pytest.mark.long
def test_from_wheels_a_clone_and_a_git_url(wloop, tmp_path, clone, index):
    url, asked = index
    plugins, venv, wheels = sorted(clone.glob("plugins/*")), tmp_path / "venv", tmp_path / "dist"
    for project in (clone, *plugins):
        run(sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", wheels, cwd=project)
    run(sys.executable, "-m", "venv", "--without-pip", venv)
    pip, command = venv / "bin/pip", venv / "bin/wloop"

    def quickly(verb, *args):
        run(uv.find_uv_bin(), "pip", verb, "--system-certs", "--python", venv, *args)

    def install(*sources):
        options = ("--no-compile", "--no-build-isolation", "--disable-pip-version-check")
        # Without this, pip and each build that it starts would compile all that they import.
        env = os.environ | {"PYTHONPATH": "", "PYTHONDONTWRITEBYTECODE": ""}
        run(pip, "install", *options, "--extra-index-url", url, *sources, env=env)
        return _installed(venv)

    # pip takes a minute over these. It is left tomli, which shows that it does ask the index.
    needs = {
        need
        for project in (clone, *plugins)
        for need in tomli.loads((project / "pyproject.toml").read_text())["project"]["dependencies"]
        if not need.startswith(("wloop", "tomli>"))
    }
    quickly("install", "--constraint", ROOT / "constraints.txt", "pip", "hatchling", *needs)
    names = [f"wloop-plugin-{plugin.name}" for plugin in plugins]

    working = install(*sorted(wheels.glob("*.whl")))
    printed = run(command, "demo", "--yes", env=wloop.env, cwd=wloop.user)
    assert "The stand-in received 1 write." in printed
    assert any(line.startswith("wloop/__init__.py,sha256=") for line in working)
    quickly("uninstall", *names)
    assert "wloop-plugin-github" in run(command, "--help", env=wloop.env, cwd=wloop.user)
    _slack_comes_with_its_package(wloop, quickly, command, wheels)

    git_url = f"git+{clone.as_uri()}"
    for sources in (
        [clone, *plugins],
        [git_url, *(f"{git_url}#subdirectory=plugins/{plugin.name}" for plugin in plugins)],
    ):
        quickly("uninstall", "wloop", *names)
        assert not _installed(venv)
        assert install(*sources) == working

    assert "tomli" in asked
    assert [name for name in asked if name.startswith("wloop")] == []
