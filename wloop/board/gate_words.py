"""A gate in the words of gates.toml. Where a word is empty, a client keeps its own."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

from wloop.board.actions import Action
from wloop.board.texts import Texts
from wloop.lang.templates import Source
from wloop.profile.choices import DECISIONS, choices
from wloop.profile.gates import FILE, Gates


@dataclass(frozen=True)
class Choice:
    label: str = ""
    summary: str = ""
    note: str = ""
    confirm: str = ""


@dataclass(frozen=True)
class GateWords:
    label: str = ""
    text: str = ""
    card_says: str = ""
    notes: list[str] = field(default_factory=list)
    """What `drafts` and `effects` say of the drafts behind it."""
    choices: dict[str, Choice] = field(default_factory=dict)
    """By decision, such as approve or dismiss."""

    def choice(self, decision: str) -> Choice:
        return self.choices.get(decision, Choice())

    @property
    def lines(self) -> list[str]:
        """All that is shown above a decision, besides the label."""
        told = (
            f"{it.label or name.capitalize()}: {' '.join(filter(None, [it.summary, it.note]))}"
            for name, it in self.choices.items()
            if it.summary or it.note
        )
        return [*filter(None, [self.text]), *self.notes, *told]


@dataclass(frozen=True)
class GateWording:
    """For one unit, in one language."""

    gates: Gates
    translation: Callable[[str], Source | None]
    render: Callable[[Source], str]

    def words(self, name: str, kind: str, notes: Iterable[str] = ()) -> GateWords:
        """`notes` are keys such as `drafts.review`."""
        texts, at = Texts(self.translation, self._template), f"gates.{name}"
        said = [text for key in dict.fromkeys(notes) if (text := texts.rendered(key))]
        if (gate := self.gates.named.get(name)) is None:
            return GateWords(notes=said)
        return GateWords(
            label=texts.plain(f"{at}.label", "" if name in self.gates.as_bundled else gate.label),
            text=texts.rendered(f"{at}.text"),
            card_says=texts.rendered(f"{at}.card_says"),
            notes=said,
            choices={
                decision: Choice(
                    texts.plain(f"{at}.intents.{key}.label", gate.intents[key].label),
                    texts.plain(f"{at}.intents.{key}.summary", gate.intents[key].summary),
                    texts.rendered(f"{at}.intents.{key}.note"),
                    texts.rendered(f"{at}.intents.{key}.confirm", on_error="Are you sure?"),
                )
                for decision, key in choices(gate, kind).items()
            },
        )

    def reworded(self, action: Action, name: str, kind: str) -> Action:
        """A built-in action that decides this gate."""
        for decision, it in DECISIONS.get(kind, {}).items():
            if action.id in it.names:
                words = self.words(name, kind).choice(decision)
                return replace(
                    action,
                    label=words.label or action.label,
                    summary=words.summary or action.summary,
                    note=words.note or action.note,
                    confirm=words.confirm or action.confirm,
                )
        return action

    def _template(self, key: str, translated: Source | None) -> str:
        text = self.gates.texts.get(key, "")
        return self.render(translated or Source(FILE, text, "go")) if text else ""
