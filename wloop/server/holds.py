"""Keeps a job that fails, or that achieves nothing, from being run again at once."""

from collections.abc import Collection
from dataclasses import dataclass, field

Key = tuple[str, str]


@dataclass
class Holds:
    """Each strike doubles a job's wait. Times are those of a monotonic clock."""

    first: float
    longest: float
    _held: dict[Key, tuple[float, float]] = field(default_factory=dict)

    def strike(self, key: Key, now: float) -> float:
        wait = min(self._held[key][0] * 2, self.longest) if key in self._held else self.first
        self._held[key] = wait, now + wait
        return wait

    def holds(self, key: Key, now: float) -> bool:
        return key in self._held and now < self._held[key][1]

    def forgive(self, key: Key) -> None:
        self._held.pop(key, None)

    def keep(self, keys: Collection[Key]) -> None:
        self._held = {key: hold for key, hold in self._held.items() if key in keys}
