"""One home, and the wloop process that a service manager would keep running in it."""

import re
import signal
import subprocess
import threading
import time

from tests.support.forking import popen
from tests.support.harness import Wloop

PATIENCE_SECONDS = 120


class Machine:
    def __init__(self, name, disk, logs):
        (disk / name).mkdir()
        self.name, self.wloop, self.log = name, Wloop(disk / name), logs / f"{name}.log"
        self.home = self.wloop.home
        self.url, self.frozen, self.exits = "", False, 0
        self._process, self._up, self._killed = None, False, False
        self._down_seconds = 0
        self._closing = threading.Event()
        self._keeper = None

    @property
    def working(self):
        return self._up and not self.frozen

    def start(self, argv):
        self._keeper = threading.Thread(target=self._keep, args=[argv], daemon=True)
        self._keeper.start()
        self.wait_until_working()

    def wait_until_working(self):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not (self._up or self._closing.wait(0.1)):
            if time.monotonic() > deadline:
                raise TimeoutError(f"{self.name} does not start:\n{self.log.read_text()[-2000:]}")

    def kill(self, down_seconds=0):
        """Whether it was alive."""
        self._down_seconds = down_seconds
        process, self._killed, self._up = self._process, True, False
        process.kill()
        return process.wait() == -signal.SIGKILL

    def freeze(self):
        self.frozen = True
        self._process.send_signal(signal.SIGSTOP)

    def thaw(self):
        self._process.send_signal(signal.SIGCONT)
        self.frozen = False

    def close(self):
        self._closing.set()
        while self._keeper and self._keeper.is_alive():
            if self._process:
                self.kill()
            self._keeper.join(0.5)

    def _keep(self, argv):
        with self.log.open("ab") as log, self.log.open(errors="replace") as output:
            while not self._closing.is_set():
                output.read()
                streams = {"stdin": subprocess.DEVNULL, "stdout": log, "stderr": log}
                self._killed, said = False, ""
                self._process = popen(argv, env=self.wloop.env, cwd=self.wloop.user, **streams)
                while self._process.poll() is None:
                    said += output.read()
                    # It also prints the starts of the others.
                    if started := re.search(rf'daemon\.started.*"{self._process.pid}".*\n', said):
                        self.url = "".join(re.findall(r"http://[\d.:]+", started[0])[:1])
                        self._up = True
                        break
                    time.sleep(0.05)
                self._process.wait()
                self._up = False
                self.exits += not self._killed
                self._closing.wait(self._down_seconds if self._killed else 1)
