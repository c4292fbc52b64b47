"""Each key of every other file has a test that proves it, and what has no use is warned of."""

import re
from functools import cache
from pathlib import Path
from typing import get_args

from pydantic import BaseModel

from tests.keys.proofs import PROOFS, proofs
from wloop.profile.actions import Wording
from wloop.profile.judgment.blocks import FrontMatter
from wloop.profile.judgment.labels import LabelsFile
from wloop.profile.schema import KINDS
from wloop.profile.workflows.manifest import WorkflowSettings
from wloop.profile.workflows.unit_steps import usable_steps
from wloop.services.declared import Declared

ROOT = Path(__file__).parents[2]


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


def keys_of(model, path=()):
    """The dotted name of each key that is no table. The built-in actions all have the same."""
    for name, field in model.model_fields.items():
        tables = list(tables_in(field.annotation))
        here = (*path, field.alias or name)
        if not tables:
            yield ".".join(here)
        for inner, named in tables:
            is_action = inner is Wording or inner.__name__.endswith("Actions")
            yield from keys_of(inner, ("*",) if is_action else (*here, *["*"] * named))


def tables_in(hint, named=False):
    if isinstance(hint, type) and not get_args(hint) and issubclass(hint, BaseModel):
        yield hint, named
    for each in get_args(hint):
        yield from tables_in(each, named or getattr(hint, "__origin__", None) is dict)


def test_each_key_has_one_proof():
    keys = {(kind, key) for kind, model in files().items() for key in keys_of(model)}

    assert sorted(it[1:] for it in proofs()) == sorted(keys)


def test_each_proof_is_a_test():
    def exists(test):
        file, name, case = re.fullmatch(r"(.*)::(\w+)(?:\[(.*)\])?", test).groups("")
        text = (ROOT / file).read_text() if (ROOT / file).exists() else ""
        return f"def {name}(" in text and (not case or f'"{case}"' in text)

    assert [test for test in PROOFS if not exists(test)] == []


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
