"""Where the process starts, and where an expected failure becomes one line and status 1."""

import atexit
import gc
import io
import os
import signal
import sys

INTERRUPTED = (
    "interrupted. Drafts and saved edits are kept, and a send that had begun may have arrived; "
    "`wloop outbox list` shows where each stands"
)
COMPLETIONS = {f"complete_{shell}": shell for shell in ("bash", "zsh", "fish")}


def main() -> None:
    # Python has no stdin if whoever started it had closed that.
    sys.stdin = sys.stdin or io.TextIOWrapper(io.FileIO(os.devnull))
    # Arguments that are not UTF-8 would otherwise fail later, in the store.
    argv = [os.fsencode(word).decode(errors="replace") for word in sys.argv[1:]]
    installed = argv[:1] == ["hook"] and argv[2:3] == ["--state"]
    if ("WLOOP_TURN" in os.environ or "WLOOP_ENDPOINT" in os.environ) and not installed:
        from wloop.turns.tools import client

        client.main("wloop", argv)
        return
    # Imports make many objects that all stay. Searching them for garbage, again and again and
    # once more at the exit, would take a fifth of a command's time.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    for number in (signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    run(argv)


def run(argv: list[str]) -> None:
    """Run a command and exit. The main help and completion do without typer and the plugins."""
    if shell := COMPLETIONS.get(os.environ.get("_WLOOP_COMPLETE", "")):
        from wloop.cli.help.completion import complete

        sys.exit(complete(shell))
    if argv in (["-h"], ["--help"]):
        from wloop.cli.help.overview import overview

        try:
            _print_to_pipe(overview())
        except OSError as error:
            sys.exit(f"wloop: {error}")
        sys.exit(0)
    if not _serve_own_agent(argv):
        _dispatch(argv)


def _serve_own_agent(argv: list[str]) -> bool:
    """Whether it was one of the commands that the person's own agent waits for."""
    from wloop.cli import hook

    if argv[:2] in (["turn", "end"], ["turn", "call"]):
        from wloop.turns.tools.client import use_tool

        use_tool(argv[1], argv[2:], hook.send)
    elif argv == ["hook", "mcp"]:
        from wloop.services.own.server import serve

        # A thread that waits for stdin would keep the process from ending in any gentler way.
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
            signal.signal(number, signal.SIG_DFL)
        serve()
    elif argv[:1] == ["hook"] and argv[1:] and argv[1] in hook.EVENTS and "--help" not in argv:
        hook.main(argv[1], argv[2:])
    else:
        return False
    return True


def _print_to_pipe(text: str) -> None:
    try:
        print(text, flush=True)
    except BrokenPipeError:
        # The reader has what it wanted. Python would try the pipe again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())


def _dispatch(argv: list[str]) -> None:
    """typer does the exiting unless there is a failure to print."""
    from wloop.api import Refused
    from wloop.cli.app import root
    from wloop.lang.problems import LoadError
    from wloop.lang.text import one_line

    try:
        root(argv, prog_name="wloop")
    except SystemExit as stop:
        # These have no drafts, and say for themselves that they were stopped.
        if stop.code == 130 and argv[:1] not in (["loop"], ["workflow"]):
            print(f"\nwloop: {INTERRUPTED}", file=sys.stderr)
        raise
    except LoadError as error:
        print(*map(one_line, error.problems), sep="\n", file=sys.stderr)
    except (Refused, OSError) as error:
        print(f"wloop: {one_line(error)}", file=sys.stderr)
    sys.exit(1)
