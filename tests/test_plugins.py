"""Finding and merging plugins, and a second provider from read to publish."""

import ast

import importlib_metadata
import pytest

from tests.support.harness import SkippingClock
from tests.support.installing import NOTES


def test_the_second_provider_imports_only_the_public_api():
    imports = [
        node for node in ast.walk(ast.parse(NOTES)) if isinstance(node, ast.Import | ast.ImportFrom)
    ]

    assert [ast.unparse(node) for node in imports if "wloop" in ast.unparse(node)] == [
        "from wloop import api, hookimpl"
    ]


def test_a_second_provider_goes_from_read_to_publish(wloop, notes):
    replies = notes()

    turn = wloop.json("reply", "note:lunch", "--tone", "warmly", "--brief")
    draft = turn["drafts"][0]["id"]

    seen = wloop.seen()
    assert "Answer 3 words briefly, warmly" in seen["prompt"]
    assert "| Lunch at noon?" in seen["prompt"]
    assert '"gh" is not one of' in seen["gh"]["err"]
    assert (turn["state"], replies.read_text()) == ("done", "")

    wloop.run("outbox", "edit", draft, "--part", "text", "--text", "Yes, gladly.", code=0)
    wloop.run("outbox", "approve", draft, "--yes", code=0)
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    assert replies.read_text()[32:] == " lunch: Yes, gladly.\n"


def test_the_core_guards_any_provider(wloop, notes):
    replies = notes()
    assert "does not name a note" in wloop.run("reply", "../etc").line
    assert "the note provider failed: FileNotFoundError" in wloop.run("reply", "dinner").line
    assert "the limit is 10" in wloop.run("reply", "lunch", "--tone", "x" * 11).line

    draft = wloop.json("reply", "lunch")["drafts"][0]["id"]
    wloop.write("notes/lunch", "Lunch is off.")

    assert "held as stale" in wloop.run("outbox", "approve", draft, "--yes").line
    assert replies.read_text() == ""


def test_with_no_write_window_only_a_person_sends_again(wloop, notes):
    replies = notes("""
        works = Notes.publish
        def once_broken(self, post):
            Notes.publish = works
            raise TimeoutError
        Notes.publish = once_broken
    """)
    draft = wloop.json("reply", "lunch")["drafts"][0]["id"]
    wloop.run("outbox", "approve", draft, "--yes", code=1)
    next_week = SkippingClock()
    next_week.sleep(7 * 86400)

    assert "--force" in wloop.retry_later(draft, next_week).note
    assert replies.read_text() == ""
    wloop.run("outbox", "retry", draft, "--force", code=0)
    assert len(replies.read_text().splitlines()) == 1


def test_effects_apply_once_on_sending_and_a_broken_one_undoes_nothing(wloop, notes):
    notes(
        """
        def count(effect):
            effect.host.save_document("count", (effect.host.document("count") or 0) + 1)
        def broken(effect):
            effect.host.save_document("count", 99)
            raise ValueError
        @hookimpl
        def wloop_effects():
            return [
                api.Effect(name=name, doc="", provider="note", on=["draft"], apply=apply)
                for name, apply in [("note.count", count), ("note.broken", broken)]
            ]
        """,
        manifest='drafts.allowed_effects = ["note.count", "note.broken"]',
        script="report(no=propose({'text': 'x'}, 'reply', effects=['pr.reviewed']))\n"
        "propose({'text': 'x'}, 'reply', effects=['note.count', 'note.broken'] * 2)",
    )
    (draft,) = wloop.json("reply", "lunch")["drafts"]

    def count():
        with wloop.engine() as engine:
            return engine.providers.host("provider", "note").document("count")

    assert "is not one of" in wloop.seen()["no"]["refused"]
    assert count() is None
    wloop.run("outbox", "approve", draft["id"], "--yes", code=0)
    wloop.run("outbox", "retry", draft["id"], code=1)
    assert count() == 1
    assert wloop.json("log", "--all")[-1]["kind"] == "effect.failed"


@pytest.mark.parametrize(
    ("source", "said"),
    [
        ("import not_installed", "ModuleNotFoundError"),
        ("raise SystemExit(3)", "SystemExit"),
        (NOTES.replace("def wloop_config", "def wloop_confg"), "wloop_confg"),
        (NOTES.replace("def wloop_config()", "def wloop_config(host)"), "host"),
        (NOTES.replace("return Settings", "return 1 / 0"), "ZeroDivisionError"),
        (NOTES.replace("[notes]", "['note']"), "wloop_providers returned a str"),
        (
            NOTES.replace('name="desk"', 'name="review"'),
            "workspace review is already declared by github",
        ),
        (NOTES.replace('id="note"', 'id="turn"'), "fact prefix turn is already declared by wloop"),
        (NOTES.replace("Annotated[int", "Annotated[float"), "the fact note.words cannot be"),
    ],
    ids=lambda value: value[:20] if len(value) < 60 else "",
)
def test_a_broken_plugin_is_dropped_whole_and_alone(wloop, install, source, said):
    install("notes", source)
    wloop.configure({"plugins.notes.folder": "/"})

    plugins = {plugin["id"]: plugin for plugin in wloop.json("plugin", "list")}

    assert said in plugins["notes"]["problem"]
    assert (plugins["notes"]["state"], plugins["github"]["state"]) == ("dropped", "loaded")
    checks = {check["name"]: check for check in wloop.json("doctor", code=1)}
    assert checks["providers"]["detail"] == "github, session, workspace, slack, task"
    assert checks["config"]["state"] == "ok"
    assert "wloop-plugin-notes" in checks["plugin notes"]["fix"]


@pytest.mark.sqlite_only
def test_with_no_plugin_the_cli_works_and_says_what_to_install(wloop, monkeypatch, draft):
    monkeypatch.setattr(importlib_metadata, "entry_points", lambda group: [])
    # As removing a package would, this has wloop look again.
    monkeypatch.syspath_prepend(wloop.user)
    (wloop.home / "config.toml").unlink()
    advice = (
        "wloop-plugin-github; in a clone of wloop's repository, run: pip install . plugins/github"
    )

    assert advice in wloop.run("--help", code=0).out
    assert advice in wloop.run("plugin", "list", code=0).err
    assert advice in wloop.run("doctor", code=1).out
    assert advice in wloop.run("review", "acme/api#7").line
    assert advice in wloop.run("outbox", "show", draft).line
    assert [each["id"] for each in wloop.json("outbox", "list")] == [draft]
