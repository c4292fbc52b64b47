"""The process that forking.py has forked. Orders come over its stdin, which is a socket."""

import gc
import importlib
import json
import os
import runpy
import socket
import sys
import tempfile
import threading
import time

LATER = (
    "tests.support.warming",
    "alembic.command",
    "alembic.config",
    "anyio._backends._asyncio",
    "uvicorn.protocols.http.auto",
    "uvicorn.protocols.websockets.auto",
    "wloop.server.daemon",
    "wloop.server.queues.solo",
)


def wait_for_order(line):
    """Returns only in a fork, which is to carry it out."""
    while True:
        try:
            line.send(b"ready")
            order, streams, *_ = socket.recv_fds(line, 1 << 20, 3)
        except ConnectionError:
            order = b""
        if not order:
            os._exit(0)
        heard, tell = os.pipe()
        if not (between := os.fork()):
            if child := os.fork():
                os.write(tell, b"%d" % child)
                os._exit(0)
            os.close(heard)
            os.close(tell)
            return json.loads(order), streams
        os.waitpid(between, 0)
        line.send(os.read(heard, 16))
        for file in (heard, tell, *streams):
            os.close(file)


def move_in(cwd, env, streams):
    for number, file in enumerate(streams):
        os.dup2(file, number)
        os.close(file)
    for name, number in (("stdin", 0), ("stdout", 1), ("stderr", 2)):
        like = getattr(sys, name)
        mode, buffering = "w" if number else "r", 1 if name == "stderr" else -1
        stream = os.fdopen(number, mode, buffering, like.encoding, like.errors, "\n", False)
        setattr(sys, name, stream)
        setattr(sys, f"__{name}__", stream)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    time.tzset()
    tempfile.tempdir = None
    sys.path[:1] = [cwd, *filter(None, env.get("PYTHONPATH", "").split(os.pathsep))]


def run(first, *rest):
    if first == "-m":
        sys.argv = [*rest]
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv = [first, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    else:
        sys.argv = [first, *rest]
        runpy.run_path(first, run_name="__main__")


if __name__ == "__main__":
    gc.disable()
    for name in LATER:
        importlib.import_module(name)
    gc.freeze()
    gc.enable()
    assert threading.active_count() == 1, "a fork would lack the other threads"
    with socket.socket(fileno=os.dup(0)) as line:
        (argv, cwd, env), streams = wait_for_order(line)
    move_in(cwd, env, streams)
    run(*argv)
