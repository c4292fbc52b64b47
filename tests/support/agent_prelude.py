"""The start of every scripted agent in the tests."""

import json
import subprocess
import sys

PROMPT = sys.stdin.read()


def sh(command, stdin=""):
    done = subprocess.run(
        command, shell=isinstance(command, str), input=stdin, text=True, capture_output=True
    )
    return {"code": done.returncode, "out": done.stdout, "err": done.stderr}


def call(tool, arguments):
    """The tool's answer, or `{"refused": why}`."""
    done = sh(["wloop", "turn", "call", tool], json.dumps(arguments))
    return {"refused": done["err"]} if done["code"] else json.loads(done["out"])


def propose(payload, delivery="review", **more):
    return call("draft_propose", {"delivery": delivery, "payload": payload, **more})


def end(state="done", summary="Looked at it.", **more):
    record = {"state": state, "summary": summary, **more}
    return sh("wloop turn end --turn $WLOOP_TURN --file -", json.dumps(record))


def report(**values):
    for name, value in values.items():
        print("REPORT", json.dumps({name: value}), flush=True)
