"""Strikes with the planned faults, as the work reaches their moments.

The stand-ins, the agents and the callers each report a moment and are held there meanwhile, so a
fault lands on work in flight. One that hit nothing is not counted, and waits for another moment.
"""

import random
import signal
import threading
import time

from faults import plan
from faults.disk import fill
from faults.schedule import EVERY_SECONDS

ARMED = 24
"""How many of the next faults wait for their moments at once."""
CHANCE = 0.8
CALM_SECONDS = 1.5
"""After a blow to a process, a database or the disk, so that some work gets done."""
FULL_SECONDS = 3
OUTAGE_SECONDS = 2 * EVERY_SECONDS
"""So that the schedule has more than one slot to catch up on."""
NO_ROOM = ("No space left", "disk is full")


class Injector:
    def __init__(self, faults, seed, team, ledger):
        self.pending, self._planned = list(faults), len(faults)
        self._dice, self._team, self._ledger = random.Random(seed), team, ledger
        self._lock = threading.Lock()
        self._calm_until = 0.0
        self._lasting = []

    @property
    def spent(self):
        return len(self._ledger.of("fault")) == self._planned

    @property
    def over(self):
        """Nothing is frozen, full or down any more."""
        return not any(it.is_alive() for it in self._lasting)

    @property
    def only_reads_left(self):
        """Then no more posts will be put in doubt, so any read has to do."""
        return all(it.moment == plan.LOOK for it in self.pending[: ARMED // 2])

    def reach(self, moment, machine, agent=None):
        """The kind of fault that has struck, if any. The caller carries out one of `ANSWERS`."""
        with self._lock:
            ready = (it for it in self.pending[:ARMED] if it.moment == moment)
            fault = next((it for it in ready if self._fits(it.kind, machine)), None)
            if fault is None or self._dice.random() > CHANCE:
                return None
            self.pending.remove(fault)
            if fault.kind not in (*plan.ANSWERS, plan.KILL_AGENT):
                self._calm_until = float("inf")
        if fault.kind in plan.ANSWERS:
            self._count(fault, machine)
        elif fault.kind == plan.KILL_AGENT:
            self._count(fault, machine, _kill(agent))
        else:
            struck = threading.Event()
            thread = threading.Thread(target=self._blow, args=(fault, machine, struck), daemon=True)
            thread.start()
            self._lasting.append(thread)
            struck.wait()
        return fault.kind

    def _fits(self, kind, machine):
        if kind in (*plan.ANSWERS, plan.KILL_AGENT):
            return True
        if time.monotonic() < self._calm_until or not machine.working:
            return False
        if kind == plan.OUTAGE:
            return all(it.working for it in self._team.machines)
        if kind == plan.FREEZE:
            thawed = not any(it.frozen for it in self._team.machines)
            return thawed and (machine is not self._team.daemon or not self._team.postgres)
        return kind != (plan.KILL_WORKER if machine is self._team.daemon else plan.KILL_DAEMON)

    def _blow(self, fault, machine, struck):
        hit = True
        try:
            if fault.kind == plan.FULL:
                hit = self._fill(struck)
            elif fault.kind in (plan.RESTART, plan.CRASH):
                self._team.postgres.stop(crash=fault.kind == plan.CRASH)
                struck.set()
                time.sleep(0.5)
                self._team.postgres.start()
            elif fault.kind == plan.FREEZE:
                machine.freeze()
            elif fault.kind == plan.OUTAGE:
                hit = all([it.kill(OUTAGE_SECONDS) for it in self._team.machines])  # noqa: C419
                struck.set()
                for each in self._team.machines:
                    each.wait_until_working()
            else:
                hit = machine.kill()
                struck.set()
                machine.wait_until_working()
        finally:
            struck.set()
            self._calm_until = time.monotonic() + CALM_SECONDS
        self._count(fault, machine, hit)
        if fault.kind == plan.FREEZE:
            time.sleep(self._team.lease + self._team.pace.past_the_lease)
            machine.thaw()

    def _fill(self, struck):
        """It counts only if wloop or the database complained of it."""
        team, filler = self._team, self._team.disk / "filler"
        before = team.complaints(NO_ROOM)
        team.shrink_log()
        end = time.monotonic() + FULL_SECONDS
        while time.monotonic() < end:
            fill(filler)
            struck.set()
            time.sleep(0.1)
        filler.unlink()
        time.sleep(0.2)
        return team.complaints(NO_ROOM) > before

    def _count(self, fault, machine, hit=True):
        self._ledger.add("fault" if hit else "miss", **fault._asdict(), machine=machine.name)
        if not hit:
            with self._lock:
                self.pending.insert(ARMED // 2, fault)


def _kill(pidfd):
    try:
        signal.pidfd_send_signal(pidfd, signal.SIGKILL)
    except ProcessLookupError:
        return False
    return True
