import json
from datetime import UTC, datetime

import pytest

from tests.support.asks import WITH_PEOPLE, create, resolve
from tests.support.installing import MANIFEST, install
from wloop.api import Unit
from wloop.items.ops import Op

pytestmark = pytest.mark.both_stores

__all__ = ["install"]

ONE, TWO = Unit("note", "one"), Unit("note", "two")


@pytest.fixture
def notes(wloop, install):
    install("asks", WITH_PEOPLE)
    for name, text in [("one", "@pat please"), ("two", "@dana too"), ("alone", "nobody")]:
        wloop.write(f"notes/{name}", text)
    wloop.configure({"plugins.asks.folder": str(wloop.home / "notes")})
    wloop.write("profile/intents/respond/intent.toml", MANIFEST + 'record.states = ["done"]\n')
    text = '# {{ Headline }}\n{% include "history" %}\n{% include "record" %}'
    wloop.write("profile/intents/respond/instructions.md.j2", text)


def apply(engine, unit, *ops, actor="intent:test"):
    engine.providers.read(unit)
    return engine.items.apply(unit, map(Op.model_validate, ops), actor)


def test_a_ledger_is_mended_applied_once_and_told_to_the_next_turn(wloop, notes):
    with wloop.engine() as engine:
        apply(engine, ONE, create("Send the plan"))
        apply(engine, TWO, create("Elsewhere"))
        ours, theirs = (item.id for item in engine.items.of(None))
    bad = [
        resolve(theirs),
        create("x" * 201, on="note:eve"),
        create("Ask Eve", on="note:eve", unit="note:two"),
        {"op": "assign", "item": ours, "resolution": "done"},
        {"op": "resolve", "item": "nope", "resolution": "gone"},
        "resolve",
    ]
    good = [resolve(ours), create("Book\nthe room", by="me", on="note:dana", at="2026-01-05T10:00")]
    wloop.agent(
        "report(prompt=PROMPT, bad=end(ledger=BAD)['err'], many=end(ledger=GOOD * 26)['err'])\n"
        "report(codes=[end(ledger=GOOD)['code'], end(ledger=GOOD)['code']])",
        BAD=bad,
        GOOD=good,
    )
    wloop.run("respond", "one", code=0)
    seen = wloop.seen()
    assert f"request {ours}, waiting on me" in seen["prompt"]
    assert "| note:dana: Dana" in seen["prompt"]
    for fault in [
        f"ledger[0].item: note:one has no item '{theirs}'",
        "ledger[1].fields.summary: string should have at most 200",
        'ledger[2].fields.waiting_on: "note:eve" is not one of "me", ',
        "ledger[2].anchor.unit: must be note:one",
        "ledger[3].assignees: is required for assign",
        "ledger[3].resolution: does not go with assign",
        'ledger[4].resolution: "gone" is not one of',
        "ledger[4].item: note:one has no item 'nope'",
        "ledger[5]: must be a table",
    ]:
        assert fault in seen["bad"]
    assert "at most 50" in seen["many"]
    assert seen["codes"] == [0, 1]
    with wloop.engine() as engine:
        sent, room = engine.host_of("asks").items(ONE)
    assert (sent.resolution, room.summary, room.owed_by) == (
        "done",
        "Book the room",
        ("note:dana",),
    )
    assert room.since == datetime(2026, 1, 5, 10, tzinfo=UTC)
    logged = wloop.sql("SELECT kind FROM wloop_events WHERE actor = 'intent:respond' ORDER BY id")
    assert logged == [("item.resolved",), ("item.created",)]

    wloop.agent("report(prompt=PROMPT, refusal=end(ledger=GOOD)['err']); end()", GOOD=[])
    wloop.run("respond", "one", code=0)
    assert f"| resolve {ours}: done" in wloop.seen()["prompt"]
    wloop.run("respond", "alone", code=0)
    assert "ledger" not in wloop.seen()["prompt"]
    assert "ledger: unknown key" in wloop.seen()["refusal"]


def test_only_an_op_that_changes_something_counts(wloop, notes):
    with wloop.engine() as engine:
        assert (
            apply(engine, ONE, create("Send it", ref="1", at="2999-01-01"), create("send  IT."))
            == 1
        )
        (item,) = engine.items.of(ONE)
        assert item.since <= engine.store.clock.now()
        assign = {"op": "assign", "item": item.id, "assignees": [{"key": "note:dana"}]}
        link = {"op": "link", "item": item.id, "to": "note:two"}
        proof = {"op": "evidence", "item": item.id, "evidence": {"kind": "ack", "anchor": {}}}
        update = {"op": "update", "item": item.id, "fields": {"kind": "todo", "context": "Soon"}}
        for op in [assign, link, proof, update, resolve(item.id)]:
            assert apply(engine, ONE, op, op) == 1
        assert engine.items.of(None) == []
        assert apply(engine, ONE, create("Send it", ref="1")) == 0
        assert (
            apply(engine, ONE, create("Send it", ref="2"), {"op": "reopen", "item": item.id}) == 2
        )
        first, _ = engine.items.of(None)
        assert (first.kind, first.context, first.owed_by) == ("todo", "Soon", ("note:dana",))
        assert first.since > item.since


def test_a_turn_in_your_own_session_has_a_ledger_too(wloop, notes):
    printed = wloop.run("instructions", "respond", "one", code=0).out
    ((turn,),) = wloop.sql("SELECT id FROM wloop_turns")
    record = json.dumps({"state": "done", "summary": "Read.", "ledger": [create("Send it")]})

    wloop.run("turn", "end", "--turn", turn, "--file", wloop.write("record.json", record), code=0)

    assert "Keeping the items true" in printed
    assert [it["summary"] for it in wloop.json("items")] == ["Send it"]
