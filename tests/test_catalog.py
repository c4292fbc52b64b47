"""What a row offers, how a request is refused, and `wloop why`."""

import re
from pathlib import Path

import pytest

from wloop.api import Refused
from wloop.profile.actions import BuiltInActions
from wloop.profile.files import BUNDLED, Layer
from wloop.profile.names import BUILT_IN_ACTIONS
from wloop.services import catalog as service

pytestmark = pytest.mark.both_stores

UNIT = "acme/api#7"
MANIFEST = """
label = "Ask"
summary = "Ask one question"
workspace = "linked_else_main"
session = { strategy = "new", title = "ask" }
headline.new = [{ line = "Ask" }]
"""


@pytest.fixture
def intent(wloop):
    def write(keys, name="ask"):
        wloop.write(f"profile/intents/{name}/intent.toml", MANIFEST + keys)
        wloop.write(f"profile/intents/{name}/instructions.md.tmpl", "{{.Headline}}")

    return write


def catalog(wloop):
    with wloop.engine() as engine:
        unit = engine.find.unit(UNIT)
        row = service.row(engine, unit, engine.providers.read(unit))
        return service.catalog(engine.declared, row)


def problems(wloop):
    with wloop.engine() as engine:
        return [str(problem) for problem in service.catalog_problems(engine.declared)]


def test_an_offered_action_carries_all_that_a_client_shows(wloop, pull, intent):
    intent("""
shortcut = "Q"
verb = "approve"
inputs.topic = { type = "text", flag = "--topic", help = "About what", max = 20 }
inputs.quiet = { type = "bool", flag = "--quiet", help = "Not shown", hidden = true }
[action]
group = "turn"
surfaces = ["row"]
note = "Ask about {{.pr.slug}}"
warning = "{{if .pr.mine}}It is yours{{end}}"
confirm = "Ask on {{.pr.base}}?"
""")

    action = catalog(wloop).request("ask")

    assert (action.label, action.summary, action.shortcut) == ("Ask", "Ask one question", "Q")
    assert (action.group, action.verb, action.surfaces) == ("turn", "approve", ["row"])
    assert (action.note, action.warning, action.confirm) == (
        f"Ask about {UNIT}",
        "",
        "Ask on main?",
    )
    assert [(each.name, each.max) for each in action.inputs] == [("topic", 20), ("guidance", 0)]


@pytest.mark.parametrize(
    ("keys", "state", "code", "reason"),
    [
        ('action.when = "pr.mine"', "absent", "not_offered", "only when pr.mine"),
        ("", "absent", "not_offered", "has no [action]"),
        ('provider = "slack"\n[action]', "absent", "not_offered", "not work on a pull request"),
        (
            """action.refuse = [
                { when = "pr.mine", why = "Yours" },
                { when = "!pr.draft", why = "{{.pr.slug}} is ready" },
                { when = "true", why = "Never" },
            ]""",
            "disabled",
            "action.refuse[1]",
            f"{UNIT} is ready",
        ),
        (
            'action.refuse = [{ when = "true", why = "{{if .pr.mine}}Yours{{end}}" }]',
            "disabled",
            "action.refuse[0]",
            "That does not apply here.",
        ),
        ('action.when = "pr.mien"', "disabled", "broken_intent", "ask did not load"),
    ],
)
def test_a_request_is_refused_as_the_row_shows_it(wloop, pull, intent, keys, state, code, reason):
    intent(keys)
    found = catalog(wloop)
    action = found.get("ask")

    with pytest.raises(Refused) as refusal:
        found.request("ask")

    assert (action.state, action.code) == (state, code)
    assert reason in action.reason
    assert (refusal.value.code, refusal.value.message) == (code, action.reason)


def test_a_turn_by_hand_needs_an_offer_only_if_its_intent_has_a_row(wloop, pull, intent):
    intent('action.when = "pr.mine"')
    intent("", "rowless")

    with wloop.engine() as engine:
        unit = engine.find.unit(UNIT)
        intents, reading = engine.declared.profile.intents, engine.providers.read(unit)
        service.require_offered(engine, intents["rowless"], unit, reading)
        with pytest.raises(Refused, match=r"only when pr\.mine"):
            service.require_offered(engine, intents["ask"], unit, reading)


def test_a_verb_runs_the_enabled_action_of_highest_rank(wloop, pull, intent):
    delegate = 'verb = "delegate"\n[action]\n'
    intent('provider = "any"\n' + delegate, "anything")
    assert catalog(wloop).for_verb("delegate").id == "review"

    intent(delegate + 'refuse = [{ when = "true", why = "No" }]', "zealous")
    assert catalog(wloop).for_verb("delegate").id == "review"

    intent(delegate, "zealous")
    assert catalog(wloop).for_verb("delegate").id == "zealous"
    assert catalog(wloop).for_verb("dismiss") is None


def test_a_row_has_one_primary_action_and_lists_it_first(wloop, pull, intent):
    intent('action.primary.when = "true"', "zealous")
    intent('provider = "any"\naction.primary.when = "true"')

    actions = catalog(wloop).actions

    assert [each.id for each in actions if each.primary] == [actions[0].id] == ["zealous"]


def test_a_role_that_was_taken_over_loses_its_row(wloop, pull, intent):
    intent('role = "pr.review"\n[action]')

    found = catalog(wloop)

    assert "took over its role" in found.get("review").reason
    assert (found.get("review").shortcut, found.request("ask").shortcut) == ("", "V")


def test_a_confirmation_that_fails_on_a_real_row_is_still_asked(wloop, draft, intent):
    in_no_sample = "ne .row.review_workspace .row.question"
    intent('action.confirm = "{{if ' + in_no_sample + '}}{{index .pr.slug 99}}{{end}}"')

    action = catalog(wloop).request("ask")

    assert action.confirm == "Ask one question"
    assert "action.confirm" in action.problems[0]


def test_the_store_adds_to_the_facts_of_a_row(wloop, pull, review, intent):
    intent('action.when = "row.review_workspace"\naction.note = "{{.row.question}}"')
    assert catalog(wloop).get("ask").state == "absent"

    review(pull)
    assert catalog(wloop).request("ask").note == "false"

    wloop.agent("end('asked', resume='Here.', question={'kind': 'free', 'text': 'Why?'})")
    wloop.run("review", pull.url, code=0)
    assert catalog(wloop).request("ask").note == "true"


def test_actions_on_a_draft_follow_its_state(wloop, pull, draft):
    def codes(state):
        wloop.sql(f"update wloop_drafts set state = '{state}'")
        found = catalog(wloop)
        return found.get("draft.edit").code, found.get("draft.retry").code

    assert catalog(wloop).request("draft.edit").drafts == [draft]
    assert codes("held") == ("", "draft.retry.why")
    assert codes("failed") == ("", "")
    assert codes("unknown") == ("draft.edit.why", "")
    assert "may have arrived" in catalog(wloop).request("draft.retry").warning
    assert codes("sent") == ("not_offered", "not_offered")


def test_every_built_in_action_is_worded_and_listed_but_for_those_on_trust(wloop, pull):
    listed = {action.id for action in catalog(wloop).actions}

    assert BuiltInActions([Layer(BUNDLED, False)], []).tables.keys() == BUILT_IN_ACTIONS.keys()
    assert problems(wloop) == []
    assert BUILT_IN_ACTIONS.keys() - listed == {"trust_run", "unblock"}


@pytest.mark.parametrize("table", ["draft.retry", '"draft.retry"'])
def test_your_table_replaces_the_bundled_one_whole(wloop, draft, table):
    keys = 'label = "Again"\nsummary = "Resend"\nnote = "{{.pr.slug}} {{.draft.state}}"'
    wloop.write("profile/actions.toml", f"[{table}]\n{keys}")

    found = catalog(wloop)

    action = found.get("draft.retry")
    assert (action.label, action.note) == ("Again", f"{UNIT} held")
    assert action.reason == "That does not apply here."
    assert found.get("draft.edit").label == "Edit draft"


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('[skpi]\nlabel = "S"', "4:2: skpi: unknown key; did you mean skip?"),
        ('[draft.rerty]\nlabel = "S"', "draft.rerty: unknown key; did you mean retry?"),
        ('[skip]\nlabel = "S"', "skip.summary: is required"),
        ('[skip]\nlabel = "S"\nsummary = "S"\nwy = ""', "unknown key; did you mean why?"),
        ('[skip]\nlabel = "S"\nsummary = "S"\nwhy = "{{.pr.slgu}}"', "7:7: skip.why: "),
        ('[skip]\nlabel = "S"\nsummary = "S"\nwhy = "{{.draft.state}}"', "skip.why: "),
        ('["draft.edit"]\nlabel = "S"\nsummary = "S"', "is worded twice"),
        ("[skip", "actions.toml:4:"),
    ],
)
def test_a_layer_with_a_problem_is_left_out(wloop, pull, text, problem):
    wloop.write("profile/actions.toml", f'[draft.edit]\nlabel = "Mine"\nsummary = "Mine"\n{text}')

    (found,) = problems(wloop)

    assert problem in found
    assert catalog(wloop).get("draft.edit").label == "Edit draft"


def test_why_shows_each_term_and_its_value(wloop, pull, intent):
    intent("""
refuse = [{ when = "pr.age >= duration('0s')", why = "Too old" }]
action.when = 'row.open && (pr.mine || pr.base == "next")'
""")

    lines = [line.strip() for line in wloop.run("why", pull.url, "ask", code=0).out.splitlines()]

    assert {
        "ask: absent",
        "row.open is true",
        "pr.mine is false",
        'pr.base == "next" is false',
        'pr.base is "main"',
        "a turn is refused: Too old",
    } <= set(lines)
    assert not any(line.startswith("review") for line in lines)


def test_why_as_json_lists_every_action(wloop, pull, intent):
    intent('action.when = "pr.mien"')

    actions = {each["id"]: each for each in wloop.json("why", f"github:{UNIT}")}

    assert actions["address"]["predicates"][0] == {
        "key": "action.when",
        "source": "row.open",
        "holds": True,
        "terms": [{"term": "row.open", "value": True}],
    }
    assert "did you mean pr.mine?" in actions["ask"]["problems"][0]


@pytest.mark.parametrize(
    ("arguments", "line"),
    [
        (["what is this"], "names no unit; give a URL, or PROVIDER:KEY"),
        (["github:api"], "is not a pull request URL"),
        (["https://git.example/acme/api/pull/7"], "not git.example"),
        (["acme/api#8"], "there is no pull request acme/api#8"),
        ([UNIT, "reveiw"], "did you mean review?"),
    ],
)
def test_why_refuses_in_one_line(wloop, pull, arguments, line):
    assert line in wloop.run("why", *arguments).line


def test_the_examples_in_the_manual_load(wloop):
    page = (Path(__file__).parents[1] / "docs/actions.md").read_text()
    examples = re.findall(r"```toml\n# (\S+)\n(.*?)```", page, re.S)
    for name, text in examples:
        wloop.write(f"profile/{name}", text)

    assert len(examples) == 2
    assert problems(wloop) == []


def test_profile_check_reports_wording_and_translations(wloop):
    wloop.write("profile/actions.toml", "[skpi]")
    wloop.write("profile/locales/pt/intents/review/intent.toml", 'lable = "Rever"')

    out = wloop.run("profile", "check", code=1).out

    assert "actions.toml:1:2: skpi: unknown key" in out
    assert "locales/pt/intents/review/intent.toml:1:9: lable:" in out


def test_why_says_why_a_turn_would_be_due(wloop, pull, intent):
    intent('why = "{{.pr.slug}} has waited."')

    assert "would be due: acme/api#7 has waited." in wloop.run("why", pull.url, code=0).out
