"""What a watch lets a turn learn and spend, and whose tool a name is."""

import json

import anyio
import pytest

from tests.personas.test_rules import World
from wloop.services.own import server
from wloop.services.watch_tools import plain_tools
from wloop.store.clock import SkippingClock
from wloop.watches.tools import MAX_PAGE

pytestmark = pytest.mark.both_stores

ASKED = {"trigger_type": "github", "description": "It is open", "notify_agent": "me"}


@pytest.fixture
def world(wloop, github):
    wloop.configure({"watches.wakes_per_day": 1})
    wloop.write("profile/personas/silas.toml", 'watches = ["email", "task"]')
    wloop.write("profile/personas/keeper.toml", 'watches = ["github"]')
    wloop.write("profile/automations/job.toml", 'trigger = { webhook = true }\nprompt = "Work."')
    with wloop.engine(clock := SkippingClock()) as engine:
        yield World(engine, clock)


def test_a_turn_watches_its_own_unit_and_those_of_a_provider_that_its_persona_watches(world, pull):
    plain, silas, keeper = world.turn(), world.turn("silas"), world.turn("keeper")
    unit = str(world.engine.providers.find(pull.url))

    def on(own):
        tools = plain_tools(world.engine, plain.duty, "intent:review", own, [])
        return lambda name, **given: tools[name].run(given)

    def watch(turn, unit=pull.url, when="!pr.ended", **more):
        return turn("intent_create", **ASKED | more, unit=unit, when=when)

    others = [plain, silas, on("github:acme/api#99"), on("task:t-0123456789abcdef"), on("a1b2c3")]
    for turn in others:
        # The same answer whether or not there is such a unit.
        answers = [watch(turn, text) for text in (pull.url, unit, "github:acme/api#98")]
        assert all("may watch only" in it.get("error", "") for it in answers), answers
    assert world.engine.watches.find() == []

    assert watch(keeper)["intent"]["status"] == "triggered"
    assert "mergd" in watch(keeper, when="pr.mergd")["error"]
    merges = watch(on(unit), when='pr.state == "MERGED"', notify_agent="keeper")["intent"]
    assert merges["status"] == "pending"
    assert f'when: pr.state == "MERGED" — unit: {unit}' in world.turn("keeper").told
    pull.merge()
    world.engine.syncer.sync("github")
    woken = world.woken()
    assert woken.ids("ACTION NEEDED") == [merges["id"]]
    # Whoever woke it could not have.
    assert "may watch only" in watch(woken)["error"]


def test_wakes_past_the_days_limit_wait_and_are_not_due(world):
    silas, store = world.turn("silas"), world.engine.store
    silas.end()
    for least in (1, 2):
        silas.create("silas", when=f"n >= {least}")
    world.engine.watching.matcher.emit("email", {"n": 1}, "test")
    (first,) = world.wakes()
    world.firing.fires.move(first, "error", "test", started_at=store.clock.now())
    world.engine.watching.matcher.emit("email", {"n": 2}, "test")
    (second,) = world.wakes()

    world.firing.perform("fire", second.id)

    (waiting,) = world.wakes()
    assert "watches.wakes_per_day = 1" in waiting.detail
    assert [due.at > store.clock.now() for due in world.firing.due()] == [True]
    world.clock.sleep(86_401)
    world.firing.worker._check(waiting)


def test_a_page_of_large_watches_is_short(world):
    for _ in range(5):
        world.engine.watches.add("me", "email", "Mail", notify="silas", when="has(text)")
    world.engine.watching.matcher.emit("email", {"text": "x" * (MAX_PAGE // 3)}, "test")
    silas = world.turn("silas")

    pages = [silas("intent_list", offset=offset) for offset in (0, 2, 4)]

    assert [(len(page["intents"]), page["more"]) for page in pages] == [(2, 3), (2, 1), (1, 0)]
    assert len(json.dumps(pages[0])) < MAX_PAGE


def test_a_plugins_tool_keeps_its_name_and_wins_in_its_own_turns(wloop, notes):
    notes("""
        @hookimpl
        def wloop_programs():
            run = lambda turn, args: "the plugin's"
            return [api.Program(name="intent_list", doc="Lists.", provider="note", run=run)]
    """)
    wloop.agent("report(answer=call('intent_list', {'args': []})); end()")
    call = ("turn", "call", "intent_list", "--file")
    theirs, ours = wloop.write("a.json", '{"args": []}'), wloop.write("b.json", "{}")

    ran = wloop.json("reply", "lunch")["id"]
    assert wloop.seen()["answer"] == {"output": "the plugin's"}
    assert wloop.json(*call, ours)["intents"] == []
    own = wloop.json("instructions", "reply", "lunch")["id"]
    assert "the plugin's" in wloop.run(*call, theirs, "--turn", own, code=0).out
    with wloop._environment():
        names = [tool.name for tool in anyio.run(server._list_tools, None, None).tools]
    assert names.count("intent_list") == 1

    # A turn that wloop ran does not become the person by naming itself.
    types = ("turn", "call", "list_trigger_types", "--file", ours)
    assert "wloop ran turn" in wloop.run(*types, "--turn", ran, code=1).err


def test_no_persona_passes_for_wloop(wloop):
    wloop.write("profile/personas/wloop.toml", "")
    with wloop.engine() as engine:
        assert list(engine.declared.automations.persona_problems) == ["wloop"]
