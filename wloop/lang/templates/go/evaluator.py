"""Evaluates pipelines."""

from collections.abc import Callable, Mapping, Sequence
from typing import NamedTuple

from wloop.lang.suggest import did_you_mean
from wloop.lang.templates.fields import absent
from wloop.lang.templates.go import tree
from wloop.lang.templates.go.builtins import BUILTINS, SHALLOW, SHORT_CIRCUITS
from wloop.lang.templates.run import Run
from wloop.lang.templates.signatures import apply
from wloop.lang.templates.source import Fault, Place
from wloop.lang.templates.times import methods
from wloop.lang.templates.values import type_name


class Scope(NamedTuple):
    dot: object
    variables: dict[str, object]


class Arguments(NamedTuple):
    written: Sequence[tree.Operand] = ()
    piped: Sequence[object] = ()


_NONE = Arguments()


class Evaluator:
    def __init__(self, run: Run, dot: object) -> None:
        self.run = run
        self.scopes = [Scope(dot, {"$": dot})]
        self.place = Place(1)

    def pipeline(self, pipeline: tree.Pipeline) -> object:
        piped: list[object] = []
        for first, *written in pipeline.commands:
            if isinstance(first, tree.Constant) and first.value is None:
                raise Fault("nil is not a command", first.place)
            piped = [self._operand(first, Arguments(written, piped))]
        for name in pipeline.variables:
            (self.holder(name) if pipeline.assigns else self.scopes[-1].variables)[name] = piped[0]
        return piped[0]

    def holder(self, name: str) -> dict[str, object]:
        for scope in reversed(self.scopes):
            if name in scope.variables:
                return scope.variables
        raise Fault(f"undefined variable {name}")

    def _operand(self, operand: tree.Operand, arguments: Arguments = _NONE) -> object:
        self.place = operand.place
        self.run.budget.spend()
        match operand:
            case tree.Chain():
                return self._chain(operand, arguments)
            case tree.Function(name) if name in SHORT_CIRCUITS:
                return self._short_circuit(name, arguments)
            case tree.Function(name):
                return self._call(name, BUILTINS.get(name) or self.run.functions[name], arguments)
        if any(arguments):
            raise Fault("can't give an argument to what is not a function")
        match operand:
            case tree.Constant(value):
                return value
            case tree.Dot():
                return self.scopes[-1].dot
            case tree.Variable(name):
                return self.holder(name)[name]
        return self.pipeline(operand)

    def _chain(self, chain: tree.Chain, arguments: Arguments) -> object:
        value = self._operand(chain.start)
        self.place = chain.place
        for name in chain.names[:-1]:
            self.run.budget.spend()
            value = self._field(value, name, _NONE)
        return self._field(value, chain.names[-1], arguments)

    def _field(self, value: object, name: str, arguments: Arguments) -> object:
        if isinstance(value, Mapping):
            if any(arguments):
                raise Fault(f"{name} is not a method but has arguments")
            if name not in value:
                raise Fault(absent(value, name))
            return value[name]
        if name in (known := methods(value)):
            return self._call(name, known[name], arguments)
        if value is None:
            raise Fault(f"can't read field {name} of nil")
        raise Fault(f"can't read field {name} of {type_name(value)}{did_you_mean(name, known)}")

    def _short_circuit(self, name: str, arguments: Arguments) -> object:
        if not any(arguments):
            raise Fault(f"wrong number of arguments for {name}: want at least 1, got 0")
        for operand in arguments.written:
            if bool(value := self._operand(operand)) == SHORT_CIRCUITS[name]:
                return value
        return arguments.piped[0] if arguments.piped else value

    def _call(self, name: str, function: Callable[..., object], arguments: Arguments) -> object:
        place, budget = self.place, self.run.budget
        values = [*map(self._operand, arguments.written), *arguments.piped]
        self.place = place
        budget.spend(2)
        budget.weigh([v for v in values if name not in SHALLOW or isinstance(v, str)])
        result = apply(name, function, values, [operand.place for operand in arguments.written])
        if isinstance(result, str):
            budget.weigh(result)
        return result
