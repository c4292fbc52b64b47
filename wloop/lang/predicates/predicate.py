"""A compiled predicate, and how to get one."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from wloop.lang.predicates.checking import check
from wloop.lang.predicates.errors import MISTYPED, EvaluationError
from wloop.lang.predicates.folding import fold
from wloop.lang.predicates.lowering import Closure, lower
from wloop.lang.predicates.parsing import parse
from wloop.lang.predicates.types import FactType


@dataclass(frozen=True, slots=True)
class Predicate:
    """A test of facts, given by dotted name. One that is missing or None is its type's zero."""

    source: str
    _run: Closure = field(repr=False, compare=False)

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


def compile_predicate(source: str, facts: Mapping[str, FactType]) -> Predicate:
    """Raises PredicateError unless the source is a bool over these facts, given by dotted name."""
    return Predicate(source, lower(fold(check(parse(source), source, facts))))
