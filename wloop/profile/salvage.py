"""Mends a manifest of the wrong shape, so that its other mistakes are found in the same run."""

import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem
from typing import Any

from pydantic import ValidationError

from wloop.lang.problems import Problem
from wloop.lang.toml import Model
from wloop.lang.validation import faults

ROUNDS = 4
STAND_INS: dict[object, object] = {
    "mode": "wait",
    "new": [{"line": "x"}],
    "pass": [],
    "state": "done",
    "strategy": "new",
    "trigger": {},
    "type": "text",
    "when": "true",
}


def salvage(model: type[Model], data: dict[str, Any]) -> Model | None:
    data = deepcopy(data)
    for _ in range(ROUNDS):
        try:
            return model.model_validate(data)
        except ValidationError as error:
            # Last first, so that removing a list's item does not move those still to be mended.
            for keys, message in reversed(list(faults(model, error))):
                with suppress(LookupError, TypeError):
                    _mend(reduce(getitem, keys[:-1], data), keys[-1], message)  # type: ignore[arg-type]
    return None


def merged_problems(shape: Sequence[Problem], later: Iterable[Problem]) -> list[Problem]:
    """Those of a file's shape, and those that were found once it was mended.

    A later one under a mended key is about the stand-in, and not the person's mistake.
    """
    mended = tuple(problem.field for problem in shape)
    return sorted({*shape, *(it for it in later if not it.field.startswith(mended))})


def _mend(holder: Any, key: str | int, message: str) -> None:
    if message == "is required":
        holder.setdefault(key, STAND_INS.get(key, "x"))
    elif meant := re.fullmatch(r"unknown key; did you mean (\w+)\?", message):
        holder[meant[1]] = holder.pop(key)
    else:
        del holder[key]
