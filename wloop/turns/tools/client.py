"""`wloop`, and the programs that plugins add, as they are inside a turn.

This file is copied onto the turn's PATH. It imports only the standard library, so the sandbox
needs no part of wloop's installation. An agent waits for it at every call, so it does without
argparse, http.client and socket, each of which takes longer to import than the call takes. So does
json, which a hook does not need.
"""

import _socket
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn

    Send = Callable[[str, str, bytes], Any]
    """Takes the turn that was named, a tool and its arguments. Returns the tool's answer."""

MAX_INPUT = 1024 * 1024
USAGE = {
    "end": """usage: wloop turn end [UNIT] --file PATH [--turn ID] [--json]

Inside a turn: say how it ended. PATH holds the record as JSON; - is stdin.""",
    "call": """usage: wloop turn call TOOL [--file PATH] [--turn ID] [--json]

Inside a turn: use an agent tool, with JSON in on stdin and out on stdout.""",
}


def main(program: str, argv: list[str]) -> None:
    if program != "wloop":
        import json

        output = _call("", program, json.dumps({"args": argv}).encode())["output"]
        sys.stdout.buffer.write(output.encode())
    elif argv[:1] == ["hook"]:
        hook(argv[1:2])
    elif argv[:2] in (["turn", "end"], ["turn", "call"]):
        use_tool(argv[1], argv[2:], _call)
    else:
        fail(
            "refused inside a turn, where only `wloop turn end` and `wloop turn call` work; "
            "a person decides on what you propose with the draft_propose tool"
        )


def hook(event: list[str]) -> None:
    """Whatever goes wrong here, the agent goes on."""
    if event in (["stop"], ["prompt"], ["session-start"]):
        try:
            status, answer = _post(f"/hook/{event[0]}", b"", 10)
        except (OSError, ValueError):
            return
        if status == 200 and answer != b"{}":
            sys.stdout.buffer.write(answer + b"\n")


def use_tool(command: str, argv: list[str], send: "Send") -> None:
    import json

    words, flags = _parse(command, argv)
    if len(words) > 1 or (not words if command == "call" else "--file" not in flags):
        _misused(
            command, "give one TOOL" if command == "call" else "give --file, and one UNIT at most"
        )
    tool = words[0] if command == "call" else "turn_end"
    print(json.dumps(send(flags.get("--turn", ""), tool, _read(flags.get("--file", "-")))))


def _parse(command: str, argv: list[str]) -> tuple[list[str], dict[str, str]]:
    words: list[str] = []
    flags, rest = {}, iter(argv)
    for word in rest:
        name, equals, value = word.partition("=")
        if word in ("-h", "--help"):
            print(USAGE[command])
            sys.exit(0)
        if name in ("--file", "--turn"):
            flags[name] = value if equals else next(rest, "")
        elif word == "--":
            words += rest
        elif not word.startswith("-"):
            words.append(word)
        elif word != "--json":
            _misused(command, f"there is no option {name}")
    return words, flags


def _misused(command: str, message: str) -> "NoReturn":
    print(USAGE[command].partition("\n")[0], f"wloop: {message}", sep="\n", file=sys.stderr)
    sys.exit(2)


def _read(path: str) -> bytes:
    try:
        with open(0 if path == "-" else path, "rb") as file:  # noqa: PTH123 (it takes a descriptor)
            data = file.read(MAX_INPUT + 1)
    except OSError as error:
        fail(f"cannot read {path}: {error.strerror}")
    if len(data) > MAX_INPUT:
        fail(f"the input is larger than {MAX_INPUT // 1024} KiB")
    return data


def _call(turn: str, tool: str, body: bytes) -> "Any":
    import json

    if "WLOOP_ENDPOINT" not in os.environ:
        fail("that works only inside a turn, where the agent runs it")
    if turn not in ("", os.environ.get("WLOOP_TURN")):
        fail(f"this is turn {os.environ.get('WLOOP_TURN')}, not {turn}")
    quoted = "".join(f"%{byte:02X}" for byte in tool.encode(errors="replace"))
    try:
        status, text = _post(f"/call/{quoted}", body, 300)
        answer = json.loads(text)
    except (OSError, ValueError) as error:
        fail(f"the wloop that runs this turn does not answer: {error}")
    if status != 200:
        fail(answer["message"])
    return answer


def _post(path: str, body: bytes, timeout: float) -> tuple[int, bytes]:
    address = os.environ.get("WLOOP_ENDPOINT", "").removeprefix("http://")
    host, _, port = address.partition(":")
    token = "".join(os.environ.get("WLOOP_TURN_TOKEN", "").split())
    head = f"POST {path} HTTP/1.0\r\nHost: {address}\r\nAuthorization: Bearer {token}\r\n"
    connection = _socket.socket()
    try:
        connection.settimeout(timeout)
        connection.connect((host, int(port)))
        connection.sendall(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        reply = b"".join(iter(lambda: connection.recv(65536), b""))
    finally:
        connection.close()
    headers, _, answer = reply.partition(b"\r\n\r\n")
    return int(headers[9:12]), answer


def fail(message: str) -> "NoReturn":
    sys.exit(f"wloop: {message}")


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
