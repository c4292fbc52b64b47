"""Each key of every file is read by the product, or is warned of as doing nothing."""

import ast
import re
from collections import defaultdict
from functools import cache
from pathlib import Path
from typing import get_args

import pytest
from pydantic import BaseModel, create_model

from wloop.profile.actions import TEMPLATED, Wording
from wloop.profile.automations.manifest import KINDS as TRIGGERS
from wloop.profile.judgment.blocks import FrontMatter
from wloop.profile.judgment.labels import LabelsFile
from wloop.profile.schema import KINDS
from wloop.profile.workflows.facts import SETTINGS
from wloop.profile.workflows.manifest import WorkflowSettings
from wloop.profile.workflows.unit_steps import usable_steps
from wloop.services.declared import Declared

ROOT = Path(__file__).parents[2]
WORDS = ["text", "intents.*.label", "intents.*.summary", "intents.*.note", "intents.*.confirm"]
HELD_AS = {
    "RecordKind": ["kind"],
    "BriefTable": ["settings"],
    "FieldTable": ["field"],
    "FrontMatter": ["front"],
    "PlacementTable": ["each"],
    "ProjectTable": ["project"],
    "ReleaseGateTable": ["gate"],
    "Settings": ["settings"],
    "WorkflowFile": ["manifest"],
}
"""The names under which code that does not import a model has one."""
BY_NAME = {
    "config": ["cleanup", *SETTINGS],
    "automation": [f"trigger.{it}" for it in TRIGGERS],
    "gates": ["effects", "drafts", "gates.*.card_says", *(f"gates.*.{it}" for it in WORDS)],
}
"""The keys that are looked up from a list of the product's."""


@cache
def modules():
    """For each module of the product: its words, and what it reads each attribute of."""
    found = []
    for path in [*ROOT.glob("wloop/**/*.py"), *ROOT.glob("plugins/*/wloop_*/**/*.py")]:
        if {"standin", "demo", "migrations", "tui"}.isdisjoint(path.relative_to(ROOT).parts):
            text, reads = path.read_text(), defaultdict(set)
            for node in ast.walk(ast.parse(text)):
                if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
                    owner = getattr(node.value, "attr", None) or getattr(node.value, "id", "")
                    reads[node.attr].add(owner.lstrip("_"))
            found.append((set(re.findall(r"\w+", text)), reads))
    return found


def keys_of(model, path=(), table=""):
    """Each key's dotted name, with its field, its model and the field that holds that."""
    for name, field in model.model_fields.items():
        here = (*path, field.alias or name)
        yield ".".join(here), name, model, table
        for inner, named in tables_in(field.annotation):
            yield from keys_of(inner, (*here, *["*"] * named), name)


def tables_in(hint, named=False):
    if isinstance(hint, type) and not get_args(hint) and issubclass(hint, BaseModel):
        yield hint, named
    for each in get_args(hint):
        yield from tables_in(each, named or getattr(hint, "__origin__", None) is dict)


def is_read(name, model, table):
    """Many things have a `label`, so the reader must name the key's model or its table."""
    classes = {it.__name__ for it in model.__mro__ if name in getattr(it, "model_fields", ())}
    holders = {table, *HELD_AS.get(model.__name__, ())} - {""}
    return any(
        name in reads and (classes & words or holders & reads[name]) for words, reads in modules()
    )


@cache
def files():
    registry = Declared().registry
    return {
        **{kind: model for kind, model in KINDS.items() if kind != "intent"},
        "labels": LabelsFile,
        "front matter": FrontMatter,
        "config: workflows": WorkflowSettings,
        **{f"step {name}": model for name, model in usable_steps(registry).items()},
        **{f"plugin {name}": it.config for name, it in registry.plugins.items() if it.config},
    }


def unread(kind, model):
    return [
        key
        for key, name, table, holder in keys_of(model)
        # Its tables are the built-in actions, which are found by name.
        if not table.__name__.endswith(("ActionsFile", "Actions"))
        and not (table is Wording and name in TEMPLATED)
        and key not in BY_NAME.get(kind, ())
        and not is_read(name, table, holder)
    ]


def test_each_key_is_read_or_warned_of():
    found = {kind: unread(kind, model) for kind, model in files().items()}

    assert {kind: keys for kind, keys in found.items() if keys} == {}


@pytest.mark.parametrize("name", ["colour", "receipt"])
def test_a_key_that_nothing_reads_is_found(name):
    """Other things have a `receipt`."""
    for kind in ("workflow", "automation", "persona", "loop", "config", "gates", "labels"):
        model = files()[kind]
        grown = create_model(model.__name__, __base__=model, **{name: (str, "")})

        assert unread(kind, grown) == [name]


IDLE = {
    "intents/ask/intent.toml": """
        label = "Ask"
        summary = "Ask"
        shortcut = "Z"
        user_facing = false
        reports = false
        help = { summary = "A", group = "b", examples = ["c"], docs = "d" }
        guidance.label = "Hints"
        workspace = { repo = "acme/api", name = "nook" }
        session = { strategy = "reuse_live", title = "ask" }
        inputs.diff = { type = "text", from = "prepare", by_hand_only = true }
        inputs.own = { type = "bool", flag = "--own", help = "Own.", by_hand_only = true }
        headline.new = [{ line = "Ask" }]
        drafts.attach_posts = true
        record = { states = ["done"], outcome_doc = "None.", missing = "missing-record" }
        why = "It is time."
        refuse = [{ when = "false", why = "No." }]
        """,
    "intents/digest/intent.toml": """
        label = "Digest"
        summary = "Digest"
        builds = "brief"
        prompt = "prompts/brief.md"
        owner_only = true
        """,
    "gates.toml": """
        effects.sent = "Sent."
        effects."pr.nudged" = 1
        drafts.reveiw = "A review."
        drafts.review = "A review."
        gates.trust.label = "Trust it"
        [gates.look]
        kind = "step"
        label = "Look"
        text = "Looked at {{.pr.slgu}}?"
        card_says = "Look."
        closes_with = ["turn.ended", "push", "pushed"]
        ends_task.approved = "done"
        intents.yes = { label = "Yes", status = "approved" }
        intents.sure = { label = "Sure", status = "approved" }
        intents.skip = { label = "Skip", status = "approved" }
        intents.maybe.label = "Maybe"
        """,
    "records.toml": 'records.brief = { writers = ["agent"], projects = { risk = "risk" } }',
    "actions.toml": 'unblock = { label = "Free", summary = "Free it." }',
    "locales/pt/gates.toml": 'gates.look.label = "Olhar"',
    "locales/pt/actions.toml": 'trust_run.label = "Confiar"',
    "locales/pt/intents/ask/intent.toml": 'why = "Agora."\nrefuse = [{ why = "Nunca." }]',
    "gate.toml": "",
    "tasks.toml": "",
    "pyproject.toml": "",
}
WARNED = {
    "intents/ask/intent.toml": "shortcut help.summary help.group help.examples help.docs "
    "guidance.label workspace.name inputs.diff.from inputs.own.by_hand_only drafts.attach_posts "
    "record.outcome_doc record.missing",
    "intents/digest/intent.toml": "owner_only",
    "gates.toml": "effects.sent effects.pr.nudged drafts.reveiw gates.trust.label gates.look.text "
    "gates.look.closes_with gates.look.intents.sure gates.look.intents.skip "
    "gates.look.intents.maybe",
    "records.toml": "records.brief.writers records.brief.projects",
    "actions.toml": "unblock",
    "locales/pt/actions.toml": "trust_run",
    "gate.toml": "-",
    "tasks.toml": "-",
}


def test_what_does_nothing_still_loads_and_is_warned_of(wloop):
    for name, text in IDLE.items():
        wloop.write(f"profile/{name}", text)
    wloop.write("profile/intents/ask/instructions.md.j2", '{% include "record" %}')
    wloop.agent("end()")
    wloop.configure({"cleanup.idle": "1h", "cleanup.asked_idle": "2h"})

    checked = wloop.run("profile", "check", "--json", code=0)
    (line,) = [it for it in wloop.json("doctor", code=None) if it["name"] == "keys"]

    said = checked.err.replace(f"{wloop.home}/", "")
    found = re.findall(r"^warning: (\S+?):\d+:\d+: (?:(\S+): )?does nothing: ", said, re.M)
    wanted = [(file, key.strip("-")) for file, keys in WARNED.items() for key in keys.split()]
    assert sorted(found) == sorted(wanted)
    assert checked.out.strip() == "[]"
    assert line["state"] == "warning"
    assert line["detail"] == checked.err.replace("warning: ", "").strip()


def test_no_bundled_intent_brings_a_warning_when_it_is_ejected(wloop):
    with wloop.engine() as engine:
        intents = engine.declared.profile.intents
    for name, intent in intents.items():
        wloop.write(f"profile/intents/{name}/intent.toml", intent.files["intent.toml"].read_bytes())

    assert wloop.run("profile", "check", code=0).err == ""


def test_a_personas_summary_is_shown(wloop):
    wloop.write("profile/personas/clerk.toml", 'summary = "Files things."')

    assert "yours: Files things." in wloop.run("profile", "check", code=0).out
