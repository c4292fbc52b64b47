"""The keys that choose who works, with which model and on what, as the agent's driver sees them."""

import hmac
import json
from datetime import datetime

import pytest

from tests.firing.test_fires import Site
from tests.firing.test_listeners import listen, say, texts
from tests.firing.test_triggers import look
from tests.keys.test_gate_keys import ASK, Person
from tests.support.spaces import repository
from wloop.api import Refused
from wloop.services.webhook_signatures import verify
from wloop_plugin_slack.standin import StandIn

DRIVER = """
import json, os
from pathlib import Path
from wloop import hookimpl
from wloop.api import Check, Driver

def run(job):
    told = {"who": f"{job.agent.name}/{job.agent.model}", "reads": job.headless}
    told |= {"prompt": job.prompt, "session": job.session, "place": str(job.workspace)}
    told |= {"cloned": (job.workspace / "kept").exists()}
    with Path(os.environ["WLOOP_HOME"], "told").open("a") as file:
        print(json.dumps(told | {"usd": job.max_usd}), file=file)
    job.remember(began=True)
    if job.prompt.startswith("You are a judge"):
        job.say("text", json.dumps({"ok": "Pass it" in job.prompt, "reason": "So."}))
    elif job.prompt.startswith("A brief of"):
        job.say("text", '{"goal": "Its goal."}')
    elif job.headless:
        output = {"output": {"size": 3}} if "How big" in job.prompt else {}
        job.say("text", json.dumps({"record": {"state": "done", "summary": "Read."} | output}))
    elif "Spoil it" in job.prompt:
        (job.workspace / "kept").write_text("spoilt")

@hookimpl
def wloop_api_version():
    return 1

@hookimpl
def wloop_drivers():
    return [Driver(name="telling", check=lambda it: Check(name=it.name, detail="ok"), run=run)]
"""
JUDGE = """{ judge = { file = "rubric.md" }, agent = "two", model = "j", permissions = "auto" }"""
OUTPUT = """
output.size = { type = "number", description = "How big", values = [3, 40404] }
output.spare = { type = "string", required = false }
"""


@pytest.fixture
def told(wloop, install):
    """What the driver was given since the last call."""
    install("telling", DRIVER)
    wloop.configure({f"agents.{name}.driver": "telling" for name in ("usual", "one", "two")})
    wloop.configure({"agent": "usual", "sandbox.mode": "off"})

    def told():
        lines = (file := wloop.home / "told").read_text().splitlines()
        file.unlink()
        return [json.loads(line) for line in lines]

    return told


@pytest.fixture
def work(wloop, told):
    """Runs the same keys as a loop or as a workflow's step, and returns how each round ended."""
    path = repository(wloop.user / "repo", {"kept": "as it was"})

    def work(kind, keys):
        folder = "profile/workflows/it" if kind == "step" else "loop"
        for name, text in {"goal": "The goal", "do": "Spoil it", "rubric": "Fail it"}.items():
            wloop.write(f"{folder}/{name}.md", text)
        wloop.write(f"{folder}/bar.md", "Pass it")
        if kind == "loop":
            file = wloop.write("loop/loop.toml", f'repo = "{path}"\n{keys}')
            return wloop.json("loop", "run", "--config", file, code=None)
        text = f'summary = "It"\nrepo = "{path}"\n[[step]]\n{keys}'
        wloop.write(f"{folder}/workflow.toml", text)
        run = wloop.json("workflow", "run", "it", code=None)
        return {"state": run["steps"][0]["end"]}

    work.path = path
    return work


def details(wloop):
    return [it for (it,) in wloop.sql("SELECT detail FROM wloop_rounds ORDER BY started_at")]


@pytest.mark.parametrize("kind", ["loop", "step"])
def test_who_works_and_who_judges(work, told, kind):
    keys = 'goal = { file = "goal.md" }\nagent = "one"\nmodel = "w"\nmax_rounds = 2\nmax_usd = 2'
    ended = work(kind, f'{keys}\ncontext = "continue"\nchecks = [{JUDGE}]')

    first, judge, second, _ = told()
    assert ended["state"] == "exhausted"
    assert (first["who"], first["usd"], "The goal" in first["prompt"]) == ("one/w", 2, True)
    assert (judge["who"], judge["reads"], "Fail it" in judge["prompt"]) == ("two/j", False, True)
    assert (first["session"], first["cloned"]) == (second["session"], True)


@pytest.mark.parametrize("kind", ["loop", "step"])
def test_what_a_round_may_not_touch_and_when_it_has_stalled(wloop, work, told, kind):
    key = "execute" if kind == "loop" else "instruction"
    keys = f'goal = "G"\n{key} = {{ file = "do.md" }}\nprotect = ["kept"]\nstall = 1'

    ended = work(kind, keys + '\nchecks = [{ command = "true" }]')

    assert (ended["state"], len(told())) == ("stalled", 2)
    assert "kept" in details(wloop)[0]


@pytest.mark.parametrize("kind", ["loop", "step"])
def test_how_long_checks_may_take(wloop, work, kind):
    checks = '[{ command = "sleep 1.2", timeout = "1m" }, { command = "sleep 5" }]'

    work(kind, f'goal = "G"\nmax_rounds = 1\ntimeout = "1s"\nchecks = {checks}')

    (detail,) = details(wloop)
    assert ("sleep 1.2" in detail, "sleep 5" in detail) == (False, True)


@pytest.mark.parametrize("kind", ["loop", "step"])
def test_what_a_reader_has_to_hand_in(work, told, kind):
    reads = "execute.permissions" if kind == "loop" else "permissions"
    extra = '\ncheck = ["true"]' * (kind == "loop")

    ended = work(kind, f'goal = "G"\nmax_rounds = 1\n{reads} = "read"{extra}{OUTPUT}')

    (call,) = told()
    assert (ended["state"], call["reads"], "40404" in call["prompt"]) == ("done", True, True)


def test_a_loops_phases_have_their_own_prompts_and_agents(work, told):
    execute = '{ prompt = { file = "do.md" }, agent = "one", model = "w" }'
    verify = '{ prompt = { file = "bar.md" }, agent = "two", model = "j", permissions = "auto" }'
    keys = f'goal = "G"\nmax_rounds = 1\nexecute = {execute}\nverify = {verify}'

    assert work("loop", keys)["state"] == "done"

    worker, judge = told()
    assert (worker["who"], "Spoil it" in worker["prompt"]) == ("one/w", True)
    assert (judge["who"], judge["reads"]) == ("two/j", False)


def test_a_loop_works_in_place_or_in_a_session(wloop, work, told):
    keys = 'goal = "G"\nmax_rounds = 1\n'
    assert work("loop", keys + 'in_place = true\nverify = { file = "bar.md" }')["state"] == "done"
    assert told()[0]["place"] == str(work.path)

    assert work("loop", keys + 'check = ["false"]')["state"] == "exhausted"
    (first,) = told()
    file = work.path / "again.toml"
    file.write_text(f'{keys}check = ["true"]\nsession = "{first["session"]}"')
    wloop.run("loop", "run", "--config", file, code=0)
    assert told()[0]["session"] == first["session"]


def test_who_writes_a_brief_and_of_how_much(wloop, told):
    def brief(**settings):
        wloop.configure(settings)
        wloop.run("brief", "refresh", task, code=0)
        (call,) = told()
        return call

    task = wloop.json("task", "new", "--title", "Mend it", "--notes", "x" * 999 + " at last")["id"]
    assert "at last" in (usual := brief(**{"headless.model": "cheap"}))["prompt"]
    assert usual["who"] == "usual/cheap"

    own = brief(**{"brief.agent": "two", "brief.model": "b", "brief.max_input_bytes": 1000})

    assert (own["who"], "at last" in own["prompt"]) == ("two/b", False)


def test_an_agent_has_its_own_variables(wloop):
    me = Person(wloop)
    wloop.agent("import os; report(tone=os.environ.get('TONE'))")
    wloop.configure({"sandbox.mode": "off", "agents.script.env": {"TONE": "dry"}})

    wloop.run("ask", me.task())

    assert wloop.seen() == {"tone": "dry"}


def test_where_a_units_turns_are_placed(wloop, work):
    me = Person(wloop)
    wloop.agent("import os; report(place=os.getcwd(), files=os.listdir())")
    wloop.configure({"placement": [{"match": "task:*", "repo": str(work.path), "shared": True}]})

    seen = [(wloop.run("ask", me.task()), wloop.seen())[1] for _ in range(2)]

    assert "kept" in seen[0]["files"]
    assert seen[0]["place"] == seen[1]["place"]


def test_a_workspace_trigger_keeps_to_its_repository(wloop, work):
    site, other = Site(wloop), repository(wloop.user / "other", {"a": ""})
    site.write(f'repo = "{work.path}"')
    for name, repo in {"here": work.path, "there": other}.items():
        text = f'trigger = {{ workspace = "turn.settled", repo = "{repo}" }}\nprompt = "Go."'
        wloop.write(f"profile/automations/{name}.toml", text)
    look(site)
    site.fire(), site.work()

    assert [it.automation for it in look(site)] == ["job", "here"]


def test_an_automations_table_delays_what_posts_nothing(wloop):
    site = Site(wloop)
    with StandIn() as slack:
        me, dana = map(slack.add_user, ["pat", "dana"])
        wloop.configure({"plugins.slack.api_url": slack.api_url})
        wloop.env["SLACK_TOKEN"] = me.token
        listen(wloop, 'gates.approval = { mode = "delay", window = "366d" }')
        look(site)
        channel = slack.add_channel("help", me, dana)
        wloop.run("sync", "slack", code=0)
        said = channel.say(dana, f"<@{me.id}> look")
        wloop.agent("print(propose({'message': TS, 'emoji': 'eyes'}, 'reaction'))", TS=said.ts)
        wloop.run("sync", "slack", code=0)
        look(site)
        (fire,) = site.work()

    drafts = wloop.json("outbox", "list")
    due = [datetime.fromisoformat(it["due_at"]) - site.clock.now() for it in drafts]
    assert [it.days for it in due] == [365], fire.detail


def test_a_projects_and_a_personas_agent_and_the_files_of_prompts(wloop, told, work):
    site = Site(wloop)
    wloop.configure({"agent": "usual", "agents.one.model": "m"})
    wloop.configure({"projects": [{"match": str(work.path), "agent": "one"}]})
    wloop.write("profile/automations/job.md", "From the job's file.")
    wloop.write("profile/personas/clerk.md", "From the clerk's file.")
    wloop.write("profile/personas/clerk.toml", 'prompt = { file = "clerk.md" }\nagent = "two"')
    site.write('persona = "clerk"', prompt='prompt = { file = "job.md" }')
    site.write(f'repo = "{work.path}"', "project")
    site.fire(), site.fire(name="project")

    assert site.states() == ["completed"] * 2

    project, clerk = sorted(told(), key=lambda it: it["who"])
    assert (clerk["who"], project["who"]) == ("two/", "one/m")
    assert "From the job's file." in clerk["prompt"]
    assert "From the clerk's file." in clerk["prompt"]


def test_which_messages_a_listener_takes_and_whose(wloop):
    site = Site(wloop)
    rules = '{ ids = "U1", ignore = true }, { ids = "U2", require_approval = true }, { ids = "U3" }'
    listen(wloop, f'summary = "The desk."\nsenders.rule = [{rules}]')
    other = 'trigger = { listen = "slack", event = "reaction" }\nprompt = "Go."'
    wloop.write("profile/automations/other.toml", other)
    look(site)
    for number in (1, 2, 3):
        say(site, (f"U{number}", f"From {number}"), unit=f"slack:T1/C1/{number}.0")

    fires = look(site)

    assert [(*texts(it), it.state) for it in fires] == [("From 2", "held"), ("From 3", "queued")]
    assert "The desk." in wloop.run("automation", "show", "desk", code=0).out


def test_the_defaults_of_manifests(wloop):
    me = Person(wloop)
    manifest = wloop.home / "profile/intents/ask/intent.toml"
    refuses = 'refuse = [{ when = \'task.state == "next"\', why = "{{if false}}x{{end}}" }]'
    manifest.write_text(ASK.replace('provider = ["task", "github"]', refuses))
    defaults = 'templates = "jinja"\nprovider = "task"\nsession_name = "Chat {{ 6 * 7 }}"'
    wloop.write("profile/defaults.toml", f'{defaults}\nrefusal = "Never."')
    wloop.configure({"sandbox.mode": "off"})
    task = me.task()

    assert wloop.json("ask", task)["session_name"] == "Chat 42"

    wloop.run("task", "next", task, code=0)
    assert "Never." in wloop.run("ask", task, code=1).err


def test_a_built_in_action_is_worded(wloop):
    me = Person(wloop)
    wloop.write(
        "profile/actions.toml",
        """
        templates = "jinja"
        resume = { label = "Go", summary = "Go on.", why = "No {{ 6 * 7 }}." }
        [pause]
        label = "Halt"
        summary = "Halt it."
        note = "A note."
        warning = "A warning."
        confirm = "Sure?"
        input = { label = "Cause", help = "For the log." }
        """,
    )

    found = {it["id"]: it for it in wloop.json("why", me.task())}

    said = [found["pause"][key] for key in ("label", "summary", "note", "warning", "confirm")]
    assert said == ["Halt", "Halt it.", "A note.", "A warning.", "Sure?"]
    assert [(it["label"], it["help"]) for it in found["pause"]["inputs"]] == [
        ("Cause", "For the log.")
    ]
    assert found["resume"]["reason"] == "No 42."


def test_a_kind_of_record_has_its_schema(wloop):
    me = Person(wloop)
    me.define('requires = "decision"\nmissing = "missing-record"')
    wloop.write("profile/records.toml", 'records.decision.schema = "odd.json"')
    wloop.write("profile/records/odd.json", '{"required": ["oddity"]}')

    turn = me.turn(me.task(), {"state": "done", "summary": "Done.", "gives": {"oddity": 1}})

    assert wloop.json("turn", "show", turn)["state"] == "done"


def test_a_listener_keeps_to_its_channel(wloop):
    site = Site(wloop)
    listen(wloop, trigger='listen = "slack", channel = "C1"')
    look(site)
    with wloop.engine(site.clock) as engine, engine.store.write():
        for channel in ("C1", "C2"):
            said = {"sender": "U1", "text": f"In {channel}", "channel": channel}
            engine.store.log("slack.message", "U1", f"slack:T1/{channel}/1.0", "slack", **said)

    assert texts(*look(site)) == ["In C1"]


def test_a_webhook_takes_only_calls_with_its_signature(wloop):
    trigger = 'trigger = { webhook = true, signature = "sentry", secret_env = "KEY" }'
    wloop.write("profile/automations/job.toml", f'{trigger}\nprompt = "Go."')
    wloop.env["KEY"] = "secret"
    signed = {"sentry-hook-signature": hmac.digest(b"secret", b"{}", "sha256").hex()}

    with wloop.engine() as engine:
        hook, now = engine.firing.automation("job").trigger, engine.store.clock.now()
        verify(hook, signed, b"{}", now)
        with pytest.raises(Refused, match="signature"):
            verify(hook, signed, b"{ }", now)


def test_a_held_fire_expires(wloop):
    site = Site(wloop)
    site.write('require_approval = true\nhold_expires = "1h"')
    site.fire()

    assert site.states(minutes=59) + site.states(minutes=2) == ["held", "skipped"]
