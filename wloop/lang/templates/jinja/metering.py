"""Rewrites a Jinja tree so that it pays for its work and includes through our partials.

Jinja's sandbox has hooks for calls, look-ups and arithmetic. This covers the rest.
"""

from jinja2 import nodes
from jinja2.visitor import NodeTransformer

from wloop.lang.templates.jinja.hooks import CONCAT, INCLUDE, METHOD, SPEND, WEIGH
from wloop.lang.templates.limits import CHARACTERS_PER_STEP

_MAPPING_METHODS = ("items", "keys", "values", "get")


class Metering(NodeTransformer):
    def visit(self, node: nodes.Node, *args: object, **kwargs: object) -> nodes.Node:
        self.generic_visit(node)
        match node:
            case nodes.For() | nodes.Macro() | nodes.CallBlock() | nodes.Template():
                _pay_on_entry(node)
            case nodes.List() | nodes.Dict() | nodes.Tuple(ctx="load"):
                return _hook(WEIGH, node, node)
            case nodes.Getitem(arg=nodes.Slice()):
                return _hook(WEIGH, node, node)
            case nodes.Compare() | nodes.Operand():
                node.expr = _hook(WEIGH, node.expr, node.expr)
            case nodes.Concat():
                return _hook(CONCAT, node, *node.nodes)
            case nodes.Include():
                return _include(node)
            case nodes.Call(node=nodes.Getattr(node=owner, attr=name)) if name in _MAPPING_METHODS:
                node.node = _hook(METHOD, node, owner, nodes.Const(name))
        return node


def _hook(name: str, at: nodes.Node, *arguments: nodes.Expr) -> nodes.Expr:
    first, *others = arguments
    return nodes.Filter(first, name, others, [], None, None, lineno=at.lineno)


def _include(node: nodes.Include) -> nodes.Output:
    context = nodes.DerivedContextReference() if node.with_context else nodes.Const(None)
    text = _hook(INCLUDE, node, node.template, context, nodes.Const(node.ignore_missing))
    return nodes.Output([text], lineno=node.lineno)


def _pay_on_entry(node: nodes.For | nodes.Macro | nodes.CallBlock | nodes.Template) -> None:
    inside = list(node.find_all(nodes.Node))
    text = sum(len(each.data) for each in inside if isinstance(each, nodes.TemplateData))
    payment = _hook(SPEND, node, nodes.Const(1 + len(inside) // 4 + text // CHARACTERS_PER_STEP))
    node.body.insert(0, nodes.ExprStmt(payment, lineno=node.lineno))
    if isinstance(node, nodes.For) and node.test:
        node.test = nodes.Or(payment, node.test, lineno=node.lineno)
