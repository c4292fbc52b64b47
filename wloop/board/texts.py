"""Words one action on one row."""

from collections.abc import Callable
from dataclasses import dataclass, field

from wloop.lang.problems import LoadError
from wloop.lang.templates import Source

Render = Callable[[str, Source | None], str]
"""Renders the template at a key: the given translation, or with None the English."""


@dataclass
class Texts:
    translation: Callable[[str], Source | None]
    render: Render
    problems: list[str] = field(default_factory=list)

    def plain(self, key: str, english: str) -> str:
        translated = self.translation(key)
        return translated.text if translated else english

    def rendered(self, key: str, *, on_error: str = "") -> str:
        """A text that passed the samples can still fail on a real row, which must not hide it."""
        for source in dict.fromkeys([self.translation(key), None]):
            try:
                return self.render(key, source)
            except LoadError as error:
                self.problems += [
                    f"{source.file}: {key}: {problem.message}" if source else str(problem)
                    for problem in error.problems
                ]
        return on_error

    def shown(self, prefix: str, summary: str) -> tuple[str, str, str]:
        """The note, warning and confirmation. One that cannot be worded is asked all the same."""
        return (
            self.rendered(f"{prefix}.note"),
            self.rendered(f"{prefix}.warning"),
            self.rendered(f"{prefix}.confirm", on_error=summary),
        )
