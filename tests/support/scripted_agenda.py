"""Runs wloop with timer rows in place of workflows: `scripted_agenda.py ARGUMENTS...`.

The timer `agent NAME` or `chore NAME` is a job. It logs `began`, removes its row, and logs `ended`
once there is no timer `hold NAME`. The job `raises` does that, and `idles` leaves its row.
"""

import time

from wloop.cli.entry import main
from wloop.jobs.due import Due
from wloop.services import unattended
from wloop.store.timers import Timers


def log(engine, kind, subject):
    with engine.store.write():
        engine.store.log(kind, subject, None, "test")


def due(engine):
    timers = Timers(engine.store).all()
    if "fatal" in timers:
        raise SystemExit
    if "broken" in timers:
        raise LookupError("no agenda")
    return [
        Due(*name.split(), timer.due_at, agent=name.startswith("agent"))
        for name, timer in timers.items()
        if name.startswith(("agent ", "chore "))
    ]


def perform(engine, kind, subject):
    timers = Timers(engine.store)
    if subject == "raises":
        raise OSError("no \x1b[2J luck")
    if subject == "idles":
        timers.set("idled", None, [*getattr(timers.get("idled"), "value", ()), time.time()])
    elif timers.get(f"{kind} {subject}"):
        with engine.store.write():
            timers.remove(f"{kind} {subject}")
            log(engine, "began", subject)
        while timers.get(f"hold {subject}"):
            time.sleep(0.05)
        log(engine, "ended", subject)


unattended.due, unattended.perform = due, perform
unattended.wake = lambda engine, now: log(engine, "woke", "")
main()
