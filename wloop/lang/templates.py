"""Jinja templates: sandboxed, strict, and with problems that name a file and a line."""

import re
import traceback
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from types import CodeType

import jinja2
from jinja2.sandbox import ImmutableSandboxedEnvironment

from wloop.lang.problems import LoadError, Problem
from wloop.lang.suggest import did_you_mean
from wloop.lang.text import fence, one_line

MAX_OUTPUT = 2_000_000


@dataclass(frozen=True)
class Source:
    file: str
    text: str


class Templates(jinja2.BaseLoader):
    """Renders sources, which include the partials by name."""

    def __init__(self, partials: Mapping[str, Source]) -> None:
        self._partials = partials
        self._jinja = _environment().overlay(loader=self)

    def load(
        self, environment: jinja2.Environment, name: str, globals: object = None
    ) -> jinja2.Template:
        if name not in self._partials:
            hint = did_you_mean(name, self._partials)
            raise jinja2.TemplateNotFound(name, f"there is no partial {name}{hint}")
        return self._template(self._partials[name])

    def render(self, source: Source, data: Mapping[str, object]) -> str:
        """The text, trimmed, with runs of blank lines shrunk to one."""
        pieces, size = [], 0
        try:
            for piece in self._template(source).generate(data):
                pieces.append(piece)
                if (size := size + len(piece)) > MAX_OUTPUT:
                    raise OverflowError(f"the output is longer than {MAX_OUTPUT:,} characters")
        except Exception as error:
            raise LoadError([self._blame(source, error)]) from None
        return re.sub(r"\n{3,}", "\n\n", "".join(pieces)).strip()

    def _template(self, source: Source) -> jinja2.Template:
        return jinja2.Template.from_code(self._jinja, _compile(source), self._jinja.globals)

    def _blame(self, source: Source, error: Exception) -> Problem:
        if isinstance(error, jinja2.TemplateSyntaxError):
            return Problem(error.filename or source.file, error.lineno, 1, "", str(error.message))
        ours = {source.file, *(partial.file for partial in self._partials.values())}
        frames = [f for f in traceback.extract_tb(error.__traceback__) if f.filename in ours]
        file, line = (frames[-1].filename, frames[-1].lineno) if frames else (source.file, 1)
        return Problem(file, line or 1, 1, "", one_line(error))


class _Environment(ImmutableSandboxedEnvironment):
    def getattr(self, obj: object, attribute: str) -> object:
        # In Jinja, `Inputs.items` would be the method of a dict even if there is such an input.
        if not isinstance(obj, Mapping):
            return super().getattr(obj, attribute)
        if attribute in obj:
            return obj[attribute]
        return self.undefined(f"unknown field {attribute}{did_you_mean(attribute, obj)}")


@cache
def _environment() -> _Environment:
    environment = _Environment(
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters |= {"fence": fence, "line": one_line}
    return environment


@cache
def _compile(source: Source) -> CodeType:
    return _environment().compile(source.text, source.file, source.file)
