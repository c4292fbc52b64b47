"""Runs a program, and ends all that it started when it or wloop is gone.

    keeper.py LIFELINE PROGRAM [ARGUMENT...]

LIFELINE is a pipe whose other end only wloop holds. On Linux, orphans are handed to this process,
so none gets away by starting a session. Elsewhere only the program's process group is ended.

The agent starts only after this has, so it does without subprocess, threading and pathlib, which
would triple that wait.
"""

import _signal  # type: ignore[import-not-found]
import _thread
import ctypes
import os
import sys

PR_SET_CHILD_SUBREAPER = 36


def main(lifeline: int, argv: list[str]) -> int:
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
    os.set_inheritable(lifeline, False)
    child = _start(argv)

    def wait_for_wloop() -> None:
        os.read(lifeline, 1)
        _kill(-child)

    _thread.start_new_thread(wait_for_wloop, ())
    code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
    _kill(-child)
    while orphans := _children():
        for pid in orphans:
            _kill(pid)
        for pid in orphans:
            os.waitpid(pid, 0)
    return code if code >= 0 else 128 - code


def _start(argv: list[str]) -> int:
    """Returns once the program leads a session of its own, and so a group that can be ended."""
    started, starting = os.pipe()
    if child := os.fork():
        os.close(starting)
        os.read(started, 1)
        return child
    try:
        os.setsid()
        # Python ignores these, and a program would inherit that.
        for number in (_signal.SIGPIPE, _signal.SIGXFSZ):
            _signal.signal(number, _signal.SIG_DFL)
        os.execvp(argv[0], argv)
    except OSError as error:
        print(f"cannot start {argv[0]}: {error.strerror}", file=sys.stderr, flush=True)
    finally:
        os._exit(127)


def _kill(target: int) -> None:
    try:
        os.kill(target, _signal.SIGKILL)
    except OSError:
        return


def _children() -> list[int]:
    if sys.platform != "linux":
        return []
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            continue
    except ChildProcessError:
        return []
    pids = [int(name) for name in os.listdir("/proc") if name.isdigit()]  # noqa: PTH208
    return [pid for pid in pids if _parent(pid) == os.getpid()]


def _parent(pid: int) -> int:
    try:
        with open(f"/proc/{pid}/stat", "rb") as stat:  # noqa: PTH123
            return int(stat.read().rpartition(b")")[2].split()[1])
    except OSError:
        return 0


if __name__ == "__main__":
    # The turn waits for this, and Python has nothing to tidy.
    os._exit(main(int(sys.argv[1]), sys.argv[2:]))
