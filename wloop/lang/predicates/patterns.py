"""Regular expressions. Facts hold text that anyone can write, so matching takes linear time."""

from collections.abc import Callable

from wloop.lang.predicates.errors import Undefined, excerpt
from wloop.lang.predicates.limits import MAX_PATTERN_BYTES


def matcher(pattern: str) -> Callable[[str], bool]:
    """A test of whether the RE2 pattern occurs anywhere in a text."""
    import re2  # type: ignore[import-untyped]

    options = re2.Options()
    options.log_errors = False
    options.never_capture = True
    options.max_mem = MAX_PATTERN_BYTES
    # Given bytes, RE2 still reads UTF-8, and a lone surrogate cannot make it raise.
    try:
        search = re2.compile(pattern.encode(errors="replace"), options).search
    except re2.error as error:
        raise Undefined(excerpt(error.args[0].decode(errors="replace"))) from None
    return lambda text: search(text.encode(errors="replace")) is not None
