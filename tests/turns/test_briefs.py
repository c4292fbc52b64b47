"""Briefs, and the intake that waits for them."""

import json
import time

import pytest

from tests.support.intents import write_ask

BRIEF = {"goal": "Fix line 50.", "kind": "fix", "risk": "high", "tags": ["lang:python"]}
AGENT = """
import time
if PROMPT.startswith("A brief of"):
    print("briefing", flush=True)
    time.sleep(SLOW)
    print(json.dumps(BRIEF | {"context": f"Saw the diff: {'+++ b/app.py' in PROMPT}."}))
else:
    report(prompt=PROMPT)
    end()
"""


@pytest.fixture(autouse=True)
def _briefing(wloop):
    write_ask(wloop, 'intake = true\nprofile = "ask"')
    wloop.agent(AGENT, BRIEF=BRIEF, SLOW=0)
    wloop.configure({"brief.enabled": True})


def briefs_made(wloop):
    return [turn["state"] for turn in wloop.json("turn", "list") if turn["intent"] == "brief"]


def until(condition):
    while not condition():
        time.sleep(0.1)


def test_a_brief_is_made_once_for_each_state_and_chooses_judgment(wloop, pull):
    for name, text in {
        "risk=high/intent=ask.md": "Risky.",
        "risk=low/intent=ask.md": "Calm.",
        "tags/lang=python/intent=ask.md": "Pythonic.",
        "intent=ask.md": '+++\npaths = ["app.py"]\n+++\nThe app.',
    }.items():
        wloop.write(f"profile/{name}", text)

    for _ in range(2):
        wloop.run("ask", pull.url, code=0)

    prompt = wloop.seen()["prompt"]
    assert "| Fix line 50.\n| Saw the diff: True." in prompt
    assert [word in prompt for word in ("Risky.", "Pythonic.", "The app.", "Calm.")] == [1, 1, 1, 0]
    assert "brief ended" not in prompt
    assert briefs_made(wloop) == ["done"]
    pull.push({"other.py": "new\n"})
    wloop.run("ask", pull.url, "--no-brief", code=0)
    assert "before the latest changes" in wloop.seen()["prompt"]
    assert wloop.json("brief", "show", pull.url)["state"] == "outdated"
    wloop.run("ask", pull.url, code=0)
    assert briefs_made(wloop) == ["done", "done"]


@pytest.mark.parametrize(
    ("keys", "enabled", "said"),
    [
        ("", False, ""),
        ("brief.wait = false", True, "There is no brief: this turn does not wait for one."),
        ("brief.render = false", True, ""),
    ],
)
def test_no_brief_is_paid_for_unless_it_is_wanted(wloop, pull, keys, enabled, said):
    write_ask(wloop, keys)
    wloop.configure({"brief.enabled": enabled})

    wloop.run("ask", pull.url, code=0)

    assert briefs_made(wloop) == []
    assert said in wloop.seen()["prompt"]


def test_a_turn_goes_on_when_its_brief_fails(wloop, pull):
    wloop.agent(AGENT, BRIEF=BRIEF | {"risk": "extreme"}, SLOW=0)

    result = wloop.run("ask", pull.url, code=0)

    assert '"extreme" is not one of' in result.err
    assert "There is no brief: making it failed." in wloop.seen()["prompt"]
    assert "no turn waits" in wloop.run("turn", "continue").line


def test_the_persons_builder_adds_fields_that_are_dimensions(wloop, pull):
    schema = {"properties": {"layer": {"type": "string", "enum": ["ui", "db"]}}}
    wloop.write("profile/intents/digest/fields.json", json.dumps(schema))
    wloop.write("profile/digest.md", "Sum it up.")
    wloop.write(
        "profile/intents/digest/intent.toml",
        'label = "D"\nsummary = "D"\nbuilds = "brief"\n'
        'prompt = "digest.md"\nschema = "fields.json"',
    )
    wloop.write("profile/layer=db/intent=ask.md", "Mind the locks.")
    wloop.agent(AGENT, BRIEF=BRIEF | {"layer": "db"}, SLOW=0)

    assert wloop.json("brief", "refresh", pull.url)["layer"] == "db"
    wloop.run("ask", pull.url, code=0)

    assert "Mind the locks." in wloop.seen()["prompt"]
    assert [turn["intent"] for turn in wloop.json("turn", "list")] == ["ask", "digest"]


def test_a_refusal_waits_for_the_brief_that_it_reads(wloop, pull):
    write_ask(wloop, """refuse = [{ when = 'brief.risk != "low"', why = "{{.brief.goal}} No." }]""")

    assert wloop.run("ask", pull.url, code=1).err.endswith("Fix line 50. No.\n")


def test_no_wait_returns_a_number_that_can_be_followed(wloop, pull):
    accepted = wloop.json("ask", pull.url, "--no-wait", "--topic", "caps", "Be kind")

    turn = wloop.json("intake", accepted["id"])

    assert (accepted["state"], turn["state"], turn["guidance"]) == ("accepted", "done", "Be kind")
    assert "topic=caps" in wloop.seen()["prompt"]
    assert [(it["state"], it["turn"]) for it in wloop.json("intake")] == [("started", turn["id"])]
    assert "is started" in wloop.run("intake", "cancel", "1").line
    assert wloop.json("intake", "follow", "1") == turn


@pytest.mark.parametrize(("action", "turns"), [("without", 2), ("cancel", 1)])
def test_an_intake_can_give_up_on_its_brief(wloop, pull, action, turns):
    wloop.agent(AGENT, BRIEF=BRIEF, SLOW=300)
    process = wloop.start("ask", pull.url)
    until(lambda: briefs_made(wloop) == ["started"])

    wloop.run("intake", action, "1", code=0)

    process.communicate()
    assert process.returncode == 2 - turns
    assert briefs_made(wloop) == ["stopped"]
    assert len(wloop.json("turn", "list")) == turns


def test_a_queued_intake_waits_out_a_pause(wloop, pull):
    wloop.run("pause", code=0)
    wloop.run("ask", pull.url, "--no-wait", "--no-brief", code=0)
    assert "is accepted: wloop is paused" in wloop.run("intake", "1", code=1).err

    wloop.run("resume", code=0)

    assert wloop.json("intake", "1")["state"] == "done"


def test_an_intake_whose_wloop_died_has_failed(wloop, pull):
    wloop.agent(AGENT, BRIEF=BRIEF, SLOW=300)
    process = wloop.start("ask", pull.url)
    until(lambda: briefs_made(wloop) == ["started"])

    process.kill()
    process.communicate()

    assert wloop.json("intake", "show", "1")["state"] == "failed"


@pytest.mark.parametrize("words", [["x"], ["cancel"], ["1", "2"], ["9" * 40], ["list", "1"]])
def test_intake_takes_only_numbers(wloop, words):
    assert wloop.run("intake", *words).code == 2


def test_a_pause_holds_back_a_turn_that_was_waiting_for_its_brief(wloop, pull):
    wloop.agent(AGENT, BRIEF=BRIEF, SLOW=300)
    process = wloop.start("ask", pull.url)
    until(lambda: briefs_made(wloop) == ["started"])

    wloop.run("pause", code=0)
    wloop.run("intake", "without", "1", code=0)

    assert "wloop is paused" in process.communicate()[1]
    assert len(wloop.json("turn", "list")) == 1
