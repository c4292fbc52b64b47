"""Pull requests, Slack threads and webhook calls, as fast as the agents get through them."""

import itertools
import random
import threading
import time

from faults.team import HOOKS, RULED_CHANNEL, RULED_REPO, WATCHED_AUTHOR

MIX = ["message"] * 4 + ["review"] * 3 + ["address"] + ["fire"] * 2


class Traffic:
    def __init__(self, seed, github, slack, me, stage, ledger):
        self._seed, self._stage, self._ledger = seed, stage, ledger
        self._repos = {
            name: github.add_repo(name, {"app.py": "old\n"}) for name in (RULED_REPO, "acme/api")
        }
        self._asker, self._me = slack.add_user("asker"), me
        self._channels = [slack.add_channel(name, me, self._asker) for name in ("ruled", "eng")]
        assert self._channels[0].id == RULED_CHANNEL
        self._numbers = itertools.count(1)
        # Even the shortest campaign has these two, and the first waits for a sync.
        self._mix = ["unasked", "fire", *random.Random(seed).sample(MIX, len(MIX))]
        self._stopping = threading.Event()
        self._threads = []

    def start(self, client, hook_tokens, at_once):
        self._client, self._hook_tokens = client, hook_tokens
        self._threads = [threading.Thread(target=self._run, daemon=True) for _ in range(at_once)]
        for thread in self._threads:
            thread.start()

    def stop(self):
        self._stopping.set()
        for thread in self._threads:
            thread.join(60)

    def _run(self):
        while not self._stopping.is_set():
            number = next(self._numbers)
            cue, task = f"cue-{number}", self._mix[(number - 1) % len(self._mix)]
            dice = random.Random(f"{self._seed} {cue}")
            if self._fire(cue, dice) if task == "fire" else self._ask(cue, task, dice):
                # A turn that has not come by then is no reason to hold back the next.
                deadline = time.monotonic() + self._stage.team.pace.patience
                while cue not in self._stage.left and time.monotonic() < deadline:
                    time.sleep(0.1)

    def _fire(self, cue, dice):
        """As a sender does, it calls until it gets a 200, and sometimes once more."""
        name = dice.choice(HOOKS)
        headers = {"authorization": f"Bearer {self._hook_tokens[name]}", "idempotency-key": cue}
        for _ in range(dice.choice([1, 2])):
            self._insist(f"/automations/{name}/fire", {"cue": cue}, headers=headers)
            self._ledger.add("accepted", delivery=cue)
        return True

    def _ask(self, cue, task, dice):
        ruled = dice.random() < 0.4
        row, part = self._thread(ruled) if task == "message" else self._pull(cue, task, ruled)
        self._stage.parts[cue] = {"task": "review" if task == "unasked" else task, **part}
        if ruled:
            self._ledger.add("rule", unit=part["unit"])
        asked = {"row": row, "confirmed": True}
        self._insist("/api/actions", asked | {"action": "track"}, enough=(200, 409))
        if task == "unasked":
            self._ledger.add("matching", unit=part["unit"])
            return False
        action = {"action": "reply" if task == "message" else task, "inputs": {"guidance": cue}}
        # Only once, since a call that got no answer may have started the unit's one turn.
        return self._client.post("/api/actions", asked | action)[0] == 200

    def _thread(self, ruled):
        channel = self._channels[not ruled]
        root = channel.say(self._asker, "When do we ship?", indexed=False)
        return f"slack:{root.key}", {"unit": f"{channel.id}/{root.ts}"}

    def _pull(self, cue, task, ruled):
        name = RULED_REPO if ruled else "acme/api"
        author = {"address": self._me.name, "unasked": WATCHED_AUTHOR}.get(task, "contributor")
        files = {"app.py": f"{cue}\n"}
        pull = self._repos[name].open_pull(files, author=author, title=cue, branch=cue)
        part = {"unit": f"{name}#{pull.number}"}
        if task == "address":
            comment = {"path": "app.py", "line": 1, "body": "This is off by one."}
            pull.add_review("maintainer", "Nearly there.", "REQUEST_CHANGES", [comment])
            part["thread"] = pull.threads[0].id
        return f"github:{part['unit']}", part

    def _insist(self, path, body, enough=(200,), **options):
        """A provider's rate limit is a 409 too, and then nothing has been done."""
        while True:
            status, answer = self._client.post(path, body, **options)
            if status in enough and answer.get("code") != "rate_limited":
                return
            time.sleep(0.4)
