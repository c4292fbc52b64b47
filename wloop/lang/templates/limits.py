"""What one rendering may spend. Work is counted, not timed, so a verdict holds on any machine."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from wloop.lang.templates.source import Fault

MAX_SOURCE = 1024 * 1024
MAX_TOKENS = 50_000
MAX_OUTPUT = 2_000_000
MAX_VALUE = 2_000_000
MAX_STEPS = 500_000
MAX_DEPTH = 40
MAX_NESTING = 64
MAX_INTEGER_BITS = 4096
CHARACTERS_PER_STEP = 32

# Python's parser reports its own overflow as a MemoryError.
TOO_DEEP_FOR_PYTHON = (RecursionError, MemoryError)
TOO_NESTED = "the template is nested too deeply"
TOO_LONG = f"the template has more than {MAX_TOKENS:,} tokens"


def fits(size: float) -> None:
    """Call it before making a value that could be far larger than what it is made from."""
    if size > MAX_VALUE:
        raise Fault(f"a value would be larger than {MAX_VALUE:,} characters")


def fits_integer(bits: int) -> None:
    if bits > MAX_INTEGER_BITS:
        raise Fault(f"a number would be larger than {MAX_INTEGER_BITS:,} bits")


class Budget:
    def __init__(self) -> None:
        self._steps = 0
        self._depth = 0

    def spend(self, steps: int = 1) -> None:
        self._steps += steps
        if self._steps > MAX_STEPS:
            raise Fault(f"the template takes more than {MAX_STEPS:,} steps")

    def weigh(self, value: object) -> int:
        """Pays for going through the whole value, and gives roughly its printed length."""
        size, pending = 0, [value]
        while pending:
            match item := pending.pop():
                case str():
                    size += len(item)
                case int():
                    fits_integer(item.bit_length())
                    size += 1 + item.bit_length() // 3
                case list() | tuple() | range():
                    self.spend(len(item))
                    pending += item
                case Mapping():
                    self.spend(len(item))
                    pending += (*item, *item.values())
                case _:
                    size += 1
        fits(size)
        self.spend(size // CHARACTERS_PER_STEP)
        return size

    @contextmanager
    def deeper(self) -> Iterator[None]:
        if self._depth >= MAX_DEPTH:
            raise Fault(f"templates call each other more than {MAX_DEPTH} deep")
        # A call costs about as much as this many look-ups.
        self.spend(10)
        self._depth += 1
        try:
            yield
        finally:
            self._depth -= 1
