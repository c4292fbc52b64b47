"""`wloop stats` counts only what the person decided, and loses no cost."""

import json
import os
from unittest import mock

import pytest
import typer

from tests.support.pulls import REVIEW
from tests.support.serving import Served
from wloop.api import Refused
from wloop.cli.commands.stats import stats
from wloop.outbox.verdicts import Verdict
from wloop.store.schema import metadata

pytestmark = pytest.mark.both_stores

THREE = {**REVIEW, "findings": [*REVIEW["findings"], {"path": "app.py", "line": 53, "body": "3"}]}
PERSON = "person:tester"


@pytest.fixture
def shown(wloop, capsys):
    def run(as_json=True, **options):
        capsys.readouterr()
        with mock.patch.dict(os.environ, wloop.env, clear=True):
            stats(as_json=as_json, **options)
        out = capsys.readouterr().out
        return json.loads(out) if as_json else " ".join(out.split())

    return run


def copy(wloop, table, source, **values):
    """Another row like the one with that id, which spares running a turn for it."""
    names = metadata.tables[f"wloop_{table}"].c.keys()
    chosen = ", ".join(repr(values[name]) if name in values else f'"{name}"' for name in names)
    into = f"wloop_{table} ({', '.join(names)})"
    wloop.sql(f"insert into {into} select {chosen} from wloop_{table} where id = '{source}'")


def test_verdicts_and_costs(wloop, pull, review, shown):
    seed = review(pull, THREE)
    (first,) = wloop.sql("select id from wloop_turns")[0]

    def turn(name, usd, estimated=0, **values):
        copy(wloop, "turns", first, id=name, **values)
        if usd is not None:
            spent = f"'{name}', '2020-01-01 00:00:00', {usd}, {bool(estimated)}, 0, 0"
            wloop.sql(f"insert into wloop_spend values ({spent})")

    with wloop.engine() as engine:
        outbox, model = engine.outbox, engine.drafts.get(seed)

        def draft(name, usd, **values):
            turn(name, usd, **values)
            payload, fixed = engine.drafts.payload(model), {"effects": [], "basis": model.basis}
            return engine.drafts.add(
                model.target, "review", payload, turn=name, proposer=model.proposer, **fixed
            )

        # An edit that is taken back is no edit.
        undone = outbox.edit(draft("a1", 1), {"1": "Other"}, PERSON)
        outbox.approve(outbox.edit(undone, {"1": "First finding."}, PERSON), PERSON)
        edited = outbox.edit(draft("a2", 2, estimated=1), {"1": "Once", "2": "Soon gone"}, PERSON)
        outbox.approve(outbox.edit(edited, {"1": "Twice", "2": None}, PERSON), PERSON)
        outbox.discard(outbox.edit(draft("a3", 3), {"3": None}, PERSON), PERSON, "No")
        turn("a4", 4, state="failed")
        outbox.approve(draft("a5", None), PERSON)

        outbox.edit(draft("b1", 100), {"1": None}, PERSON)
        outbox.follow(draft("b2", 100), Verdict(mode="send", rule="r"), print)
        dry = draft("b3", 100)
        outbox.follow(dry, Verdict(mode="dry_run", rule="r"), print)
        outbox.discard(dry, PERSON, "Tidying")
        outbox.discard(draft("b4", 5), "plugin:github", "Closed")
        with engine.claims.hold("turn b5") as claim:
            outbox.withdraw(draft("b5", 5), claim)
        outbox.approve(draft("c1", 7, runner="terminal"), PERSON)
    turn("c2", 0.5, intent="brief", tools="[]")
    turn("d1", 9, intent_version="old", started_at="2020-01-01 00:00:00.000000")

    builder, old, row = shown()

    assert (builder["turns"], builder["builder_cost"]["usd"]) == ({}, 0.5)
    assert (old["id"], old["state"], row["state"]) == ("review@old", "earlier", "current")
    assert old["per_kept_finding"]["usd"] is None
    assert row["turns"] == {"done": 10, "failed": 1}
    assert row["drafts"] == {"kept": 2, "edited": 1, "dropped": 1}
    apart = {"undecided": 2, "unsent": 0, "withdrawn": 2, "dry_run": 1, "by_rule": 1, "terminal": 1}
    assert row["unjudged_drafts"] == apart
    assert row["findings"] == {"kept": 7, "edited": 1, "dropped": 4}
    assert row["cost"] == {"turns": 11, "usd": 320, "estimated": True, "unpriced": 2}
    assert row["terminal_cost"]["usd"] == 7
    assert row["per_kept_finding"] == {"usd": 4, "estimated": True, "turns": 6, "findings": 5}
    text = shown(as_json=False, intent="review", since="30d")
    assert "per kept finding about $4.00 (5 findings from 6 turns)" in text
    assert "about $320.00 for 9 turns; no cost reported for 2 turns" in text
    assert text.count("first used") == 1
    assert len(shown(since="999999d")) == 3
    with Served(wloop) as served:
        figures, page = served.http.get("/api/stats").json(), served.http.get("/stats").text
    assert (figures["findings"], figures["usd_per_finding"]) == (row["findings"], 4)
    assert figures["usd"] == sum(day["usd"] for day in figures["days"]) == 320 + 7 + 0.5
    assert "7 kept, 1 edited, 4 dropped." in page

    wloop.sql("update wloop_turns set started_at = '2021-01-01 00:00:00.000000' where id = 'a4'")
    (recent,) = shown(intent="review", since="1d")
    assert (recent["first_used"][:4], recent["turns"]) == ("2021", {"done": 10})

    for table, column in ("units", "id"), ("drafts", "unit"), ("turns", "unit"):
        wloop.sql(f"update wloop_{table} set {column} = replace({column}, 'github', 'gone')")
    wloop.sql("update wloop_turns set intent = 'theirs'")
    (gone,) = (each for each in shown(intent="theirs") if each["drafts"]["kept"])
    assert (gone["state"], gone["drafts"], gone["cost"]) == ("gone", row["drafts"], row["cost"])
    assert (gone["unreadable_drafts"], gone["per_kept_finding"]["usd"]) == (4, None)
    assert "2 dropped; the rest unknown: no plugin can read 4 drafts" in shown(as_json=False)


def test_nothing_to_count_and_bad_input(shown):
    assert shown() == shown(intent="review") == []
    with pytest.raises(Refused, match='did you mean "review"'):
        shown(intent="reveiw")
    with pytest.raises(typer.BadParameter, match="30d"):
        shown(since="last week")
