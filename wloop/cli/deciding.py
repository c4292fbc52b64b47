"""The conversation in which a person decides on a draft."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from wloop.api import Part, Refused
from wloop.cli.editor import edit
from wloop.cli.output import ask, say, tell
from wloop.cli.views.draft import show_draft, show_part
from wloop.outbox.wording import expect_sent
from wloop.services.actors import person

if TYPE_CHECKING:
    from wloop.outbox.draft import Draft
    from wloop.services.engine import Engine


def decide(engine: "Engine", draft: "Draft") -> None:
    """Show the draft, and offer every decision until one is made or put off."""
    draft = engine.outbox.refresh(draft)
    show_draft(engine, draft)
    while True:
        send = "approve although stale" if draft.stale else "approve and send"
        choice = _choose([send, "one by one", "edit", "discard", "later"], "later")
        if choice == "later":
            say(f"It waits in the outbox: wloop outbox approve {draft.id}")
            return
        if choice in (send, "discard"):
            held = _discard(engine, draft) if choice == "discard" else _approve(engine, draft)
            if not held:
                return
            draft = held[0]
            show_draft(engine, draft)
            continue
        refusal = ""
        try:
            if choice == "edit":
                in_editor(engine, _which(draft))
            else:
                for each in draft.members:
                    one_by_one(engine, each)
        except Refused as error:
            refusal = str(error)
        draft = engine.outbox.refresh(draft)
        show_draft(engine, draft)
        # After the draft, which can be long enough to push it off the screen.
        if refusal:
            say((refusal, "red"), err=True)


def _approve(engine: "Engine", draft: "Draft") -> list["Draft"]:
    """Returns those of its group that are held again."""
    engine.outbox.approve(draft, person(), stale=draft.stale, tell=tell)
    members = as_now(engine, draft.members)
    for each in members:
        if each.state != "held":
            report(each)
    return [each for each in members if each.state == "held"]


def _discard(engine: "Engine", draft: "Draft") -> list["Draft"]:
    """Returns those of its group that are left to decide on."""
    engine.outbox.discard(_which(draft), person(), ask("Why? (optional)"))
    members = as_now(engine, draft.members)
    for each in members:
        if each.state == "discarded":
            say(f"Discarded draft {each.id}.")
    return [each for each in members if each.state == "held"]


def as_now(engine: "Engine", drafts: Sequence["Draft"]) -> list["Draft"]:
    return [engine.drafts.get(each.id) for each in drafts]


def report(draft: "Draft") -> None:
    """Say that the draft was sent, or raise what keeps it and what to do next."""
    expect_sent(draft)
    if draft.handed:
        say(f"The {draft.delivery} on {draft.target.key} is queued: {draft.note}.")
        return
    url = (draft.posted or {}).get("url")
    say((f"Sent the {draft.delivery} on {draft.target.key}", "green"), f": {url}" if url else ".")
    if draft.note:
        say((f"Note: {draft.note}", "yellow"), err=True)


def in_editor(
    engine: "Engine", draft: "Draft", parts: Sequence[Part] = (), reason: str = ""
) -> "Draft":
    draft.expect_editable()
    parts = parts or engine.drafts.payload(draft).parts()
    if not any(part.field for part in parts):
        raise Refused("fixed_part", f"{draft.subject}, a {draft.delivery}, has no text to reword")
    directory = engine.declared.home.state / "edits"
    return edit(parts, directory, lambda edits: engine.outbox.edit(draft, edits, person(), reason))


def one_by_one(engine: "Engine", draft: "Draft") -> "Draft":
    """Each answer is saved as it is given. What sums the others up comes last."""
    draft.expect_editable()
    parts = [part for part in engine.drafts.payload(draft).parts() if part.field or part.item]
    for part in sorted(parts, key=lambda part: (not part.item, bool(part.choices))):
        show_part(part)
        if part.choices:
            # By number, since "a" for APPROVE is also the key that sends the draft.
            others = [each for each in part.choices if each != part.text]
            numbered = [f"{number} {each}" for number, each in enumerate(others, start=1)]
            if choice := _choose(["keep", *numbered], "keep").partition(" ")[2]:
                draft = engine.outbox.edit(draft, {part.name: choice}, person())
            continue
        offered = ["keep", *["reword"] * bool(part.field), *["drop"] * bool(part.item), "stop"]
        choice = _choose(offered, "keep")
        if choice == "stop":
            break
        if choice == "reword":
            draft = in_editor(engine, draft, [part])
        elif choice == "drop":
            draft = engine.outbox.edit(draft, {part.name: None}, person(), ask("Why? (optional)"))
    return draft


def _which(draft: "Draft") -> "Draft":
    """The one of its group that the person means."""
    while draft.group:
        names = ", ".join(f"({n}) {it.delivery} {it.id}" for n, it in enumerate(draft.group, 1))
        answer = ask(f"Which: {names}?")
        for number, each in enumerate(draft.group, 1):
            if answer in (str(number), each.id):
                return each
        if not answer:
            raise Refused("not_chosen", "no draft was chosen, so all stay in the outbox")
    return draft


def _choose(choices: Sequence[str], default: str) -> str:
    offer = ", ".join(f"({choice[0].lower()}){choice[1:].lower()}" for choice in choices)
    while answer := ask(f"{offer}? [{default}]").lower():
        matching = [choice for choice in choices if choice.lower().startswith(answer)]
        if len(matching) == 1:
            return matching[0]
        tell("Type the character in brackets, then Enter.")
    return default
