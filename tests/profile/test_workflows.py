"""Loading workflow.toml."""

from datetime import UTC, datetime
from functools import cache
from pathlib import Path

import jsonschema
import pytest
import tomli

import wloop_plugin_github
from wloop.lang.predicates import FactType, PredicateError, compile_predicate
from wloop.profile.config import load_config
from wloop.profile.layers import load_profile
from wloop.profile.schema import json_schema
from wloop.profile.workflows.loading import load_workflows
from wloop.services.declared import Declared

pytestmark = pytest.mark.sqlite_only

BUNDLED = Path(wloop_plugin_github.__file__).parent / "profile"
HEAD = 'summary = "Mine."\nprovider = "github"\nwhen = "pr.mine"\n'
NOTIFY = '[[step]]\nuse = "notify.self"\ntext = "Hi."\n'
registry = cache(lambda: Declared().registry)


@pytest.fixture
def load(wloop):
    def load(text, name="mine", config=""):
        wloop.write(f"profile/workflows/{name}/workflow.toml", text)
        profile = load_profile(wloop.home / "profile", registry(), thorough=False)
        settings = load_config(wloop.write("config.toml", config), registry())
        return load_workflows(profile, settings, registry())

    return load


def steps(*tables):
    return HEAD + f"step = [{', '.join(f'{{ {each} }}' for each in tables)}]"


def starting(arguments):
    return steps(f'use = "turn.start", {arguments}')


SAYS = 'use = "notify.self", text = "x"'
FAULTS = [
    (HEAD, "1:1: step: is required"),
    (HEAD + "limit = {}\n" + NOTIFY, "4:9: limit: unknown key; did you mean limits?"),
    (
        steps('use = "draft.propose", text = "x", repeat_after_sent = "never"'),
        'step[0].repeat_after_sent: must be "forever", or a length of time',
    ),
    (HEAD.replace("github", "any") + NOTIFY, "provider: must be one provider"),
    (HEAD.replace("github", "mail") + NOTIFY, "wloop-plugin-mail"),
    (HEAD.replace("pr.mine", "pr.mien") + NOTIFY, "3:8: when: 0: unknown field pr.mien"),
    (HEAD.replace('"pr.mine"', "'handled(\"mine/x\", pr.head)'") + NOTIFY, "unknown mark mine/x"),
    (HEAD.replace("github", "GITHUB") + NOTIFY, "did you mean github?"),
    (HEAD + 'key = "trigger.fired_at"\n' + NOTIFY, "never changes without a schedule"),
    (steps('use = "notify.self", text = "note.md"'), "needs one of note.md.tmpl and note.md.j2"),
    (HEAD + 'key = "pr.age"\n' + NOTIFY, "pr.age changes with time"),
    (HEAD + 'key = ["pr.heads"]\n' + NOTIFY, "did you mean pr.head?"),
    (HEAD + 'marks.x = "pr.mine"\n' + NOTIFY, "must be a string, an int or a timestamp"),
    (HEAD + 'trigger.on = ["pushed"]\n' + NOTIFY, "unknown event pushed; did you mean push?"),
    (HEAD + "trigger.on = []\n" + NOTIFY, "trigger: is empty"),
    (HEAD + 'trigger.schedule = "0 0 30 2 *"\n' + NOTIFY, "trigger.schedule: "),
    (HEAD + 'trigger.schedule = "* * * * * *"\n' + NOTIFY, "must have five fields"),
    (HEAD + "trigger.depth = 2\n" + NOTIFY, "goes only with `on`"),
    (HEAD + 'gates.approval.mode = "delay"\n' + NOTIFY, "needs a window"),
    (
        HEAD + 'gates.approval.rule = [{ when = "pr.first.due", mode = "run" }]\n' + NOTIFY,
        "pr.first.due is untrusted",
    ),
    (steps('use = "turn.strat"'), 'did you mean "turn.start"?'),
    (steps('use = "task.verb", verb = "done"'), "task.verb is for the provider task"),
    (steps('use = "notify.self", txt = "x"'), "step[0].txt: unknown key; did you mean text?"),
    (steps('use = "notify.self"'), "needs one of text.md.tmpl and text.md.j2"),
    (steps('use = "notify.self", text = "{{.Nope}}"'), "step[0].text: "),
    (steps('use = "gate.open", name = "draft"'), 'is not one of "review-diff"'),
    (steps('use = "draft.propose", text = "x", delivery = "push"'), 'is not one of "comment"'),
    (steps('use = "draft.propose", text = "x", effects = ["pr.reviewed"]'), "effects[0]: "),
    (steps(f'{SAYS}, needs = ["b"]'), "there is no step b"),
    (steps(f'{SAYS}, id = "a"', f'{SAYS}, id = "a"'), "an earlier step is called a too"),
    (steps(f'{SAYS}, id = "a", needs = ["b"]', f'{SAYS}, id = "b"'), "a needs b needs a"),
    (steps(*[SAYS] * 25), "at most 24"),
    (starting('intent = "reveiw"'), "did you mean review?"),
    (starting('intent = "review", role = "pr.review"'), "either `intent` or `role`"),
    (starting('intent = "brief"'), "brief is a builder"),
    (starting('intent = "start"'), "does not work on a pull request"),
    (starting('intent = "review", runner = "headless"'), "has no headless runner"),
    (
        starting('intent = "start"').replace("github", "task").replace("pr.mine", "true"),
        "start takes its repository from an input, which only a person may set",
    ),
]


@pytest.mark.parametrize(("text", "told"), FAULTS, ids=[told for _, told in FAULTS])
def test_a_fault_is_placed_and_disables_only_its_workflow(load, text, told):
    found = load(text)

    (problem,) = found.problems["mine"]
    assert str(problem).startswith("workflows/mine/workflow.toml:")
    assert told in str(problem)
    assert ("mine" in found.loaded, "address" in found.loaded) == (False, True)


def test_all_faults_are_told_at_once(load):
    text = steps('use = "turn.strat"').replace("pr.mine", "pr.mien") + "\nlimit = {}"

    assert [it.field for it in load(text).problems["mine"]] == ["when", "step[0].use", "limit"]


def test_steps_are_ordered_and_events_and_texts_resolved(wloop, load):
    wloop.write("profile/workflows/mine/text.md.j2", "{{ Facts['pr.slug'] }}")
    text = steps(f'{SAYS}, needs = ["2"]', 'use = "draft.propose", needs = []')
    text += '\ntrigger.on = ["push", "github.merged", "turn_ended", "muted"]'

    mine = load("\ufeff" + text.replace("\n", "\r\n")).loaded["mine"]

    assert mine.trigger.on == {"github.push", "github.merged", "turn.ended", "unit.muted"}
    first, second = mine.design.steps
    assert (first.arguments, first.wording.dialect) == ({"delivery": "comment"}, "jinja")
    assert (second.id, second.needs) == ("1", ["2"])
    schema = json_schema("workflow", registry())
    jsonschema.validate(tomli.loads(text), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomli.loads(text.replace("text =", "txt =")), schema)


@pytest.mark.parametrize(
    ("file", "config"),
    [
        ("address/workflow.toml", ""),
        ("address/Workflow.toml", ""),
        ("address.toml", ""),
        ("", "[workflows.adress]\nenabled = false"),
        ("", "[workflows.address]\nenable = false"),
        ("", "[workflows]\naddress = false"),
        ("", "[workflows.address]\nonly_when = 'pr.mien'"),
    ],
)
def test_a_bundled_workflow_is_off_while_what_was_meant_for_it_is_wrong(wloop, load, file, config):
    if file:
        wloop.write(f"profile/workflows/{file}", "when = false")

    found = load(HEAD + NOTIFY, config=config)

    assert (list(found.problems), "address" in found.loaded) == (["address"], False)


def test_the_configs_table_is_laid_over_the_workflows_or_else_the_intents(wloop, load):
    def modes(placed):
        return [(rule.mode, rule.window and rule.window.seconds) for rule in placed[1].rules]

    plan = "rule = [{ when = 'gate.kind == \"plan\"', mode = 'wait' }]"
    text = starting('intent = "review"') + "\n[gates.approval]\n"
    table = "[workflows.mine.gates.approval]\n"

    assert load(text + plan).loaded["mine"].turn_approval == {}
    mine = load(text + plan, config=table + "mode = 'dry_run'").loaded["mine"]
    assert modes(mine.approval) == [("wait", None), ("dry_run", None)]
    assert modes(mine.turn_approval["review"]) == [("dry_run", None)]
    text += f"mode = 'delay'\nwindow = '1m'\n{plan}"
    mine = load(text, config=table + "window = '5m'").loaded["mine"]
    assert modes(mine.turn_approval["review"]) == [("wait", None), ("delay", 300)]
    mine = load(text, config=table + "mode = 'wait'\nrule = []").loaded["mine"]
    assert modes(mine.approval) == [("wait", None)]


def test_a_rule_for_plans_takes_away_none_for_drafts_nor_the_reverse(wloop, load):
    rule = "[[{}gates.approval.rule]]\nwhen = '{}'\nmode = '{}'\n"
    review = (BUNDLED / "intents/review/intent.toml").read_text()
    wloop.write(
        "profile/intents/review/intent.toml", review + rule.format("", "pr.mine", "dry_run")
    )
    config = rule.format("workflows.review-first-round.", 'gate.kind == "plan"', "wait")
    config += rule.format("workflows.nudge-silent.", 'draft.delivery == "comment"', "send")

    found = load(HEAD + NOTIFY, config=config).loaded

    def modes(placed, kind):
        return [rule.mode for rule in placed[1].rules if rule.covers(kind)]

    assert modes(found["review-first-round"].turn_approval["review"], "draft") == ["dry_run"]
    assert modes(found["review-first-round"].approval, "plan") == ["wait"]
    assert modes(found["nudge-silent"].approval, "plan") == ["wait"]


def test_a_persons_rule_for_drafts_leaves_plans_running(wloop):
    rule = "[[approval.rule]]\nwhen = 'draft.delivery == \"review\"'\nmode = 'send'"
    wloop.write("profile/gates.toml", rule)

    rules = load_profile(wloop.home / "profile", registry(), thorough=False).gates.policy.rules

    assert [rule.mode for rule in rules if rule.covers("plan")] == ["run", "wait"]


def at(day):
    return datetime(2026, 1, day, tzinfo=UTC)


@pytest.mark.parametrize(
    ("kind", "mark", "handled", "new"),
    [
        ("string", "b", ["b", ""], ["a", "c"]),
        ("int", 5, [0, 4, 5], [6]),
        ("timestamp", at(5), [None, at(4), at(5)], [at(6)]),
        ("timestamp", None, [None], [at(1)]),
    ],
)
def test_handled(kind, mark, handled, new):
    types = dict.fromkeys(("x", "marks.w/m"), FactType(kind))
    holds = compile_predicate('handled("w/m", x)', types, marks=True)

    assert [it for it in handled + new if holds({"x": it, "marks.w/m": mark})] == handled
    with pytest.raises(PredicateError, match="only for a workflow"):
        compile_predicate('handled("w/m", x)', types)
