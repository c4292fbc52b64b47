"""Go's `fmt.Sprintf`: reads the format and hands each argument to its verb."""

import re

from wloop.lang.templates.go.verbs import Spec, formatted
from wloop.lang.templates.limits import fits
from wloop.lang.templates.run import CURRENT
from wloop.lang.templates.values import show, type_name

_DIRECTIVE = re.compile(
    r"%(?P<flags>[-+# 0]*)(?:(?P<width_at>\[[^\]]{0,20}\])?(?P<width>\*)|(?P<digits>[0-9]*))"
    r"(?:\.(?!\Z)(?:(?P<precision_at>\[[^\]]{0,20}\])?(?P<precision>\*)|(?P<decimals>[0-9]*)))?"
    r"(?P<at>\[[^\]]{0,20}\])?(?P<verb>.?)",
    re.DOTALL,
)


def printf(layout: str, *values: object) -> str:
    printer = _Printer(values)
    return _DIRECTIVE.sub(printer.directive, layout) + printer.extra()


class _Printer:
    def __init__(self, values: tuple[object, ...]) -> None:
        self._values = values
        self._budget = CURRENT.get().budget
        self._next = 0
        self._size = 0
        self._reordered = False
        self._bad_index = False
        self._complaints = ""

    def directive(self, found: re.Match[str]) -> str:
        self._budget.spend(2)
        self._bad_index, self._complaints = False, ""
        flags, verb = found["flags"], found["verb"]
        width = self._star(found["width_at"], "WIDTH") if found["width"] else _int(found["digits"])
        if found["precision"]:
            precision = self._star(found["precision_at"], "PREC")
        else:
            precision = None if found["decimals"] is None else _int(found["decimals"])
        if width and width < 0:
            flags, width = flags + "-", -width
        self._seek(found["at"])
        fits(max(width or 0, precision or 0))
        as_source = verb == "v" and "#" in flags
        if verb == "v":
            # With this verb the two flags choose a notation, and mean no sign or prefix.
            flags = flags.replace("+", "").replace("#", "")
        text = self._verb(Spec(verb, flags, width or 0, precision, as_source))
        self._size += len(text)
        fits(self._size)
        return self._complaints + text

    def extra(self) -> str:
        if self._reordered or not (left := self._values[self._next :]):
            return ""
        shown = ("<nil>" if v is None else f"{type_name(v)}={show(v)}" for v in left)
        return f"%!(EXTRA {', '.join(shown)})"

    def _verb(self, spec: Spec) -> str:
        if spec.verb in ("", "%"):
            return spec.verb or "%!(NOVERB)"
        if self._bad_index or self._next >= len(self._values):
            return f"%!{spec.verb}({'BADINDEX' if self._bad_index else 'MISSING'})"
        self._budget.weigh(value := self._values[self._next])
        self._next += 1
        return formatted(value, spec)

    def _seek(self, index: str | None) -> None:
        if index:
            self._reordered = True
            if re.fullmatch(r"\[[0-9]+\]", index) and 0 < int(index[1:-1]) <= len(self._values):
                self._next = int(index[1:-1]) - 1
            else:
                self._bad_index = True

    def _star(self, index: str | None, what: str) -> int | None:
        self._seek(index)
        value = self._values[self._next] if self._next < len(self._values) else None
        self._next += 1
        if type(value) is int and (value >= 0 or what == "WIDTH"):
            return value
        self._complaints += f"%!(BAD{what})"
        return None


def _int(digits: str) -> int:
    # Twelve digits are already past the limit, and Python refuses to read thousands.
    return int(digits.lstrip("0")[:12] or 0)
