"""What a parsed Jinja text uses, in any branch."""

from jinja2 import nodes

from wloop.lang.suggest import did_you_mean
from wloop.lang.templates.jinja.environment import GLOBALS, environment
from wloop.lang.templates.jinja.filters import EVERYWHERE
from wloop.lang.templates.limits import MAX_NESTING, TOO_NESTED
from wloop.lang.templates.source import Fault, Place, Use

_UNSUPPORTED: dict[type, str] = {
    nodes.Extends: "extends",
    nodes.Block: "block",
    nodes.Import: "import",
    nodes.FromImport: "import",
    nodes.ScopedEvalContextModifier: "autoescape",
}
_IMPLICIT = {"loop", "caller", "varargs", "kwargs", "dot"}


def check_shape(node: nodes.Node, depth: int = 0) -> None:
    if type(node) in _UNSUPPORTED:
        tag = _UNSUPPORTED[type(node)]
        raise Fault(f"{{% {tag} %}} is not supported; partials are included", _place(node))
    if depth > MAX_NESTING:
        raise Fault(TOO_NESTED, _place(node))
    for child in node.iter_child_nodes():
        check_shape(child, depth + 1)


def calls(root: nodes.Template) -> list[Use]:
    return [
        Use(str(include.template.value), _place(include))
        for include in root.find_all(nodes.Include)
        if isinstance(include.template, nodes.Const) and not include.ignore_missing
    ]


def functions(root: nodes.Template) -> list[Use]:
    """The functions and filters that only some kinds have. Raises for a filter that none has."""
    for kind, word, known in (
        (nodes.Filter, "filter", environment().filters),
        (nodes.Test, "test", environment().tests),
    ):
        for node in root.find_all(kind):
            if node.name not in known:
                hint = did_you_mean(node.name, filter(str.isidentifier, known))
                raise Fault(f"unknown {word} {node.name}{hint}", _place(node))
    provided = _bound(root) | GLOBALS.keys()
    called = [call.node for call in root.find_all(nodes.Call) if isinstance(call.node, nodes.Name)]
    return [
        *(Use(name.name, _place(name)) for name in called if name.name not in provided),
        *(Use(f.name, _place(f)) for f in root.find_all(nodes.Filter) if f.name not in EVERYWHERE),
    ]


def reads(root: nodes.Template) -> set[str]:
    bound, found = _bound(root), set()
    pending: list[nodes.Node] = [root]
    while pending:
        node = pending.pop()
        if path := _path(node):
            if path[0] not in bound:
                found.add(".".join(path))
        elif isinstance(node, nodes.Call):
            pending += node.iter_child_nodes(exclude=("node",))
            pending += node.node.iter_child_nodes()
        else:
            pending += node.iter_child_nodes()
    return found


def _path(node: nodes.Node) -> list[str]:
    match node:
        case nodes.Name(name=name):
            return [name]
        case (
            nodes.Getattr(node=parent, attr=key)
            | nodes.Getitem(node=parent, arg=nodes.Const(value=str(key)))
        ) if path := _path(parent):
            return [*path, key]
    return []


def _bound(root: nodes.Template) -> set[str]:
    assigned = {name.name for name in root.find_all(nodes.Name) if name.ctx != "load"}
    return assigned | {macro.name for macro in root.find_all(nodes.Macro)} | _IMPLICIT


def _place(node: nodes.Node) -> Place:
    return Place(node.lineno or 1)
