"""Parses what stands inside one action."""

from wloop.lang.templates.go import tree
from wloop.lang.templates.go.lexer import Lexer, Token
from wloop.lang.templates.go.literals import literal
from wloop.lang.templates.limits import MAX_NESTING, MAX_TOKENS, TOO_LONG, TOO_NESTED
from wloop.lang.templates.source import Fault, Use

_WORDS = {"true": True, "false": False, "nil": None}


def unexpected(token: Token, context: str) -> Fault:
    shown = "}}" if token.kind == "close" else token.text
    return Fault(f'unexpected "{shown}" in {context}', token.place)


class PipelineParser:
    def __init__(self, text: str) -> None:
        self.functions: list[Use] = []
        self._variables = ["$"]
        self._tokens = enumerate(Lexer(text).tokens())
        self._ahead: list[Token] = []
        self._parentheses = 0

    def _next(self) -> Token:
        if self._ahead:
            return self._ahead.pop()
        count, token = next(self._tokens)
        if count >= MAX_TOKENS:
            raise Fault(TOO_LONG, token.place)
        return token

    def _peek(self) -> Token:
        self._ahead.append(token := self._next())
        return token

    def _next_word(self) -> Token:
        token = self._next()
        return self._next() if token.kind == "space" else token

    def _peek_word(self) -> Token:
        self._ahead.append(token := self._next_word())
        return token

    def _pipeline(self, context: str, end: str = "close") -> tree.Pipeline:
        place = self._peek_word().place
        variables, assigns = self._declarations(context)
        commands: list[list[tree.Operand]] = []
        while self._peek_word().kind != end:
            commands.append(command := self._command(end))
            if len(commands) > 1 and isinstance(command[0], tree.Constant | tree.Dot):
                message = f"non executable command in pipeline stage {len(commands)}"
                raise Fault(message, command[0].place)
        self._next()
        if not commands:
            raise Fault(f"missing value for {context}", place)
        return tree.Pipeline(variables, assigns, commands, place)

    def _declarations(self, context: str) -> tuple[list[str], bool]:
        if self._peek().kind != "variable":
            return [], False
        first, gap = self._next(), self._peek()
        if self._peek_word().kind not in (":=", "=", ","):
            self._ahead += [gap, first] if gap.kind == "space" else [first]
            return [], False
        names, mark = [first.text], self._next()
        if mark.kind == ",":
            second, mark = self._next_word(), self._peek_word()
            if context != "range" or mark.kind == ",":
                raise Fault(f"too many declarations in {context}", first.place)
            if second.kind != "variable" or self._next().kind not in (":=", "="):
                raise Fault("range can only initialize variables", second.place)
            names.append(second.text)
        self._variables += names
        return names, mark.kind == "="

    def _command(self, end: str) -> list[tree.Operand]:
        operands = [self._operand()]
        while True:
            spaced = self._peek().kind == "space"
            token = self._peek_word()
            if token.kind == "|":
                self._next()
            if token.kind in ("|", end):
                return operands
            if token.kind == "close":
                raise Fault("unclosed left paren", token.place)
            if not spaced:
                raise unexpected(token, "operand")
            operands.append(self._operand())

    def _operand(self) -> tree.Operand:
        first = self._peek()
        start = tree.Dot(first.place) if first.kind == "field" else self._term()
        fields = []
        while self._peek().kind == "field":
            fields.append(self._next())
        if not fields:
            return start
        if isinstance(start, tree.Constant) or first.kind == "dot":
            raise Fault(f"unexpected . after term {first.text}", first.place)
        # Go blames a chain at its second element.
        blamed = fields[1] if first.kind == "field" and len(fields) > 1 else fields[0]
        return tree.Chain(start, [field.text[1:] for field in fields], blamed.place)

    def _term(self) -> tree.Operand:
        kind, text, place = token = self._next()
        match kind:
            case "dot":
                return tree.Dot(place)
            case "string" | "character" | "number":
                return tree.Constant(literal(token), place)
            case "word" if text in _WORDS:
                return tree.Constant(_WORDS[text], place)
            case "word":
                self.functions.append(Use(text, place))
                return tree.Function(text, place)
            case "variable" if text in self._variables:
                return tree.Variable(text, place)
            case "variable":
                raise Fault(f"undefined variable {text}", place)
            case "(":
                return self._parenthesized(token)
        raise unexpected(token, "command")

    def _parenthesized(self, opening: Token) -> tree.Pipeline:
        self._parentheses += 1
        if self._parentheses > MAX_NESTING:
            raise Fault(TOO_NESTED, opening.place)
        pipeline = self._pipeline("parenthesized pipeline", ")")
        self._parentheses -= 1
        return pipeline
