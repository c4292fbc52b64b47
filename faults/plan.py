"""Which faults a seed stands for, and at which moments they strike."""

import random
from typing import NamedTuple

BEFORE, AFTER, LOOK = "a post arrives", "a post is stored", "a read"
TURN, TURN_END, CALL = "in a turn", "a turn ends", "in a call to the daemon"
SLOT, SLOT_TURN = "a schedule is due", "in a scheduled turn"

BAD_GATEWAY, LIMIT, DROP, LATE = "502", "rate limit", "dropped connection", "dropped, stored late"
ANSWERS = (BAD_GATEWAY, LIMIT, DROP, LATE)
"""The faults that a stand-in carries out."""
KILL_DAEMON, KILL_WORKER, KILL_AGENT = "kill -9 daemon", "kill -9 worker", "kill -9 agent"
FREEZE, FULL, OUTAGE = "SIGSTOP past a lease", "full disk", "outage"
RESTART, CRASH = "database restart", "database restart, immediate"

SHARES = {
    BAD_GATEWAY: {BEFORE: 5, AFTER: 9, LOOK: 6},
    LIMIT: {BEFORE: 7, LOOK: 4},
    DROP: {BEFORE: 4, AFTER: 8, LOOK: 6},
    LATE: {BEFORE: 5},
    KILL_AGENT: {TURN: 8, TURN_END: 3, SLOT_TURN: 1},
    KILL_DAEMON: {
        BEFORE: 3,
        AFTER: 4,
        LOOK: 1,
        TURN: 2,
        TURN_END: 2,
        CALL: 3,
        SLOT: 2,
        SLOT_TURN: 1,
    },
    FULL: {BEFORE: 1, AFTER: 1, TURN: 1, CALL: 1, SLOT: 1},
    OUTAGE: {SLOT: 1, SLOT_TURN: 0.5},
}
ON_POSTGRES = {
    KILL_WORKER: {BEFORE: 1, AFTER: 2, TURN: 3, TURN_END: 2, SLOT: 1, SLOT_TURN: 1},
    RESTART: {AFTER: 1, TURN: 0.5, CALL: 0.5, SLOT: 0.5},
    CRASH: {BEFORE: 0.5, AFTER: 1, TURN_END: 0.5, CALL: 0.5, SLOT: 0.5},
}


class Fault(NamedTuple):
    kind: str
    moment: str


def plan(seed, count, postgres):
    """Every kind comes once before any comes twice."""
    dice = random.Random(seed)
    shares = SHARES | ON_POSTGRES if postgres else SHARES

    def draw(kinds, times):
        weights = {Fault(kind, at): n for kind in kinds for at, n in shares[kind].items()}
        return dice.choices(list(weights), list(weights.values()), k=max(times, 0))

    # A lone daemon's lease is a minute, in which nothing else would happen.
    freezes = 1 + count // 60 if postgres else min(count // 100, 1)
    moments = ([TURN, AFTER, BEFORE, TURN_END] * freezes)[:freezes]
    faults = [fault for kind in shares for fault in draw([kind], 1)]
    faults = (faults + draw(shares, count))[: max(count - len(moments), 0)]
    dice.shuffle(faults)
    for number, moment in enumerate(moments):
        faults.insert(count * number // len(moments), Fault(FREEZE, moment if postgres else AFTER))
    return faults
