"""The start of every scripted agent. It is run as text, with the standard library alone."""

import json
import subprocess
import sys
from typing import Any

PROMPT = sys.stdin.read()


def sh(command: str | list[str], stdin: str = "") -> dict[str, Any]:
    done = subprocess.run(
        command, shell=isinstance(command, str), input=stdin, text=True, capture_output=True
    )
    return {"code": done.returncode, "out": done.stdout, "err": done.stderr}


def call(tool: str, arguments: object) -> Any:
    """The tool's answer, or `{"refused": why}`."""
    done = sh(["wloop", "turn", "call", tool], json.dumps(arguments))
    return {"refused": done["err"]} if done["code"] else json.loads(done["out"])


def propose(payload: object, delivery: str, **more: object) -> Any:
    return call("draft_propose", {"delivery": delivery, "payload": payload, **more})


def end(state: str = "done", summary: str = "Looked at it.", **more: object) -> dict[str, Any]:
    record = {"state": state, "summary": summary, **more}
    return sh("wloop turn end --turn $WLOOP_TURN --file -", json.dumps(record))


def report(**values: object) -> None:
    for name, value in values.items():
        print("REPORT", json.dumps({name: value}), flush=True)
