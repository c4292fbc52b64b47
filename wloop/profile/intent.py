"""An intent that has loaded, and the instructions that it gives a turn."""

import hashlib
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from wloop.api import Provider, Reading, Unit
from wloop.lang.predicates import Predicate
from wloop.lang.templates import Source, Templates
from wloop.lang.text import one_line
from wloop.lang.toml import TomlFile
from wloop.profile import context, inline, samples
from wloop.profile.approval import Policy
from wloop.profile.briefing import ExtraField
from wloop.profile.context import NO_GUIDE, Situation
from wloop.profile.defaults import Defaults
from wloop.profile.judgment import Judgment
from wloop.profile.manifest import Manifest, WorkspaceTable
from wloop.profile.slots import unit_facts

MAX_NAME = 200


@dataclass(kw_only=True, eq=False)
class Intent:
    name: str
    file: TomlFile
    manifest: Manifest
    providers: list[Provider]
    any_provider: bool
    files: dict[str, Path]
    instructions: Source
    templates: Templates
    defaults: Defaults
    policy: Policy
    predicates: dict[inline.KeyPath, Predicate] = field(default_factory=dict)
    texts: dict[inline.KeyPath, inline.Text] = field(default_factory=dict)
    extra_fields: dict[str, ExtraField] = field(default_factory=dict)
    origin: Literal["bundled", "override", "yours"] = "yours"
    overridden: list[str] = field(default_factory=list)
    shortcut: str = ""
    taken_over: bool = False
    """One of the person's intents holds its role."""
    judgment: Judgment | None = None

    @property
    def is_builder(self) -> bool:
        return self.manifest.builds is not None

    @property
    def approval(self) -> tuple[str, Policy]:
        return f"intents/{self.name}/intent.toml:gates.approval", self.policy

    @property
    def has_row(self) -> bool:
        return self.manifest.action is not None and not self.taken_over

    @property
    def only_provider(self) -> Provider | None:
        """The provider whose facts it may read, if it serves just one."""
        return self.providers[0] if len(self.providers) == 1 and not self.any_provider else None

    @property
    def workspace_kind(self) -> str:
        workspace = self.manifest.workspace
        return "repository" if isinstance(workspace, WorkspaceTable) else workspace

    @property
    def version(self) -> str:
        """Changes when the instructions are edited."""
        shape = [f"{name}{each.model_dump_json()}" for name, each in self.extra_fields.items()]
        return hashlib.sha256("".join([self.instructions.text, *shape]).encode()).hexdigest()[:12]

    @property
    def extra_dims(self) -> dict[str, list[str]]:
        return {name: each.enum for name, each in self.extra_fields.items() if each.enum}

    def refusal(
        self,
        unit: Unit,
        reading: Reading,
        brief: Mapping[str, object] | None = None,
        translation: Callable[[str], Source | None] = lambda _: None,
    ) -> str:
        """Why no turn may start on this unit, or nothing.

        Until the brief's facts are known, the cases that read them are passed over.
        """
        facts = unit_facts(self._provider(unit), unit, reading) | {"now": datetime.now(UTC)}
        facts |= brief or {}
        for index in range(len(self.manifest.refuse)):
            when = self.predicates["refuse", index, "when"]
            early = brief is None and any(name.startswith("brief.") for name in when.reads)
            if not early and when(facts):
                text = self.texts["refuse", index, "why"]
                why = text.render(facts, translation(f"refuse[{index}].why"))
                return why or self.defaults.refusal
        return ""

    def owes_record(self, situation: Situation) -> bool:
        record = self.manifest.record
        owed = record and (record.states or record.requires)
        return bool(owed and self._holds(("record", "when"), situation))

    def workspace_name(self, unit: Unit, reading: Reading) -> str:
        text = self.texts.get(("workspace", "name"))
        return self._name(text, unit, reading, "", datetime.now(UTC)) if text else ""

    def session_name(self, situation: Situation, workspace: str, started: datetime) -> str:
        assert self.manifest.session
        own = self.manifest.session.name and self.texts["session", "name"]
        text = own or self.defaults.session_name
        name = text and self._name(text, situation.unit, situation.reading, workspace, started)
        return name or self.manifest.session.title

    def captured_title(self, guidance: str) -> str:
        title = self.texts["target", "title"].render({"guidance": guidance})
        return one_line(title or guidance.strip().partition("\n")[0])[:MAX_NAME]

    def sample(self, repo: str = "acme/api") -> Situation:
        """A plain turn on a made-up unit of this repository."""
        provider = self.providers[0]
        reading = provider.samples[0]
        owner, _, name = repo.partition("/")

        def moved(value: Any) -> Any:
            return json.loads(json.dumps(value).replace("acme/api", json.dumps(repo)[1:-1]))

        facts = type(reading.facts).model_validate(moved(reading.facts.model_dump(mode="json")))
        places = {"organization": [owner], "repo": [name]}
        texts = {key: moved(getattr(reading, key)) for key in ("url", "ref", "short", "data")}
        reading = replace(
            reading, facts=facts, dimensions={**reading.dimensions, **places}, **texts
        )
        return samples.plain(self.manifest, provider, reading)

    def guide(self, situation: Situation) -> dict[str, Any]:
        """Its own judgment, with that of each `also_profile` that has no partial of its own."""
        guide = self._guide(self.manifest.profile, situation)
        for also, theirs in self._borrowed(situation):
            keys = ["Sources", "Skipped", "Dropped", *([] if also.define else ["Parts"])]
            guide = guide | {key: [*guide[key], *theirs[key]] for key in keys}
        return guide

    def render(self, situation: Situation) -> str:
        borrowed = self._borrowed(situation)
        guides = {"Guide": self.guide(situation), "Guides": {a.profile: g for a, g in borrowed}}
        extras = {**guides, **situation.briefing.data(self.manifest), **situation.extras}
        data = self.data(replace(situation, extras=extras))
        data["Headline"] = self._headline(situation)
        pieces = [self.templates.render(self.instructions, data)]
        for also, _ in borrowed:
            if also.define and f'"{also.define}"' not in self.instructions.text:
                pieces.append(self.templates.render(self.instructions, data, define=also.define))
        lines = "\n\n".join(pieces).strip().split("\n")
        body = "\n".join(
            line for n, line in enumerate(lines) if line.strip() or lines[n - 1].strip()
        )
        # An agent may take a prompt that starts with "/" for a command, so this line comes first.
        where = one_line(situation.reading.ref or situation.unit.key)
        return f"Instructions {situation.turn} for {self.name} in {where}.\n\n{body}\n"

    def data(self, situation: Situation) -> dict[str, object]:
        provider, root = self._provider(situation.unit), self.only_provider is not None
        recording = ("record", "when") in self.predicates and self.owes_record(situation)
        return {
            "Def": self._definition,
            "Guide": NO_GUIDE,
            "Guides": {},
            "Headline": "A headline",
            "Intent": self.name,
            "Records": recording,
            **context.template_data(provider, situation, self._facts(situation), root=root),
        }

    @cached_property
    def _definition(self) -> object:
        return context.definition(self.manifest)

    def _provider(self, unit: Unit) -> Provider:
        return next(provider for provider in self.providers if provider.id == unit.provider)

    def _facts(self, situation: Situation) -> dict[str, object]:
        return context.turn_facts(self.manifest, self._provider(situation.unit), situation)

    def _holds(self, keys: inline.KeyPath, situation: Situation) -> bool:
        return keys not in self.predicates or self.predicates[keys](self._facts(situation))

    def _name(
        self, text: inline.Text, unit: Unit, reading: Reading, workspace: str, started: datetime
    ) -> str:
        facts = unit_facts(self._provider(unit), unit, reading) | {
            "session.title": self.manifest.session.title if self.manifest.session else "",
            "session.started": started.astimezone(),
            "workspace.name": workspace,
        }
        return one_line(text.render(facts))[:MAX_NAME]

    def _headline(self, situation: Situation) -> str:
        resume: Any = situation.extras.get("Resume")
        if resume and (what := self.texts["headline", "resumed"].render(self._facts(situation))):
            how = "the person has answered" if resume["Answer"] else "there is no answer"
            return one_line(f"Continue the {what}: {how}.")
        cases = range(len(self.manifest.headline.new) if self.manifest.headline else 0)
        index = next(n for n in cases if self._holds(("headline", "new", n, "when"), situation))
        return one_line(self.texts["headline", "new", index, "line"].render(self._facts(situation)))

    def _guide(
        self, profile: str, situation: Situation, pinned: Mapping[str, str] = {}, prefix: str = ""
    ) -> dict[str, Any]:
        if profile == "none" or self.judgment is None:
            return NO_GUIDE
        stage = str(self._facts(situation)["turn.stage"])
        briefing = situation.briefing
        dimensions = {**briefing.dimensions(), **situation.reading.dimensions}
        dimensions["stage"] = [stage] if stage else []
        dimensions |= {name: [value] for name, value in pinned.items()}
        return dict(self.judgment.guide(profile, dimensions, paths=briefing.files, prefix=prefix))

    def _borrowed(self, situation: Situation) -> list[tuple[Any, dict[str, Any]]]:
        return [
            (
                also,
                self._guide(
                    also.profile,
                    situation,
                    also.dims.model_dump(exclude_none=True),
                    also.prefix or f"{also.profile} guide: ",
                ),
            )
            for index, also in enumerate(self.manifest.also_profile)
            if self._holds(("also_profile", index, "when"), situation)
        ]
