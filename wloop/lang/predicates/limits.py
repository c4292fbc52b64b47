"""The bounds that keep loading and evaluating any predicate quick."""

MAX_LENGTH = 20_000
"""Characters of source."""

MAX_DEPTH = 64
"""Levels of brackets, and of operations inside one another. A chain of `&&` or `||` is one."""

MAX_STEPS = 1_000_000
"""Operations inside `exists` and `all`, over one whole evaluation."""

MAX_JOINED = 1_000_000
"""Characters or items in the result of a `+`."""

MAX_PATTERN_BYTES = 2 * 1024 * 1024
"""Memory of one compiled regular expression."""

TOO_DEEP = f"a predicate may nest at most {MAX_DEPTH} levels deep"
