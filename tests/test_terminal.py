"""The whole conversation, on a real terminal."""

import io
import re
import subprocess
import sys

import pexpect

from tests.manual.comparing import assert_printed, shown_in
from tests.support.intents import ASKS_THEN_ENDS, CHOICE, write_ask
from tests.support.pulls import REVIEW


def terminal(wloop, *args):
    env = {**wloop.env, "TERM": "xterm"}
    child = pexpect.spawn(
        sys.executable, ["-m", "wloop", *args], env=env, encoding="utf-8", timeout=120
    )
    child.logfile_read = io.StringIO()
    return child


def converse(child, *exchanges):
    for question, answer in exchanges:
        child.expect_exact(question)
        child.sendline(answer)
    child.expect(pexpect.EOF)
    child.close()
    return child.exitstatus


def test_review_drop_one_finding_and_approve(wloop, pull):
    wloop.agent("print('Reading the code'); propose(PAYLOAD); end()", PAYLOAD=REVIEW)
    child = terminal(wloop, "review", pull.url)
    child.sendline("a")

    status = converse(
        child,
        ("(a)pprove and send", "o"),
        ("(d)rop", "d"),
        ("Why?", "Intended"),
        ("(d)rop", "s"),
        ("(a)pprove and send", "a"),
    )

    assert status == 0
    assert "Reading the code" in child.logfile_read.getvalue()
    assert [comment["body"] for comment in pull.reviews[0].comments] == ["Second finding."]


def test_a_typo_in_the_editor_costs_no_other_edit(wloop, pull, draft):
    once = 'sed -i.bak "s/^First/Mine,/; s/^COMMENT/OOPS/" "$1"'
    twice = 'sed -i.bak "s/^OOPS/APPROVE/" "$1"'
    script = wloop.write("editor.sh", f'if grep -q OOPS "$1"; then {twice}; else {once}; fi')
    wloop.env["EDITOR"] = f"sh {script}"

    assert converse(terminal(wloop, "outbox", "edit", draft), ("Correct it?", "y")) == 0
    payload = wloop.json("outbox", "show", draft)["payload"]
    assert (payload["verdict"], payload["findings"][0]["body"]) == ("APPROVE", "Mine, finding.")


def test_a_push_while_the_person_reads_asks_again(wloop, pull):
    wloop.agent("propose(PAYLOAD); end()", PAYLOAD=REVIEW)
    child = terminal(wloop, "review", pull.url)
    child.expect_exact("(a)pprove and send")
    pull.push({"other.py": "unread\n"})
    child.sendline("a")

    assert converse(child, ("(a)pprove although stale", "")) == 0
    assert pull.reviews == []


def test_a_waiting_draft_is_pointed_out_before_paying_again(wloop, pull, draft):
    child = terminal(wloop, "review", pull.url)

    assert converse(child, ("Run the agent again?", "")) == 0
    assert draft in child.logfile_read.getvalue()
    assert len(wloop.json("turn", "list")) == 1


def test_the_demo_asks_and_sends_nothing_unapproved(wloop):
    child = terminal(wloop, "demo")

    assert converse(child, ("(a)pprove and send", "d"), ("Why?", "")) == 0
    screen = re.sub(r"\x1b\[[\d;]*m", "", child.logfile_read.getvalue())
    assert "received 0 writes" in screen
    assert_printed(shown_in("reviewing.md", "[1] "), screen.replace("[later] d", "[later]"))


def test_a_question_is_answered_on_the_spot(wloop, pull):
    write_ask(wloop)
    wloop.agent(ASKS_THEN_ENDS, QUESTION=CHOICE)
    child = terminal(wloop, "ask", pull.url)

    status = converse(child, ("Your answer (keep|drop", "both"), ("is not one of", "drop"))

    assert status == 0
    assert "It retries for ever." in child.logfile_read.getvalue()
    assert [turn["state"] for turn in wloop.json("turn", "list")] == ["done", "answered"]


def test_a_command_runs_with_stdin_closed(wloop):
    command = ["sh", "-c", 'exec "$0" -m wloop slack manifest <&-', sys.executable]

    assert b'"name": "wloop"' in subprocess.check_output(command, env=wloop.env)
