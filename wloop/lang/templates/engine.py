"""Checks and renders sources against a set of partials."""

from collections import ChainMap
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import lru_cache

from wloop.lang.suggest import did_you_mean
from wloop.lang.templates.functions import FUNCTIONS, LANGUAGE
from wloop.lang.templates.go.program import load_go
from wloop.lang.templates.limits import MAX_SOURCE, TOO_DEEP_FOR_PYTHON, TOO_NESTED
from wloop.lang.templates.run import Callee, Run, find
from wloop.lang.templates.source import Fault, Program, Source
from wloop.lang.templates.values import to_bytes

KINDS_WITH_PARTIALS = ("instructions", "headline")
# A partial is written once for every caller, so its functions cannot depend on who calls it.
PARTIAL_KIND = "instructions"


class Templates:
    def __init__(self, partials: Sequence[Source] = ()) -> None:
        """`partials` has the lowest layer first: of two with one name, the later wins."""
        self._sources = {name: source for source in partials for name in _names(source)}
        self._partials = tuple(partials)

    def trial(self, source: Source, kind: str, samples: object, work: Callable[[], None]) -> None:
        """Do `work`, which renders the source on the samples, unless that went well last time.

        A process that loads the profile again then tries only what has changed.
        """
        passed = _last_passed(source, kind, self._partials)
        if passed != [samples]:
            work()
            passed[:] = [samples]

    def has(self, name: str) -> bool:
        return name in self._sources

    def check(self, source: Source, *, kind: str) -> None:
        """Raises for a mistake that needs no data to find, here or in a partial that it reaches."""
        root = Callee(source, _program(source, kind).main, kind)
        callees = self._callees(source, kind)
        seen = set(callees.maps[0])
        pending = [root, *callees.maps[0].values()]
        while pending:
            caller = pending.pop()
            for name, place in caller.body.calls:
                if name not in seen:
                    seen.add(name)
                    try:
                        pending.append(find(callees, name, place))
                    except Fault as fault:
                        raise caller.source.blame(fault) from None

    def render(
        self,
        source: Source,
        data: Mapping[str, object],
        *,
        kind: str = "instructions",
        define: str = "",
    ) -> str:
        """The exact output of the source, or of the define or partial named `define`."""
        callees = self._callees(source, kind)
        root = Callee(source, _program(source, kind).main, kind)
        LANGUAGE.set(source.language)
        try:
            text = Run(callees, root).render(find(callees, define) if define else root, data, {})
        except Fault as fault:
            raise source.blame(fault) from None
        # Go's `slice` counts bytes, and half a character can be neither stored nor sent.
        return text if text.isascii() else to_bytes(text).decode(errors="replace")

    def fields(self, source: Source) -> set[str]:
        """The dotted paths into the data that it reads itself, as far as its text shows."""
        return _parsed(source).main.fields()

    def _callees(self, source: Source, kind: str) -> ChainMap[str, Callee]:
        own = {name: Callee(source, body, kind) for name, body in _parsed(source).defines.items()}
        shared = _Partials(self._sources if kind in KINDS_WITH_PARTIALS else {})
        return ChainMap(own, shared)  # type: ignore[arg-type]  # Nothing writes to the chain.


class _Partials(Mapping[str, Callee]):
    """Loads each partial only when it is asked for."""

    def __init__(self, sources: Mapping[str, Source]) -> None:
        self._sources = sources

    def __getitem__(self, name: str) -> Callee:
        source = self._sources[name]
        program = _program(source, PARTIAL_KIND)
        return Callee(source, program.defines.get(name, program.main), PARTIAL_KIND)

    def __iter__(self) -> Iterator[str]:
        return iter(self._sources)

    def __len__(self) -> int:
        return len(self._sources)


@lru_cache(maxsize=1024)
def _last_passed(_source: Source, _kind: str, _partials: tuple[Source, ...]) -> list[object]:
    """A cell that `trial` fills with the samples on which this last rendered."""
    return []


def _names(partial: Source) -> list[str]:
    if partial.dialect == "jinja":
        return [partial.stem]
    program = _program(partial, PARTIAL_KIND)
    return [*program.defines] if program.only_defines else [partial.stem, *program.defines]


@lru_cache(maxsize=8192)
def _program(source: Source, kind: str) -> Program:
    program = _parsed(source)
    for name, place in program.functions:
        if name not in FUNCTIONS[kind]:
            hint = did_you_mean(name, [*FUNCTIONS[kind], *program.builtins])
            if any(name in functions for functions in FUNCTIONS.values()):
                hint = f" in {kind} templates"
            raise source.blame(Fault(f"unknown function {name}{hint}", place))
    return program


def _parsed(source: Source) -> Program:
    try:
        return _load(source.text, source.dialect)
    except Fault as fault:
        raise source.blame(fault) from None


@lru_cache(maxsize=8192)
def _load(text: str, dialect: str) -> Program:
    if len(text) > MAX_SOURCE:
        raise Fault(f"the template is longer than {MAX_SOURCE:,} characters")
    try:
        if dialect == "go":
            return load_go(text)
        # Importing jinja2 takes longer than most commands do.
        from wloop.lang.templates.jinja.program import load_jinja

        return load_jinja(text)
    except TOO_DEEP_FOR_PYTHON:
        raise Fault(TOO_NESTED) from None
