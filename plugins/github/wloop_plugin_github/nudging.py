"""Whom a pull request waits on, and what a nudge turn is told about that."""

from wloop.api import Refused, TurnContext
from wloop_plugin_github.facts import INSIDERS, Nudge, PullFacts
from wloop_plugin_github.situation import Situation
from wloop_plugin_github.words import span


def nudge_of(it: Situation) -> Nudge:
    if it.ended:
        return Nudge.model_construct(refusal=f"it is {it.pull.status.lower()}")
    if it.yours and it.pull.draft:
        return Nudge.model_construct(refusal="it is still a draft")
    who, why = _awaited(it)
    if not who:
        refusal = "it waits on no reviewer" if it.yours else "it was opened by a bot"
        return Nudge.model_construct(refusal=refusal)
    refusal = ""
    if it.local.nudged_at and (ago := it.now - it.local.nudged_at) < it.settings.nudge.repeat_after:
        wait = span(it.settings.nudge.repeat_after)
        refusal = f"it was nudged {span(ago)} ago, and nudge.repeat_after is {wait}"
    return Nudge.model_construct(who=who, why=why, refusal=refusal)


def _awaited(it: Situation) -> tuple[list[str], str]:
    if not it.yours:
        return it.people([it.pull.author]), "they opened it, and it is still open"
    if requested := it.people(it.awaited):
        return requested, "their review is requested"
    blocking = [r.author for r in it.decided("CHANGES_REQUESTED") if r.commit != it.pull.head.sha]
    return it.people(blocking), "they asked for changes, and there are new commits since"


def prepare(turn: TurnContext) -> dict[str, bool | str | list[str]]:
    facts = turn.reading.facts
    assert isinstance(facts, PullFacts)
    if facts.nudge.refusal:
        raise Refused("no_nudge", f"{facts.slug} cannot be nudged: {facts.nudge.refusal}")
    outsider = facts.association not in INSIDERS
    return {
        "situation": facts.nudge.why,
        "waits_on_maintainers": facts.mine and outsider,
        "who": facts.nudge.who,
    }
