"""Fixtures that install a plugin for one test."""

import sys
import textwrap
from pathlib import Path

import pytest

from tests.support import notes_plugin

NOTES = Path(notes_plugin.__file__).read_text()
MANIFEST = """
label = "Reply"
summary = "Reply to a note"
templates = "jinja"
provider = "note"
workspace = "desk"
session = { strategy = "new", title = "reply" }
inputs.tone = { type = "text", flag = "--tone", help = "How to sound", max = 10 }
inputs.brief = { type = "bool", flag = "--brief", help = "Keep it short" }
headline.new = [
    { when = "note.words > 2 && inputs.brief", line = "Answer {{ note.words }} words briefly" },
    { line = "Answer {{ unit.ref }}" },
]
"""


@pytest.fixture
def install(wloop, monkeypatch):
    """Puts a module and its entry point where Python finds them, as pip would."""
    site, names = wloop.home / "site", []
    site.mkdir()
    monkeypatch.syspath_prepend(site)
    wloop.env["PYTHONPATH"] = str(site)

    def install(name, source):
        names.append(f"plugin_{name}")
        info = f"site/wloop_plugin_{name}-1.0.dist-info"
        wloop.write(f"site/plugin_{name}.py", source)
        wloop.write(f"{info}/METADATA", f"Name: wloop-plugin-{name}\nVersion: 1.0\n")
        wloop.write(f"{info}/entry_points.txt", f"[wloop]\n{name} = plugin_{name}\n")

    yield install
    for name in names:
        sys.modules.pop(name, None)


@pytest.fixture
def notes(wloop, install):
    def set_up(extra="", manifest="", script="propose({'text': 'Yes.'}, 'reply')"):
        install("notes", NOTES + textwrap.dedent(extra))
        wloop.write("profile/intents/reply/intent.toml", MANIFEST + manifest)
        wloop.write(
            "profile/intents/reply/instructions.md.j2",
            '{{ Headline }}, {{ Inputs.tone }}\n{% include "unit" %}',
        )
        wloop.write("notes/lunch", "Lunch at noon?")
        wloop.configure({"plugins.notes.folder": str(wloop.home / "notes")})
        wloop.agent(f"report(prompt=PROMPT, gh=sh('wloop turn call gh', '{{}}'))\n{script}")
        return wloop.write("notes/replies", "")

    return set_up
