"""The daemon's two forms of output, and the secrets that neither shows."""

import json
import sys
import threading
from contextlib import closing
from datetime import UTC, datetime

import pytest

from tests.support.daemon import Daemon
from wloop.cli.daemon_log import daemon_log
from wloop.lang.masking import conceal_url, masked
from wloop.server.journal import Journal

NAMED = "wloop_" + "0a" * 24


@pytest.mark.parametrize("as_json", [True, False])
def test_all_that_the_process_prints_takes_one_form(as_json, capsys, monkeypatch):
    secret = f'agent"key-{as_json}'
    monkeypatch.setenv("SOME_API_KEY", secret)
    text = f"{secret}, {NAMED} at https://me:hunter22@host/?token=abc\nand a second line"
    event = {"id": 7, "at": datetime.now(UTC), "kind": "sync.failed", "subject": "s", "unit": None}

    def fail():
        raise ValueError(text)

    with daemon_log(as_json) as show:
        show(event | {"data": {"note": text}})
        print(text)
        print(text, file=sys.stderr)
        (thread := threading.Thread(target=fail)).start()
        thread.join()

    out, err = capsys.readouterr()
    assert (out + err).count("***, *** at https://***@host/?token=***") == 4
    if as_json:
        lines = [json.loads(line) for line in (out + err).splitlines()]
        assert [(it["level"], it["kind"]) for it in lines] == [
            ("error", "sync.failed"),
            ("info", "log.stdout"),
            ("warning", "log.stderr"),
            ("error", "log.stderr"),
        ]
        assert all(it["machine"] and datetime.fromisoformat(it["time"]) for it in lines)
        assert lines[0].keys() > event.keys()
        assert "in fail\n" in lines[-1]["traceback"]


def test_a_teams_log_names_the_machine_by_its_id(wloop, database_url, capsys):
    wloop.configure({"database_url": database_url})
    with wloop.engine() as engine, daemon_log(True) as show:
        with closing(Journal(engine.store, show)) as journal:
            journal.note_own("daemon.problem", "Look.")
        print("A library's words.")

    lines = [json.loads(line) for line in capsys.readouterr().out.splitlines()]
    assert [it["machine_id"] for it in lines] == [engine.machine] * 2


def test_a_database_password_is_masked_however_it_is_spelt():
    conceal_url("postgresql://me:p%40ss-w0rd!@db/wloop")
    assert masked("p%40ss-w0rd! or p@ss-w0rd!") == "*** or ***"


def test_a_daemon_masks_what_it_knows_and_refuses_in_json(wloop, github):
    wloop.configure({"agents.claude.env.MY_KEY": "a-key-of-the-agent"})
    owners = wloop.json("token", "show")["token"]
    secrets = f"{wloop.env['GH_TOKEN']} a-key-of-the-agent"
    with Daemon(wloop, "--json") as daemon:
        with wloop.engine() as engine, engine.store.write():
            engine.store.log("test.failed", "it", None, "me", note=secrets, raw=[secrets, owners])
        (event,) = daemon.until(lambda: daemon.events("test.failed"))
        assert event["data"] == {"note": "*** ***", "raw": ["*** ***", "***"]}
        refusal = json.loads(wloop.run("serve", "--json").line)
    assert (refusal["level"], "already runs" in refusal["message"]) == ("error", True)
    assert wloop.env["GH_TOKEN"] not in wloop.run("log", "--all").out
