"""A person at the API, who writes down each decision before they send it. They never force."""

import random
import re
import threading
import time
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import quote

from faults import schedule
from faults.team import HOOKS

HANDS = 30
FATES = ["approve"] * 6 + ["edit"] * 2 + ["discard", "leave"]
LOOK_SECONDS = 1.5
"""Between two looks at the outbox."""


class Person:
    def __init__(self, seed, client, ledger, pace):
        self._seed, self._client, self._ledger = seed, client, ledger
        self._pace = pace
        self._hands = ThreadPoolExecutor(HANDS)
        self._in_hand, self._next_at, self._seen_at = {}, defaultdict(float), {}
        self._left, self._replayed, self._served = set(), set(), set()
        self._finishing = False
        self._stopping = threading.Event()
        self.idle_since = None
        """Since when nothing that wloop shows is theirs to do, or wloop's."""
        self.thread = threading.Thread(target=self._run, daemon=True)

    def finish(self):
        """No more work comes, so from now on they look at everything each time."""
        self._finishing, self.idle_since = True, None

    def stop(self):
        self._stopping.set()
        self._hands.shutdown(wait=False, cancel_futures=True)

    def note_what_waits(self):
        for line in self._client.get("/api/outbox"):
            if line["kind"] == "draft":
                shown = self._client.get(f"/api/drafts/{line['id']}")
                for draft in _open(shown):
                    state = "needs force" if _needs_force(shown) else draft["state"]
                    self._ledger.add("waiting", **_named(shown, draft), state=state)

    def _run(self):
        looks, firing = 0, True
        while not self._stopping.wait(LOOK_SECONDS):
            finishing = self._finishing
            if (looks := looks + 1) % 4 == 0 or finishing:
                firing = any([*map(self._see_to_fires, HOOKS), self._see_to_schedule()])
            awaited = not finishing or self._awaits_a_workflow()
            busy = self._see_to_outbox() or firing or awaited
            self.idle_since = None if busy else self.idle_since or time.monotonic()

    def _see_to_fires(self, name):
        if (shown := self._client.get(f"/api/automations/{name}?limit=200")) is None:
            return True
        busy = any(it["state"] in ("queued", "running") for it in shown["fires"])
        for fire in shown["fires"]:
            if fire["state"] in ("interrupted", "error") and fire["id"] not in self._replayed:
                cue, busy = re.search(r"cue-\d+", fire["payload"])[0], True
                self._ledger.add("again", delivery=cue, fire=fire["id"], why=fire["detail"])
                status, body = self._client.post(f"/api/fires/{fire['id']}/again")
                if status == 200 or body.get("code") == "repeated":
                    self._replayed.add(fire["id"])
        return busy

    def _see_to_schedule(self):
        """Only its replays keep them waiting, since its own fires never stop."""
        if (shown := self._client.get(f"/api/automations/{schedule.NAME}?limit=100")) is None:
            return True
        busy = False
        for fire in shown["fires"]:
            busy |= fire["source"] == "manual" and fire["state"] in ("queued", "running")
            if fire["state"] in ("interrupted", "error") and fire["id"] not in self._replayed:
                status, body = self._client.post(f"/api/fires/{fire['id']}/again")
                busy = True
                if status == 200 or body.get("code") == "repeated":
                    replay = re.findall(r"\b[0-9a-f]{12}\b", str(body))[-1]
                    self._ledger.add("replayed", fire=fire["id"], by=replay, why=fire["detail"])
                    self._replayed.add(fire["id"])
        return busy

    def _awaits_a_workflow(self):
        """Whether a unit that it matches has yet to show a turn that has ended."""
        awaited = {it["unit"] for it in self._ledger.of("matching")}
        for unit in awaited - self._served:
            for turn in self._client.get(f"/api/turns?unit=github:{quote(unit)}") or []:
                if turn["ended_at"]:
                    self._ledger.add("shown", unit=unit, state=turn["state"])
                    self._served.add(unit)
        return awaited != self._served

    def _see_to_outbox(self):
        if (lines := self._client.get("/api/outbox")) is None:
            return True
        for done in [key for key, hand in self._in_hand.items() if hand.done()]:
            self._in_hand.pop(done).result()
        now = time.monotonic()
        drafts = [it for it in lines if it["kind"] == "draft"]
        open_ = [it["id"] for it in drafts if (it["id"], it["state"]) not in self._left]
        for key in open_:
            noticed = self._seen_at.setdefault(key, now) < now
            ready = noticed and key not in self._in_hand and self._next_at[key] <= now
            if ready and not self._stopping.is_set():
                self._in_hand[key] = self._hands.submit(self._decide, key)
        return bool(open_ or self._in_hand)

    def _decide(self, key):
        if (shown := self._client.get(f"/api/drafts/{key}")) is None:
            return
        unit = _unit(shown)
        fate = random.Random(f"{self._seed} {unit}").choice(FATES)
        ruled = any(it["unit"] == unit for it in self._ledger.of("rule"))
        if shown["state"] in ("queued", "sending", "unknown", "failed"):
            self._note("acknowledged", shown)
        if _needs_force(shown):
            self._note("asked to force", shown)
            self._next_at[key] = time.monotonic() + 3
        elif shown["state"] in ("unknown", "failed"):
            self._retry(key)
        elif shown["state"] != "held":
            self._next_at[key] = time.monotonic() + 3
        elif ruled and time.monotonic() < self._seen_at[key] + self._pace.patience:
            self._next_at[key] = time.monotonic() + 4
        elif ruled or fate == "approve":
            self._approve(key, shown)
        elif fate == "edit":
            self._edit(key, shown)
        elif fate == "leave":
            self._left.add((key, "held"))
        else:
            self._note("discarding", shown)
            self._client.post(f"/api/drafts/{key}/discard")

    def _approve(self, key, shown):
        self._note("approving", shown)
        body = {"digest": shown["digest"], "stale": bool(shown["drift"])}
        status, answer = self._client.post(f"/api/drafts/{key}/approve", body)
        if status == 200 or answer.get("code") in ("unknown", "not_sent"):
            self._note("acknowledged", shown)
        elif answer.get("code") == "turn_running":
            self._next_at[key] = time.monotonic() + 2

    def _edit(self, key, shown):
        draft = _open(shown)[-1]
        parts = [it for it in draft["parts"] if it["editable"] and not it["choices"]]
        if not parts or parts[-1]["text"].endswith("edited"):
            self._approve(key, shown)
            return
        body = {"digest": shown["digest"]}
        edits = {"edits": {parts[-1]["name"]: f"{parts[-1]['text']}, edited"}}
        if self._client.post(f"/api/drafts/{draft['id']}/edit", body | edits)[0] == 200:
            # A tab that still shows the old text. It approves nothing that may go out.
            self._client.post(f"/api/drafts/{key}/approve", body)

    def _retry(self, key):
        """At once, so that it is wloop that has to wait for the earlier attempt."""
        self._client.post(f"/api/drafts/{key}/retry")
        self._next_at[key] = time.monotonic() + 1

    def _note(self, entry, shown):
        for draft in _open(shown):
            self._ledger.add(entry, **_named(shown, draft), text=_text(draft))


def _needs_force(shown):
    return any("--force sends it again" in it["note"] for it in shown["drafts"])


def _open(shown):
    return [it for it in shown["drafts"] if it["state"] != "sent"]


def _unit(shown):
    return shown["key"].partition("/")[2] if shown["unit"].startswith("slack:") else shown["key"]


def _named(shown, draft):
    return {"unit": _unit(shown), "kind": draft["delivery"]}


def _text(draft):
    """What they read, less what only sets the scene. Of a push, that is its commit."""
    if draft["delivery"] == "push":
        return [draft["parts"][0]["text"].split()[-1]]
    return [it["text"] for it in draft["parts"] if it["name"] != "thread"]
