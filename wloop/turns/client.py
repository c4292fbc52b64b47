"""`wloop`, and the programs that plugins add, as they are inside a turn.

This file is copied onto the turn's PATH. It imports only the standard library, so the sandbox
needs no part of wloop's installation and it starts quickly.
"""

import argparse
import http.client
import json
import os
import sys
from typing import Any, NoReturn
from urllib.parse import quote

MAX_INPUT = 1024 * 1024


def main(program: str, argv: list[str]) -> None:
    if program != "wloop":
        output = _call(program, json.dumps({"args": argv}).encode())["output"]
        sys.stdout.buffer.write(output.encode())
        return
    if argv[:2] not in (["turn", "end"], ["turn", "call"]):
        _fail(
            "refused inside a turn, where only `wloop turn end` and `wloop turn call` work; "
            "a person decides on what you propose with the draft_propose tool"
        )
    parser = argparse.ArgumentParser(prog=f"wloop turn {argv[1]}")
    if argv[1] == "end":
        parser.description = "Inside a turn: say how it ended."
        parser.add_argument("unit", nargs="?", help="optional, since the turn knows its unit")
        parser.add_argument("--file", required=True, help="the record as JSON; - for stdin")
        parser.set_defaults(tool="turn_end")
    else:
        parser.description = "Inside a turn: use an agent tool, with JSON in and out."
        parser.add_argument("tool")
        parser.add_argument("--file", default="-", help="the arguments; stdin by default")
    parser.add_argument("--turn", help="the turn's id, which is in WLOOP_TURN")
    parser.add_argument("--json", action="store_true", help="the output is always JSON")
    options = parser.parse_args(argv[2:])
    if "WLOOP_ENDPOINT" not in os.environ:
        _fail(f"`{parser.prog}` works only inside a turn, where the agent runs it")
    if options.turn not in (None, os.environ.get("WLOOP_TURN")):
        _fail(f"this is turn {os.environ.get('WLOOP_TURN')}, not {options.turn}")
    print(json.dumps(_call(options.tool, _read(options.file))))


def _read(path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb") as file:  # noqa: PTH123 (it takes a descriptor)
            data = file.read(MAX_INPUT + 1)
    except OSError as error:
        _fail(f"cannot read {path}: {error.strerror}")
    if len(data) > MAX_INPUT:
        _fail(f"the input is larger than {MAX_INPUT // 1024} KiB")
    return data


def _call(tool: str, body: bytes) -> Any:
    address = os.environ.get("WLOOP_ENDPOINT", "").removeprefix("http://")
    if not address:
        _fail("WLOOP_ENDPOINT is not set, so this turn's tools cannot be reached")
    headers = {"Authorization": f"Bearer {os.environ.get('WLOOP_TURN_TOKEN', '')}"}
    try:
        connection = http.client.HTTPConnection(address, timeout=300)
        connection.request("POST", f"/call/{quote(tool, safe='')}", body, headers)
        response = connection.getresponse()
        answer = json.load(response)
    except (OSError, ValueError, http.client.HTTPException) as error:
        _fail(f"the wloop that runs this turn does not answer: {error}")
    if response.status != 200:
        _fail(answer["message"])
    return answer


def _fail(message: str) -> NoReturn:
    sys.exit(f"wloop: {message}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
