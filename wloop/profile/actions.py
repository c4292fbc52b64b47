"""actions.toml: the wording of the built-in actions."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, Literal

from pydantic import BaseModel, Field, create_model

from wloop.api import Provider
from wloop.lang.problems import Keys, LoadError, Problem, dotted
from wloop.lang.templates import Source, Templates
from wloop.lang.toml import Table, TomlFile
from wloop.profile.files import Layer
from wloop.profile.locales import leaves
from wloop.profile.names import BUILT_IN_ACTIONS
from wloop.profile.slots import ZEROS, nested, sample_facts, slot_facts

ACTIONS = "actions.toml"
TEMPLATED = ("note", "warning", "confirm", "why")
SAMPLE_DRAFTS = (("held", False), ("failed", False), ("unknown", True))


class InputWording(Table, frozen=True):
    label: str = Field(min_length=1, description="What the text that it takes is called.")
    help: str = Field("", description="What that text is for.")


class Wording(Table, frozen=True):
    label: str = Field(min_length=1, description="What the action is called.")
    summary: str = Field(min_length=1, description="What it does, in one line.")
    note: str = Field("", description="A template: what it would do on this row.")
    warning: str = Field("", description="A template shown under it. Empty shows nothing.")
    confirm: str = Field("", description="A template to ask first. Empty asks nothing.")
    why: str = Field("", description="A template: why it is disabled.")
    input: InputWording | None = Field(None, description="The text that it takes.")


@cache
def actions_file() -> type[BaseModel]:
    """The model of the file. An id with a dot is a table in a table, or one quoted name."""
    fields: dict[str, Any] = {
        "templates": (Literal["go", "jinja"], Field("go", description="The dialect of its texts."))
    }
    families: dict[str, dict[str, Any]] = defaultdict(dict)
    for action in BUILT_IN_ACTIONS:
        fields[action] = (Wording | None, Field(None, description=f"The wording of {action}."))
        if "." in action:
            family, member = action.split(".")
            families[family][member] = fields[action]
    for family, members in families.items():
        model = create_model(f"{family.title()}Actions", __base__=Table, **members)
        fields[family] = (model | None, Field(None, description=f"The actions on a {family}."))
    return create_model("ActionsFile", __base__=Table, **fields)


@dataclass(frozen=True)
class Worded:
    wording: Wording
    templates: Mapping[str, Source]


class BuiltInActions:
    """Each layer's tables replace those below. A layer with a problem is left out whole."""

    def __init__(self, layers: Sequence[Layer], providers: Sequence[Provider]) -> None:
        self.tables: dict[str, Worded] = {}
        self.problems: list[Problem] = []
        self.by_layer: list[dict[str, object]] = []
        """The texts in force at each layer, by dotted key."""
        self._providers = providers
        self._sampled: dict[str, list[dict[str, object]]] = {}
        self._zeros = {
            name: ZEROS[declared.kind]
            for provider in providers
            for name, declared in slot_facts("action", provider).items()
        }
        for layer in layers:
            try:
                if file := layer.toml(ACTIONS):
                    self.tables |= self._load(file)
            except LoadError as error:
                self.problems += error.problems
            written = {
                action: table.wording.model_dump(exclude_unset=True)
                for action, table in self.tables.items()
            }
            self.by_layer.append({dotted(keys): text for keys, text in leaves(written)})

    def check(self, action: str, source: Source) -> None:
        """Raise `LoadError` unless the source renders as a text of this action."""
        if "{" not in source.text:
            return
        if action not in self._sampled:
            self._sampled[action] = list(self._samples(action))

        def work() -> None:
            Templates().check(source, kind="action")
            for facts in self._sampled[action]:
                self.render(source, facts)

        Templates().trial(source, f"action {action}", (self._zeros, self._sampled[action]), work)

    def render(self, source: Source, facts: Mapping[str, object]) -> str:
        """One text serves the rows of every provider, so another provider's facts read as zero."""
        shown = {name: facts.get(name, zero) for name, zero in self._zeros.items()}
        shown |= {name: value for name, value in facts.items() if name.startswith("draft.")}
        return Templates().render(source, nested(shown), kind="action").strip()

    def _load(self, file: TomlFile) -> dict[str, Worded]:
        parsed = file.parse(actions_file())
        dialect = file.data.get("templates", "go")
        tables: dict[str, Worded] = {}
        problems: list[Problem] = []
        for keys, wording in _tables(parsed, []):
            action = dotted(keys)
            if action in tables:
                problems.append(file.problem(keys, "is worded twice in this file"))
            sources = {
                key: Source(file.name, text, dialect)
                for key in TEMPLATED
                if (text := getattr(wording, key))
            }
            tables[action] = Worded(wording, sources)
            for key, source in sources.items():
                try:
                    self.check(action, source)
                except LoadError as error:
                    problems += [file.problem([*keys, key], p.message) for p in error.problems]
        if problems:
            raise LoadError(problems)
        return tables

    def _samples(self, action: str) -> Iterator[dict[str, object]]:
        samples = {provider.id: sample_facts("action", provider) for provider in self._providers}
        # A text that only one provider's rows ever show may count on that provider's facts.
        others = {name: value for each in samples.values() for name, value in each[0].items()}
        for provider, each in samples.items():
            for facts in each:
                if action.startswith("draft."):
                    for state, refused in SAMPLE_DRAFTS:
                        yield others | facts | draft_facts(state, provider, refused=refused)
                else:
                    yield others | facts


def draft_facts(state: str, provider: str, *, refused: bool) -> dict[str, object]:
    """What the texts of an action on a draft read, besides the row's facts."""
    return {
        "draft.state": state,
        "draft.provider": provider,
        "draft.refusal": "state" if refused else "",
        "draft.maybe_posted": state == "unknown",
    }


def _tables(parsed: BaseModel, keys: Keys) -> Iterator[tuple[Keys, Wording]]:
    for key, value in parsed:
        if isinstance(value, Wording):
            yield [*keys, key], value
        elif isinstance(value, BaseModel):
            yield from _tables(value, [*keys, key])
