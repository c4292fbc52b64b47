"""The idle daemon with 30 open pull requests and default settings. A miss exits 1.

It takes five minutes, and reads /proc, so it needs Linux. The stand-in runs in this process, and
the daemon in one of its own.
"""

import json
import os
import sqlite3
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

from wloop_plugin_github.standin import StandIn

PULLS = 30
SWEEPS = 2
WAKINGS = {0.3: 15, 2: 5, 12: 3}
MAX_PERCENT = 2.0
MAX_MB = 200


def cpu_seconds(pid: int) -> float:
    """With that of the children that it has waited for."""
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")


def peak_mb(pid: int) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def after_a_sync(store: sqlite3.Connection) -> float:
    query = "SELECT synced_at, error FROM wloop_sources WHERE provider = 'github'"
    before = store.execute(query).fetchall()
    while (now := store.execute(query).fetchall()) == before:
        time.sleep(0.2)
    assert now[0][1] is None, now
    return time.monotonic()


def ms_to_start(store: sqlite3.Connection, after: float) -> float:
    """From a commit that makes a job due to that job's own first commit."""
    time.sleep(after)
    store.execute("DELETE FROM wloop_timers WHERE name = 'settle'")
    began = datetime.now(UTC)
    while not (rows := [*store.execute("SELECT value FROM wloop_timers WHERE name = 'settle'")]):
        time.sleep(0.02)
    return (datetime.fromisoformat(json.loads(rows[0][0])) - began).total_seconds() * 1000


def measure(pid: int, store: sqlite3.Connection) -> int:
    began, before = after_a_sync(store), cpu_seconds(pid)
    time.sleep(20)
    resting = cpu_seconds(pid)
    time.sleep(80)
    resting = (cpu_seconds(pid) - resting) / 80 * 100
    ended = [after_a_sync(store) for _ in range(SWEEPS)][-1]
    percent, memory = (cpu_seconds(pid) - before) / (ended - began) * 100, peak_mb(pid)
    ((tracked,),) = store.execute("SELECT count(*) FROM wloop_units WHERE tracked IS NOT NULL")
    assert tracked == PULLS, tracked
    print(f"{percent:.2f}% of a core over {ended - began:.0f} s, {resting:.2f}% between syncs")
    print(f"{memory:.0f} MB at most")
    for after, count in WAKINGS.items():
        wait = statistics.median(ms_to_start(store, after) for _ in range(count))
        print(f"{after} s after the last job, one starts in {wait:.0f} ms")
    return int(percent >= MAX_PERCENT or memory >= MAX_MB)


def main() -> int:
    with tempfile.TemporaryDirectory() as directory, StandIn(Path(directory, "github")) as github:
        home, token = Path(directory), github.add_user("me")
        repo = github.add_repo("acme/api", {"a.py": "old\n"})
        for number in range(PULLS):
            mine = number % 2
            pull = repo.open_pull({f"{number}.py": "new\n"}, author="me" if mine else "other")
            pull.request_review("other" if mine else "me")
            pull.add_check("test", "success")
            pull.add_comment("third", "A remark.")
        (home / "config.toml").write_text(
            f'[plugins.github]\napi_url = "{github.api_url}"\ngit_url = "{github.git_url}"\n'
        )
        env = {"HOME": directory, "WLOOP_HOME": directory, "PATH": os.defpath, "GH_TOKEN": token}
        argv = [sys.executable, "-m", "wloop", "serve", "--port", "0"]
        with subprocess.Popen(argv, env=env, stdout=subprocess.PIPE) as daemon:
            try:
                assert daemon.stdout
                daemon.stdout.readline()
                path = home / "state/wloop.db"
                with closing(sqlite3.connect(path, isolation_level=None)) as store:
                    return measure(daemon.pid, store)
            finally:
                daemon.terminate()


if __name__ == "__main__":
    sys.exit(main())
