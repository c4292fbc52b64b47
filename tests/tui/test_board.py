"""The board, tasks, search and transcripts in the terminal client, and how they keep up."""

import subprocess
import sys
from pathlib import Path

import pexpect

from tests.support.daemon import Daemon
from tests.support.intents import HOLDS, write_ask
from tests.support.pulls import CHANGE
from tests.support.terminal_client import client, piloted

ACTION = """shortcut = "Q"
action.note = "Ask {{.pr.slug}} one question"
action.warning = "It costs money."
action.confirm = "Really ask?"
action.refuse = [{ when = "pr.draft", why = "It is only a draft." }]
"""


@piloted
async def test_a_saved_intents_shortcut_starts_a_turn_that_is_followed(wloop, repo, pull):
    pull.request_review("reviewer")
    wloop.agent(HOLDS + "print('went on', flush=True); report(prompt=PROMPT); end()")

    async with client(wloop) as person:
        await person.sees("Nothing needs you", "never synced", "no daemon")
        pull.set_draft(True)
        await person.press("r")
        await person.sees("Change line 50", "synced just now", without="Syncing")
        write_ask(wloop, ACTION)
        await person.sees("It is only a draft.")
        await person.press("Q")
        await person.sees("Ask: It is only a draft.")

        pull.set_draft(False)
        await person.press("r")
        await person.sees("Ask acme/api#7 one question", "! It costs money.", "Q Ask")
        await person.decide("Q")
        await person.sees("Really ask?")
        await person.press(*"caps", "tab")
        await person.press(" ")
        await person.decide("enter")
        await person.sees("Ask is starting.")
        await person.press("g", "u")
        await person.sees("running     ask")
        await person.press("enter")
        await person.sees("holding", "x stop")
        Path(wloop.sql("SELECT path FROM wloop_workspaces")[0][0], "go").touch()
        await person.sees("went on", "Looked at it.", without="x stop")

    assert "topic=caps terse=true" in wloop.seen()["prompt"]


@piloted
async def test_a_live_update_keeps_the_selection_and_what_is_typed(wloop, repo, pull):
    def ask_for(number, title):
        repo.open_pull(CHANGE, number=number, title=title).request_review("reviewer")
        wloop.run("sync", code=0)

    ask_for(8, "Eighth change")
    ask_for(9, "Ninth change")

    async with client(wloop, (80, 24)) as person:
        await person.press("j")
        chosen = person.app.board.picker.selected
        assert chosen != person.app.board.picker.ids[0]
        ask_for(1, "First change")
        ask_for(10, "Tenth change")
        await person.sees("First change", "Tenth change", "Needs you  4")
        assert person.app.board.picker.selected == chosen

        await person.press("/", *"nth cha")
        await person.sees("Ninth change", without="Eighth")
        ask_for(11, "Eleventh change")
        await person.sees("Eleventh change", "│ nth cha")
        await person.press("escape")
        await person.press("g", "p")
        await person.sees("PAUSED", "Eighth change")
        await person.press("g", "p", "?")
        await person.sees("Everywhere", "g o", without="PAUSED")


@piloted
async def test_a_verb_key_acts_on_the_selected_task(wloop):
    for title in ("Water the plants", "Pay the bill"):
        wloop.run("task", "new", "--title", title, code=0)

    async with client(wloop) as person:
        await person.press("g", "t")
        await person.sees("Water the plants", "Pay the bill")
        kept, dismissed = person.app.tasks.picker.ids
        await person.press("j")
        await person.decide("x")
        await person.until(lambda: person.app.tasks.picker.ids == [kept])

    assert wloop.sql(f"SELECT open FROM wloop_units WHERE id = '{dismissed}'") == [(0,)]


@piloted
async def test_it_recovers_from_the_store_a_bad_file_and_a_daemons_restart(wloop):
    async with client(wloop) as person:
        wloop.sql("ALTER TABLE wloop_units RENAME TO elsewhere")
        await person.sees("Not up to date, trying again", "wloop_units")
        wloop.sql("ALTER TABLE elsewhere RENAME TO wloop_units")
        await person.sees("Nothing needs you", without="Not up to date")

        with wloop.locked():
            await person.press("g", "p", "g", "u")
            await person.sees("Pausing…", "No turn has run yet", without="PAUSED")
        await person.sees("PAUSED", without="Pausing…")

        wloop.write("config.toml", "agent = ")
        await person.sees("The saved files are not in use: ")
        wloop.write("config.toml", "notifications.enabled = false")
        await person.sees("PAUSED", without="not in use")

        for _ in range(2):
            with Daemon(wloop):
                await person.sees("daemon ·", without="no daemon")
            await person.sees("no daemon")


def test_the_command_runs_in_a_terminal_and_gives_it_back(wloop):
    wloop.run("task", "new", "--title", "Water the plants", code=0)
    env = wloop.env | {"TERM": "xterm-256color"}
    command = [sys.executable, "-m", "wloop", "tui"]

    with pexpect.spawn(command[0], command[1:], env=env, cwd=wloop.user, timeout=90) as terminal:
        terminal.expect_exact("never synced")
        terminal.send("gt")
        terminal.expect_exact("Water the plants")
        terminal.send("q")
        terminal.expect_exact("\x1b[?1049l")
        terminal.expect(pexpect.EOF)
        assert terminal.wait() == 0


def test_it_refuses_with_no_terminal_and_inside_a_turn(wloop, pull):
    assert "needs a terminal" in wloop.run("tui").line

    write_ask(wloop)
    wloop.env["CLAUDE_CODE_SESSION_ID"] = "mine"
    wloop.run("instructions", "ask", pull.url, code=0)

    assert "a person runs it, in another terminal" in wloop.run("tui").line


def test_no_other_command_imports_textual():
    script = "import sys, wloop.cli.app, wloop.tui.link; sys.exit('textual' in sys.modules)"

    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
