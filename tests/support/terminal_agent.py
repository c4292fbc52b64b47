"""An agent's terminal. It runs each line that it is given, and notes all input and signals."""

import atexit
import os
import signal
import subprocess
import sys


def note(text):
    with open("heard", "a") as file:  # noqa: PTH123
        file.write(f"{text}\n")
    print(f"heard {text}", flush=True)


signal.signal(signal.SIGINT, lambda *_: note("SIGINT"))
signal.signal(signal.SIGWINCH, lambda *_: note(f"{os.get_terminal_size().columns} columns"))
# Python handles a signal that comes just before a read only when that read ends or is interrupted.
signal.signal(signal.SIGALRM, lambda *_: None)
signal.setitimer(signal.ITIMER_REAL, 0.5, 0.5)
atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)
if "dialog" in sys.argv:
    print("Do you trust this folder? [y/N]", flush=True)
    note(f"answer {input()!r}")
subprocess.run(["wloop", "hook", "session-start"])
print("ready", *sys.argv[1:], flush=True)
for line in sys.stdin:
    if line.startswith("exit"):
        print("Goodbye, and why.")
        sys.exit(int(line[4:]))
    subprocess.run(["wloop", "hook", "prompt"])
    subprocess.run(line, shell=True)
    subprocess.run(["wloop", "hook", "stop"])
    print("over", flush=True)
