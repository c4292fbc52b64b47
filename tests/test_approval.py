"""Approval rules, from a turn to the stand-in."""

import re
from datetime import datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import pytest

from tests.support.pulls import REVIEW
from wloop.turns.requests import Request

MANIFEST = """
label = "Look"
summary = "Look at a pull request"
provider = "github"
workspace = "review"
session = { strategy = "new", title = "look" }
headline.new = [{ line = "Look at it" }]
record.states = ["done", "asked", "failed"]
"""
SEND = """
[[gates.approval.rule]]
when = 'draft.delivery == "review" && pr.repo == "acme/api"'
mode = "send"
"""
EVERYWHERE = SEND.replace("gates.approval", "approval")
DRY = 'gates.approval.mode = "dry_run"'
ASK = "end('asked', resume='Here.', question={'kind': 'confirm', 'text': 'Go on?'%s}%s)"


@pytest.fixture
def look(wloop, pull):
    """Writes the intent `look`, and an agent that proposes a review and then does `ending`."""

    def set_up(approval, ending="end()", payload=REVIEW):
        wloop.write("profile/intents/look/intent.toml", MANIFEST + approval)
        wloop.write("profile/intents/look/instructions.md.j2", "{{ Headline }}")
        wloop.agent(f"draft = propose(PAYLOAD); report(draft=draft)\n{ending}", PAYLOAD=payload)

    return set_up


def run_with(wloop, meanwhile):
    """Run `look`, calling `meanwhile` after its proposal and before its end."""
    with wloop.engine() as engine:
        intent = engine.declared.profile.intents["look"]
        progress = SimpleNamespace(
            step=lambda _: None,
            entry=lambda _, text: "REPORT" in text and meanwhile(engine),
        )
        unit = engine.find.unit_for(intent, "acme/api#7")
        engine.runner.run(Request(intent=intent, unit=unit, origin="test", inputs={}), progress)
        (draft,) = engine.drafts.find()
        return draft


@pytest.mark.both_stores
def test_a_rule_sends_once_and_the_log_names_it(wloop, pull, look):
    look(SEND)
    rule = "rule:intents/look/intent.toml:gates.approval.rule[0]"

    assert f"Released by {rule}" in wloop.run("look", pull.url, code=0).out

    (event,) = wloop.json("log")
    assert (event["actor"], wloop.seen()["draft"]["state"]) == (rule, "held")
    assert "already sent" in wloop.run("outbox", "approve", event["subject"], "--yes").line
    assert len(pull.reviews) == 1


@pytest.mark.parametrize(("own", "state"), [("", "sent"), ('gates.approval.mode = "wait"', "held")])
def test_gates_toml_decides_what_the_intent_does_not(wloop, pull, look, own, state):
    look(own)
    wloop.write("profile/gates.toml", EVERYWHERE)

    assert wloop.json("look", pull.url)["drafts"][0]["state"] == state


def test_an_intent_that_runs_as_bundled_releases_nothing(wloop, github, pull, review):
    wloop.write("profile/gates.toml", EVERYWHERE)
    wloop.write("profile/intents/review/intent.toml", DRY)

    assert (wloop.state(review(pull)), github.writes) == ("held", [])


def test_a_gates_toml_that_is_not_toml_releases_nothing(wloop, github, pull, look):
    look("")
    wloop.write("profile/gates.toml", EVERYWHERE)
    wloop.write("profile/plugins/github/gates.toml", "[approval]\nmode = wait")

    assert (wloop.json("look", pull.url)["drafts"][0]["state"], github.writes) == ("held", [])


@pytest.mark.parametrize(
    ("ending", "code"),
    [
        ("end('failed', resume='No luck.')", 1),
        ("", 1),
        ("end(); sys.exit(3)", 0),
        (ASK % ("", ", suspicious=True"), 0),
        (ASK % (", 'publishes': True", ""), 0),
        (ASK % ("", ""), 0),
    ],
)
def test_a_turn_that_did_not_end_well_releases_nothing(wloop, github, pull, look, ending, code):
    look(SEND, ending)

    (draft,) = wloop.json("look", pull.url, code=code)["drafts"]

    assert (draft["state"], github.writes) == ("held", [])


def test_a_turn_that_asks_prints_its_question(wloop, pull, look):
    look("", ASK % (", 'recommend': 'no'", ""))

    assert "It asks:\n  │ Go on?\nIt recommends: no\n" in wloop.run("look", pull.url, code=0).out


@pytest.mark.parametrize(("number", "state"), [(7, "sent"), (8, "held")])
def test_a_rule_can_name_one_unit(wloop, pull, look, number, state):
    look(SEND.replace('"review"', f'"review" && unit.ref == "acme/api#{number}"'))

    assert wloop.json("look", pull.url)["drafts"][0]["state"] == state


def test_no_rule_approves_a_pull_request(wloop, github, pull, look):
    look(SEND, payload={**REVIEW, "verdict": "APPROVE"})

    (draft,) = wloop.json("look", pull.url)["drafts"]

    assert (draft["state"], github.writes) == ("held", [])
    assert "only you can approve" in draft["note"]
    wloop.run("outbox", "approve", draft["id"], "--yes", code=0)
    assert len(pull.reviews) == 1


def test_a_push_during_the_turn_holds_the_draft(wloop, github, pull, look):
    look(SEND)

    draft = run_with(wloop, lambda _: pull.push({"other.py": "new\n"}))

    assert (draft.stale, github.writes) == (True, [])


def test_a_unit_that_cannot_be_read_holds_the_draft(wloop, github, look):
    look(SEND)

    draft = run_with(wloop, lambda _: github.fail("*", "/", 404, times=None))

    assert (draft.state, github.writes) == ("held", [])
    assert "could not be read" in draft.note


def test_a_draft_that_a_person_edited_waits_for_them(wloop, github, look):
    look(SEND)

    draft = run_with(wloop, lambda e: e.outbox.edit(e.drafts.find()[0], {"1": None}, "person:a"))

    assert (draft.state, github.writes) == ("held", [])


def test_a_release_that_fails_is_reported_and_kept(wloop, github, pull, look):
    look(SEND)
    github.fail("POST", "/repos/acme/api/pulls/7/reviews", 403)

    assert "wloop outbox retry" in wloop.run("look", pull.url, code=1).err

    github.heal()
    wloop.retry_later(wloop.json("outbox")[0]["id"])
    assert len(pull.reviews) == 1


def test_a_delayed_draft_waits_and_an_edit_ends_its_window(wloop, github, pull, look):
    look(SEND.replace('"send"', '"delay"\nwindow = "10m"'))

    assert "No daemon is running, so it waits" in wloop.run("look", pull.url, code=0).out

    (draft,) = wloop.json("outbox")
    window = datetime.fromisoformat(draft["due_at"]) - datetime.fromisoformat(draft["created_at"])
    assert timedelta(minutes=10) <= window < timedelta(minutes=12)
    assert (draft["state"], github.writes) == ("held", [])
    assert wloop.json("outbox", "edit", draft["id"], "--drop", "1")["due_at"] is None


@pytest.mark.parametrize(("ending", "code"), [("end()", 0), ("sys.exit(3)", 1)])
def test_nothing_sends_a_dry_run(wloop, github, pull, look, ending, code):
    look(DRY, ending)

    assert "First finding." in wloop.run("look", pull.url, code=code).out

    draft = wloop.seen()["draft"]
    assert draft["state"] == "dry_run"
    for command, *flags in [
        ["approve", "--yes", "--stale"],
        ["retry", "--force"],
        ["edit", "--drop", "1"],
    ]:
        assert "is a dry run" in wloop.run("outbox", command, draft["id"], *flags).line
    wloop.run("outbox", "retry", code=0)
    assert wloop.json("outbox", "discard", pull.url)["state"] == "discarded"
    assert github.writes == []


def test_an_agent_can_withdraw_a_dry_run(wloop, pull, look):
    look(DRY, "call('draft_withdraw', {'id': draft['id']}); end()")

    assert wloop.json("look", pull.url)["drafts"][0]["state"] == "withdrawn"


def test_an_intent_of_several_providers_finds_the_unit(wloop, pull, look):
    look("")
    several = MANIFEST.replace('"github"', '["slack", "github"]') + SEND
    wloop.write("profile/intents/look/intent.toml", several)

    assert wloop.json("look", pull.url)["drafts"][0]["state"] == "sent"
    assert " or pull request" in wloop.run("look", "no such thing").line


def test_the_manuals_example_loads(wloop, look):
    page = (Path(__file__).parents[1] / "docs/approval.md").read_text()
    own, everywhere = re.findall(r"```toml\n(.*?)```", page, re.S)
    look(own)
    wloop.write("profile/gates.toml", everywhere)

    wloop.run("profile", "check", code=0)


def test_nothing_is_released_while_the_folder_of_intents_cannot_be_read(wloop, github, pull):
    wloop.write("profile/gates.toml", EVERYWHERE)
    (wloop.home / "profile/intents").symlink_to("unmounted")
    wloop.agent("propose(PAYLOAD); end()", PAYLOAD=REVIEW)

    result = wloop.run("review", pull.url, code=0)

    assert "Running as bundled" in result.err
    assert github.writes == []
