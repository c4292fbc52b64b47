"""Judges a campaign by its ledger: `python faults/checker.py LEDGER`.

It imports nothing of wloop and never opens the store. Each unit gets one turn, so a post is known
by its unit and its kind, and a second one of that kind is a duplicate whatever its text.

| Entry | Written by | Says |
|---|---|---|
| rule | the campaign | a rule releases whatever is proposed on this unit |
| proposing, proposed | an agent | it is about to propose this text; wloop took it |
| approving, discarding | the person | they are about to ask for it |
| acknowledged | the person | wloop answered that it was sent, or showed it as approved |
| post | a stand-in | it has stored this |
| asked to force | the person | wloop says that only `--force` would send it now |
| waiting | the person | the outbox still shows it at the end, in this state |
| accepted | a sender | the webhook answered 200 |
| began, finished | an agent | it worked on this delivery |
| again | the person | they are about to replay a fire that wloop shows as cut short |
| schedule | the campaign | it has a slot every so many seconds, and those until then are judged |
| listed | the campaign | wloop lists this fire of the schedule at the end; oldest first |
| woke, worked | an agent | it began, and finished, this turn of the schedule |
| replayed | the person | they had this fire of the schedule run again, as that one |
| matching | the campaign | a workflow is to start a turn on this unit |
| took | an agent | it began a turn on this unit |
| shown | the person | wloop shows a turn on this unit that has ended, in this state |
"""

import json
import sys
from collections import Counter, defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

WRONGS = (
    *("unapproved posts", "duplicate posts", "lost posts", "posts left waiting for --force"),
    *("lost fires", "doubled fires", "lost slots", "doubled slots", "lost turns", "doubled turns"),
)
CUT_SHORT = ("interrupted", "failed", "unrecorded")
MOST_DELAYED = 2
"""So many fires in a row may be stored only after the next slot has come, as behind a lock."""
FAULTS_TO_A_POST, FAULTS_TO_A_FIRE, FAULTS_TO_A_TURN = 5, 10, 50
"""A run with more faults than this to each has too little traffic to prove anything."""


@dataclass
class Verdict:
    wrong: dict = field(default_factory=lambda: {name: [] for name in WRONGS})
    counts: Counter = field(default_factory=Counter)
    short: list = field(default_factory=list)

    @property
    def passed(self):
        return not (self.short or any(self.wrong.values()))

    def __str__(self):
        lines = [f"{count:6}  {name}" for name, count in self.counts.items()]
        for name, found in self.wrong.items():
            lines += [f"{len(found):6}  {name}", *(f"          {it}" for it in found[:10])]
        return "\n".join([*lines, *self.short, "PASSED" if self.passed else "FAILED"])


def check(entries):
    verdict = Verdict()
    _check_posts(entries, verdict)
    _check_fires(entries, verdict)
    _check_schedule(entries, verdict)
    _check_turns(entries, verdict)
    faults = verdict.counts["faults"] = len(_of(entries, "fault"))
    for name, least in (
        ("faults", sum(it["faults"] for it in _of(entries, "campaign")) or 1),
        ("posts", faults // FAULTS_TO_A_POST or 1),
        ("fires accepted", faults // FAULTS_TO_A_FIRE or 1),
        ("slots", faults // FAULTS_TO_A_FIRE or 1),
        ("units that the workflow matched", 1),
        ("turns of the workflow that an agent began", faults // FAULTS_TO_A_TURN),
    ):
        if verdict.counts[name] < least:
            verdict.short.append(f"too few {name}: at least {least} are needed")
    return verdict


def _check_posts(entries, verdict):
    ruled, allowed, posts = set(), defaultdict(list), Counter()
    for it in entries:
        if it["entry"] == "rule":
            ruled.add(it["unit"])
        elif it["entry"] == "approving" or (it["entry"] == "proposing" and it["unit"] in ruled):
            allowed[_name(it)].append(it["text"])
        elif it["entry"] == "post":
            posts[name := _name(it)] += 1
            if it["text"] not in allowed[name]:
                verdict.wrong["unapproved posts"].append(f"{name}: {it['text']}")
            if posts[name] > 1:
                verdict.wrong["duplicate posts"].append(name)
    proposed, approved, acknowledged, discarded = (
        set(map(_name, _of(entries, entry)))
        for entry in ("proposed", "approving", "acknowledged", "discarding")
    )
    waiting = {_name(it): it["state"] for it in _of(entries, "waiting")}
    unsent = acknowledged - posts.keys()
    undecidable = {name for name in unsent if waiting.get(name) == "needs force"}
    vanished = proposed - posts.keys() - discarded - waiting.keys()
    verdict.wrong["lost posts"] += sorted(unsent - undecidable | vanished)
    verdict.wrong["posts left waiting for --force"] += sorted(undecidable)
    doubted = set(map(_name, _of(entries, "asked to force")))
    verdict.counts.update(
        {
            "drafts proposed": len(proposed),
            "approvals acknowledged": len(acknowledged),
            "posts": posts.total(),
            "posts that a rule released": len(posts.keys() - approved),
            "drafts discarded": len(discarded),
            "drafts left undecided": len(waiting.keys() - acknowledged),
            "drafts that asked for --force for a while": len(doubted - undecidable),
        }
    )


def _check_fires(entries, verdict):
    accepted, began, finished = (
        Counter(it["delivery"] for it in _of(entries, entry))
        for entry in ("accepted", "began", "finished")
    )
    replayed = {it["fire"]: it["delivery"] for it in _of(entries, "again")}
    replays = Counter(replayed.values())
    verdict.wrong["lost fires"] += sorted(accepted.keys() - finished.keys())
    verdict.wrong["doubled fires"] += sorted(it for it in began if began[it] > 1 + replays[it])
    verdict.counts["fires accepted"] = len(accepted)
    verdict.counts["fires cut short, and replayed by the person"] = len(replayed)


def _check_schedule(entries, verdict):
    """Each slot has one fire, and each fire one turn, as the agents themselves told of it."""
    ends = [at for at, it in enumerate(entries) if it["entry"] == "schedule"]
    if not ends:
        return
    every, until = entries[ends[0]]["every"], entries[ends[0]]["until"]
    fires = {it["id"]: it for it in _of(entries, "listed")}
    replays = {it["fire"]: it["by"] for it in _of(entries, "replayed")}
    woken = _of(entries[: ends[0]], "woke")
    woke_at, worked = {it["turn"]: it["time"] for it in woken}, _turns(_of(entries, "worked"))

    def is_served(fire):
        if fire["state"] == "skipped":
            return any(was_queued(it, _time(fire["created_at"])) for it in fires.values())
        replay = fires.get(replays.get(fire["id"]))
        return fire["turn"] in worked or bool(replay and is_served(replay))

    def was_queued(fire, moment):
        left = woke_at.get(fire["turn"]) or _time(fire["ended_at"])
        return fire["state"] != "skipped" and _time(fire["created_at"]) <= moment < left

    own = [it for it in fires.values() if it["source"] == "schedule"]
    claimed, served, kinds = Counter(), set(), Counter()
    for fire, slots in _slots_of(own, every):
        claimed.update(slots)
        served.update(slots if is_served(fire) else ())
        kind = "skipped" if fire["state"] == "skipped" else "late" if fire["payload"] else "prompt"
        kinds[kind] += sum(slot <= until for slot in slots)
    owed = range(min(claimed), int(until) + 1, every) if claimed else ()
    unasked = fires.keys() - {it["id"] for it in own} - set(replays.values())
    unlisted = _turns(woken) - Counter({it["turn"] for it in fires.values()})
    verdict.wrong["lost slots"] += [slot for slot in owed if slot not in served]
    verdict.wrong["doubled slots"] += [
        *(slot for slot, count in claimed.items() if count > 1),
        *(f"fire {it}, which nobody asked for" for it in sorted(unasked)),
        *(f"turn {it}, once more than its fires" for it in unlisted),
    ]
    verdict.counts.update(
        {
            "slots": len(owed),
            "slots that a late fire caught up on": kinds["late"],
            "slots skipped behind a fire that was queued": kinds["skipped"],
            "scheduled fires cut short, and replayed by the person": len(replays),
        }
    )


def _slots_of(fires, every):
    """A late fire names its slots. Any other stands for the slot in which it was stored."""
    due, delayed = None, 0
    for fire in fires:
        latest = int(_time(fire["created_at"])) // every * every
        if fire["payload"]:
            told, delayed = json.loads(fire["payload"]), 0
            first, count = int(_time(told["scheduled_for"])), told["missed"]
        else:
            delayed = delayed + 1 if due and latest > due else 0
            first, count = due if 0 < delayed <= MOST_DELAYED else latest, 1
        slots = range(first, min(first + count * every, latest + 1), every)
        due = first + len(slots) * every
        yield fire, slots


def _check_turns(entries, verdict):
    matching = {it["unit"] for it in _of(entries, "matching")}
    taken = Counter(it["unit"] for it in _of(entries, "took"))
    shown = _of(entries, "shown")
    cut_short = {it["unit"] for it in shown if it["state"] in CUT_SHORT}
    verdict.wrong["lost turns"] += sorted(matching - taken.keys() - cut_short)
    verdict.wrong["doubled turns"] += sorted(it for it in taken if taken[it] > 1)
    verdict.counts["units that the workflow matched"] = len(matching)
    verdict.counts["turns of the workflow that an agent began"] = len(matching & taken.keys())
    verdict.counts["turns of the workflow that were cut short"] = len(cut_short)


def _turns(entries):
    return Counter(it["turn"] for it in entries)


def _time(text):
    """What has not happened yet is infinitely far off."""
    return datetime.fromisoformat(text).timestamp() if text else float("inf")


def _of(entries, entry):
    return [it for it in entries if it["entry"] == entry]


def _name(entry):
    return f"{entry['kind']} on {entry['unit']}"


if __name__ == "__main__":
    found = check([json.loads(line) for line in Path(sys.argv[1]).read_text().splitlines()])
    print(found)
    sys.exit(not found.passed)
