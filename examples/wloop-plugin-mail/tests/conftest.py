"""The tests run whether or not the plugin is installed. In wloop's own repository it is not."""

import os
import sys
import tomllib
from importlib.metadata import entry_points
from pathlib import Path

import pytest

PROJECT = Path(__file__).parents[1]
INSTALLED = "mail" in entry_points(group="wloop").names
if not INSTALLED:
    sys.path.append(str(PROJECT))


@pytest.fixture(autouse=True)
def _entry_point(wloop, tmp_path, monkeypatch):
    """What pip would write, for the length of one test."""
    if INSTALLED:
        return
    project = tomllib.loads((PROJECT / "pyproject.toml").read_text())["project"]
    info = tmp_path / "site/wloop_plugin_mail-0.dist-info"
    info.mkdir(parents=True)
    (info / "METADATA").write_text(f"Name: {project['name']}\nVersion: {project['version']}\n")
    module = project["entry-points"]["wloop"]["mail"]
    (info / "entry_points.txt").write_text(f"[wloop]\nmail = {module}\n")
    monkeypatch.syspath_prepend(info.parent)
    wloop.env["PYTHONPATH"] = os.pathsep.join([str(info.parent), str(PROJECT)])


@pytest.fixture
def office(wloop, tmp_path):
    """An SMTP server and a Maildir, with wloop set up for them."""
    from wloop_plugin_mail.double import SECRET, post_office

    with post_office(tmp_path) as office:
        wloop.configure({f"plugins.mail.{key}": value for key, value in office.settings.items()})
        wloop.env["MAIL_PASSWORD"] = SECRET
        yield office
