"""Where agents get their parts and leave their traces, which do not pass through wloop."""

import json
import os
import socketserver
import threading
from contextlib import suppress

from faults import plan, schedule

MOMENTS = {"began": plan.TURN, "proposed": plan.TURN, "ended": plan.TURN_END}
SCHEDULED_MOMENTS = {"woke": plan.SLOT_TURN}


class Stage(socketserver.ThreadingUnixStreamServer):
    daemon_threads = True

    def __init__(self, path, team, injector, ledger):
        super().__init__(str(path), _Visit)
        self.team, self.injector, self.ledger = team, injector, ledger
        self.parts = {schedule.CUE: "keep time"}
        """What to do, by cue. An agent whose cue has none is serving a webhook."""
        self.left = set()
        """The cues whose agents have come and gone."""
        threading.Thread(target=self.serve_forever, daemon=True).start()


class _Visit(socketserver.StreamRequestHandler):
    def handle(self):
        with suppress(ConnectionError, ProcessLookupError):
            if line := self.rfile.readline():
                self._follow(json.loads(line))

    def _follow(self, hello):
        stage, agent = self.server, os.pidfd_open(hello["pid"])
        machine = next(it for it in stage.team.machines if hello["home"].startswith(str(it.home)))
        moments = SCHEDULED_MOMENTS if hello["cue"] == schedule.CUE else MOMENTS
        try:
            self._say(stage.parts.get(hello["cue"]))
            for trace in map(json.loads, self.rfile):
                stage.ledger.add(**trace, machine=machine.name)
                if moment := moments.get(trace["entry"]):
                    stage.injector.reach(moment, machine, agent)
                self._say(None)
        finally:
            os.close(agent)
            stage.left.add(hello["cue"])

    def _say(self, value):
        self.wfile.write(json.dumps(value).encode() + b"\n")
