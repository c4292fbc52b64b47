"""Predicates: the subset of CEL that a manifest's `when` keys hold.

A source is scanned, parsed, checked against the declared facts, folded and lowered to closures.
"""

from wloop.lang.predicates.errors import EvaluationError, PredicateError
from wloop.lang.predicates.predicate import Predicate, compile_predicate
from wloop.lang.predicates.types import FactType

__all__ = ["EvaluationError", "FactType", "Predicate", "PredicateError", "compile_predicate"]
