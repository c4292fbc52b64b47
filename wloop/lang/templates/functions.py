"""The functions that wloop adds, by kind of text. Their annotations are checked on each call."""

import re
import unicodedata
from collections.abc import Callable, Mapping
from contextvars import ContextVar

from wloop.lang.templates.limits import fits
from wloop.lang.templates.source import Fault
from wloop.lang.templates.values import show, type_name
from wloop.lang.text import fence, one_line

PRODUCT = "wloop"
_LINE_BREAK = re.compile("\r\n|[\r\v\f\x85\u2028\u2029]")
_PLURAL_FORMS = ("zero", "one", "two", "few", "many", "other")


def name() -> str:
    return PRODUCT


def trim(text: str) -> str:
    return text.strip()


def heading(level: int) -> str:
    fits(level)
    return "#" * max(level, 0)


def line(text: object) -> str:
    return one_line(show(text))


def fenced(text: object, what: str) -> str:
    return fence(show(text), what)


def quote(text: str, limit: int, indent: object) -> str:
    text = _LINE_BREAK.sub("\n", text)
    lines = (text[:limit] if limit > 0 else text).rstrip("\n").split("\n")
    if isinstance(indent, int):
        fits(indent)
    prefix = " " * max(indent, 0) if isinstance(indent, int) else show(indent)
    fits(len(lines) * len(prefix))
    return "\n".join(prefix + each for each in lines)


def has(items: list[object], item: object) -> bool:
    return item in items


def join(items: list[object], separator: str) -> str:
    fits(len(items) * len(separator))
    return separator.join(map(show, items))


def contents(payload: object) -> object:
    if not isinstance(payload, Mapping):
        raise Fault(f"takes the payload, not {type_name(payload)}")
    return payload.get("Contents", "")


LANGUAGE = ContextVar("language", default="en")
"""That of the text which is being rendered."""


def plural(count: int, *forms: object) -> object:
    texts = dict(zip(map(show, forms[::2]), forms[1::2], strict=False))
    if len(forms) % 2 or "other" not in texts or not texts.keys() <= set(_PLURAL_FORMS):
        raise Fault('takes a count, then forms and their texts: "one" "file" "other" "files"')
    from babel import Locale, UnknownLocaleError

    try:
        form = Locale.parse(LANGUAGE.get(), sep="-").plural_form(count)
    except (UnknownLocaleError, ValueError):
        form = "other"
    return texts.get(form, texts["other"])


def slug(text: str) -> str:
    letters = unicodedata.normalize("NFKD", text).lower()
    return "-".join(re.findall("[a-z0-9]+", re.sub("[\u0300-\u036f]", "", letters)))


def first_line(text: str) -> str:
    return _LINE_BREAK.sub("\n", text).strip().partition("\n")[0].strip()


def title(limit: int, text: str) -> str:
    whole = re.sub(r"^#+(\s+|$)", "", first_line(text))
    if not 0 < limit < len(whole):
        return whole
    return whole[: limit + 1].rpartition(" ")[0].rstrip() or whole[:limit]


FUNCTIONS: Mapping[str, Mapping[str, Callable[..., object]]] = {
    "instructions": {
        "name": name,
        "trim": trim,
        "heading": heading,
        "line": line,
        "quote": quote,
        "has": has,
        "contents": contents,
        "fence": fenced,
        "join": join,
    },
    "headline": {"name": name, "join": join},
    "action": {"join": join, "name": name, "command": name, "plural": plural},
    "name": {"slug": slug},
    "workflow": {"join": join, "line": line, "name": name, "plural": plural},
    "title": {"firstLine": first_line, "title": title},
}
