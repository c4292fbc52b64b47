"""Who may do what with the watch tools, what a persona is told, and what a trigger costs."""

import re

import pytest

from wloop.api import Refused
from wloop.automations.intake import Occurrence
from wloop.services.watch_tools import plain_tools
from wloop.store.clock import SkippingClock
from wloop.store.schema import activity
from wloop.turns.tools.assignment import Duty
from wloop.watches.blocks import MAX_SECTION
from wloop.watches.callers import TRIGGER, Caller
from wloop.watches.tools import WatchTools
from wloop.watches.waking import MAX_DEPTH

pytestmark = pytest.mark.both_stores

WEAK = ["intent_create", "intent_update"]
PERSONAS = {
    "silas": 'watches = ["email"]\nambient = ["finance"]',
    "finance": 'watches = ["transaction", "email"]\nambient = "all"',
    "guest": f'watches = ["email"]\ntools = {WEAK}',
    "host": 'accepts = ["guest", "silas"]',
    "deputy": 'acts_for = ["me"]',
}


class Turn:
    """The tools and the preface that a fire's turn would have, with no agent."""

    def __init__(self, engine, fire):
        self.firing, self.fire = engine.firing, fire
        persona = engine.declared.automations.personas.get(fire.plan.persona)
        self.duty = Duty(turn="t", headless=False, claim=None, turns=engine.turns)
        self.tools = self.firing.extras.tools(self.duty, fire, persona)
        self.told = self.firing.extras.preface(fire, persona)

    def __call__(self, tool, **arguments):
        return self.tools[tool].run(arguments)

    def create(self, notify, type="email", description="A letter", **more):
        given = {"trigger_type": type, "description": description, "notify_agent": notify}
        return self("intent_create", **given, **more)["intent"]["id"]

    def trigger(self, id):
        return self("intent_update", id=id, status="triggered", message="It came.")

    def end(self, state="completed"):
        self.firing.fires.move(self.firing.fires.get(self.fire.id), state, "test")

    def ids(self, title):
        found = re.search(f"## {title}\n.*?>>> end", self.told, re.S)
        return re.findall(r"^\| - \[(\w+)", found[0], re.M) if found else []


class World:
    def __init__(self, engine, clock):
        self.engine, self.clock, self.firing = engine, clock, engine.firing

    def turn(self, persona=""):
        it = Occurrence(source="webhook", persona=persona)
        return Turn(self.engine, self.firing.intake.add(self.firing.automation("job"), it)[0])

    def wakes(self):
        return self.firing.fires.find(source="watch", state="queued")[::-1]

    def woken(self):
        """The turn of the next wake that is worth one. Those before it are skipped."""
        for wake in self.wakes():
            try:
                self.firing.extras.check(wake)
                return Turn(self.engine, wake)
            except Refused:
                self.firing.perform("fire", wake.id)
                assert self.firing.fires.get(wake.id).state == "skipped"
        return None


@pytest.fixture
def world(wloop):
    for name, text in PERSONAS.items():
        wloop.write(f"profile/personas/{name}.toml", text)
    wloop.write("profile/automations/job.toml", 'trigger = { webhook = true }\nprompt = "Work."')
    with wloop.engine(clock := SkippingClock()) as engine:
        yield World(engine, clock)


def test_a_caller_has_its_own_name_and_rights_and_no_others(world):
    silas, plain = world.turn("silas"), world.turn()
    theirs, own = silas.create("silas", "transaction"), plain.create("me")
    elsewhere = plain_tools(world.engine, plain.duty, "automation:job", "task:other", [])
    asked = {"trigger_type": "email", "description": "x", "notify_agent": "me"}

    refused = {
        "transaction (": silas("intent_create", **asked | {"trigger_type": "pigeon"}),
        "no persona": silas("intent_create", **asked | {"notify_agent": "nobody"}),
        "2000": silas("intent_create", **asked | {"description": "x" * 2001}),
        "8,000": silas("intent_create", **asked, trigger_data={"a": "x" * 8000}),
        "created_by": silas("intent_create", **asked, created_by="me"),
        "no watch": silas.trigger("0000"),
        "watches transaction": silas.trigger(theirs),
        "message: is required": silas("intent_update", id=own, status="triggered"),
        "no other name": silas("log_activity", text="Hello", agent="me"),
        "is empty": silas("log_activity", text=" "),
        "only a persona": plain.trigger(own),
        "not yours": plain("intent_cancel", id=theirs),
        f"{own} is not yours": elsewhere["intent_cancel"].run({"id": own}),
    }

    for cause, result in refused.items():
        assert (result["ok"], cause in result["error"]) == (False, True), result
    assert [it["id"] for it in plain("intent_list")["intents"]] == [own]
    assert "transaction" in plain("list_trigger_types")["triggerTypes"]
    silas.trigger(own)
    assert (world.wakes(), world.turn("deputy").ids("ACTION NEEDED")) == ([], [own])
    assert "It came." not in str(plain("intent_list"))
    assert plain("intent_cancel", id=own)["intent"] == {"id": own, "status": "cancelled"}
    logs = [plain("log_activity", text="Hello").get("agent") for _ in range(21)]
    assert logs == ["automation:job"] * 20 + [None]
    plain.duty.ended.set()
    with pytest.raises(Refused, match="already ended"):
        plain.create("me")


def test_the_blocks_are_filtered_and_capped(world):
    me = WatchTools(world.engine.watches, Caller(name="me"))
    for name in ("finance", "guest", "silas"):
        world.turn(name)("log_activity", text=f"{name} was here")
    silas = world.turn("silas")
    brief = silas.create("silas", expires_at="1h")
    silas.create("silas", "transaction")

    assert silas.ids("RECENT ACTIVITY") == ["finance"]
    assert world.turn("finance").ids("RECENT ACTIVITY") == ["silas", "guest"]
    assert world.turn("silas").ids("WATCHING FOR") == [brief]
    assert world.turn("host").told == world.turn().told == ""

    world.clock.sleep(7 * 3600)
    for state in ("error", "completed"):
        silas = world.turn("silas")
        assert (re.findall("## (.*)", silas.told), silas.ids("EXPIRED")) == (["EXPIRED"], [brief])
        silas.end(state)
    assert world.turn("silas").told == ""

    world.clock.sleep(42 * 3600)
    me.call("log_activity", {"text": "Later"})
    assert world.engine.store.rows(activity.select())[0].text == "Later"
    for _ in range(25):
        world.engine.watches.add("me", "email", "long " * 300, notify="me")
    silas = world.turn("silas")
    shown = len(silas.ids("WATCHING FOR"))
    assert f"\n{25 - shown} more left out; intent_list" in silas.told
    assert MAX_SECTION / 2 < len(silas.told) < MAX_SECTION + 600
    pages = [silas("intent_list", offset=offset) for offset in (0, 20)]
    assert [(len(page["intents"]), page["more"]) for page in pages] == [(20, 6), (6, 0)]


def test_triggers_that_come_together_cost_one_turn_and_none_goes_untold(world):
    finance = world.turn("finance")
    ids = [world.turn("silas").create("silas") for _ in range(23)]
    task = finance.create("silas", action_type="agent_task")
    for id in [*ids, ids[0], task]:
        finance.trigger(id)
    assert [wake.key for wake in world.wakes()] == ids
    world.engine.watches.cancel(ids[0], "me")

    failed = world.woken()
    failed.end("error")
    first = world.woken()
    late = finance.create("silas")
    finance.trigger(late)
    first.end()
    second = world.woken()
    second.end()

    assert set(failed.ids("ACTION NEEDED")) == set(first.ids("ACTION NEEDED")) == set(ids[1:21])
    assert second.ids("ACTION NEEDED")[:4] == [*ids[21:], task, late]
    assert world.woken() is None


def test_a_wake_waits_for_a_turn_that_is_already_at_its_watch(world):
    finance = world.turn("finance")
    finance.trigger(id := finance.create("silas"))
    silas = world.turn("silas")
    silas.end("running")
    (wake,) = world.wakes()

    world.firing.perform("fire", wake.id)
    waiting = world.firing.fires.get(wake.id)
    assert (silas.ids("ACTION NEEDED"), world.turn("silas").ids("ACTION NEEDED")) == ([id], [])
    silas.end()

    assert (waiting.state, waiting.turn, world.woken()) == ("queued", None, None)


def test_waking_another_gains_no_tool_unless_it_accepts_the_caller(world):
    guest, finance = world.turn("guest"), world.turn("finance")
    guest.trigger(weak := finance.create("silas"))
    finance.trigger(made_weak := guest.create("silas"))
    finance.trigger(strong := finance.create("silas"))
    guest.trigger(guest.create("host"))
    finance.trigger(world.turn().create("guest"))

    limited, _, full, _, by_plain = wakes = world.wakes()
    both = [*WEAK, TRIGGER]
    assert [wake.plan.tools for wake in wakes] == [both, both, None, None, WEAK]
    assert (limited.plan.continues, full.plan.continues) == (False, True)
    assert world.turn("silas").ids("ACTION NEEDED") == [strong]
    assert Turn(world.engine, full).ids("ACTION NEEDED") == [strong]
    silas = Turn(world.engine, limited)
    assert silas.ids("ACTION NEEDED") == [weak, made_weak]

    # Neither by waking itself, nor by waking one that accepts it.
    for target in ("silas", "host"):
        silas.trigger(silas.create(target))
        assert world.wakes()[-1].plan.tools == both
    woken = Turn(world.engine, by_plain)
    assert "not trigger" in woken.trigger(finance.create("me"))["error"]
    assert woken("intent_update", id=by_plain.key, status="completed")["ok"]


def test_two_personas_stop_waking_each_other(world):
    turn, wakes = world.turn("silas"), 0
    while turn and wakes < 20:
        other = "finance" if turn.fire.plan.persona == "silas" else "silas"
        turn.trigger(last := turn.create(other))
        turn.end()
        turn = world.woken()
        wakes += bool(turn)

    assert wakes == MAX_DEPTH
    assert last in world.turn(other).ids("ACTION NEEDED")
