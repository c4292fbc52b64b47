"""The ACP driver, against scripted agents that use the protocol's corners or break it."""

import sys
import textwrap
from pathlib import Path

import pytest

from tests.support.pulls import CHANGE

PRELUDE = (Path(__file__).parents[1] / "support/acp_agent.py").read_text()


@pytest.fixture
def agent(wloop):
    def configure(prompt, before="", **table):
        body = textwrap.indent(textwrap.dedent(prompt), "    ")
        path = wloop.root / "acp_agent.py"
        path.write_text(f"{PRELUDE}{textwrap.dedent(before)}\ndef prompt():\n{body}\nserve(prompt)")
        table |= {"driver": "acp", "command": [sys.executable, "-I", "-S", str(path)]}
        wloop.configure({"agent": "a"} | {f"agents.a.{key}": table[key] for key in table})

    return configure


def said(wloop, kind):
    transcript = wloop.json("turn", "show")["transcript"]
    return [entry["text"] for entry in transcript if entry["kind"] == kind]


def test_an_agent_with_only_stdio_gets_the_tools_and_none_of_wloops_files(wloop, agent, pull):
    agent("""
        print("a stray line", flush=True)
        update("a_future_kind")
        send(id=99, result={})
        methods = ("fs/read_text_file", "fs/write_text_file", "terminal/create")
        report(
            codes=[ask(method, path="app.py")["error"]["code"] for method in methods],
            malformed=ask("session/request_permission")["error"]["code"],
            view=tool("gh", args=["pr", "view"]),
            options=SEEN["_meta"]["claudeCode"]["options"],
        )
        end()
    """)

    assert wloop.json("review", pull.url)["state"] == "done"

    seen = wloop.seen()
    assert (seen["codes"], seen["malformed"]) == ([-32601] * 3, -32602)
    assert "Change line 50" in str(seen["view"])
    assert seen["options"]["settingSources"] == []
    stray, blind = said(wloop, "error")
    assert stray == "a stray line"
    assert "tells neither its cost nor its tokens" in blind


@pytest.mark.parametrize("sandbox", [pytest.param(True, marks=pytest.mark.needs("bwrap")), False])
def test_without_bubblewrap_only_reads_and_wloops_tools_are_allowed(wloop, agent, pull, sandbox):
    if not sandbox:
        wloop.only_programs("git", "sh")
    agent("""
        import os
        os.symlink("/etc", "link")
        def may(kind, title, *paths):
            call = {"toolCallId": f"{kind}{title}{paths}", "kind": kind, "title": title}
            call["locations"] = [{"path": path} for path in paths]
            kinds = ("allow_always", "allow_once", "reject_once")
            options = [{"optionId": kind, "kind": kind, "name": kind} for kind in kinds]
            answer = ask("session/request_permission", toolCall=call, options=options)
            return answer["result"]["outcome"]["optionId"]
        report(
            harmless=[may("read", "Read", "app.py"), may("other", "mcp__wloop__gh")],
            others=[
                may("read", "Read", "link/hosts"), may("search", "Grep", ".."), may("read", "Read"),
                may("edit", "Edit", "app.py"), may("execute", "wloop_gh"), may("fetch", "Fetch"),
            ],
        )
        end()
    """)

    wloop.json("review", pull.url)

    seen = wloop.seen()
    assert set(seen["harmless"]) == {"allow_once"}
    assert set(seen["others"]) == {"allow_once" if sandbox else "reject_once"}


@pytest.mark.parametrize(
    ("before", "prompt", "error"),
    [
        ("ON['initialize'] = lambda: {'protocolVersion': 9}", "pass", "speaks version 9 of ACP"),
        ("ON['session/new'] = lambda: 5", "pass", "a does not follow ACP"),
        ("", "say('Half a'); sys.exit(0)", "a exited with status 0"),
        ("", "raise Failed(-32000, 'Log in')", "a is not logged in"),
        ("", "raise Failed(-32603, 'Broken')", "a failed: Broken"),
        ("", "raise Failed(-32603, 'Cut at \\ud83d')", "a failed: Cut at ?"),
        ("", "raise Failed(-32603, 'Quota exceeded \\ud83d')", "a is at its usage limit"),
        ("", "return {'stopReason': 'refusal'}", "a stopped: refusal"),
    ],
)
def test_an_agent_that_misbehaves_fails_its_turn(wloop, agent, pull, before, prompt, error):
    agent(prompt, before)

    wloop.run("review", pull.url, code=1)

    assert error in wloop.json("turn", "show")["error"]
    assert said(wloop, "text") == (["Half a"] if "Half" in prompt else [])


def test_its_model_and_mode_are_chosen_and_its_tokens_priced(wloop, agent, pull):
    before = """
        option = {"id": "m", "name": "M", "type": "select", "category": "model"}
        option |= {"currentValue": "other", "options": []}
        modes = [{"id": name, "name": name} for name in ("agent", "read-only", "agent-full-access")]
        modes = {"currentModeId": "agent", "availableModes": modes}
        ON["session/new"] = lambda: {"sessionId": "s", "configOptions": [option], "modes": modes}
        ON["session/set_mode"] = ON["session/set_config_option"] = dict
    """
    prompt = """
        report(model=SEEN["value"], mode=SEEN["modeId"]); end()
        return {"usage": {"inputTokens": 100_000, "outputTokens": 0, "totalTokens": 100_000}}
    """
    agent(prompt, before, model="gpt-4.1")
    wloop.configure({"sandbox.mode": "off"})

    turn = wloop.json("review", pull.url)

    assert wloop.seen() == {"model": "gpt-4.1", "mode": "agent-full-access"}
    assert (turn["usd"], turn["estimated"]) == (pytest.approx(0.2), True)


@pytest.mark.parametrize(
    "spending",
    ["update('usage_update', used=1, size=9, cost={'amount': n, 'currency': 'USD'})", "pass"],
)
def test_the_cap_stops_it_whether_or_not_it_tells_its_cost(wloop, agent, pull, spending):
    prompt = f"""
        for n in range(100):
            {spending}
            output = "x" * 9000
            update("tool_call", toolCallId=str(n), title="t", status="completed", rawOutput=output)
    """
    agent(prompt, **{"price.input": 10, "price.output": 10})

    turn = wloop.json("review", pull.url, code=1)

    assert "turns.max_usd" in turn["error"]
    assert 5 < turn["usd"] < 7


def test_codex_is_known_by_its_greeting_and_kept_from_a_checkouts_servers(wloop, agent, repo):
    hello = {"protocolVersion": 1, "agentInfo": {"name": "codex-acp", "version": "2"}}
    agent("end()", f"ON['initialize'] = lambda: {hello}")

    assert wloop.json("review", repo.open_pull(CHANGE).url)["state"] == "done"
    turn = wloop.json("review", repo.open_pull({".codex/config.toml": "x"}).url, code=1)

    assert "would run what this checkout's .codex names" in turn["error"]


@pytest.mark.parametrize("load", ["replay", "fail", "unable"])
def test_a_loaded_conversation_is_not_told_again_and_a_lost_one_is_named(wloop, agent, pull, load):
    before = f"""
        CAN["loadSession"] = {load != "unable"}
        def load():
            if {load == "fail"}:
                raise Failed(-32002, "No such session")
            SEEN["usd"] = 0.75
            say("REPLAYED")
            update("tool_call", toolCallId="1", title="REPLAYED", status="completed")
        ON["session/load"] = load
    """
    prompt = """
        cost = {"amount": SEEN.get("usd", 0.25), "currency": "USD"}
        update("usage_update", used=1, size=9, cost=cost)
        end("failed", resume="Try again.")
    """
    agent(prompt, before)
    wloop.json("review", pull.url, code=1)

    turn = wloop.json("turn", "continue", "acme/api#7", code=1)

    assert said(wloop, "text") == said(wloop, "tool") == []
    assert ("conversation is gone" in "".join(said(wloop, "error"))) == (load != "replay")
    assert turn["usd"] == pytest.approx(0.5 if load == "replay" else 0.25, abs=0.01)
