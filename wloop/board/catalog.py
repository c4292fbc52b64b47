"""Computes the catalog of a row."""

from dataclasses import replace

from wloop.board.actions import Action, Catalog, highest
from wloop.board.draft_actions import STATES, draft_action, facts_for
from wloop.board.intent_actions import broken_action, intent_action
from wloop.board.originals import load_translations, manifest_path
from wloop.board.rows import Row
from wloop.board.texts import Texts
from wloop.lang.problems import Problem, dotted
from wloop.lang.templates import Source
from wloop.profile.actions import ACTIONS, BuiltInActions
from wloop.profile.intent import Intent
from wloop.profile.layers import Profile
from wloop.registry import Registry


class Board:
    """Loads a profile's wording once, for any number of rows."""

    def __init__(self, profile: Profile, registry: Registry) -> None:
        self._profile = profile
        layers = [layer.path for layer in profile.layers]
        self._built_in = BuiltInActions(layers, list(registry.providers.values()))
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
        first = highest([action for action in actions if action.primary])
        actions.sort(key=lambda action: action is not first)
        return Catalog(row.unit, [replace(each, primary=each is first) for each in actions])

    def _of_intent(self, intent: Intent, row: Row, locale: str) -> Action:
        english = {dotted(keys): text for keys, text in intent.texts.items()}

        def render(key: str, translated: Source | None) -> str:
            return english[key].render(row.facts, translated) if key in english else ""

        path = manifest_path(intent.name)
        texts = Texts(lambda key: self.translations.get(path, key, locale), render)
        action = intent_action(intent, row, texts, self._profile.defaults.refusal)
        return replace(action, problems=texts.problems)

    def _on_drafts(self, action_id: str, row: Row, locale: str) -> Action:
        table, facts = self._built_in.tables[action_id], facts_for(action_id, row)

        def render(key: str, translated: Source | None) -> str:
            source = translated or table.templates.get(key.removeprefix(f"{action_id}."))
            return self._built_in.render(source, facts) if source else ""

        texts = Texts(lambda key: self.translations.get(ACTIONS, key, locale), render)
        action = draft_action(action_id, table.wording, row, texts, self._profile.defaults.refusal)
        return replace(action, problems=texts.problems)
