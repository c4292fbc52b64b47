"""What a predicate reads and requires, and why it holds or not. All work on the unfolded tree."""

import operator
from collections.abc import Iterator

from wloop.lang.predicates.errors import MISTYPED, EvaluationError
from wloop.lang.predicates.folding import fold
from wloop.lang.predicates.lowering import CONVERTED, ZEROS, Values, lower
from wloop.lang.predicates.tree import Apply, Constant, Fact, Junction, Node, walk


def facts_in(root: Node) -> dict[str, Fact]:
    return {node.name: node for node in walk(root) if isinstance(node, Fact)}


def pins_in(node: Node) -> Iterator[tuple[str, str]]:
    match node:
        case Junction(decisive=False):
            for term in node.args:
                yield from pins_in(term)
        case Apply(
            function=operator.eq,
            args=[Fact(name=name), Constant(value=str(text))]
            | [Constant(value=str(text)), Fact(name=name)],
        ):
            yield name, text


def explain(root: Node, source: str, values: Values) -> list[tuple[str, object]]:
    shown = {term.span.text(source): _value(term, values) for term in _terms(root)}
    for name, fact in facts_in(root).items():
        zero = ZEROS[fact.type] if fact.type in ZEROS else CONVERTED[fact.type][1]
        shown.setdefault(name, values.get(name) or ([] if fact.type.item else zero))
    return list(shown.items())


def _terms(node: Node) -> Iterator[Node]:
    match node:
        case Junction(args=terms) | Apply(function=operator.not_, args=terms):
            for term in terms:
                yield from _terms(term)
        case _:
            yield node


def _value(term: Node, values: Values) -> object:
    try:
        return lower(fold(term))(values, None)
    except EvaluationError as error:
        return error
    except MISTYPED as error:
        return EvaluationError(f"a fact is not of its declared type: {error}")
