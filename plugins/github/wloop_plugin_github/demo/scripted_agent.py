"""A script that plays the agent in the demo. No model is involved, and its words are fixed.

It runs as any `command` agent does, and does reproduce the sample's bug before it reports it.
"""

import json
import subprocess
import sys
from pathlib import Path

PROBE = """
from shop.export import export
sent = []
print(export(list(range(250)), sent.extend), len(sent))
"""


def run(*argv: str, stdin: str = "") -> str:
    return subprocess.run(argv, input=stdin, stdout=subprocess.PIPE, text=True, check=True).stdout


def say(text: str) -> None:
    print(f"[scripted] {text}", flush=True)


def at(path: str, quote: str) -> dict[str, object]:
    lines = Path(path).read_text(encoding="utf-8").splitlines()
    number = next(n for n, line in enumerate(lines, start=1) if quote in line)
    return {"path": path, "line": number, "quote": quote}


def main() -> None:
    say(f"Read {len(sys.stdin.buffer.readlines())} lines of instructions.")
    say(f"gh pr diff --name-only: {', '.join(run('gh', 'pr', 'diff', '--name-only').split())}")
    reported, sent = run(sys.executable, "-B", "-c", PROBE).split()
    say(f"Exported 250 orders: export() returned {reported}, and {sent} were sent.")
    lost_batch = {
        **at("shop/export.py", "yield orders["),
        "start_line": at("shop/export.py", "for index in range(")["line"],
        "severity": "blocking",
        "body": "The last, partial batch is never sent, because `//` rounds down. "
        f"With 250 orders, {sent} are sent and `export` still returns {reported}, "
        "so the loss is silent.",
        "suggestion": "    for start in range(0, len(orders), size):\n"
        "        yield orders[start : start + size]",
    }
    weak_test = {
        **at("test_export.py", "range(200)"),
        "severity": "minor",
        "body": "200 is a multiple of the batch size, so this passes whatever happens to a partial "
        "batch. A count such as 250 would cover that.",
    }
    payload = {
        "verdict": "REQUEST_CHANGES",
        "body": "Batching is the right fix for the rate limit, but as written it loses orders. "
        "(Written by wloop's scripted demo agent, not by a model.)",
        "findings": [lost_batch, weak_test],
    }
    run(
        "wloop",
        "turn",
        "call",
        "draft_propose",
        stdin=json.dumps({"delivery": "review", "payload": payload}),
    )
    say("Proposed a review with two findings.")
    record = {"state": "done", "summary": "The last partial batch of orders is never sent."}
    run("wloop", "turn", "end", "--file", "-", stdin=json.dumps(record))


if __name__ == "__main__":
    main()
