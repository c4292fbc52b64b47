"""Parses a text into its body and its defines."""

from dataclasses import dataclass, field

from wloop.lang.templates.go import tree
from wloop.lang.templates.go.lexer import Token
from wloop.lang.templates.go.literals import literal
from wloop.lang.templates.go.pipelines import PipelineParser, unexpected
from wloop.lang.templates.limits import MAX_NESTING, TOO_NESTED
from wloop.lang.templates.source import Fault, Use

# Each range becomes a Python loop, and Python compiles at most 20 inside one another.
MAX_RANGES = 16
MAX_ARMS = 200


@dataclass
class Definition:
    statements: list[tree.Statement] = field(default_factory=list)
    calls: list[Use] = field(default_factory=list)

    def is_blank(self) -> bool:
        return all(isinstance(s, tree.Text) and s.text.isspace() for s in self.statements)


class Parser(PipelineParser):
    def __init__(self, text: str) -> None:
        super().__init__(text)
        self.defines: dict[str, Definition] = {}
        self._definition = Definition()
        self._nesting = 0
        self._ranges = 0

    def parse(self) -> Definition:
        self._definition.statements, stop = self._statements()
        if stop.kind != "eof":
            raise Fault(f"unexpected {{{{{stop.text}}}}}", stop.place)
        return self._definition

    def _statements(self) -> tuple[list[tree.Statement], Token]:
        """Those up to the next `else`, `end` or end of text, and which of the three it was."""
        statements: list[tree.Statement] = []
        while (token := self._next()).kind != "eof":
            if token.kind == "text":
                statements.append(tree.Text(token.text))
            elif (word := self._peek_word()).kind in ("else", "end"):
                return statements, self._next()
            elif word.kind == "define" and not self._nesting:
                self._next()
                name = self._name(word)
                self._close(word)
                self._define(name, word)
            else:
                statements.append(self._action(word))
        return statements, token

    def _action(self, word: Token) -> tree.Statement:
        match word.kind:
            case "if" | "with" | "range":
                return self._block(self._next())
            case "template" | "block":
                return self._call(self._next())
            case "break" | "continue":
                self._close(self._next())
                if not self._ranges:
                    raise Fault(f"{{{{{word.text}}}}} outside {{{{range}}}}", word.place)
                return tree.Jump(word.text)
        return self._pipeline("command")

    def _block(self, opening: Token) -> tree.Block:
        keyword, known = opening.text, len(self._variables)
        loops = int(keyword == "range")
        arms: list[tree.Arm] = []
        while True:
            head = self._pipeline(keyword)
            self._ranges += loops
            body, stop = self._inside(opening)
            self._ranges -= loops
            arms.append(tree.Arm(head, body))
            if loops or stop.kind != "else" or self._peek_word().kind != keyword:
                break
            if len(arms) == MAX_ARMS:
                raise Fault(f"{keyword} has more than {MAX_ARMS} branches", stop.place)
            self._next()
        self._close(stop)
        otherwise = self._to_end(opening) if stop.kind == "else" else []
        del self._variables[known:]
        return tree.Block(keyword, arms, otherwise)

    def _inside(self, opening: Token) -> tuple[list[tree.Statement], Token]:
        self._nesting += 1
        if self._nesting > MAX_NESTING or self._ranges > MAX_RANGES:
            raise Fault(TOO_NESTED, opening.place)
        statements, stop = self._statements()
        if stop.kind == "eof":
            message = f"the {{{{{opening.text}}}}} on line {opening.place.line} has no {{{{end}}}}"
            raise Fault(message, stop.place)
        self._nesting -= 1
        return statements, stop

    def _to_end(self, opening: Token) -> list[tree.Statement]:
        statements, stop = self._inside(opening)
        if stop.kind != "end":
            raise Fault("expected {{end}}; found {{else}}", stop.place)
        self._close(stop)
        return statements

    def _call(self, keyword: Token) -> tree.Call:
        name, argument = self._name(keyword), None
        if keyword.kind == "template" and self._peek_word().kind == "close":
            self._next()
        else:
            argument = self._pipeline(keyword.text)
        if keyword.kind == "block":
            self._define(name, keyword)
        self._definition.calls.append(name)
        return tree.Call(name.name, argument, name.place)

    def _define(self, name: Use, opening: Token) -> None:
        outer = self._definition, self._variables, self._ranges
        definition = Definition()
        self._definition, self._variables, self._ranges = definition, ["$"], 0
        definition.statements = self._to_end(opening)
        self._definition, self._variables, self._ranges = outer
        if name.name not in self.defines or self.defines[name.name].is_blank():
            self.defines[name.name] = definition
        elif not definition.is_blank():
            raise Fault(f"multiple definition of template {name.name}", name.place)

    def _name(self, keyword: Token) -> Use:
        if (token := self._next_word()).kind != "string":
            raise Fault(f"{keyword.text} needs a name in quotes", token.place)
        return Use(str(literal(token)), token.place)

    def _close(self, keyword: Token) -> None:
        if (token := self._next_word()).kind != "close":
            raise unexpected(token, f"{{{{{keyword.text}}}}}")
