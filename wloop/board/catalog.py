"""Computes the catalog of a row."""

from collections.abc import Mapping
from dataclasses import replace

from wloop.board.actions import Action, Catalog, highest
from wloop.board.built_in import FALLBACK_RANK, KINDS, targets
from wloop.board.draft_actions import STATES, draft_action, facts_for
from wloop.board.gate_words import GateWording
from wloop.board.intent_actions import broken_action, intent_action
from wloop.board.originals import load_translations, manifest_path
from wloop.board.rows import Row
from wloop.board.texts import Texts
from wloop.board.verbs import verb_action
from wloop.board.worded import disabled, named, noted
from wloop.lang.digests import digest
from wloop.lang.problems import Problem, dotted
from wloop.lang.templates import Source
from wloop.profile.actions import ACTIONS, BuiltInActions
from wloop.profile.gates import FILE as GATES
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile
from wloop.registry import Registry


class Board:
    """Loads a profile's wording once, for any number of rows."""

    def __init__(self, profile: Profile, registry: Registry) -> None:
        self._profile = profile
        self._built_in = BuiltInActions(profile.layers, list(registry.providers.values()))
        self._commands = registry.commands
        self._constant: dict[tuple[object, ...], Action] = {}
        self.translations = load_translations(profile, self._built_in, registry)

    @property
    def problems(self) -> list[Problem]:
        return sorted({*self._built_in.problems, *self.translations.problems})

    def catalog(self, row: Row, *, locale: str = "") -> Catalog:
        """With no locale, nothing is translated."""
        profile = self._profile
        actions = [
            self._of_intent(intent, row, locale)
            for intent in profile.intents.values()
            if intent.manifest.user_facing
        ]
        actions += [broken_action(name, problems) for name, problems in profile.disabled.items()]
        actions.sort(key=lambda action: action.id)
        actions += [self._on_drafts(action_id, row, locale) for action_id in STATES]
        actions += [verb_action(verb, row) for verb in row.provider.verbs]
        possible = targets(row, self._commands)
        for action_id in KINDS:
            built = self._built(action_id, possible.get(action_id), row.facts, locale)
            actions.append(self._at_its_gate(_told(built, row), row, locale))
        first = highest([action for action in actions if action.primary])
        rest = [
            replace(it, primary=False) if it.primary else it for it in actions if it is not first
        ]
        return Catalog(row.unit, [first, *rest] if first else rest)

    def unowned(self, possible: Mapping[str, str], locale: str) -> list[Action]:
        """The actions of a row that has no unit to read facts of, by their targets."""
        return [self._built(name, target, {}, locale) for name, target in possible.items()]

    def gate_wording(self, facts: Mapping[str, object], locale: str) -> GateWording:
        return GateWording(
            self._profile.gates,
            lambda key: self.translations.get(GATES, key, locale),
            lambda source: self._built_in.render(source, facts),
        )

    def _at_its_gate(self, action: Action, row: Row, locale: str) -> Action:
        """A gate's own words for a choice win over those of actions.toml."""
        gates = (it for it in row.doings.gates if action.target in (it.turn, it.run))
        for gate in gates if action.target else ():
            return self.gate_wording(row.facts, locale).reworded(action, gate.name, gate.kind)
        return action

    def _of_intent(self, intent: Intent, row: Row, locale: str) -> Action:
        english = {dotted(keys): text for keys, text in intent.texts.items()}

        def render(key: str, translated: Source | None) -> str:
            if key not in english or not (translated or english[key].source).text:
                return ""
            return english[key].render(row.facts, translated)

        path = manifest_path(intent.name)
        texts = Texts(lambda key: self.translations.get(path, key, locale), render)
        action = intent_action(intent, row, texts, self._profile.defaults.refusal)
        return replace(action, problems=texts.problems)

    def _on_drafts(self, action_id: str, row: Row, locale: str) -> Action:
        texts = self._texts(action_id, facts_for(action_id, row), locale)
        wording = self._built_in.tables[action_id].wording
        action = draft_action(action_id, wording, row, texts, self._profile.defaults.refusal)
        return replace(action, problems=texts.problems)

    def _built(
        self, action_id: str, target: str | None, facts: Mapping[str, object], locale: str
    ) -> Action:
        """With no target at all it would only be in the way, so just the CLI lists it."""
        key = (action_id, target is None, bool(target), locale)
        if (action := self._constant.get(key)) is None:
            kind, table = KINDS[action_id], self._built_in.tables[action_id]
            texts = self._texts(action_id, facts, locale)
            action = replace(
                named(action_id, table.wording, texts),
                group=kind.group,
                surfaces=("cli",) if target is None else kind.surfaces,
            )
            if target:
                action = replace(noted(action, texts), verb=kind.verb, rank=FALLBACK_RANK)
            else:
                action = disabled(action, texts, self._profile.defaults.refusal)
            primary = bool(target) and action_id == "answer"
            action = replace(action, primary=primary, problems=texts.problems)
            # A translation reads no fact that its English does not.
            if not any("{" in source.text for source in table.templates.values()):
                self._constant[key] = action
        return replace(action, target=target) if target else action

    def _texts(self, action_id: str, facts: Mapping[str, object], locale: str) -> Texts:
        table = self._built_in.tables[action_id]

        def render(key: str, translated: Source | None) -> str:
            source = translated or table.templates.get(key.removeprefix(f"{action_id}."))
            return self._built_in.render(source, facts) if source else ""

        return Texts(lambda key: self.translations.get(ACTIONS, key, locale), render)


def _told(action: Action, row: Row) -> Action:
    """Of a run's action, say which run it is about, unless the person's wording has a note."""
    if not action.target or action.target == str(row.unit):
        return action
    for each in row.doings.planned:
        if each.item.id == action.target:
            note = action.note or f"{each.item.workflow}: {each.item.told}"
            return replace(action, note=note, digest=each.digest)
    gates = [gate.id for gate in row.doings.gates if gate.turn == action.target]
    return replace(action, digest=digest(action.target, gates))
