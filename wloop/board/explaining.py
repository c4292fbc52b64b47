"""The predicates behind an action's state, term by term."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from wloop.board.intent_actions import serves
from wloop.board.rows import Row
from wloop.lang.predicates import Predicate
from wloop.lang.problems import LoadError, dotted
from wloop.lang.templates import Source
from wloop.profile.intent import Intent
from wloop.runs.matching import plain


@dataclass(frozen=True)
class Term:
    term: str
    value: object
    """As JSON can hold it."""


@dataclass(frozen=True)
class Explained:
    key: str
    source: str
    holds: bool
    terms: list[Term]


@dataclass(frozen=True)
class Explanation:
    predicates: Sequence[Explained] = ()
    turn_refusal: str = ""
    """What `[[refuse]]` would say to a turn, whatever the row offers."""
    due: str = ""
    """The intent's `why`."""


def explain(
    intent: Intent, row: Row, translation: Callable[[str], Source | None] = lambda _: None
) -> Explanation:
    if not serves(intent, row):
        return Explanation()
    table = intent.manifest.action
    paths: list[tuple[str | int, ...]] = []
    if table and intent.has_row:
        paths += [("action", "when")]
        paths += [("action", "refuse", index, "when") for index in range(len(table.refuse))]
        paths += [("action", "primary", "when")]
    paths += [("refuse", index, "when") for index in range(len(intent.manifest.refuse))]
    predicates = [explained(dotted(keys), intent.predicates[keys], row.facts) for keys in paths]
    try:
        due = intent.texts["why",].render(
            {"turn.automated": False, **row.facts}, translation("why")
        )
        refusal = intent.refusal(row.unit, row.reading, translation=translation)
        return Explanation(predicates, refusal, due)
    except LoadError as error:
        return Explanation(predicates, str(error))


def explained(key: str, predicate: Predicate, facts: Mapping[str, object]) -> Explained:
    terms = [Term(term, plain(value)) for term, value in predicate.explain(facts)]
    return Explained(key, predicate.source, predicate(facts), terms)
