import json
import re
from datetime import timedelta
from pathlib import Path

from tests.support.asks import create, resolve
from tests.support.flows import Flows

AGENT = """
if PROMPT.startswith("The items of"):
    print(json.dumps({"ledger": LEDGER}))
else:
    propose({"text": "It is on the wiki."}, "message")
    report(prompt=PROMPT, ended=end(ledger=LEDGER))
"""


def test_asks_from_a_mention_to_a_closing_note(wloop, slack, me, dana, eng):
    flows, theirs = Flows(wloop), f"slack:{dana.id}"
    # The stand-in counts calls in real time, and six days pass here in seconds.
    for method in ("search.messages", "conversations.replies", "conversations.history"):
        slack.limit(method, 1000)

    def later(*ledger, **time):
        wloop.agent(AGENT, LEDGER=list(ledger))
        flows.skip(**time)
        flows.sweep("slack")

    def anchor(message):
        return {"ref": message.ts, "at": flows.clock.now().isoformat()}

    def held():
        return {it["id"]: it for it in wloop.json("outbox", "list")}

    def tasks():
        flows.sweep("task")
        return [(it["title"], it["state"]) for it in wloop.json("task", "list", "--all")]

    later(days=-6)
    flows.skip(minutes=1)
    root = eng.say(me, "Dana, can you get me the numbers?", at=flows.clock.now())
    asks = [create("Get the numbers <!channel>", by="me", on=theirs, **anchor(root))]
    flows.skip(seconds=5)
    mention = root.reply(dana, f"<@{me.id}> sure. Where is the plan?", at=flows.clock.now())
    asks.append(create("Say where the plan is", by=theirs, **anchor(mention)))
    later(*asks, seconds=30)
    assert flows.turns() == []
    later(*asks, seconds=70)
    numbers, plan = (it["id"] for it in wloop.json("items"))
    assert tasks() == [("Say where the plan is", "inbox")]

    wloop.agent(AGENT, LEDGER=[resolve(plan, "answered")])
    (reply,) = wloop.json("reply", root.url)["drafts"]
    assert f"request {plan}, waiting on me" in wloop.seen()["prompt"]
    assert wloop.seen()["prompt"].count("## Open items") == 1
    wloop.run("outbox", "discard", reply["id"], code=0)
    assert tasks() == [("Say where the plan is", "done")]

    later(hours=30)
    assert held() == {}
    later(hours=67)
    (nudge,) = held().values()
    assert re.findall("<.*?>", nudge["payload"]["text"]) == [f"<@{dana.id}>"]
    assert "Get the numbers" in nudge["payload"]["text"]

    root.reply(dana, "Still digging.", at=flows.clock.now())
    later(minutes=2)
    assert held()[nudge["id"]]["stale"]
    later(hours=25)
    (fresh,) = held().values()
    assert (wloop.state(nudge["id"]), fresh["stale"]) == ("withdrawn", False)

    root.reply(dana, "42.", at=flows.clock.now())
    later(resolve(numbers), minutes=2)
    later()
    (closing,) = held().values()
    assert wloop.state(fresh["id"]) == "withdrawn"
    assert "- Say where the plan is (answered)" in closing["payload"]["text"]
    assert slack.writes == []

    with wloop.engine(flows.clock) as engine:
        engine.outbox.approve(engine.drafts.get(closing["id"]), "person:tester")
    later(minutes=5)
    assert "wraps this up" in root.replies[-1].text
    assert (len(slack.writes), held()) == (1, {})
    assert [intent for intent, _ in flows.turns()].count("extract-items") == 3
    ((facts, still_open),) = wloop.sql("SELECT facts, open FROM wloop_units WHERE provider='slack'")
    assert (json.loads(facts)["closure_posted"], still_open) == (True, False)


def test_old_threads_that_the_first_sync_had_no_time_for_are_backlog_too(
    wloop, slack, me, dana, eng
):
    flows = Flows(wloop)
    wloop.agent(AGENT, LEDGER=[])
    before = flows.clock.now() - timedelta(hours=1)
    for ask in ("one", "two", "three"):
        eng.say(dana, f"<@{me.id}> {ask}?", at=before)
    slack.limit("conversations.replies", 1)
    with wloop.engine(flows.clock) as engine:
        engine.syncer.sync("slack")
    assert flows.runs("slack-extract") == ["backlog"]

    slack.limit("conversations.replies", 1000)
    flows.skip(minutes=2)
    eng.say(dana, f"<@{me.id}> four?", at=flows.clock.now())
    for _ in range(2):
        flows.skip(minutes=2)
        flows.sweep("slack")
    assert sorted(flows.runs("slack-extract")) == ["backlog", "backlog", "backlog", "done"]
    assert len(flows.turns()) == 1


def test_settled_at_is_when_this_workflows_draft_was_decided(wloop, slack, me, dana, eng):
    flows = Flows(wloop)
    flows.sweep("slack")
    when = "when = 'now - slack.settled_at > duration(\"1h\")'\nkey = 'slack.settled_at'\n"
    step = '[[step]]\nuse = "draft.propose"\ntext = "Hello"\nrepeat_after = "1s"\n'
    for name in ("one", "other"):
        flows.write(name, when + step, "slack")
    wloop.configure({"workflows.slack-extract.enabled": False})
    root = eng.say(dana, f"<@{me.id}> hello")
    flows.sweep("slack")
    (draft,) = (it for it in wloop.json("outbox", "list") if it["proposer"] == "workflow:one")
    wloop.run("outbox", "discard", draft["id"], code=0)

    holds = [
        wloop.json("why", root.url, name)["predicates"][0]["holds"] for name in ("one", "other")
    ]
    assert holds == [False, True]
    flows.skip(hours=2)
    flows.sweep("slack")
    assert (flows.runs("one"), flows.runs("other")) == (["done", "done"], ["done"])


def test_a_schedule_knows_a_thread_by_the_name_that_a_sweep_does(wloop, slack, me, dana, eng):
    flows = Flows(wloop)
    when = """when = 'unit.ref.startsWith("#eng")'\ntrigger.schedule = "0 * * * *"\n"""
    flows.write("hourly", when + '[[step]]\nuse = "notify.self"\ntext = "Hi"\n', "slack")
    wloop.configure({"workflows.slack-extract.enabled": False})
    eng.say(dana, f"<@{me.id}> hello")
    flows.sweep("slack")

    flows.work(hours=1)

    assert flows.runs("hourly") == ["done"]


def test_the_manuals_workflow_loads(wloop):
    page = (Path(__file__).parents[3] / "docs/items.md").read_text()
    wloop.write(
        "profile/workflows/remind/workflow.toml", re.search("```toml(.*?)```", page, re.S)[1]
    )

    with wloop.engine() as engine:
        assert "remind" in engine.declared.workflows.loaded
