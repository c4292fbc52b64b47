"""The scripted agent. It tells the stage of each step, and waits for its answer.

wloop runs it as `python -I -S agent.py SOCKET`, so it has only the standard library.
"""

import json
import os
import re
import socket
import subprocess
import sys
import time
from pathlib import Path


def tell(entry, **facts):
    print(json.dumps({"entry": entry, **facts}), file=STAGE, flush=True)
    return json.loads(STAGE.readline())


def run(*argv, given=None):
    done = subprocess.run(argv, input=json.dumps(given), stdout=subprocess.PIPE, text=True)
    if done.returncode:
        sys.exit(f"{argv} failed")
    return done.stdout


def propose(unit, kind, payload, text):
    tell("proposing", unit=unit, kind=kind, text=text)
    run("wloop", "turn", "call", "draft_propose", given={"delivery": kind, "payload": payload})
    tell("proposed", unit=unit, kind=kind)


def act(task, unit, thread=""):
    words = f"Said in turn {os.environ['WLOOP_TURN']}"
    if task == "review":
        finding = {"path": "app.py", "line": 1, "body": f"{words}, of line 1"}
        payload = {"verdict": "COMMENT", "body": words, "findings": [finding]}
        propose(unit, "review", payload, ["COMMENT", words, finding["body"]])
    elif task == "address":
        Path("app.py").write_text(words)
        run("git", "commit", "-qam", "Fix it")
        propose(unit, "push", {}, [run("git", "rev-parse", "HEAD")[:10]])
        propose(unit, "reply", {"thread": thread, "body": words}, [words])
    else:
        propose(unit, "message", {"text": words}, [words])


if __name__ == "__main__":
    line = socket.socket(socket.AF_UNIX)
    line.connect(sys.argv[1])
    STAGE = line.makefile("rw")
    cue = re.search(r"cue-\d+", sys.stdin.read())[0]
    part = tell("hello", cue=cue, home=os.environ["HOME"], pid=os.getpid())
    if part == "keep time":
        tell("woke", turn=os.environ["WLOOP_TURN"], time=time.time())
        tell("worked", turn=os.environ["WLOOP_TURN"])
    elif part:
        tell("took", unit=part["unit"])
        act(**part)
    else:
        tell("began", delivery=cue)
        tell("finished", delivery=cue)
    run("wloop", "turn", "end", "--file", "-", given={"state": "done", "summary": "Done."})
    tell("ended", cue=cue)
