"""records.toml: the kinds of record that a task may hold."""

import json
import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Annotated, Any, Literal

from pydantic import Field, field_validator

from wloop.lang.problems import LoadError, Problem, read_source
from wloop.lang.suggest import did_you_mean
from wloop.lang.toml import Table, TomlFile
from wloop.profile.files import Layer

FILE = "records.toml"
SCHEMAS = "records"

KindName = Annotated[str, Field(pattern=r"^[a-z][a-z0-9_-]*$")]


class RecordKind(Table, frozen=True):
    schema_file: str = Field(
        "",
        alias="schema",
        description="Its JSON Schema file, under records/. Required of a new kind.",
    )
    writers: list[Literal["person", "workflow", "agent", "plugin"]] = Field(
        [], description="Without `agent`, a turn's record does not count. Left out: anyone."
    )
    projects: dict[str, str] = Field(
        {}, description="For a field of the record, the task property that it sets."
    )

    @field_validator("schema_file")
    @classmethod
    def _under_records(cls, name: str) -> str:
        path = PurePosixPath(name)
        if path.is_absolute() or ".." in path.parts or path.suffix != ".json" or "\0" in name:
            raise ValueError(f"must name a .json file under {SCHEMAS}/")
        return str(path if path.parts[0] == SCHEMAS else SCHEMAS / path)


class RecordsFile(Table, frozen=True):
    records: dict[KindName, RecordKind] = Field({}, description="The kinds of record, by name.")


@dataclass(frozen=True)
class Records:
    kinds: Mapping[str, RecordKind]
    schemas: Mapping[str, dict[str, Any]]
    """The JSON Schema of each kind."""


def load_records(layers: Sequence[Layer]) -> tuple[Records, list[Problem]]:
    """The kinds that `layers` declare, lowest first, bar those with problems."""
    kinds: dict[str, RecordKind] = {}
    accepted: list[Layer] = []
    problems: list[Problem] = []
    for index, layer in enumerate(layers):
        try:
            kinds = _with_layer(kinds, layer, [*reversed(accepted), *layers[index + 1 :]])
            accepted.append(layer)
        except LoadError as error:
            problems += error.problems
    schemas: dict[str, dict[str, Any]] = {name: {} for name in kinds}
    for name, kind in kinds.items():
        for layer in (*(each for each in layers if each not in accepted), *accepted):
            with suppress(LoadError):
                schemas[name] = _read_schema(layer, kind.schema_file)
    return Records(kinds, schemas), sorted(set(problems))


def _with_layer(
    below: Mapping[str, RecordKind], layer: Layer, others: Sequence[Layer]
) -> dict[str, RecordKind]:
    toml = layer.toml(FILE) or TomlFile(layer.shown(FILE), "")
    own = toml.parse(RecordsFile).records
    kinds = dict(below)
    for name, kind in own.items():
        old = kinds.get(name, kind)
        changes = kind.model_dump(exclude_unset=True) | {"projects": old.projects | kind.projects}
        kinds[name] = old.model_copy(update=changes)
    problems: list[Problem] = []
    for name, kind in kinds.items():
        # A layer may replace a schema file and say nothing in records.toml.
        if name in own or os.path.isfile(layer.path / kind.schema_file):
            projected = own[name].projects if name in own else {}
            problems += _check(toml, name, kind.schema_file, list(projected), [layer, *others])
    if problems:
        raise LoadError(problems)
    return kinds


def _check(
    toml: TomlFile, name: str, file: str, projected: Sequence[str], layers: Sequence[Layer]
) -> Iterator[Problem]:
    holder = next((layer for layer in layers if os.path.isfile(layer.path / file)), None)
    if holder is None:
        message = f"there is no file {file}" if file else "is required"
        yield toml.problem(["records", name, "schema"], message)
        return
    try:
        fields = _read_schema(holder, file).get("properties")
    except LoadError as error:
        yield from error.problems
        return
    for field in projected:
        if isinstance(fields, dict) and field not in fields:
            message = f"{file} has no such field{did_you_mean(field, fields)}"
            yield toml.problem(["records", name, "projects", field], message)


def _read_schema(layer: Layer, name: str) -> dict[str, Any]:
    path, file = layer.path / name, layer.shown(name)
    try:
        schema = json.loads(read_source(path, file))
    except json.JSONDecodeError as error:
        problem = Problem(file, error.lineno, error.colno, "", f"is not JSON: {error.msg}")
        raise LoadError([problem]) from None
    except (RecursionError, ValueError):
        message = "holds a value that is too long or nested too deeply"
        raise LoadError([Problem.of_file(file, message)]) from None
    if not isinstance(schema, dict):
        raise LoadError([Problem.of_file(file, "must be a JSON object")])
    return schema
