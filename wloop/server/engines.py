"""The Engine that new work gets, and the older ones that running work still has."""

import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass

from wloop.server.loading import Loaded
from wloop.services.engine import Engine


@dataclass(eq=False)
class _Generation:
    engine: Engine
    opened: ExitStack
    users: int = 1
    """Being the newest counts as one."""


class Engines:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._open: list[_Generation] = []
        self.loads = 0

    def replace(self, loaded: Loaded) -> None:
        with ExitStack() as stack:
            stack.callback(loaded.close)
            with self._lock:
                for each in self._open:
                    each.engine.declared.newer = loaded.declared
            generation = _Generation(stack.enter_context(Engine(loaded.declared)), stack.pop_all())
        with self._lock:
            before = self._open[-1:]
            self._open.append(generation)
            self.loads += 1
        for each in before:
            self._leave(each)

    @contextmanager
    def current(self) -> Iterator[Engine]:
        with self._lock:
            generation = self._open[-1]
            generation.users += 1
        try:
            yield generation.engine
        finally:
            self._leave(generation)

    def close(self) -> None:
        """One that is still in use keeps its claims until the process is gone."""
        with self._lock:
            idle = [each for each in self._open[-1:] if each.users == 1]
        for each in idle:
            each.opened.close()

    def _leave(self, generation: _Generation) -> None:
        with self._lock:
            generation.users -= 1
            if generation.users:
                return
            self._open.remove(generation)
        generation.opened.close()
