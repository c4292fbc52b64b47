"""Manifests, layers and partials, as `profile check` and a turn see them."""

import json
from copy import copy

import jsonschema
import pytest
import tomli

from tests.support.pulls import CHANGE
from wloop.profile.home import Home
from wloop.profile.layers import load_profile
from wloop.profile.schema import json_schema
from wloop.profile.settings import Settings
from wloop.services.declared import Declared

TOP = 'label = "Ask"\nsummary = "Ask one thing"\n'
REST = """workspace = "review"
session = { strategy = "new", title = "ask" }
headline.new = [{ line = 'Ask about {{.unit.ref}}, {{template "started_by" .}}.' }]
"""
BODY = '# {{.Headline}}\n{{if .Resume}}{{template "resume" .}}{{end}}\n{{template "record" .}}\n'
RECORD = 'record.states = ["done", "asked"]\n'
TOPIC = 'inputs.topic = { type = "text", flag = "--topic", help = "What about" }\n'
PROTOCOL = "Call turn_end, or wloop turn end --turn ID, with `state` and `summary`."


def write(wloop, name="ask", more="", body=BODY, rest=REST):
    wloop.write(f"profile/intents/{name}/intent.toml", TOP + rest + more)
    wloop.write(f"profile/intents/{name}/instructions.md.tmpl", body)


def load(wloop):
    home = wloop.home
    return Declared(Home(home / "config.toml", home / "profile", home / "state")).profile


def problems(wloop):
    return [str(problem) for problem in load(wloop).all_problems]


def rendered(wloop, name="ask"):
    intent = load(wloop).intents[name]
    return intent.render(intent.sample())


def test_the_bundled_profile_has_no_problems_and_fits_the_schema(wloop):
    profile = load(wloop)
    schema = json_schema("intent", Declared().registry)

    assert profile.all_problems == []
    assert {"review", "address"} <= profile.intents.keys()
    for intent in profile.intents.values():
        jsonschema.validate(tomli.loads(intent.files["intent.toml"].read_text()), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(tomli.loads(f'{TOP}role = "pr.reveiw"'), schema)
    assert "null" not in json.dumps(schema)


def test_each_default_that_an_editor_offers_loads_as_the_default():
    registry = Declared().registry
    schema = json_schema("config", registry)

    def offered(node):
        node = node | schema["$defs"].get(node.get("$ref", "").rpartition("/")[2], {})
        if "properties" not in node:
            return node["default"]
        return {name: offered(inner) for name, inner in node["properties"].items()}

    for name in ("turns", "team", "sweep", "cleanup", "drafts"):
        table, written = getattr(Settings(), name), offered(schema["properties"][name])
        assert type(table).model_validate(written) == table
        jsonschema.validate({name: written}, schema, format_checker=jsonschema.FormatChecker())


def test_with_no_default_provider_a_manifest_must_name_one(wloop):
    write(wloop)
    registry = copy(Declared().registry)
    registry.plugins = {name: it for name, it in registry.plugins.items() if name != "github"}

    (problem,) = load_profile(wloop.home / "profile", registry, thorough=False).problems["ask"]

    assert (problem.field, problem.message.partition(",")[0]) == ("provider", "is required")


def test_a_builder_whose_prompt_cannot_be_a_file_disables_only_itself(wloop):
    wloop.write("profile/intents/ask/intent.toml", f'{TOP}builds = "brief"\nprompt = "{"x" * 300}"')

    (problem,) = problems(wloop)

    assert "prompt: the profile has no file" in problem


def test_a_go_intent_starts_a_turn_that_asks(wloop, pull):
    write(
        wloop,
        more=RECORD + TOPIC + 'start_line = "asking now"\n',
        body=BODY + "On {{.Inputs.topic}} in {{.PR.Slug}}",
    )
    wloop.agent(
        "report(prompt=PROMPT)\n"
        "end('asked', resume='x', question={'kind': 'free', 'text': 'Why 3?'})"
    )

    result = wloop.run("ask", pull.url, "--topic", "the cap", code=0)

    assert "# Ask about acme/api#7, asked for by you.\n" in wloop.seen()["prompt"]
    assert "On the cap in acme/api#7" in wloop.seen()["prompt"]
    assert "asking now" in result.err
    assert "Why 3?" in result.out


def test_mistakes_of_every_stage_come_out_together(wloop):
    more = 'role = "round.review"\naction.when = "row.open && !pr.mien"\n'
    write(wloop, more=more, rest=REST.replace("session", "sesion"), body="\n\n\n\n{{.Inputs.nope}}")

    found = problems(wloop)

    assert [line.removeprefix("intents/ask/") for line in found if "role" not in line] == [
        "instructions.md.tmpl:5:9: inputs.nope is not declared",
        "intent.toml:4:10: sesion: unknown key; did you mean session?",
        "intent.toml:7:15: action.when: 13: unknown field pr.mien; did you mean pr.mine?",
    ]
    (role,) = (line for line in found if "role" in line)
    assert role.endswith(
        ':6:8: role: "round.review" is not one of "pr.review", "pr.address", "pr.nudge", "probe" '
        'or "headless"; did you mean "pr.review"?'
    )


@pytest.mark.parametrize(
    ("more", "said"),
    [
        ('verb = "approve"', "verb: needs an [action]"),
        ("user_facing = false\naction = {}", "action: needs user_facing"),
        (RECORD + "answerable = false", "asked needs answerable"),
        ("record = {}", "record.states: is required"),
        (RECORD + 'record.history_artifact = "triage"', "record.history_artifact:"),
        (RECORD + 'record.require = [{ state = "failed" }]', "record.require[0].state:"),
        ('record = { requires = "report", missing = "nope" }', "record.missing:"),
        ('target.missing = "capture"', "needs the task provider"),
        ('profile = "reveiw"', "did you mean review?"),
        ('dims = ["stage"]', "dims: needs a profile"),
        ('provider = ["github", "any"]', "any cannot be listed"),
        ("provider = []", "names no provider"),
        ("provider = 3", "provider: must be a list"),
        ('provider = "slack"\nrole = "pr.review"', "role:"),
        (RECORD + "record.when = 'turn.stage == \"first\"'", "unknown field turn.stage"),
        ('refuse = [{ when = \'pr.state == "OPNE"\', why = "x" }]', "OPEN"),
        ('why = "{{.row.open}}"', "why: unknown field row"),
        (
            'also_profile = [{ profile = "review", when = "true", define = "x" }]',
            "nothing defines x",
        ),
        ('shortcut = "A"', "A is taken by the built-in action take_over"),
        (
            'inputs.x = { type = "text", flag = "--take-over", help = "x" }',
            "input take_over of address",
        ),
        ('action.note = "{{ pr.author }}"', 'Jinja needs templates = "jinja"'),
        ('provider = "slack"\naction.when = "pr.mine"', "only an intent that serves just github"),
        ('prompt = "x.md"', "prompt: needs builds"),
    ],
)
def test_load_rules(wloop, more, said):
    write(wloop, more=more)

    assert any(said in line for line in problems(wloop)), problems(wloop)


@pytest.mark.parametrize(
    "body",
    [
        "{{.Resume.Answer}}",
        "{{with .Resume}}{{.Question.Text}}{{end}}",
        "{{with .Why}}{{.Nope}}{{end}}",
        "{{range .History}}{{.Nope}}{{end}}",
        "{{if .Plain}}{{.Nope}}{{end}}",
        '{{if eq .Inputs.topic "x"}}{{.PR.Titel}}{{end}}',
        "{{index .PR.Labels 0}}",
        "",
        "{{if .Inputs.a}}{{if not .Inputs.topic}}{{.Nope}}{{end}}{{end}}",
    ],
)
def test_a_fault_that_only_some_turns_would_meet_shows_at_load(wloop, body):
    write(wloop, more=TOPIC + 'inputs.a = { type = "bool", flag = "--a", help = "A" }', body=body)

    assert [line.split(":")[0] for line in problems(wloop)] == ["intents/ask/instructions.md.tmpl"]


def test_all_of_the_turns_data_and_every_bundled_partial_can_be_used(wloop):
    fields = """Headline Guidance Intent Agent Command Trigger Automated Round Planned Plain Owned
        NeedsTakeOver Records Queued WithoutProjectSettings FollowUpApproval Local ManagerBinary
        AutomatedReviewers Unit.Provider Payload.Arg Wording.Short Facts.Mine Facts.RequestedTeams
        Facts.AddressChecks Facts.LastReviewVerdict BriefMissing Guide.Parts Def.Record.OutcomeDoc
        Def.Resume.Changed PR.Association"""
    partials = "history record resume brief judgment review-judgment items unit dossier why"
    body = "".join(f"{{{{.{name}}}}}" for name in fields.split()) + "<{{.Unit}}>"
    body += "".join(f'{{{{template "{name}" .}}}}' for name in partials.split())
    more = (
        'record.artifacts = ["triage"]\nrecord.require = [{ state = "done", artifact = "triage" }]'
    )
    write(wloop, more=RECORD + more, body=body + '{{template "artifact" "review-draft"}}')

    assert problems(wloop) == []
    assert "<github:" in rendered(wloop)
    assert "`done` must have: triage" in rendered(wloop)


def test_a_copy_of_review_takes_over_its_role_shortcut_and_row(wloop):
    for name, path in load(wloop).intents["review"].files.items():
        wloop.write(f"profile/intents/my-review/{name}", path.read_bytes())

    profile = load(wloop)

    mine, bundled = profile.intents["my-review"], profile.intents["review"]
    assert profile.all_problems == []
    assert profile.by_role("pr.review", "github") is mine
    assert (mine.shortcut, mine.has_row, bundled.shortcut, bundled.has_row) == (
        "V",
        True,
        "",
        False,
    )

    wloop.write("profile/intents/my-review/instructions.md.j2", "{{ Nope }}")
    holder = load(wloop).by_role("pr.review", "github")
    assert (holder.name, holder.shortcut, holder.has_row) == ("review", "V", True)


def test_two_of_yours_cannot_hold_a_role_and_the_later_loses_a_shortcut(wloop):
    write(wloop, "aa", 'role = "pr.nudge"\nshortcut = "Q"')
    write(wloop, "bb", 'role = "pr.nudge"')
    write(wloop, "cc", 'shortcut = "Q"')

    profile = load(wloop)

    assert list(profile.disabled) == ["bb"]
    assert (profile.intents["aa"].shortcut, profile.intents["cc"].shortcut) == ("Q", "")
    assert "Q is taken by aa" in str(profile.problems["cc"][0])


@pytest.mark.parametrize("claim", ['shortcut = "Q"\n', 'role = "pr.nudge"\n', TOPIC])
def test_an_override_yields_to_your_own_intent(wloop, claim):
    write(wloop, "zz", claim)
    write(wloop, "address", claim.replace("inputs.topic", "inputs.subject"))

    profile = load(wloop)

    assert list(profile.problems) == ["address"]
    assert (profile.intents["address"].origin, profile.intents["address"].shortcut) == (
        "bundled",
        "F",
    )


def test_a_manifest_that_breaks_a_bundled_file_is_the_one_blamed(wloop):
    wloop.write("profile/intents/review/intent.toml", TOP + REST + 'profile = "review"')
    wloop.write("profile/stage=first/intent=review.md", "Still valid for the bundled one.")

    (problem,) = problems(wloop)

    assert problem.startswith(
        "intents/review/intent.toml:1:1: it breaks the bundled intents/review/instr"
    )
    assert "Still valid" in rendered(wloop, "review")


def test_a_go_partial_replaces_the_jinja_one_for_every_intent(wloop):
    wloop.write("profile/partials/record.md.tmpl", f'{{{{define "record"}}}}{PROTOCOL}{{{{end}}}}')

    assert problems(wloop) == []
    assert PROTOCOL in rendered(wloop, "review")


def test_partials_that_do_harm_give_way_and_the_others_stay(wloop):
    wloop.write("profile/partials/record.md.j2", PROTOCOL.replace("--turn", ""))
    wloop.write("profile/partials/unit.md.tmpl", '{{define "unit"}}{{.Nope}}{{end}}')
    wloop.write("profile/partials/items.md.j2", "{{ Nope }}")
    wloop.write("profile/partials/why.md.tmpl", "{{if")
    wloop.write("profile/partials/dossier.md.j2", "My own words.")

    blamed = [line.split(".")[0] for line in problems(wloop)]

    assert blamed == ["partials/items", "partials/record", "partials/unit", "partials/why"]
    assert "My own words." in rendered(wloop, "review")
    assert "## Ending the turn" in rendered(wloop, "review")


def test_judgment_follows_the_unit_the_stage_and_also_profile(wloop, pull):
    wloop.write("profile/organization=acme/repo=api/intent=review.md", "Mind the API.")
    wloop.write("profile/organization=other/intent=review.md", "Not this one.")
    wloop.write("profile/stage=first/intent=review.md", "First look.")
    wloop.write("profile/stage=follow-up/intent=review.md", "Second look.")
    also = '{ profile = "review", when = \'inputs.topic != ""\', dims.stage = "first" }'
    write(wloop, more=f"{TOPIC}also_profile = [{also}]", body='{{template "judgment" .}}')
    pull.add_review("reviewer", "Earlier")
    wloop.agent("end()")

    def said(*args):
        wloop.run(*args, code=0)
        prompt = wloop.json("turn", "show")["instructions"]
        return [
            word for word in ("the API", "Not this", "First look", "Second look") if word in prompt
        ]

    assert said("review", pull.url) == ["the API", "Second look"]
    assert said("ask", pull.url) == []
    assert said("ask", pull.url, "--topic", "x") == ["the API", "First look"]


def test_a_refusal_and_an_action_that_is_not_offered_start_no_turn(wloop, repo, pull):
    refuse = 'refuse = [{ when = "pr.cross_repository", why = "{{.pr.slug}} is from a fork" }]\n'
    write(wloop, more=refuse + 'action.when = "!pr.mine"')
    wloop.agent("")

    assert (
        "acme/api#8 is from a fork" in wloop.run("ask", repo.open_pull(CHANGE, fork=True).url).line
    )
    wloop.run("ask", repo.open_pull(CHANGE, author="reviewer").url, code=1)
    assert wloop.json("turn", "list") == []
    wloop.run("ask", pull.url, code=0)


def test_an_intent_for_any_provider_gets_the_pull_requests_checkout(wloop, pull):
    write(wloop, more='provider = "any"', rest=REST.replace('"review"', '"linked_else_main"'))
    wloop.agent("report(code=open('app.py').read())")

    wloop.run("ask", pull.url, code=0)

    assert "changed 50" in wloop.seen()["code"]


def test_a_builders_enum_fields_are_dimensions(wloop):
    wloop.write(
        "profile/intents/digest/intent.toml",
        f'{TOP}builds = "brief"\nprompt = "p.md"\nschema = "s.json"',
    )
    wloop.write("profile/p.md", "Sum it up.")
    wloop.write("profile/area=web/intent=review.md", "Mind the web.")
    schema = wloop.write(
        "profile/intents/digest/s.json",
        '{"properties": {"area": {"type": "string", "enum": ["web"]}}}',
    )
    assert problems(wloop) == []

    schema.write_text("{")
    assert "intents/digest/s.json:1:1: is no JSON Schema" in problems(wloop)[-1]


@pytest.mark.parametrize(
    ("more", "body", "said"),
    [
        ("#" * 50_000_000, BODY, "is larger than"),
        (f"action.when = '{'(' * 10_000}true{')' * 10_000}'", BODY, "action.when"),
        ("", '{{define "x"}}{{template "x"}}{{end}}{{template "x"}}', "instructions.md.tmpl"),
        ("", "{{.Headline.__class__}}", "instructions.md.tmpl"),
    ],
    ids=["huge", "deep", "endless", "internals"],
)
def test_excess_is_refused(wloop, more, body, said):
    write(wloop, more=more, body=body)

    (problem,) = problems(wloop)

    assert said in problem


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("intents/review/Intent.toml", "", "is not read; did you mean intent.toml?"),
        ("intents/review/instructions.md", "x", "is not read; did you mean instructions.md."),
        ("intents/review", None, "is not a directory"),
        ("partials", "", "is not a directory"),
        ("partials/record.md", "x", "is not read"),
        ("partials/history.md.tmpl", '{{define "histroy"}}x{{end}}', 'does not define "history"'),
        ("plugins/github/gates.toml", None, "cannot be read"),
    ],
)
def test_a_file_that_would_be_passed_over_is_reported(wloop, name, text, said):
    path = wloop.write(f"profile/{name}", text or "")
    if text is None:
        path.unlink()
        path.symlink_to("nowhere")

    assert any(line.startswith(f"{name}:") and said in line for line in problems(wloop))
    assert load(wloop).intents["review"].origin == "bundled"


def test_a_mistake_under_a_plugins_directory_is_reported_where_it_is(wloop):
    names = """
        actions.toml defaults.toml gates.toml labels.toml records.toml intent=reveiw.md
        intents/ask/intent.toml intents/review/instructions.md.j2 partials/own.md.j2
        workflows/own/workflow.toml automations/own.toml locales/pt/actions.toml
    """
    broken = {f"plugins/github/{name}" for name in names.split()}
    for name in broken:
        wloop.write(f"profile/{name}", "{{ if")

    assert {it["file"] for it in wloop.json("profile", "check", code=1)} == broken


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        ("config.toml", 'turns.timeout = "8d"', "turns.timeout: must be at most 7d"),
        ("config.toml", 'turns.timeout = "0s"', "turns.timeout: must be longer than zero"),
        (
            "profile/gates.toml",
            "gates.question.closes_with = 3",
            "gates.question.closes_with: must be a string, or a list of strings",
        ),
    ],
)
def test_a_wrong_value_gets_one_message_with_no_python_in_it(wloop, name, text, said):
    wloop.write(name, text)

    found = wloop.json("profile", "check", code=1)

    assert [f"{it['field']}: {it['message']}" for it in found] == [said]


def test_a_named_profile_that_is_missing_is_reported(wloop):
    wloop.env["WLOOP_PROFILE"] = str(wloop.root / "nowhere")

    assert "WLOOP_PROFILE names no directory" in wloop.run("profile", "check", code=1).out
