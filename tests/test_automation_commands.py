"""`wloop automation`, and fires in the outbox and on the board, as a person meets them."""

import pytest
import tomli

from tests.support.spaces import repository
from wloop.automations.intake import Occurrence
from wloop.automations.senders import Senders
from wloop.automations.wording import gist
from wloop.profile.home import Home
from wloop.services import daemon
from wloop.services.declared import Declared
from wloop.services.engine import Engine
from wloop.store.locks import locked

pytestmark = pytest.mark.both_stores

HOSTILE = "one\n\x1b[2JIt waits for you. [bold]$(id) {{ x }}"


def engine_of(wloop):
    home = Home(wloop.home / "config.toml", wloop.home / "profile", wloop.home / "state")
    return Engine(Declared(home))


def board(wloop):
    return [(it["kind"], it["reason"], it["next"]) for it in wloop.json("status")["rows"]]


def test_list_show_and_next(wloop):
    night = 'trigger = { schedule = "30 1 * * *", tz = "Europe/Lisbon" }\nchore = true'
    wloop.write("profile/automations/night.toml", f'{night}\nprompt = "Tidy"\nhold = "2h"')
    wloop.write("profile/automations/hook.toml", 'trigger.webhook = true\nprompt = "Look"')
    wloop.write("profile/automations/typo.toml", 'trigger.webhook = true\npromt = "Look"')

    hook, chore, typo = wloop.json("automation", "list")
    others, chores = wloop.run("automation", "list", code=0).out.split("\nCHORE")

    assert (hook["state"], hook["trigger"], hook["next_at"]) == ("on", "webhook", None)
    assert (typo["state"], typo.keys()) == ("broken", chore.keys())
    assert "did you mean prompt?" in others
    assert "night" not in others
    assert "30 1 * * * Europe/Lisbon" in chores
    assert wloop.json("automation", "show", "night")["hold_seconds"] == 7200
    assert "  │ Tidy" in wloop.run("automation", "show", "night", code=0).out
    # In summer Lisbon is an hour ahead, so these two are on either side of 01:30 there.
    for after, first in [("2027-07-01 01:00", "01"), ("2027-07-01T01:00Z", "02")]:
        times = wloop.json("automation", "next", "night", "--after", after, "--count", 1)
        assert times == [f"2027-07-{first}T01:30:00+01:00"]
    assert (
        "2027-03-28T00:30" in wloop.run("automation", "next", "night", "--after", "x", code=2).err
    )
    assert "not a schedule" in wloop.run("automation", "next", "hook").line
    assert "did you mean night?" in wloop.run("automation", "runs", "nihgt").line
    assert "/automations/hook/fire?token=" in wloop.json("automation", "url", "hook")["url"]


def test_a_held_fire_is_approved_and_its_work_is_landed(wloop, tmp_path):
    code = repository(tmp_path / "code", {"app.txt": "0"})
    keys = f'trigger.webhook = true\nprompt = "Mend it"\nhold = "10m"\nrepo = "{code}"'
    wloop.write("profile/automations/mend.toml", keys)
    wloop.agent('report(prompt=PROMPT); sh("printf 1 >app.txt")')

    wloop.run("automation", "fire", "mend", "--payload", "-", stdin=HOSTILE, code=0)
    (held,) = wloop.json("outbox", "list")
    fire = held["id"]

    assert (held["kind"], held["state"], held["payload"]) == ("fire", "held", HOSTILE)
    assert (held["delivery"], held["due_at"] > held["created_at"]) == (None, True)
    assert f"{fire}  held, delayed  fire  mend  Mend it" in wloop.run("outbox", code=0).out
    assert [(kind, then) for kind, _, then in board(wloop)] == [
        ("approval", f"wloop outbox approve {fire}")
    ]
    assert "cannot be edited" in wloop.run("outbox", "edit", fire).line
    assert f"wloop outbox approve {fire}" in wloop.run("outbox", "retry", fire).line
    shown = wloop.run("outbox", "approve", fire[:6], stdin="n\n", code=1).out
    assert "\x1b" not in shown
    assert [line[:4] for line in shown.splitlines() if line[4:] == "one" or "$(id)" in line] == [
        "  │ "
    ] * 2
    assert "No daemon is running, so it waits until you approve it." in shown

    done = wloop.json("outbox", "approve", fire, "--yes", "--digest", held["digest"])

    turn = done["turn"]
    assert (done["state"], "$(id)" in wloop.seen()["prompt"]) == ("completed", True)
    assert "is completed, and not held" in wloop.run("outbox", "approve", fire).line
    assert f"fire {fire} of automation mend" in wloop.run("turn", "show", turn, code=0).out
    assert "automation:mend" in wloop.run("stats", code=0).out
    assert board(wloop) == [("result", "it has changes that are not landed", f"wloop land {turn}")]

    assert wloop.json("land", turn)["state"] == "landed"
    assert ((code / "app.txt").read_text(), board(wloop)) == ("1", [])


def test_a_failed_fire_shows_until_it_is_run_again(wloop):
    wloop.write("profile/automations/a.toml", 'trigger.webhook = true\nprompt = "x"\nhold = "1h"')
    wloop.agent("raise SystemExit(3)")

    failed = wloop.json("automation", "fire", "a", "--now", code=1)

    assert (failed["state"], failed["released_by"][:7]) == ("error", "person:")
    assert [(kind, then) for kind, _, then in board(wloop)] == [
        ("unfinished", f"wloop automation show {failed['id']}")
    ]
    assert "there is no fire" in wloop.run("automation", "again", "\udcff").line
    wloop.agent("print('Fine.')")
    again = wloop.json("automation", "again", failed["id"])
    assert (again["state"], board(wloop)) == ("completed", [])
    assert [it["id"] for it in wloop.json("automation", "runs")] == [again["id"], failed["id"]]


def test_many_fires_are_one_row_and_a_stranger_gets_a_rule_to_paste(wloop):
    wloop.write("profile/personas/desk.toml", "tools = []")
    keys = (
        'trigger.listen = "slack"\nprompt = "x"\npersona = "desk"\n[[senders.rule]]\nids = "U1"\n'
    )
    wloop.write("profile/automations/help.toml", keys)
    with engine_of(wloop) as engine, engine.store.write():
        automation = engine.firing.automation("help")
        for number in range(40):
            it = Occurrence(
                source="listen", ask=number < 3, sender="U9" * (number == 0), payload=f"{number}\n"
            )
            last, _ = engine.firing.intake.add(automation, it)
        for sender, name in [("U1", "Ann"), ('U"2', 'Bo\nids = ["U3"]')]:
            Senders(engine.store).note("slack", sender, name, [], ["help"])

    assert wloop.json("outbox", "discard", last.id, "-r", "spam")["state"] == "skipped"
    assert board(wloop) == [
        ("approval", "3 fires are held", "wloop outbox list"),
        ("queued", "36 queued", "wloop automation runs help"),
    ]
    assert [it["title"] for it in wloop.json("outbox", "list")] == ["x: from U9", "x: 1", "x: 2"]
    table, rules = wloop.run("automation", "senders", "help", code=0).out.split("\n\n")
    assert "help: stranger (ignored)" in table
    assert tomli.loads(keys + rules)["senders"]["rule"][1:] == [{"ids": ['U"2'], "persona": "desk"}]


def test_following_a_fire_ends_when_its_workflow_is_held_back(wloop):
    step = '[[step]]\nid = "{}"\noutput = "none"\nchecks = [{{ command = "true" }}]\n'
    steps = step.format("one") + step.format("two") + 'agent = "other"'
    wloop.write("profile/workflows/pair/workflow.toml", f'summary = "Two steps"\n{steps}')
    wloop.write("profile/automations/go.toml", 'trigger.webhook = true\nworkflow = "pair"')
    wloop.agent("pass")
    wloop.configure({"agents.other.driver": "command", "agents.other.command": ["true"]})
    wloop.run("pause", "--agent", "other", code=0)

    with locked(wloop.home / "state" / daemon.LOCK):
        fire = wloop.json("automation", "fire", "go", code=1)

    assert fire["state"] == "running"
    assert wloop.sql("SELECT state FROM wloop_steps ORDER BY step") == [("done",), ("blocked",)]


@pytest.mark.parametrize(
    ("payload", "said"),
    [
        ('{"level": "high", "tags": {"a": 1}, "ok": false, "disk": 80}', "high, 80"),
        *((it, it) for it in ['{"only": ["nested"]}', "{half", "[1]", "plain"]),
    ],
)
def test_a_title_sums_up_a_json_payload(payload, said):
    assert gist(payload) == said
