"""Ways to see what the intent `ask` does. Each returns all that wloop said, as one text."""

import json
from functools import cache

from tests.support.pulls import CHANGE
from wloop.turns.job import Silence
from wloop.turns.requests import Request

INSTRUCTIONS = """\
# {{ Headline }}
{% for name in Def.Inputs %}{{ name | lower }}={{ Inputs[name | lower] }}; {% endfor %}
{% for source in Guide.Sources %}From {{ source }}. {% endfor %}
{% if Brief %}Extra: {{ Brief.Extra | list | join(",") }}.{% endif %}

{% include "resume" %}
{% include "brief" %}
{% include "judgment" %}
{% include "history" %}
{% include "record" %}
"""
AGENT = """
if PROMPT.startswith("A brief of"):
    print(json.dumps({"goal": "The goal in brief.", "kind": "fix", "risk": "low"}))
elif "Where you left off" in PROMPT or "topic=done" in PROMPT:
    end()
elif "topic=commit" in PROMPT:
    sh("git -c user.name=A -c user.email=a@b.test commit --allow-empty -m 'It is still there.'")
    end()
elif "topic=look" in PROMPT:
    print(sh("git log -1 --format=%s")["out"])
    end()
elif "topic=ask" in PROMPT:
    end("asked", resume="Half way.", question={"kind": "free", "text": "Why?"})
"""
FILES = {
    "first.md": "The first prompt.",
    "second.md": "The second prompt.",
    "intent=review.md": "Review's rule.",
    "stage=first/intent=review.md": "A first round's rule.",
    "stage=follow-up/intent=review.md": "A later round's rule.",
    "reviewer=dana/intent=address.md": "Dana's rule.",
    "intents/ask/fields.json": '{"properties": {"stratum": {"type": "string"}}}',
    "intents/ask/instructions.md.j2": INSTRUCTIONS,
}
DONE = {"state": "done", "summary": "An earlier finding."}
COMMENT = {"delivery": "comment", "payload": {"body": "Hello."}}


class World:
    def __init__(self, wloop, repo):
        self.wloop, self.repo = wloop, repo
        wloop.agent(AGENT)
        wloop.configure({"sandbox.mode": "off"})
        for name, text in FILES.items():
            wloop.write(f"profile/{name}", text)
        self.provider = "task"

    def say(self, *words):
        result = self.wloop.run(*words)
        return result.out + result.err

    def pull(self):
        self.latest = self.repo.open_pull(CHANGE)
        return self.latest.url

    def unit(self):
        """A new one, so that no case sees another's turns."""
        if self.provider == "github":
            return self.pull()
        return self.say("task", "new", "--title", "A task").strip()

    def own_turn(self, unit, *words):
        return self.wloop.json("instructions", "ask", unit, *words)["id"]

    def call(self, turn, tool, arguments):
        file = self.wloop.write("arguments.json", json.dumps(arguments))
        return self.say("turn", "call", tool, "--turn", turn, "--file", file)

    def turn(self, *which):
        return self.say("turn", "show", *which, "--json")


def says(*words):
    return lambda world: world.say(*words)


def catalog(world):
    return world.say("why", world.unit(), "ask", "--json")


def prompt(*words):
    return lambda world: world.say("instructions", "ask", world.unit(), *words)


@cache
def command(*words):
    """A real turn, and the sessions that it leaves."""

    def probe(world):
        said = world.say("ask", unit := world.unit(), *words)
        sessions = world.wloop.json("session", "list", "--all")
        return said + world.turn(unit) + json.dumps([it for it in sessions if unit in it["unit"]])

    return probe


def sessions_of_two_turns(world):
    unit = world.unit()
    turns = [world.wloop.json("ask", unit, "--topic", "done")["session"] for _ in range(2)]
    return f"{len(set(turns))} in all"


def intakes_of_a_turn(world):
    world.say("ask", unit := world.unit(), "--topic", "done")
    return json.dumps([it for it in world.wloop.json("intake", "list") if unit in it["unit"]])


def work_left_by_a_turn(world):
    """What the next turn finds of a commit that the last one made."""
    world.latest = pull = world.repo.open_pull(CHANGE, author="reviewer")
    world.say("ask", pull.url, "--topic", "commit")
    world.say("ask", pull.url, "--topic", "look")
    return json.dumps(world.wloop.json("turn", "show", pull.url)["transcript"])


def second_request(world):
    world.say("ask", unit := world.unit(), "--topic", "ask")
    return world.say("ask", unit, "--topic", "done")


def resumed(world):
    turn = world.own_turn(world.unit(), "--topic", "caps")
    question = {"kind": "free", "text": "Why?"}
    world.call(turn, "turn_end", DONE | {"state": "asked", "resume": "No.", "question": question})
    if world.provider == "github":
        world.latest.push({"other.py": "new\n"})
    return world.turn(world.wloop.json("turn", "answer", turn, "Because")["id"])


def recording(**record):
    """What becomes of this record, and what the next turn is told."""

    def probe(world):
        turn = world.own_turn(unit := world.unit())
        said = world.call(turn, "turn_end", DONE | record)
        return said + world.turn(turn) + world.say("instructions", "ask", unit, "--topic", "next")

    return probe


def held_after_record(world):
    turn = world.own_turn(task := world.unit())
    world.call(turn, "turn_end", DONE | {"outcome": {"url": world.pull()}})
    return world.say("task", "show", task)


def held_after_post(world):
    turn = world.own_turn(task := world.unit())
    draft = json.loads(world.call(turn, "draft_propose", COMMENT | {"unit": world.pull()}))
    world.call(turn, "turn_end", DONE)
    world.wloop.run("outbox", "approve", draft["id"], "--yes", code=0)
    return world.say("task", "show", task)


def proposing(**more):
    return lambda world: world.call(world.own_turn(world.unit()), "draft_propose", COMMENT | more)


def fate(world, unit="", proposal=COMMENT):
    turn = world.own_turn(unit or world.unit())
    draft = json.loads(world.call(turn, "draft_propose", proposal))["id"]
    world.call(turn, "turn_end", DONE)
    return world.say("outbox", "show", draft, "--json")


def automated(world):
    """The inputs of a turn that a workflow asks for."""
    unit = world.unit()
    with world.wloop.engine() as engine:
        intent = engine.declared.turn_intent("ask")
        found = engine.find.unit_for(intent, unit)
        request = Request(intent=intent, unit=found, origin="workflow:any", inputs={})
        return engine.runner.run(request, Silence()).instructions


def next_nudge(world):
    world.own_turn(unit := world.unit())
    return world.say("why", unit, "nudge")


def briefed(world):
    world.wloop.run("brief", "refresh", world.unit(), code=0)
    return world.turn(world.wloop.json("turn", "list")[0]["id"])


def prompt_after_brief(world):
    world.wloop.run("brief", "refresh", unit := world.unit(), code=0)
    return world.say("instructions", "ask", unit)


def with_briefs_on(world):
    world.wloop.configure({"brief.enabled": True})
    try:
        return command()(world)
    finally:
        world.wloop.configure({"brief.enabled": False})


def fate_of_a_resolve(world):
    """A table's own mode releases only what posts nothing."""
    world.pull()
    comment = {"path": "app.py", "line": 50, "body": "Why?"}
    world.latest.add_review("dana", "One thing.", comments=[comment])
    resolve = {"delivery": "resolve", "payload": {"thread": world.latest.threads[0].id}}
    return fate(world, world.latest.url, resolve)
