"""Conditions of the forms `key`, `key_contains`, `min_key` and `max_key`.

A verdict of None says that the event does not tell.
"""

import operator
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from itertools import count, product
from unicodedata import normalize

from wloop.lang.predicates import EvaluationError
from wloop.watches.values import lookup, number, spelt

Verdict = bool | None
BOUNDS = {"min_": operator.ge, "max_": operator.le}
CONTAINS = "_contains"
MAX_COMPARISONS = 50_000
"""It runs inside the transaction that stores the event, and two lists multiply."""
Count = Iterator[int]


def holds(conditions: Mapping[str, object], data: Mapping[str, object]) -> Verdict:
    try:
        return _each(conditions, data, count())
    except EvaluationError:
        return None


def _each(conditions: Mapping[str, object], data: Mapping[str, object], made: Count) -> Verdict:
    return _all(_holds(key, wanted, data, made) for key, wanted in conditions.items())


def _holds(key: str, wanted: object, data: Mapping[str, object], made: Count) -> Verdict:
    if (found := lookup(data, key)) is not None:
        return _equals(wanted, found, made)
    key = key.casefold()
    if key.endswith(CONTAINS) and (found := lookup(data, key.removesuffix(CONTAINS))) is not None:
        pairs = product(map(_folded, _several(wanted)), map(_folded, _several(found)))
        return any(_contains(text, part, made) for part, text in pairs)
    if (compare := BOUNDS.get(key[:4])) and (found := lookup(data, key[4:])) is not None:
        for read in (number, _moment):
            if (value := read(found)) is not None and (bound := read(wanted)) is not None:
                return bool(compare(value, bound))
    return None


def _contains(text: str, part: str, made: Count) -> bool:
    _count(made)
    return part in text


def _equals(wanted: object, found: object, made: Count) -> Verdict:
    """A list, on either side, is a choice."""
    _count(made)
    if isinstance(wanted, list) or isinstance(found, list):
        return any(_equals(a, b, made) for a in _several(wanted) for b in _several(found))
    if isinstance(wanted, Mapping):
        return _each(wanted, found, made) if isinstance(found, Mapping) else False
    if _folded(wanted) == _folded(found):
        return True
    # Two texts such as "1.1" and "1.10", or "$5" and "€5", differ though their numbers do not.
    alike = (
        isinstance(wanted, str) and isinstance(found, str) and _is_bare(wanted) == _is_bare(found)
    )
    if alike or _is_padded(wanted) or _is_padded(found):
        return False
    return number(wanted) is not None and number(wanted) == number(found)


def _count(made: Count) -> None:
    if next(made) > MAX_COMPARISONS:
        raise EvaluationError


def _is_bare(text: str) -> bool:
    return text.strip().lstrip("-").replace(".", "").isdigit()


def _is_padded(value: object) -> bool:
    """With a leading zero it is a code, such as an account's last digits."""
    return isinstance(value, str) and value[:1] == "0" and value[1:2].isdigit()


def _all(verdicts: Iterable[Verdict]) -> Verdict:
    seen = set(verdicts)
    return False if False in seen else None if None in seen else True


def _several(value: object) -> list[object]:
    return value if isinstance(value, list) else [value]


def _folded(value: object) -> str:
    return normalize("NFKC", spelt(value)).casefold().replace("\u2019", "'").strip()


def _moment(value: object) -> datetime | None:
    try:
        return datetime.fromisoformat(spelt(value)).astimezone(UTC)
    except (ValueError, OverflowError):
        return None
