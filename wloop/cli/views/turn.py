"""A turn, its intake and its question, as text and as JSON."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from wloop.cli.output import say, say_block
from wloop.cli.views.draft import draft_json

if TYPE_CHECKING:
    from wloop.services.engine import Engine
    from wloop.turns.history import Turn
    from wloop.turns.intake import Intake

UNSHOWN = ("instructions", "tools", "reports", "owes_record", "missing_gate")


def turn_json(engine: "Engine", turn: "Turn") -> dict[str, Any]:
    drafts = [draft_json(engine, draft) for draft in engine.drafts.find(turn=turn.id)]
    shown = {key: value for key, value in asdict(turn).items() if key not in UNSHOWN}
    question = engine.answers.question(turn)
    return {**shown, "summary": turn.summary, "question": question, "drafts": drafts}


def show_question(question: Mapping[str, Any]) -> None:
    say(("It asks:", "bold"))
    say_block(question["text"], "  │ ")
    for option in question.get("options", ()):
        posts = " (publishes)" if option.get("publishes") else ""
        say((f"  [{option['id']}]", "cyan"), f" {option['label']}{posts}: {option['consequence']}")
    if question.get("publishes"):
        say("A yes would publish.")
    if recommended := question.get("recommend"):
        say(f"It recommends: {recommended}")


def answer_form(question: Mapping[str, Any] | None) -> str:
    """What an answer to it looks like, for a command line or a prompt."""
    if question and question["kind"] == "confirm":
        return "yes|no"
    return "|".join(each["id"] for each in (question or {}).get("options", ())) or "ANSWER"


def intake_json(intake: "Intake") -> dict[str, Any]:
    shown = {key: value for key, value in asdict(intake).items() if key != "request"}
    return {**shown, "id": str(intake.id)}
