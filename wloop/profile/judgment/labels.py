"""labels.toml: the heading that a block gets from its last condition."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Annotated

from pydantic import AfterValidator, Field

from wloop.lang.problems import LoadError, Problem
from wloop.lang.suggest import did_you_mean
from wloop.lang.toml import Table, TomlFile
from wloop.profile.files import Layer
from wloop.profile.judgment.conditions import TAGS, Condition, decode

FILE = "labels.toml"
_PLACEHOLDER = re.compile(r"\{(\w+)\}")


def _checked(label: str) -> str:
    if not label.strip():
        raise ValueError("must not be empty")
    for name in _PLACEHOLDER.findall(label):
        if name not in ("value", "Dim", "key"):
            raise ValueError(f"unknown placeholder {{{name}}}; use {{value}}, {{Dim}} or {{key}}")
    return label


Label = Annotated[str, AfterValidator(_checked)]


class LabelsFile(Table, frozen=True):
    other: Label = Field("{Dim}: {value}", description="The heading when no other key applies.")
    tag: Label = Field("Tagged {key}: {value}", description="The heading of a tag.")
    dims: dict[str, Label] = Field({}, description="The heading of each dimension.")
    values: dict[str, Label] = Field(
        {}, description='The heading of one condition, keyed "<dimension>=<value>".'
    )

    def heading(self, condition: Condition) -> str:
        general = self.tag if condition.dimension == TAGS else self.other
        general = self.dims.get(condition.dimension, general)
        label = self.values.get(f"{condition.key}={condition.value}", general)
        words = {
            "value": decode(condition.value),
            "key": condition.key,
            "Dim": condition.key.capitalize(),
        }
        return _PLACEHOLDER.sub(lambda found: words[found[1]], label)


def load_labels(
    layers: Sequence[Layer], dimensions: Collection[str]
) -> tuple[LabelsFile, list[Problem]]:
    """The layers' labels, merged per key. A file with problems is left out."""
    merged, problems = LabelsFile(), []
    for layer in layers:
        try:
            if not (toml := layer.toml(FILE)):
                continue
            labels = toml.parse(LabelsFile)
            if unknown := list(_unknown_keys(toml, labels, dimensions)):
                raise LoadError(unknown)
        except LoadError as error:
            problems += error.problems
            continue
        tables = {"dims": merged.dims | labels.dims, "values": merged.values | labels.values}
        merged = merged.model_copy(update=labels.model_dump(exclude_unset=True) | tables)
    return merged, problems


def _unknown_keys(
    toml: TomlFile, labels: LabelsFile, dimensions: Collection[str]
) -> Iterator[Problem]:
    for name in labels.dims:
        if name not in dimensions:
            yield toml.problem(["dims", name], f"unknown dimension{did_you_mean(name, dimensions)}")
    for name in labels.values:
        if not re.fullmatch(r"[^=]+=.+", name):
            yield toml.problem(["values", name], 'the key must be "<dimension>=<value>"')
