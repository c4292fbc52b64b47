"""Mappings that know how to print, and how to word a missing key."""

from collections.abc import Callable, Mapping
from typing import Any

from wloop.lang.suggest import did_you_mean


class Fields(dict[str, Any]):
    def __init__(
        self,
        values: Mapping[str, object],
        *,
        text: str = "",
        missing: Callable[[str], str] | None = None,
    ) -> None:
        super().__init__(values)
        self.text = text
        self.missing = missing

    def __str__(self) -> str:
        return self.text or super().__repr__()

    def __bool__(self) -> bool:
        return bool(self.text or len(self))


def absent(mapping: Mapping[Any, object], key: str) -> str:
    """The message for a key that the mapping lacks."""
    if isinstance(mapping, Fields) and mapping.missing:
        return mapping.missing(key)
    return f"unknown field {key}{did_you_mean(key, map(str, mapping))}"
