"""Which translation shows, and what is wrong with one."""

import pytest

from wloop.profile.files import Layer
from wloop.profile.locales import English, Original, Translations, system_language
from wloop.services.catalog import catalog_problems

UNIT = "acme/api#7"
ASK = "intents/ask/intent.toml"
MANIFEST = """
label = "Ask"
summary = "Ask one question"
templates = "jinja"
workspace = "review"
session = { strategy = "new", title = "ask" }
headline.new = [{ line = "Ask" }]
[action]
note = "Ask about {{ pr.slug }}"
refuse = [{ when = "pr.mine", why = "Yours" }, { when = "true", why = "Not on {{ pr.base }}" }]
"""


@pytest.fixture(autouse=True)
def ask(wloop):
    wloop.write(f"profile/{ASK}", MANIFEST)
    wloop.write("profile/intents/ask/instructions.md.j2", "{{ Headline }}")
    wloop.env["LANG"] = "pt_BR.UTF-8"


def problems(wloop):
    with wloop.engine() as engine:
        return [str(problem) for problem in catalog_problems(engine.declared)]


def test_json_is_translated_and_the_terminal_is_not(wloop, pull):
    wloop.write(
        f"profile/locales/pt/{ASK}",
        """
        label = "Perguntar"
        summary = "Fazer uma pergunta"
        guidance.label = "Orientação"
        action.note = "Sobre {{.pr.slug}}"
        action.refuse = [{}, { why = "Não em {{.pr.base}}" }]
        """,
    )
    wloop.write(f"profile/locales/pt-BR/{ASK}", 'summary = "Faça uma pergunta"')

    action = wloop.json("why", UNIT, "ask")

    assert problems(wloop) == []
    assert (action["label"], action["summary"]) == ("Perguntar", "Faça uma pergunta")
    assert (action["note"], action["inputs"][0]["label"]) == (f"Sobre {UNIT}", "Orientação")
    assert (action["reason"], action["code"]) == ("Não em main", "action.refuse[1]")
    assert "Not on main" in wloop.run("why", UNIT, "ask").out


def test_the_configured_language_wins_over_the_system(wloop, pull):
    wloop.write(f"profile/locales/pt/{ASK}", 'label = "Perguntar"')
    wloop.write(f"profile/locales/de/{ASK}", 'label = "Fragen"')
    wloop.configure({"ui.locale": "de-AT"})

    assert wloop.json("why", UNIT, "ask")["label"] == "Fragen"


@pytest.mark.parametrize(
    ("environment", "language"),
    [
        ({"LANG": "de_DE.UTF-8", "LC_MESSAGES": "ca_ES@valencia", "LC_ALL": ""}, "ca-ES"),
        ({"LANG": "de_DE", "LC_ALL": "C.UTF-8"}, "en"),
        ({"LANG": "POSIX"}, "en"),
        ({}, "en"),
    ],
)
def test_the_language_of_the_system(monkeypatch, environment, language):
    monkeypatch.setattr("os.environ", environment)

    assert system_language() == language


@pytest.mark.parametrize(
    ("english", "translated", "shown"),
    [
        ("AAA", "a  ", "a"),
        ("AAA", "ab ", "b"),
        ("ABB", "a  ", None),
        ("ABA", "a  ", None),
        ("ABB", "ab ", "b"),
        ("AAB", "a c", "c"),
    ],
)
def test_precedence_over_three_layers(tmp_path, english, translated, shown):
    layers = [tmp_path / str(number) for number in range(3)]
    for layer, text in zip(layers, translated, strict=True):
        (layer / "locales/pt").mkdir(parents=True)
        (layer / "locales/pt/f.toml").write_text(f'label = "{text}"' if text.strip() else "")
    translations = Translations([Layer(path, False) for path in layers])

    translations.load("f.toml", Original({"label": English()}, [{"label": e} for e in english]))

    found = translations.get("f.toml", "label", "pt")
    assert (found and found.text) == shown
    assert translations.problems == []


@pytest.mark.parametrize(
    ("label", "broken", "shown"),
    [("Review", "", "Rever"), ("Audit", "", "Audit"), ("Audit", "oops = 1\n", "Rever")],
)
def test_an_override_that_rewords_retires_a_lower_translation(wloop, pull, label, broken, shown):
    with wloop.engine() as engine:
        bundled = engine.declared.profile.intents["review"].files["intent.toml"].read_text()
    override = broken + bundled.replace('label = "Review"', f'label = "{label}"')
    wloop.write("profile/plugins/github/intents/review/intent.toml", override)
    wloop.write("profile/locales/pt/intents/review/intent.toml", 'label = "Rever"')

    assert wloop.json("why", UNIT, "review")["label"] == shown


def test_built_in_actions_are_translated(wloop, draft):
    wloop.write(
        "profile/locales/pt/actions.toml",
        'templates = "jinja"\n[draft.retry]\nlabel = "Reenviar"\nwhy = "Está {{ draft.state }}"',
    )

    action = wloop.json("why", UNIT, "draft.retry")

    assert (action["label"], action["reason"]) == ("Reenviar", "Está held")


def test_a_field_that_the_english_lacks_is_a_problem_and_english_shows(wloop, pull):
    wloop.write(f"profile/locales/pt/{ASK}", 'label = "Perguntar"\naction.note = "{{.pr.author}}"')

    action = wloop.json("why", UNIT, "ask")

    assert (action["label"], action["note"]) == ("Perguntar", f"Ask about {UNIT}")
    (problem,) = problems(wloop)
    assert problem.startswith(f"locales/pt/{ASK}:2:15: action.note: reads pr.author, which the")


def test_gates_are_translated(wloop):
    wloop.write("profile/gates.toml", 'gates.draft.text = "On {{.pr.slug}}"')
    wloop.write(
        "profile/locales/pt/gates.toml",
        '[gates.draft]\nlabel = "Rascunho"\ntext = "Em {{.pr.slug}}"',
    )

    assert problems(wloop) == []


@pytest.mark.parametrize(
    ("path", "text", "problem"),
    [
        (f"pt/{ASK}", 'lable = "P"', "did you mean label?"),
        (f"pt/{ASK}", 'action.when = "true"', "action.when: is not a text that the English"),
        (f"pt/{ASK}", 'action.warning = "Cuidado"', "action.warning: is not a text"),
        (f"pt/{ASK}", "label = 1", "label: must be a string"),
        (f"pt/{ASK}", 'label = ""', "label: is empty"),
        (f"pt/{ASK}", 'action.note = "{{if}}"', "1:15: action.note: "),
        (f"pt/{ASK}", 'action.note = "{{index .pr.slug 99}}"', "1:15: action.note: "),
        (f"pt/{ASK}", 'templates = "jinga"', 'did you mean "jinja"?'),
        (f"pt/{ASK}", "label =", ":1:8: "),
        ("pt/intents/aks/intent.toml", "", f"did you mean {ASK}?"),
        ("pt/action.toml", "", "did you mean actions.toml?"),
        ("pt/gates.toml", 'gates.draft.kind = "plan"', "gates.draft.kind: is not a text"),
        ("pt_BR/actions.toml", "", "BCP 47"),
    ],
)
def test_mistakes(wloop, path, text, problem):
    wloop.write(f"profile/locales/{path}", text)

    (found,) = problems(wloop)

    assert found.startswith("locales/pt")
    assert problem in found
