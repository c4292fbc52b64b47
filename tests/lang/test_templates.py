import subprocess
import sys
from datetime import UTC, datetime, timedelta, timezone

import pytest

from wloop.lang.problems import LoadError
from wloop.lang.templates import Fields, Source, Templates

WHEN = datetime(2026, 3, 7, 14, 5, 9, 120000, UTC)


def go(text, file="main.md.tmpl"):
    return Source(file, text, "go")


def jinja(text, file="main.md.j2"):
    return Source(file, text, "jinja")


def render(source, data=None, partials=(), **options):
    return Templates(partials).render(source, data or {}, **options)


def problem(function, *arguments, **options):
    with pytest.raises(LoadError) as raised:
        function(*arguments, **options)
    (only,) = raised.value.problems
    return str(only)


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (go("\n  {{.Titel}}"), "main.md.tmpl:2:4: unknown field Titel; did you mean Title?"),
        (jinja("\n{{ Titel }}"), "main.md.j2:2:1: unknown field Titel; did you mean Title?"),
        (go("{{.Inputs.nope}}"), "main.md.tmpl:1:9: inputs.nope is not declared"),
        (jinja("{{ Inputs.nope }}"), "main.md.j2:1:1: inputs.nope is not declared"),
        (jinja("{{ Inputs.items }}"), "main.md.j2:1:1: inputs.items is not declared"),
        (jinja("{{ Inputs['x'] | line }}"), "main.md.j2:1:1: inputs.x is not declared"),
        (go("{{.Resume.Answer}}"), "main.md.tmpl:1:9: can't read field Answer of nil"),
        (jinja("{{ Resume.Answer }}"), "main.md.j2:1:1: can't read field Answer of nil"),
        (go("{{trim 3}}"), "main.md.tmpl:1:7: argument 1 of trim must be string, not int"),
        (jinja("\n\n{{ 1 / 0 }}"), "main.md.j2:3:1: division by zero"),
        (jinja("{{ name }}"), "main.md.j2:1:1: a function cannot be printed; call it with ()"),
        (go("{{if 1}}\nx"), "main.md.tmpl:2:1: the {{if}} on line 1 has no {{end}}"),
    ],
)
def test_a_problem_names_its_place_and_cause(source, expected):
    inputs = Fields({}, missing=lambda key: f"inputs.{key} is not declared")
    assert problem(render, source, {"Title": "t", "Inputs": inputs, "Resume": None}) == expected


@pytest.mark.parametrize("caller", [go('{{template "p" .}}'), jinja('{% include "p" %}')])
@pytest.mark.parametrize("partial", [go("\n{{.x}}", "a/p.md.tmpl"), jinja("\n{{ x }}", "p.md.j2")])
def test_either_dialect_calls_either_and_the_partial_takes_the_blame(caller, partial):
    assert render(caller, {"x": 1}, [partial]) == "\n1"
    assert problem(render, caller, {"y": 1}, [partial]).startswith(f"{partial.file}:2:")


@pytest.mark.parametrize(
    "caller",
    [go('{{template "p" "a"}}'), jinja('{% with dot = "a" %}{% include "p" %}{% endwith %}')],
)
@pytest.mark.parametrize("partial", [go("<{{.}}>", "p.md.tmpl"), jinja("<{{ dot }}>", "p.md.j2")])
def test_any_value_can_be_the_dot(caller, partial):
    assert render(caller, {"x": 1}, [partial]) == "<a>"


def test_an_include_sees_local_variables_and_the_wording_of_the_data():
    caller = jinja('{% for i in [1, 2] %}{% include "p" %}{% endfor %}')
    data = Fields({"x": "-"}, missing=lambda key: f"no {key} here")
    assert render(caller, data, [go("{{.i}}{{.x}}", "p.md.tmpl")]) == "1-2-"
    assert problem(render, caller, data, [go("{{.y}}", "p.md.tmpl")]).endswith("no y here")


def test_the_later_partial_wins_and_a_define_of_the_source_wins_over_both():
    partials = [
        jinja("bundled", "a.md.j2"),
        jinja('[{% include "a" %}]', "outer.md.j2"),
        go('{{define "a"}}mine{{end}}\n', "file.md.tmpl"),
    ]
    assert render(go('{{template "outer" .}}'), {}, partials) == "[mine]"
    own = go('{{define "a"}}own{{end}}{{template "outer" .}}')
    assert render(own, {}, partials) == "[own]"
    assert render(own, {}, partials, define="a") == "own"
    assert render(go(""), {}, partials, define="a") == "mine"
    assert Templates(partials).has("a")
    assert not Templates(partials).has("file")


def test_a_broken_go_partial_fails_at_once_and_a_jinja_one_when_reached():
    assert problem(Templates, [go("{{end}}", "p.md.tmpl")]).startswith("p.md.tmpl:1:")
    templates = Templates([jinja("\n{% if %}", "p.md.j2")])
    assert templates.render(go("fine"), {}) == "fine"
    caller = go('{{if false}}{{template "p"}}{{end}}')
    assert problem(templates.check, caller, kind="instructions").startswith("p.md.j2:2:")


@pytest.mark.parametrize(
    ("source", "kind", "expected"),
    [
        (go("{{if false}}{{trm 1}}{{end}}"), "instructions", "function trm; did you mean trim?"),
        (go('{{slug "a"}}'), "headline", "unknown function slug in headline templates"),
        (go('{{define "d"}}{{template "recor"}}{{end}}'), "headline", "did you mean record?"),
        (go('{{template "record"}}'), "action", "there is no partial record"),
        (jinja("{% if 0 %}{{ x | uper }}{% endif %}"), "name", "filter uper; did you mean upper?"),
        (jinja("{% if 0 %}{{ x | slug }}{% endif %}"), "action", "slug in action templates"),
        (jinja("{% if 0 %}{{ heading(1) }}{% endif %}"), "name", "heading in name templates"),
        (jinja("{% if 0 %}{% include 'zzz' %}{% endif %}"), "headline", "no partial zzz"),
        (jinja("{% extends 'record' %}"), "instructions", "partials are included"),
    ],
)
def test_check_looks_into_branches_that_are_not_taken(source, kind, expected):
    templates = Templates([jinja("", "record.md.j2")])
    assert problem(templates.check, source, kind=kind).endswith(expected)


@pytest.mark.parametrize(
    ("kind", "in_go", "in_jinja", "expected"),
    [
        ("instructions", "name", "name()", "wloop"),
        ("instructions", 'trim " a "', '" a " | trim', "a"),
        ("instructions", "heading 3", "heading(3)", "###"),
        ("instructions", r'line "a\n b"', r'"a\n b" | line', "a b"),
        ("instructions", r'quote "a\r\nb\nc" 4 "> "', r'"a\rb\nc" | quote(4, "> ")', "> a\n> b"),
        ("instructions", 'quote "a" 9 2', 'quote("a", 9, 2)', "  a"),
        ("instructions", 'has .l "b" | printf "%.1v"', 'has(l, "b") | lower', "true"),
        ("instructions", "contents .Payload", "contents(Payload)", "text"),
        ("instructions", 'slice (fence "a" "It") 0 7', '("a" | fence("It"))[:7]', "<<< It:"),
        ("instructions", ".Payload", "Payload", "task:1"),
        ("headline", 'join .l "+"', 'l | join("+")', "a+b"),
        ("action", 'plural 1 "one" "x" "other" "y"', '1 | plural("one", "x", "other", "y")', "x"),
        ("action", 'plural 0 "one" "x" "other" "y"', 'plural(0, "one", "x", "other", "y")', "y"),
        ("name", 'slug "Fix the café API!"', '"Fix the café API!" | slug', "fix-the-cafe-api"),
        ("title", r'firstLine "\n a \nb"', r'"\n a \nb" | firstLine', "a"),
        ("title", 'title 9 "## Fix the API"', '"## Fix the API" | title(9)', "Fix the"),
        ("name", ".t", "t", "2026-03-07 14:05:09.12 +0000 UTC"),
        ("name", 'print "" .t.Year', '"" ~ t.year', "2026"),
        ("name", '.t.Format "Mon Jan _2 3PM"', 't.Format("Mon Jan _2 3PM")', "Sat Mar  7 2PM"),
        ("name", '.z.Format "15:04Z07:00"', 'z.Format("15:04Z07:00")', "10:35-03:30"),
        ("name", '.z.UTC.Format "05.000Z07"', 'z.UTC().Format("05.000Z07")', "09.120Z"),
        ("name", ".d", '"" ~ d', "1h30m0s"),
    ],
)
def test_both_dialects_have_the_same_functions(kind, in_go, in_jinja, expected):
    data = {
        "l": ["a", "b"],
        "Payload": Fields({"Contents": "text"}, text="task:1"),
        "t": WHEN,
        "z": WHEN.astimezone(timezone(-timedelta(hours=3.5))),
        "d": timedelta(minutes=90),
    }
    assert render(go("{{" + in_go + "}}"), data, kind=kind) == expected
    assert render(jinja("{{ " + in_jinja + " }}"), data, kind=kind) == expected


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{% for k, v in m.items() %}{{ k }}={{ v }} {% endfor %}", "items=1 b=2 "),
        (
            "{{ m.items }} {{ m.get('c', 3) }} {{ m.c | default(4) }} {{ c is defined }}",
            "1 3 4 False",
        ),
        ("{% macro f(x) %}<{{ x }}>{% endmacro %}{{ f(1) }}{{ f(x=2) }}", "<1><2>"),
        (
            "{% set n = namespace(i=0) %}"
            "{% for _ in m %}{% set n.i = n.i + 1 %}{% endfor %}{{ n.i }}",
            "2",
        ),
        ("{% for i in range(9) if i is odd %}{{ loop.index }}{% break %}{% endfor %}", "1"),
        ("{{ 'a b'.split() | map('upper') | join }} {{ '%03d' % 7 }} {{ 2 ** 10 }}", "AB 007 1024"),
        ("{% filter length %}abc{% endfilter %}{% include 'no' ignore missing %}", "3"),
        ("{{ ([1] | tojson) + '<' }} {{ 'a b' | title }} {{ 1 < 2 < 3 }}", "[1]< A B True"),
    ],
)
def test_ordinary_jinja_works_under_the_meter(text, expected):
    assert render(jinja(text), {"m": {"items": 1, "b": 2}}) == expected


def test_half_a_character_is_replaced():
    assert render(go('{{slice "é" 0 1}}')) == "\ufffd"


def test_fields_follows_with_and_variables_but_not_range():
    in_go = go("{{with .a}}{{.b}}{{$.c.d}}{{end}}{{$v := .e}}{{$v.f}}{{range .l}}{{.x}}{{end}}")
    assert Templates().fields(in_go) == {"a", "a.b", "c.d", "e", "e.f", "l"}
    in_jinja = jinja("{{ a['b'].upper() }}{% for i in l %}{{ i.x }}{{ trim(c.d) }}{% endfor %}")
    assert Templates().fields(in_jinja) == {"a.b", "l", "c.d"}


def test_jinja_is_not_imported_until_something_renders():
    code = (
        "import sys; from wloop.lang.templates import Source, Templates;"
        "Templates([Source('p', '{{', 'jinja')]).check(Source('a', '{{.x}}', 'go'), kind='name');"
        "print('jinja2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ('"%+t" 0', "%!t(int=+0)"),
        ('"%#t" ""', "%!t(string=)"),
        ('"%b" 1.5', "6755399441055744p-52"),
        ('"%X" 1e6', "0X1.E848P+19"),
    ],
)
def test_unusual_verbs_print_as_in_go(arguments, expected):
    assert render(go("{{printf " + arguments + "}}")) == expected


@pytest.mark.parametrize(("language", "forms"), [("en", "aoo"), ("pl", "afm"), ("qaa-x", "ooo")])
def test_plural_follows_the_texts_language(language, forms):
    text = '{{range .n}}{{plural . "one" "a" "few" "f" "many" "m" "other" "o"}}{{end}}'

    source = Source("text", text, "go", language)

    assert Templates().render(source, {"n": [1, 3, 5]}, kind="action") == forms
