import pytest

from wloop.lang.problems import LoadError
from wloop.lang.templates import Source, Templates

STEPS, VALUE, NESTED = "500,000 steps", "larger than 2,000,000", "nested too deeply"
CALLS, NUMBER, FIELD = "more than 40 deep", "4,096 bits", "can't read field"
GO = [
    ('{{template "main" .}}', CALLS),
    ("{{range 9000000000000}}{{end}}", STEPS),
    ("{{range 9999}}" + "x" * 1000 + "{{end}}", "output is longer"),
    ('{{$s := "x"}}{{range 99}}{{$s = print $s $s}}{{end}}', VALUE),
    ('{{$s := printf "%999999d" 1}}{{range 9999}}{{$t := print $s}}{{end}}', STEPS),
    ('{{printf "%9999999999d" 1}}', VALUE),
    ('{{printf "%.*f" 9999999999 1.5}}', VALUE),
    ('{{printf "%999999d" .l}}', VALUE),
    ("{{heading 9999999999}}", VALUE),
    ('{{quote "a" 1 9999999999}}', VALUE),
    ('{{join .l (printf "%999999d" 1)}}', VALUE),
    ("{{.l.__class__}}", FIELD),
    ("{{if 1}}" * 10_000, NESTED),
    ("{{range 1}}" * 30 + "{{end}}" * 30, NESTED),
    ("{{" + "(" * 10_000, NESTED),
    ("{{if 0}}" + "{{else if 0}}" * 10_000, "200 branches"),
    ("{{1}}" * 100_000, "50,000 tokens"),
    ("x" * 2_000_000, "template is longer"),
]
JINJA = [
    ('{% include "main" %}', CALLS),
    ("{% macro f() %}{{ f() }}{% endmacro %}{{ f() }}", CALLS),
    ("{% for i in [1] recursive %}{{ loop([1]) }}{% endfor %}", CALLS),
    ("{% macro f(n) %}{{ n and f(n - 1) ~ f(n - 1) }}{% endmacro %}{{ f(30) }}", STEPS),
    ("{% for a in l %}{% for b in l %}{% for c in l %}" + "{% endfor %}" * 3, STEPS),
    ("{% for a in l %}{% for b in l %}{% for c in l if 0 %}" + "{% endfor %}" * 3, STEPS),
    ("{% set s %}{% for i in range(99999) %}" + "x" * 9999 + "{% endfor %}{% endset %}", STEPS),
    ("{% set a = [1] %}" + "{% set a = [a, a] %}" * 60 + "{{ a }}", STEPS),
    ("{% set s = 'x' %}" + "{% set s = s ~ s %}" * 60, VALUE),
    ("{% set s = 'x' %}" + "{% set s = s + s %}" * 60, VALUE),
    ("{% for i in range(9999) %}" + "x" * 1000 + "{% endfor %}", "output is longer"),
    ("{{ range(10 ** 30) }}", VALUE),
    ("{{ 'x' * 10 ** 9 }}", VALUE),
    ("{{ 10 ** 9 * [[]] }}", VALUE),
    ("{{ 9 ** (9 ** 9) }}", NUMBER),
    ("{% set n = 9 %}" + "{% set n = n * n %}" * 60, NUMBER),
    ("{{ '%9999999999d' % 1 }}", VALUE),
    ("{{ '%*d' | format(9999999999, 1) }}", VALUE),
    ("{{ '%9999999999d' is odd }}", "takes a number"),
    ("{{ 'x' | center(9999999999) }}", VALUE),
    ("{{ ['x'] | map('center', width=9999999999) }}", VALUE),
    ("{{ 'x'.zfill(9999999999) }}", VALUE),
    ("{{ 'x' | indent(9999999999) }}", VALUE),
    ("{{ ('x' * 99999) | replace('x', 'y' * 99999) }}", VALUE),
    ("{{ ('x' * 99999).join('y' * 99999) }}", VALUE),
    ("{{ ('x' * 400000) | wordwrap(1) }}", VALUE),
    ("{{ l | batch(9999999999, 0) }}", VALUE),
    ("{{ l | slice(9999999999) }}", VALUE),
    ("{{ l | tojson(9999999999) }}", VALUE),
    ("{{ 1 | round(-9999999999) }}", VALUE),
    ("{{ ''.__class__.__mro__ }}", FIELD),
    ("{{ '{0.__class__}'.format(l) }}", FIELD),
    ("{{ [l] | map(attribute='__class__') | join }}", FIELD),
    ("{{ cycler.__init__.__globals__ }}", FIELD),
    ("{{ name.func }}", FIELD),
    ("{{ self._TemplateReference__context }}", FIELD),
    ("{{ l.append(1) }}", FIELD),
    ("{{ l | attr('append') }}", "unknown filter"),
    ("{% if 1 %}" * 5000, NESTED),
    ("{{ " + "(" * 10_000 + "1" + ")" * 10_000 + " }}", NESTED),
    ("{{ l" + ".a" * 10_000 + " }}", NESTED),
    ("{{ 1 }}" * 100_000, "50,000 tokens"),
]


@pytest.mark.parametrize(
    ("dialect", "text", "expected"),
    [*(("go", *case) for case in GO), *(("jinja", *case) for case in JINJA)],
    ids=lambda value: value[:50],
)
def test_refusal(dialect, text, expected):
    source = Source("main", text, dialect)
    with pytest.raises(LoadError, match=rf"^main:1:\d+: .*{expected}"):
        Templates([source]).render(source, {"l": list(range(1000))})


@pytest.mark.parametrize(
    ("dialect", "text"),
    [("go", '{{fence .s "It"}}'), ("jinja", "{{ s | fence('It') }}")],
)
def test_a_megabyte_of_outside_text_passes_through_a_partial(dialect, text):
    templates = Templates([Source("p", text, dialect)])
    data = {"s": ("x" * 99 + "\n") * 10_000}
    assert templates.render(Source("main", '{{template "p" .}}', "go"), data).count("x") == 990_000
