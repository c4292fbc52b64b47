"""The statements of one running body.

Each is told how deep it lies, and drops any deeper scope. Nothing has to run at the end of a
block, then, which `break` and `continue` would skip.
"""

from collections.abc import Iterable, Iterator, Mapping

from wloop.lang.templates.go import tree
from wloop.lang.templates.go.evaluator import Evaluator, Scope
from wloop.lang.templates.run import find
from wloop.lang.templates.source import Fault
from wloop.lang.templates.values import show, type_name


class Frame(Evaluator):
    _entries: Iterable[tuple[object, object]] = ()

    def emit(self, pipeline: tree.Pipeline, depth: int) -> str:
        del self.scopes[depth + 1 :]
        value = self.pipeline(pipeline)
        if pipeline.variables:
            return ""
        if not isinstance(value, str):
            self.run.budget.weigh(value)
        return "<no value>" if value is None else show(value)

    def include(self, call: tree.Call, depth: int) -> str:
        del self.scopes[depth + 1 :]
        callee = find(self.run.callees, call.name, call.place)
        dot = self.pipeline(call.argument) if call.argument else None
        self.place = call.place
        return self.run.render(callee, dot, {})

    def enter(self, keyword: str, head: tree.Pipeline, depth: int) -> bool:
        """Opens an arm's scope, and says whether its body runs."""
        self.scopes[depth + 1 :] = [Scope(self.scopes[depth].dot, {})]
        value = self.pipeline(head)
        if keyword == "range":
            self._entries = self._entries_of(value, head)
            return value > 0 if isinstance(value, int) else bool(value)
        if keyword == "with" and value:
            self.scopes[-1] = Scope(value, self.scopes[-1].variables)
        return bool(value)

    def rounds(self, head: tree.Pipeline, depth: int) -> Iterator[None]:
        for key, item in self._entries:
            self.place = head.place
            self.run.budget.spend(1 + len(head.variables))
            self.scopes[depth + 1 :] = [Scope(item, {})]
            for name, value in zip(reversed(head.variables), (item, key), strict=False):
                self.holder(name)[name] = value
            yield

    def _entries_of(self, value: object, head: tree.Pipeline) -> Iterable[tuple[object, object]]:
        match value:
            case None:
                return ()
            case list() | tuple():
                return enumerate(value)
            case Mapping():
                self.run.budget.spend(len(value))
                return ((key, value[key]) for key in sorted(value))
            case int() if not isinstance(value, bool):
                if len(head.variables) > 1:
                    raise Fault("range over a number takes one variable, not two")
                return enumerate(range(value))
        raise Fault(f"range can't iterate over {type_name(value)}")
