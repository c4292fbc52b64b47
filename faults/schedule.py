"""An automation that is due every few seconds. Each of its slots is a moment."""

import json
import random
import threading
import time
from datetime import datetime

from faults import plan

NAME, CUE, EVERY_SECONDS = "tick", "cue-0", 5
FILE = f"""
summary = "Keep time"
trigger = {{ schedule = "*/{EVERY_SECONDS} * * * * *", tz = "UTC" }}
prompt = "Keep time, on {CUE}."
daily_max = 10000
"""
MOST_SECONDS_INTO_A_SLOT = 0.3
"""In which a dispatcher notices the slot, and a job stores its fire."""
LISTED = ("id", "source", "state", "payload", "turn", "created_at", "ended_at")


class Schedule:
    def __init__(self, team, injector, client, ledger):
        self._team, self._injector, self._client, self._ledger = team, injector, client, ledger
        self._until = None
        self._stopping = threading.Event()
        self.thread = threading.Thread(target=self._run, daemon=True)

    def stop(self):
        """The slots up to now are judged."""
        self._stopping.set()
        self._until = self._until or time.time()

    def is_through(self):
        """Its fires run in order, so one that came later shows that those slots have had theirs."""
        shown = self._client.get(f"/api/automations/{NAME}?limit=20") or {"fires": []}
        return any(
            (it["source"], it["state"]) == ("schedule", "completed")
            and datetime.fromisoformat(it["created_at"]).timestamp() > self._until + 2
            for it in shown["fires"]
        )

    def note_its_fires(self):
        self._ledger.add("schedule", every=EVERY_SECONDS, until=self._until)
        for fire in reversed(json.loads(self._team.ask("automation", "runs", NAME, "--json"))):
            self._ledger.add("listed", **{key: fire[key] for key in LISTED})

    def _run(self):
        while not self._stopping.wait(-time.time() % EVERY_SECONDS):
            time.sleep(random.uniform(0, MOST_SECONDS_INTO_A_SLOT))
            # Until it has fired, wloop may not have seen it, and owes nothing for the past.
            if self._ledger.of("woke"):
                self._injector.reach(plan.SLOT, random.choice(self._team.machines))
