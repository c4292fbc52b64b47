"""Which paths into the data a body reads, followed through `with` and variables."""

from wloop.lang.templates.go import tree

# The empty path is the data itself, and None a value whose origin the text does not show.
_Path = tuple[str, ...] | None
_Names = dict[str, _Path]


def reads(statements: list[tree.Statement]) -> set[str]:
    found: set[str] = set()
    _statements(statements, {".": (), "$": ()}, found)
    return found


def _statements(statements: list[tree.Statement], names: _Names, found: set[str]) -> None:
    for statement in statements:
        match statement:
            case (tree.Pipeline() as pipeline) | tree.Call(argument=tree.Pipeline() as pipeline):
                _operand(pipeline, names, found)
            case tree.Block(keyword, arms, otherwise):
                inner = dict(names)
                for head, body in arms:
                    path = _operand(head, inner, found)
                    bound: _Names = {".": path} if keyword == "with" else {}
                    if keyword == "range":
                        bound = dict.fromkeys([".", *head.variables])
                    _statements(body, inner | bound, found)
                _statements(otherwise, inner, found)


def _operand(operand: tree.Operand, names: _Names, found: set[str]) -> _Path:
    path: _Path = None
    match operand:
        case tree.Dot():
            path = names["."]
        case tree.Variable(name):
            path = names.get(name)
        case tree.Chain(start, fields) if (base := _operand(start, names, found)) is not None:
            path = (*base, *fields)
            found.add(".".join(path))
        case tree.Pipeline(variables, _, commands):
            paths = [_operand(each, names, found) for command in commands for each in command]
            path = paths[0] if len(paths) == 1 else None
            names |= dict.fromkeys(variables, path)
    return path
