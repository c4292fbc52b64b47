"""The partials in force. One of the person's that does harm gives way to the bundled one."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from wloop.lang.problems import LoadError, Problem
from wloop.lang.templates import Source, Templates
from wloop.profile.files import Layer, stem, template_source

PROTOCOL = {
    "turn_end": "the turn_end tool",
    " turn end ": "the turn end command",
    "--turn": "that command's --turn",
    "`state`": "the `state` field",
    "`summary`": "the `summary` field",
}


class Partials:
    def __init__(self, layers: Iterable[Layer]) -> None:
        self.problems: list[Problem] = []
        self.bundled: list[Source] = []
        self.yours: list[Source] = []
        for layer in layers:
            for path in sorted(layer.path.glob("partials/[!.]*")):
                if stem(path.name) == path.name:
                    self._unread(layer, path.name)
                else:
                    self._add(layer, path)
        for source in list(self.yours):
            try:
                self._check(source)
            except LoadError as error:
                self.reject(source, error.problems)

    def _add(self, layer: Layer, path: Path) -> None:
        name = f"partials/{path.name}"
        try:
            source = template_source(path, layer.shown(name) if layer.yours else f"bundled {name}")
            # This parses it, to find what it defines.
            Templates([source])
        except LoadError as error:
            self.problems += error.problems
        else:
            (self.yours if layer.yours else self.bundled).append(source)

    def _check(self, source: Source) -> None:
        self.templates().check(source, kind="instructions")
        if source.stem in self._names and not Templates([source]).has(source.stem):
            message = f'replaces a bundled partial, but does not define "{source.stem}"'
            raise LoadError([Problem.of_file(source.file, message)])

    @property
    def _names(self) -> list[str]:
        return [each.stem for each in self.bundled]

    def _unread(self, layer: Layer, file: str) -> None:
        name = file.partition(".")[0]
        if name in self._names and file.removeprefix(name) in (".md", ".tmpl", ".j2"):
            message = f"is not read; name it {name}.md.tmpl or {name}.md.j2"
            self.problems.append(Problem.of_file(layer.shown(f"partials/{file}"), message))

    @property
    def replacing(self) -> list[Source]:
        """Those of the person's that stand in for a bundled one."""
        return [each for each in self.yours if any(map(Templates([each]).has, self._names))]

    def templates(self, without: Sequence[Source] = ()) -> Templates:
        return Templates([*self.bundled, *(each for each in self.yours if each not in without)])

    def reject(self, source: Source, problems: Sequence[Problem]) -> None:
        """Leave a partial out, and report against it what went wrong wherever that was."""
        self.yours.remove(source)
        self.problems += [
            it if it.file == source.file else Problem.of_file(source.file, f"it breaks {it}")
            for it in problems
        ]

    def check_protocol(self, data: Mapping[str, object]) -> None:
        """A `record` that leaves out how to record would have every turn end unrecorded."""
        for source in reversed([each for each in self.yours if Templates([each]).has("record")]):
            try:
                text = self.templates().render(source, data, define="record")
            except LoadError as error:
                self.reject(source, error.problems)
                continue
            lacking = [what for words, what in PROTOCOL.items() if words not in text]
            if not lacking:
                return
            message = f"the record partial must name {', '.join(lacking)}"
            self.reject(source, [Problem.of_file(source.file, message)])
