"""A store of revision 0001, with its workspaces on disk, opens whole."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic import command, config

from tests.support.spaces import declare, git, site, write
from wloop.api import Changes, Refused
from wloop.workspaces import removal

pytestmark = [pytest.mark.needs("bwrap"), pytest.mark.sqlite_only]


def rows_of(path, columns):
    with closing(sqlite3.connect(path)) as connection:
        return {
            table: connection.execute(f"SELECT {names} FROM {table}").fetchall()
            for table, names in columns.items()
        }


def back_to_0001(wloop):
    """Leave only what that revision stored, where it stored it. Returns its columns."""
    state, old = wloop.home / "state", wloop.root / "old.db"
    for turn, id, path in wloop.sql(
        "SELECT t.id, w.id, path FROM wloop_turns t JOIN wloop_workspaces w ON w.id = workspace"
    ):
        moved = Path(path).rename(state / "workspaces" / turn)
        wloop.sql(f"UPDATE wloop_workspaces SET id = '{turn}', path = '{moved}' WHERE id = '{id}'")
    wloop.sql("UPDATE wloop_turns SET workspace = id")
    wloop.sql("DELETE FROM wloop_gates WHERE kind != 'draft'")
    engine = sa.create_engine(f"sqlite:///{old}", poolclass=sa.NullPool)
    with engine.begin() as connection:
        settings = config.Config(attributes={"connection": connection})
        settings.set_main_option("script_location", "wloop.store:migrations")
        command.upgrade(settings, "0001")
        found = sa.inspect(connection)
        columns = {
            table: ", ".join(f'"{column["name"]}"' for column in found.get_columns(table))
            for table in set(found.get_table_names()) - {"wloop_version"}
        }
        for table, rows in rows_of(state / "wloop.db", columns).items():
            for row in rows:
                marks = ", ".join("?" * len(row))
                connection.exec_driver_sql(f"INSERT INTO {table} VALUES ({marks})", row)
    for path in state.glob("wloop.db*"):
        path.unlink()
    old.rename(state / "wloop.db")
    return columns


@pytest.fixture
def asked(wloop, pull, draft):
    declare(wloop, '"author"', more='[record]\nstates = ["done", "asked"]\n')
    wloop.agent(
        """
        open("app.py", "w").write("half done")
        end("asked", question={"kind": "free", "text": "Which way?"}, resume="Half way.")
        """
    )
    return json.loads(wloop.run("work", pull.url, "--json").out)["id"]


def test_every_row_is_kept_and_a_question_gets_its_gate(wloop, pull, draft, asked):
    columns = back_to_0001(wloop)
    before = rows_of(wloop.home / "state/wloop.db", columns)

    turn = wloop.json("turn", "show", asked)

    after = rows_of(wloop.home / "state/wloop.db", columns)
    question = after["wloop_gates"].pop()
    assert after == before
    assert question[:2] == (asked, "question")
    assert (turn["state"], turn["head"]) == ("asked", pull.head)
    assert wloop.sql("PRAGMA foreign_key_check") == []
    wloop.run("outbox", "approve", draft, "--yes", code=0)
    assert len(pull.reviews) == 1


def test_its_workspaces_are_gone_on_in_and_their_work_is_safe(wloop, pull, asked):
    back_to_0001(wloop)
    with site(wloop) as at:
        working, reviewed = at.workspaces.views()
        assert (working.id, working.exists) == (asked, True)
        assert at.workspaces.changes(asked) == Changes(modified=1)
        with pytest.raises(Refused, match="1 modified file"):
            removal.remove(at.workspaces, asked)

        space = at.visit("work", "acme/api#7", resumed=asked)
        write(space.path, {"more.py": ""})

        assert (space.path, space.head) == (working.path, pull.head)
        assert at.show(space, "show", f"{at.collect(space)}:app.py") == "half done"
        assert at.visit("work", "acme/api#7").id == asked
        assert at.visit("review", "acme/api#7").id == reviewed.id
        assert git(reviewed.path, "rev-parse", "HEAD") == pull.head
        assert removal.remove(at.workspaces, reviewed.id) == ""
