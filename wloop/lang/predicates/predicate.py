"""A compiled predicate, and how to get one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wloop.lang.predicates.checking import check
from wloop.lang.predicates.errors import MISTYPED, EvaluationError
from wloop.lang.predicates.folding import fold
from wloop.lang.predicates.inspection import explain, facts_in, pins_in
from wloop.lang.predicates.lowering import Closure, lower
from wloop.lang.predicates.parsing import parse
from wloop.lang.predicates.tree import Node
from wloop.lang.predicates.types import FactType


@dataclass(frozen=True, slots=True)
class Predicate:
    """A test of facts, given by dotted name. One that is missing or None is its type's zero."""

    source: str
    _run: Closure = field(repr=False, compare=False)
    _written: Node = field(repr=False, compare=False)

    def __call__(self, values: Mapping[str, object]) -> bool:
        """Whether it holds; an error reads as False."""
        try:
            return self._run(values, None) is True
        except (EvaluationError, *MISTYPED):
            return False

    def evaluate(self, values: Mapping[str, object]) -> bool:
        """Whether it holds; an error raises EvaluationError."""
        try:
            return self._run(values, None) is True
        except MISTYPED as error:
            raise EvaluationError(f"a fact is not of its declared type: {error}") from error

    @property
    def reads(self) -> frozenset[str]:
        """Every fact that it names, even where no evaluation gets to it."""
        return frozenset(facts_in(self._written))

    @property
    def pins(self) -> Mapping[str, str]:
        """The `fact == "literal"` terms of its top-level `&&`, which hold whenever it does."""
        return dict(pins_in(self._written))

    def explain(self, values: Mapping[str, object]) -> list[tuple[str, object]]:
        """The text and value of each term under `&&`, `||` and `!`, then of each fact.

        The value of a term that has none is the `EvaluationError` that says why.
        """
        return explain(self._written, self.source, values)


def compile_predicate(
    source: str, facts: Mapping[str, FactType], *, marks: bool = False
) -> Predicate:
    """Raises PredicateError unless the source is a bool over these facts, given by dotted name.

    With `marks`, `handled("NAME", fact)` compares a fact with the fact `marks.NAME`.
    """
    written = check(parse(source), source, facts, marks)
    return Predicate(source, lower(fold(written)), written)
