"""Fuzzes the template engine, which must answer every text with output or a LoadError.

python fuzz/templates.py -max_total_time=120 -timeout=10
"""

import sys
from contextlib import suppress
from datetime import UTC, datetime, timedelta

import atheris

with atheris.instrument_imports(include=["wloop.lang.templates"]):
    from wloop.lang.problems import LoadError
    from wloop.lang.templates import Fields, Source, Templates

DATA = {
    "s": "h\u00e9\n<x>",
    "n": 3,
    "f": 1.5,
    "z": None,
    "l": ["a", 1, None, [True]],
    "m": Fields({"a": 1, "l": []}, text="m"),
    "t": datetime.min.replace(tzinfo=UTC),
    "d": timedelta(seconds=90),
}
# Random bytes rarely spell an action, so each byte above ASCII stands for a piece of one.
PIECES = """
    {{ }} {{-~ ~-}} {{/* */}} {{end}} {{else}} {{if~ {{else~if~ {{with~ {{else~with~ {{range~
    {{break}} {{continue}} {{define~"a"}} {{template~"a"~ {{template~"j"~ {{block~"b"~
    {{range~.l}} {{if~.s}} {{with~.m}} $v~:=~ $v~=~ $i,$v~:=~ ~$v ~$ ~. ~.s ~.n ~.f ~.z ~.l ~.m
    ~.t ~.d .a .Format .Local .Sub .Unix ~( ) ~|~ ~nil ~true ~0 ~-1 ~1e3 ~0x1p-2 ~2i ~'a' ~"" ~`r`
    ~"\\xff" {{and {{or {{not {{len {{index {{slice {{eq {{ne {{lt {{ge {{print {{println {{html
    {{js {{urlquery {{call {{printf~" % [1] * %#v %q %x %U %g %c "~ {{trim {{heading {{line
    {{quote {{has {{contents {{fence {{join
"""
WORDS = [piece.replace("~", " ") for piece in PIECES.split()]
TEMPLATES = Templates([Source("j", "{{ dot }}", "jinja")])


def one_input(data: bytes) -> None:
    text = "".join(chr(b) if b < 128 else WORDS[(b - 128) % len(WORDS)] for b in data)
    for candidate in (text, data.decode(errors="replace")):
        source = Source("fuzz", candidate, "go")
        with suppress(LoadError):
            TEMPLATES.fields(source)
            TEMPLATES.render(source, DATA).encode()
            TEMPLATES.check(source, kind="instructions")


if __name__ == "__main__":
    atheris.Setup(sys.argv, one_input)
    atheris.Fuzz()
