"""Do at load what does not depend on the facts."""

from dataclasses import replace

from wloop.lang.predicates.errors import Undefined
from wloop.lang.predicates.operations import is_in
from wloop.lang.predicates.tree import Apply, Choice, Constant, Junction, Node, Operation


def fold(node: Node) -> Node:
    """An equivalent tree. Loops are left to evaluation, where their steps are counted."""
    if not isinstance(node, Operation):
        return node
    node = replace(node, args=tuple([fold(arg) for arg in node.args]))
    match node:
        case Apply():
            return _apply(node)
        case Junction():
            return _junction(node)
        case Choice(args=[Constant(value=test), then, otherwise]):
            return then if test else otherwise
    return node


def _apply(node: Apply) -> Node:
    values = [arg.value for arg in node.args if isinstance(arg, Constant)]
    if len(values) == len(node.args):
        try:
            return Constant(node.span, node.type, node.function(*values))
        except Undefined:
            # Not a load error: `true || 1 / 0 > 0` holds.
            return node
    if node.function is is_in and isinstance(listed := node.args[1], Constant):
        return replace(node, args=node.args[:1], function=frozenset(listed.value).__contains__)
    return node


def _junction(node: Junction) -> Node:
    if any(isinstance(arg, Constant) and arg.value is node.decisive for arg in node.args):
        return Constant(node.span, node.type, node.decisive)
    terms = tuple(arg for arg in node.args if not isinstance(arg, Constant))
    if not terms:
        return Constant(node.span, node.type, not node.decisive)
    return terms[0] if len(terms) == 1 else replace(node, args=terms)
