"""What a plugin's author reads is true of the code."""

import ast
import re
import sys
import textwrap
from pathlib import Path

import pytest

from wloop.hookspecs import Hooks

ROOT = Path(__file__).parents[1]
MAIL = ROOT / "examples/wloop-plugin-mail"
HOOKS = (ROOT / "docs/hooks.md").read_text()


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page, re.S)


@pytest.fixture
def notes(wloop, monkeypatch):
    """The examples of hooks.md, installed as one plugin."""
    wloop.write("site/documented_notes.py", "\n".join(blocks(HOOKS, "python")))
    wloop.write("site/profile/intents/tidy/intent.toml", blocks(HOOKS, "toml")[0])
    wloop.write("site/profile/intents/tidy/instructions.md.j2", "It starts: {{ Inputs.first }}")
    wloop.write("site/notes-1.dist-info/METADATA", "Name: notes\nVersion: 1\n")
    wloop.write("site/notes-1.dist-info/entry_points.txt", "[wloop]\nnotes = documented_notes\n")
    monkeypatch.syspath_prepend(wloop.home / "site")
    (wloop.user / "notes").mkdir()
    yield wloop.user / "notes"
    sys.modules.pop("documented_notes", None)


def test_the_mail_plugin_and_its_tests_use_only_the_public_api():
    imported = set()
    for path in [*MAIL.glob("wloop_plugin_mail/**/*.py"), *MAIL.glob("tests/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                imported |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom) and node.module == "wloop":
                imported |= {f"wloop.{alias.name}" for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                imported.add(node.module)

    ours = {name for name in imported if name.startswith(("wloop", "tests", "plugins"))}
    others = {name for name in ours if not name.startswith("wloop_plugin_mail")}
    assert others == {"wloop.api", "wloop.hookimpl"}


def test_each_hook_has_a_section_with_an_example():
    sections = dict(re.findall(r"^## `(\w+)`\n(.*?)(?=^## |\Z)", HOOKS, re.S | re.M))

    assert sorted(sections) == [name for name in dir(Hooks) if name.startswith("wloop_")]
    assert [name for name, text in sections.items() if f"@hookimpl\ndef {name}(" not in text] == []


def test_the_examples_of_the_hooks_work_as_a_plugin(wloop, flows, notes):
    (notes / "lunch").write_text("At noon?\nOr later.")
    (notes / "tea").write_text("At four.")
    (notes / "blank").write_text("")
    wloop.agent("""
        report(prompt=PROMPT, tea=sh("note tea"), found=call("note_search", {"word": "four"}))
    """)
    wloop.configure({"agents.script.driver": "pipe"})
    wloop.write(
        "profile/workflows/keep/workflow.toml",
        """
        summary = "Keep what an agent saw."
        provider = "note"
        when = "true"
        trigger.on = ["turn.ended"]
        step = [{ use = "note.back_up" }]
        """,
    )
    flows.work()

    assert "blank is empty" in wloop.run("tidy", "blank", code=1).err
    assert wloop.json("tidy", "lunch")["state"] == "done"
    flows.work(minutes=2)

    seen = wloop.seen()
    assert "It starts: At noon?" in seen["prompt"]
    assert "At four." in seen["tea"]["out"]
    assert "| tea" in str(seen["found"])
    assert wloop.run("seen", code=0).out == "lunch\n"
    assert [copy.read_text() for copy in notes.glob("backups/*")] == ["At noon?\nOr later."]


def test_the_guide_quotes_the_mail_plugin_as_it_is():
    guide = (ROOT / "docs/plugin-guide.md").read_text()
    excerpts = re.findall(r"\]\((\S+)\):\n\n```\w+\n(.*?)```", guide, re.S)

    assert len(excerpts) == len(blocks(guide, "(?:python|toml)")) > 10
    for link, excerpt in excerpts:
        source = (ROOT / "docs" / link).read_text()
        assert any(textwrap.indent(excerpt, " " * it) in source for it in (0, 4, 8)), excerpt
