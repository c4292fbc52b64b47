"""Runs wloop, and kills it with SIGKILL at its Nth point: `crash_at.py N ARGUMENTS...`.

There is a point just before and just after each commit and each HTTP request. The product has no
hook for this: the points are put into the libraries under it.
"""

import os
import signal
import sys

import httpx
from sqlalchemy.engine.default import DefaultDialect

from wloop.cli.entry import main

remaining = int(sys.argv.pop(1))


def point(name):
    global remaining
    remaining -= 1
    if remaining == 0:
        print(name, flush=True)
        os.kill(os.getpid(), signal.SIGKILL)


def surround(owner, method, name):
    original = getattr(owner, method)

    def surrounded(self, subject, **options):
        point(f"before {name(subject)}")
        result = original(self, subject, **options)
        point(f"after {name(subject)}")
        return result

    setattr(owner, method, surrounded)


surround(DefaultDialect, "do_commit", lambda _: "commit")
surround(httpx.Client, "send", lambda request: request.method)
main()
