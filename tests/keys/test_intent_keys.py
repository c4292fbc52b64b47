"""Changing any one key of intent.toml changes what wloop does."""

import copy
import json
import runpy
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import tomlkit

from tests.keys import probes
from tests.keys.probes import catalog, command, fate, prompt, recording, resumed, says
from tests.support import profiles
from tests.support.harness import Wloop
from tests.support.pulls import BASE
from wloop.profile.compiling import Compiler
from wloop.profile.schema import json_schema
from wloop.services.declared import Declared
from wloop_plugin_github.standin import StandIn

TOPIC = {"type": "text", "flag": "--topic", "help": "About what."}
ASK = {
    "label": "Ask",
    "summary": "Ask one question",
    "templates": "jinja",
    "provider": "task",
    "workspace": "linked_else_main",
    "session": {"strategy": "new", "title": "ask"},
    "inputs": {"topic": TOPIC},
    "headline": {"new": [{"line": "Ask{# about it #}"}]},
    "action": {},
    "record": {"states": ["done", "asked", "failed"]},
}
HELP, OVERVIEW, PROMPT = says("ask", "--help"), says("--help"), prompt()
PULL = {"provider": "github", "workspace": "review"}
BUILDER = dict.fromkeys(["workspace", "session", "inputs", "headline", "action", "record"])
BUILDER |= {"builds": "brief", "prompt": "first.md"}
DIFF = PULL | {"inputs": {"diff": {"type": "text", "from": "prepare"}}}
TWO = {"inputs.other": TOPIC | {"flag": "--other"}, "workspace": {"repo_input": "topic"}}
REFUSE = [{"when": "true", "why": "Not now."}]
NEVER = [{"when": "false", "why": "Not now."}]
ALSO = {"also_profile": [{"profile": "review", "when": "true"}]}
CASES_OF_TWO = [{"when": "false", "line": "The other case"}, {"line": "Ask"}]
TRIAGE = {"kind": "triage", "body": "What was sorted."}
FULL = {"record.artifacts": ["triage"], "record.outcome": ["url"]}
REQUIRE = FULL | {"record.require": [{"state": "done"}]}
OWES = {"record.requires": "report", "record.missing": "missing-record"}
NAMED = 'draft.delivery == "comment"'
IN_A_YEAR = f'"due_at": "{datetime.now(UTC) + timedelta(days=366):%Y}'


def rule(**keys):
    return PULL | {"gates.approval.rule": [{"when": NAMED, "mode": "dry_run"} | keys]}


@dataclass
class Case:
    """With `value`, the probe `shows` this. With only the keys `given`, it does not."""

    value: object
    probe: object
    shows: str
    given: dict = field(default_factory=dict)


CASES = {
    "label": Case("Enquire", HELP, "Enquire."),
    "summary": Case("Find out", HELP, "Find out"),
    "templates": Case("go", PROMPT, "# Ask{# about it #}"),
    "shortcut": Case("Z", catalog, '"shortcut": "Z"'),
    "verb": Case("delegate", catalog, '"verb": "delegate"'),
    "user_facing": Case(False, HELP, "there is no command ask", {"action": None}),
    "skill": Case(
        True,
        says("install", "--dry-run", "--agent", "codex"),
        "wloop-ask",
        {"help.target": "A task."},
    ),
    "help.target": Case("Any old task.", HELP, "Any old task."),
    "help.summary": Case("In short", OVERVIEW, "In short"),
    "help.group": Case("Enquiries", OVERVIEW, "Enquiries"),
    "help.examples": Case(["3fa85f politely"], HELP, "wloop ask 3fa85f politely"),
    "help.docs": Case("ask.md", HELP, "Documentation: ask.md"),
    "role": Case("pr.review", PROMPT, "+changed 50", DIFF),
    "provider": Case("session", says("why", "acme/api#1", "ask"), "does not work on", PULL),
    "builds": Case("brief", probes.briefed, "The first prompt.", BUILDER | {"builds": "items"}),
    "prompt": Case("second.md", probes.briefed, "The second prompt.", BUILDER),
    "schema": Case("fields.json", probes.briefed, "stratum", BUILDER),
    "workspace": Case("author", probes.work_left_by_a_turn, "It is still there.", PULL),
    "workspace.repo": Case(
        "acme/api", command(), "Fetching acme/api", {"workspace": {"repo": "acme/none"}}
    ),
    "workspace.repo_input": Case("other", command(), "name it with --other", TWO),
    "workspace.repo_optional": Case(True, command(), "sees none of your code", TWO),
    "workspace.name": Case(
        "nook", command(), "/workspaces/nook", TWO | {"workspace.repo_optional": True}
    ),
    "runners": Case(["headless"], command(), '"runner": "headless"'),
    "session.strategy": Case("reuse_live", probes.sessions_of_two_turns, "1 in all"),
    "session.title": Case("query", command(), '"name": "query '),
    "session.name": Case("A chat", command(), '"name": "A chat"'),
    "session.close_when_done": Case(True, command("--topic", "done"), '"state": "closed"'),
    "target.missing": Case("capture", says("instructions", "ask", "mend it"), "| mend it"),
    "target.title": Case(
        "Please {{ guidance }}",
        says("instructions", "ask", "mend it"),
        "| Please mend it",
        {"target.missing": "capture"},
    ),
    "intake": Case(True, probes.intakes_of_a_turn, '"state": "started"'),
    "owner_only": Case(True, PROMPT, "is not yours", PULL),
    "join.differs_on": Case(
        [],
        probes.second_request,
        "Joining turn",
        {"inputs.topic.persist": True, "join.differs_on": ["topic"]},
    ),
    "answerable": Case(True, command("--topic", "ask"), '"state": "asked"', {"answerable": False}),
    "reports": Case(True, recording(), "| An earlier finding.", {"reports": False}),
    "inputs.NAME.type": Case("bool", prompt("--topic"), "topic=True"),
    "inputs.NAME.flag": Case("--about", prompt("--about", "caps"), "topic=caps"),
    "inputs.NAME.help": Case("The matter.", HELP, "The matter."),
    "inputs.NAME.from": Case(
        "prepare", PROMPT, "+changed 50", DIFF | {"role": "pr.review", "inputs.diff.from": "user"}
    ),
    "inputs.NAME.persist": Case(True, resumed, "topic=caps"),
    "inputs.NAME.hidden": Case(False, HELP, "--topic", {"inputs.topic.hidden": True}),
    "inputs.NAME.by_hand_only": Case(
        False,
        probes.automated,
        "+changed 50",
        DIFF | {"role": "pr.review", "inputs.diff.by_hand_only": True},
    ),
    "inputs.NAME.before": Case(
        "take_over", prompt("--topic", "caps"), "topic=caps", PULL | {"owner_only": True}
    ),
    "inputs.NAME.max": Case(3, prompt("--topic", "caps"), "the limit is 3"),
    "inputs.NAME.surfaces": Case(["cli"], prompt("--topic", "caps"), "No such option"),
    "why": Case("It is time.", catalog, "It is time."),
    "refuse[].when": Case("true", PROMPT, "Not now.", {"refuse": NEVER}),
    "refuse[].why": Case("Never.", PROMPT, "Never.", {"refuse": REFUSE}),
    "action.group": Case("control", catalog, '"group": "control"'),
    "action.surfaces": Case(["menubar"], catalog, '"menubar"'),
    "action.when": Case("false", catalog, '"state": "absent"'),
    "action.primary.when": Case("true", catalog, '"primary": true'),
    "action.refuse[].when": Case("true", catalog, '"state": "disabled"', {"action.refuse": NEVER}),
    "action.refuse[].why": Case("Never.", catalog, '"reason": "Never."', {"action.refuse": REFUSE}),
    "action.note": Case("It asks.", catalog, '"note": "It asks."'),
    "action.warning": Case("It costs.", catalog, '"warning": "It costs."'),
    "action.confirm": Case("Sure?", catalog, '"confirm": "Sure?"'),
    "headline.resumed": Case("enquiry", resumed, "Continue the enquiry"),
    "headline.new[].when": Case("true", PROMPT, "# The other case", {"headline.new": CASES_OF_TWO}),
    "headline.new[].line": Case("Find out", PROMPT, "# Find out"),
    "start_line": Case("Off we go.", PROMPT, "Off we go."),
    "resume.changed": Case("Read it again.", resumed, "Read it again.", PULL),
    "guidance.label": Case("Hints", catalog, '"label": "Hints"'),
    "guidance.help": Case("Any hints.", HELP, "Any hints."),
    "guidance.max": Case(3, prompt("politely"), "the limit is 3"),
    "brief.render": Case(
        True, probes.prompt_after_brief, "The goal in brief.", {"brief.render": False}
    ),
    "brief.wait": Case(True, probes.with_briefs_on, "The goal in brief.", {"brief.wait": False}),
    "brief.need": Case(
        ["stratum"],
        PROMPT,
        "Not now.",
        {"refuse": [{"when": '"stratum" in brief.missing', "why": "Not now."}]},
    ),
    "profile": Case("review", PROMPT, "Review's rule."),
    "dims": Case(["stage"], PROMPT, "A first round's rule.", {"profile": "review"}),
    "also_profile[].profile": Case(
        "review", PROMPT, "Review's rule.", ALSO | {"also_profile[].profile": "address"}
    ),
    "also_profile[].when": Case(
        "true", PROMPT, "Review's rule.", ALSO | {"also_profile[].when": "false"}
    ),
    "also_profile[].dims.stage": Case("follow-up", PROMPT, "A later round's rule.", ALSO),
    "also_profile[].dims.reviewer": Case(
        "dana", PROMPT, "Dana's rule.", ALSO | {"also_profile[].profile": "address"}
    ),
    "also_profile[].define": Case("review-judgment", PROMPT, "## Review judgment", ALSO),
    "also_profile[].prefix": Case("Borrowed: ", PROMPT, "From Borrowed: ", ALSO),
    "record.when": Case("true", PROMPT, "## Ending the turn", {"record.when": "false"}),
    "record.states": Case(["settled"], recording(state="settled"), '"state": "settled"'),
    "record.artifacts": Case(["triage"], recording(artifact=TRIAGE), '"body": "What was sorted."'),
    "record.outcome": Case(
        ["verdict"], recording(outcome={"verdict": "COMMENT"}), '"verdict": "COMMENT"'
    ),
    "record.attach_url": Case(True, probes.held_after_record, "acme/api#", FULL),
    "record.outcome_doc": Case("Where it is.", PROMPT, "Where it is.", FULL),
    "record.history_artifact": Case(
        "triage", recording(artifact=TRIAGE), "| What was sorted.", FULL
    ),
    "record.require[].state": Case(
        "done",
        recording(),
        "outcome.url: is required",
        FULL | {"record.require": [{"state": "failed", "fields": ["url"]}]},
    ),
    "record.require[].artifact": Case("triage", recording(), "kind triage is required", REQUIRE),
    "record.require[].fields": Case(["url"], recording(), "outcome.url: is required", REQUIRE),
    "record.requires": Case("decision", recording(gives={"x": 1}), "gives: $", OWES),
    "record.missing": Case("missing-record", command(), '"gate": "'),
    "gates.approval.mode": Case("dry_run", fate, '"state": "dry_run"', PULL),
    "gates.approval.window": Case(
        "366d",
        probes.fate_of_a_resolve,
        IN_A_YEAR,
        PULL | {"workspace": "author", "gates.approval": {"mode": "delay", "window": "1s"}},
    ),
    "gates.approval.rule[].when": Case(NAMED, fate, '"state": "dry_run"', rule(when="false")),
    "gates.approval.rule[].mode": Case("send", fate, '"state": "sent"', rule()),
    "gates.approval.rule[].window": Case("366d", fate, IN_A_YEAR, rule(mode="delay", window="1s")),
    "effects": Case(["pr.nudged"], probes.next_nudge, "cannot be nudged", PULL),
    "drafts.allowed_effects": Case(
        ["pr.nudged"], probes.proposing(effects=["pr.nudged"]), '"state": "held"', PULL
    ),
    "drafts.attach_posts": Case(True, probes.held_after_post, "acme/api#"),
}


def changed(manifest, keys):
    """None takes a key out. NAME and `[]` stand for the first entry."""
    manifest = copy.deepcopy(manifest)
    for key, value in keys.items():
        table, (*parents, last) = manifest, key.split(".")
        for name in parents:
            name = next(iter(table)) if name == "NAME" else name
            table = table[name[:-2]][0] if name.endswith("[]") else table.setdefault(name, {})
        table[last] = copy.deepcopy(value)
    return {key: value for key, value in manifest.items() if value is not None}


@pytest.fixture(scope="module")
def _bundled_once():
    """Each case loads the profile anew, and only `ask` differs."""
    kept, compile_intent, load_workflows = {}, Compiler.compile, profiles.load_workflows

    def intent(compiler, name, files):
        if name == "ask" or name not in kept:
            kept[name] = compile_intent(compiler, name, files)
        return copy.copy(kept[name])

    def workflows(*given):
        return kept.get(None) or kept.setdefault(None, load_workflows(*given))

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Compiler, "compile", intent)
        patch.setattr(profiles, "load_workflows", workflows)
        yield


@pytest.fixture(scope="module")
def world(tmp_path_factory, _bundled_once):
    wloop = Wloop(tmp_path_factory.mktemp("keys"))
    with StandIn(wloop.root / "github") as github:
        wloop.configure(
            {"plugins.github.api_url": github.api_url, "plugins.github.git_url": github.git_url}
        )
        wloop.env["GH_TOKEN"] = github.add_user("reviewer")
        world = probes.World(wloop, github.add_repo("acme/api", BASE))
        world.pull()
        world.unchanged = {}
        yield world


def test_every_key_has_a_case():
    generate = runpy.run_path(str(Path(__file__).parents[2] / "docs/generate.py"))
    schema = json_schema("intent", Declared().registry)
    rows = generate["_keys"](schema, "", schema["$defs"])
    keys = {name.strip("`") for name, kind, *_ in rows if kind not in ("table", "list of table")}

    assert keys == CASES.keys()


@pytest.mark.parametrize("key", CASES)
def test_a_key_changes_what_happens(world, key):
    def seen(manifest):
        world.wloop.write("profile/intents/ask/intent.toml", tomlkit.dumps(manifest))
        world.provider = manifest["provider"]
        return case.probe(world)

    case = CASES[key]
    before = changed(ASK, case.given)
    control = json.dumps(before), case.probe
    if control not in world.unchanged:
        world.unchanged[control] = seen(before)

    assert case.shows not in world.unchanged[control]
    assert case.shows in seen(changed(before, {key: case.value}))
