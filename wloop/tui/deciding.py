"""The keys that decide on a draft, a question or a fire. Each gives the digest that was shown."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import TYPE_CHECKING

from rich.console import RenderableType

from wloop.board.actions import Input
from wloop.board.gate_words import Choice
from wloop.desk import held, outbox, questions
from wloop.desk.shapes import Outcome
from wloop.desk.shapes.outbox import DraftView, HeldFire, Option, PartView, Proposal, QuestionView
from wloop.lang.text import visible
from wloop.services.engine import Engine
from wloop.tui.cards import Decision
from wloop.tui.code import highlighted
from wloop.tui.dialogs import LONG, Form, Values
from wloop.tui.keys import Key
from wloop.tui.words import Quote, block

if TYPE_CHECKING:
    from wloop.tui.outbox import OutboxPage

WHY = Input(name="text", label="Why?", help="optional")
TEXT = Input(name="text", type=LONG, label="")


class Deciding:
    def __init__(self, page: "OutboxPage", shown: Decision) -> None:
        self._page, self._shown, self._card = page, shown, page.stack.card
        self._client, self._actor = page.client, page.client.actor

    def keys(self) -> Iterator[Key]:
        if isinstance(shown := self._shown, Proposal):
            return self._of_proposal(shown)
        return self._of_fire(shown) if isinstance(shown, HeldFire) else self._of_question(shown)

    def _choice(self, decision: str) -> Choice:
        return Choice() if isinstance(self._shown, HeldFire) else self._shown.gate.choice(decision)

    def _label(self, decision: str, ours: str) -> str:
        return self._choice(decision).label or ours

    def _confirmation(self, decision: str) -> list[RenderableType]:
        return [block(text, "yellow")] if (text := self._choice(decision).confirm) else []

    def _of_proposal(self, it: Proposal) -> Iterator[Key]:
        if "approve" in it.can:
            label = self._label("approve", "approve and send")
            yield Key("a", label, partial(self._approve, it), decides=True)
        elif "retry" in it.can:
            retry = partial(outbox.retry, draft_id=it.id, actor=self._actor)
            yield Key("a", "send again", partial(self._settle, "Sending", retry), decides=True)
        draft, part = (self._card.draft, self._card.part) if self._card else (None, None)
        if draft and part and draft.editable:
            if part.editable and not part.choices:
                yield Key("e enter", "edit", partial(self._edit, draft, part))
            if part.droppable:
                yield Key("d", "drop", partial(self._save, draft, part, None), decides=True)
        yield from self._choices()
        if "discard" in it.can:
            one = draft or it.drafts[0]
            what = f"the {one.delivery}" if len(it.drafts) > 1 else "it"
            discard = partial(outbox.discard, draft_id=one.id)
            label = self._label("discard", "discard")
            yield Key("x", label, partial(self._drop, "Discard", what, discard))
        yield Key("o", "browser", partial(self._client.browse, it.url), False)
        if turn := it.drafts[0].turn:
            yield Key("t", "transcript", partial(self._client.transcript.open, turn), False)

    def _choices(self) -> Iterator[Key]:
        """Those of the selected part, or else of the only one that has any."""
        cards = [it for it in self._page.stack.cards if it.part and it.part.choices]
        card = cards[0] if len(cards) == 1 else self._card
        if card and card.draft and card.part and card.draft.editable:
            for number, choice in enumerate(card.part.choices[:9], 1):
                choose = partial(self._save, card.draft, card.part, choice)
                yield Key(str(number), choice, choose, False, decides=True)

    def _of_question(self, it: QuestionView) -> Iterator[Key]:
        if "answer" in it.can:
            if it.options:
                yield Key(f"1-{min(9, len(it.options))}", "choose", lambda: None)
            for number, option in enumerate(it.options[:9], 1):
                yield Key(str(number), "", partial(self._choose, it, option), False, decides=True)
            if self._card and (chosen := self._card.option):
                yield Key("enter", "choose this", partial(self._choose, it, chosen), decides=True)
            if not it.options:
                yield Key("e enter a", self._label("answer", "answer"), partial(self._answer, it))
        if "continue" in it.can:
            yield Key("c", self._label("continue", "continue"), partial(self._go_on, it))
        if "dismiss" in it.can:
            dismiss = partial(questions.dismiss, turn_id=it.id)
            label = self._label("dismiss", "dismiss")
            yield Key("x", label, partial(self._drop, "Dismiss", "it", dismiss))
        yield Key("t", "transcript", partial(self._client.transcript.open, it.id))

    def _of_fire(self, it: HeldFire) -> Iterator[Key]:
        if "approve" in it.can:
            run = partial(held.approve, fire_id=it.id, digest=it.digest, actor=self._actor)
            yield Key("a", "approve and run", partial(self._settle, "Approving", run), decides=True)
        if "discard" in it.can:
            discard = partial(held.discard, fire_id=it.id)
            yield Key("x", "discard", partial(self._drop, "Discard", "it", discard))

    def _approve(self, it: Proposal) -> None:
        def send(_: object = None) -> None:
            stale = it.drift is not None
            self._settle(
                "Sending", lambda e: outbox.approve(e, it.id, it.digest, self._actor, stale=stale)
            )

        heading, about = "Send it?", self._confirmation("approve")
        if it.drift:
            heading = "It is stale. Send it anyway?"
            about += [block(f"It was written against {it.drift.then}. Now it is {it.drift.now}.")]
        if not about:
            send()
            return
        self._client.ask(Form(self._client, heading, "send", send, about=about, confirms=True))

    def _edit(self, draft: DraftView, part: PartView) -> None:
        def save(values: Values) -> None:
            if (text := str(values.get("text", ""))) == visible(part.text):
                form.close()
                return
            self._save(draft, part, text)

        heading = f"Edit {f'{part.path}:{part.line}' if part.line else part.label or part.name}"
        about = [highlighted(part.path, part.code[-6:])] if part.code else []
        text = self._page.unsaved.pop((self._shown.id, part.name), part.text)
        form = Form(self._client, heading, "save", save, about=about, fields=[TEXT], text=text)
        self._client.ask(form)

    def _save(self, draft: DraftView, part: PartView, text: str | None) -> None:
        shown, page = self._shown, self._page

        async def saved(proposal: Proposal) -> None:
            page.unsaved.pop((shown.id, part.name), None)
            if page.shown and page.shown.id == shown.id:
                await page.show(proposal)

        if text:
            page.unsaved[shown.id, part.name] = text
        self._client.work.change(
            "Saving",
            lambda e: outbox.edit(e, draft.id, shown.digest, {part.name: text}, self._actor),
            saved,
        )

    def _choose(self, it: QuestionView, option: Option) -> None:
        def send(_: object = None) -> None:
            self._reply(it, option.id)

        about = self._confirmation("answer")
        if option.publishes:
            about += [block(option.consequence), block("This answer lets it publish.", "yellow")]
        if not about:
            send()
            return
        self._client.ask(
            Form(self._client, option.label, "answer", send, about=about, confirms=True)
        )

    def _answer(self, it: QuestionView) -> None:
        def send(values: Values) -> None:
            text = self._page.unsaved[it.id, ""] = str(values.get("text", ""))
            self._reply(it, text)

        about = [Quote(it.text), *self._confirmation("answer")]
        text = self._page.unsaved.pop((it.id, ""), "")
        self._client.ask(
            Form(self._client, "Answer", "answer", send, about=about, fields=[TEXT], text=text)
        )

    def _reply(self, it: QuestionView, text: str) -> None:
        self._settle(
            "Answering", lambda e: questions.answer(e, it.id, it.digest, text, self._actor)
        )

    def _go_on(self, it: QuestionView) -> None:
        def send(values: Values) -> None:
            guidance = str(values.get("text", ""))
            self._settle("Starting", lambda e: questions.go_on(e, it.id, guidance, self._actor))

        field = Input(name="text", label="Guidance", help="optional")
        about = self._confirmation("continue")
        self._client.ask(
            Form(self._client, "Continue it?", "continue", send, about=about, fields=[field])
        )

    def _drop(self, verb: str, what: str, call: Callable[..., Outcome]) -> None:
        def send(values: Values) -> None:
            reason = str(values.get("text", ""))
            self._settle(f"{verb}ing", partial(call, actor=self._actor, reason=reason))

        heading, about = f"{verb} {what}?", self._confirmation(verb.lower())
        self._client.ask(Form(self._client, heading, verb.lower(), send, about=about, fields=[WHY]))

    def _settle(self, doing: str, call: Callable[[Engine], Outcome]) -> None:
        self._client.work.change(doing, call, partial(self._page.done, self._shown))
