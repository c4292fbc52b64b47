"""Finds the unit, turn, draft or fire that a person means by what they typed."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING

from wloop.api import Refused, Unit
from wloop.outbox.draft import LISTED, OPEN, Draft
from wloop.profile.intent import Intent
from wloop.runs.addresses import command, described
from wloop.store import schema
from wloop.store.database import id_starts
from wloop.turns.history import Turn

if TYPE_CHECKING:
    from wloop.automations.fires import Fire
    from wloop.services.engine import Engine


@dataclass(frozen=True)
class Finder:
    _engine: "Engine"

    def unit(self, text: str) -> Unit:
        """The one that a key or an address names, whichever provider's it is."""
        if note := self._engine.declared.missing_provider:
            raise Refused("no_provider", note)
        return self._engine.providers.find(text)

    def unit_for(self, intent: Intent, text: str) -> Unit:
        """Among those of the providers that the intent serves."""
        return self._engine.providers.find(text, [provider.id for provider in intent.providers])

    def unit_ids(self, text: str) -> Iterator[str]:
        """All that it could name."""
        found, _ = self._engine.providers.search(self._engine.declared.registry.providers, text)
        return map(str, found)

    def draft(self, text: str) -> Draft:
        """The one with this id, or the one that is open on this unit or from this turn."""
        drafts = self._engine.drafts
        try:
            return drafts.get(text)
        except Refused:
            found = drafts.find(LISTED, turn=text)
            found += [it for unit in self.unit_ids(text) for it in drafts.find(LISTED, unit=unit)]
            if not found:
                raise
        found = [draft for draft in found if draft.state != "dry_run"] or found
        if len(found) > 1:
            raise Refused("ambiguous", f"{text} has the drafts {', '.join(d.id for d in found)}")
        return found[0]

    def any_of_group(self, text: str) -> Draft:
        """Like `draft`, but a unit whose open drafts all go together names the first of them."""
        try:
            return self.draft(text)
        except Refused as error:
            units = self.unit_ids(text) if error.code == "ambiguous" else ()
            found = [it for unit in units for it in self._engine.drafts.find(OPEN, unit=unit)]
            if len({draft.gate for draft in found}) != 1:
                raise
            return found[0].members[0]

    def fire(self, text: str) -> "Fire | None":
        """The one whose id starts like this, if any. One that is over yields to a draft's id."""
        if not re.fullmatch("[0-9a-f]+", start := text.strip()):
            return None
        store, fires, drafts = self._engine.store, schema.fires, schema.drafts
        if not (found := store.rows(fires.select().where(id_starts(fires, start)).limit(100))):
            return None
        if store.rows(drafts.select().where(id_starts(drafts, start)).limit(1)):
            if any(it.state in ("held", "queued") for it in found):
                raise Refused("ambiguous", f"both a draft and a fire start with {start}")
            return None
        # Only here, so that deciding on a draft does not pay for loading the automations.
        from wloop.automations.fires import Fires

        return Fires(store).get(start)

    def held_fires(self, *, ever: bool) -> list["Fire"]:
        """Oldest first. With `ever`, those that have been decided too."""
        store, fires = self._engine.store, schema.fires
        held = fires.c.gate.is_not(None) if ever else fires.c.state == "held"
        if not store.rows(fires.select().where(held).limit(1)):
            return []
        from wloop.automations.fires import Fires

        return Fires(store).find(held)[::-1]

    def turn(self, text: str) -> Turn:
        """The one with this id, or the latest on this unit, or with no text the latest of all."""
        for where in [{"unit": unit} for unit in self.unit_ids(text)] if text else [{}]:
            for turn in self._engine.turns.latest(50, **where):
                if not turn.builds:
                    return turn
        return self._engine.turns.get(text)

    def waiting_turn(self, text: str) -> Turn:
        """The turn with this id, or the one that waits on this unit, or with no text anywhere."""
        engine = self._engine
        newest: dict[object, Turn] = {}
        for unit in self.unit_ids(text) if text else engine.answers.units_that_may_wait():
            for turn in engine.turns.latest(None, unit=unit):
                if not turn.builds and (turn.runner != "terminal" or turn.record):
                    newest.setdefault((turn.unit, turn.intent), turn)
                if turn.gate or turn.state == "answered":
                    newest[turn.id] = turn
        turns = {turn.id: turn for turn in newest.values()}.values()
        waiting = [turn for turn in turns if engine.answers.waits(turn)]
        waiting = [turn for turn in waiting if turn.question] or waiting
        if len(waiting) > 1:
            listed = ", ".join(f"{turn.id} ({turn.intent} of {turn.unit})" for turn in waiting[:5])
            raise Refused("ambiguous", f"say which turn: {listed}")
        if not (waiting or text):
            raise Refused("not_waiting", "no turn waits for you")
        try:
            turn = waiting[0] if waiting else self.turn(text)
        except Refused as error:
            hint = "the turn or its unit comes first, and `wloop turn list` shows them"
            raise Refused(error.code, f"{error}; {hint}") from None
        if turn.run and not turn.intent:
            run = engine.runs.get(turn.run)
            ways = f"see `{command(run, 'show')}`, or go on with `{command(run, 'resume')}`"
            what = f"turn {turn.id} is a round of {described(run, turn.step)}"
            raise Refused("not_waiting", f"{what}, and waits for nobody; {ways}")
        return turn
