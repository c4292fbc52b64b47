"""A PostgreSQL server of the tests' own. The fixtures that use it are in `stores.py`.

`Postgres` also works outside pytest: `with Postgres() as server: url = server.database()`.
"""

import itertools
import os
import pwd
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import psycopg

PASSWORD = "pg-s3cret-of-the-tests"
# The store must not depend on the order of text, so the server gets one that is not by bytes.
INITDB = "-U wloop -E UTF8 --locale=C.UTF-8 --locale-provider=icu --icu-locale=en --no-sync"
SETTINGS = {
    "listen_addresses": "127.0.0.1",
    "unix_socket_directories": "",
    "fsync": "off",
    "shared_buffers": "32MB",
    "dynamic_shared_memory_type": "mmap",
    "timezone": "Pacific/Chatham",
}


def programs():
    """The directory of the server's programs, or None. Debian keeps them off the PATH."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    found = debian[-1] if debian else shutil.which("initdb")
    return found and Path(found).resolve().parent


class Kept:
    """A connection for each URL, since a new one costs the server ten times what a query does."""

    def __init__(self):
        self._idle = {}

    @contextmanager
    def connection(self, url):
        connection = self._idle.pop(url, None)
        # A server speaks unasked only to hang up.
        if connection and _has_spoken(connection):
            connection.close()
        if not connection or connection.closed:
            connection = psycopg.connect(url, autocommit=True, prepare_threshold=None)
        try:
            yield connection
        except BaseException:
            connection.close()
            raise
        if self._idle.setdefault(url, connection) is not connection:
            connection.close()

    def close(self):
        while self._idle:
            self._idle.popitem()[1].close()


def _has_spoken(connection):
    poll = select.poll()
    poll.register(connection, select.POLLIN)
    return bool(poll.poll(0))


class Postgres:
    """It listens on loopback, and wants a password of everyone but the role `trusted`."""

    def __init__(self, **settings):
        self.settings = SETTINGS | settings
        self.directory = Path(tempfile.mkdtemp(prefix="wloop-postgres-"))
        self.process = None
        self._numbers, self._kept = itertools.count(), Kept()
        self._as = {"cwd": self.directory, "env": {}}
        # PostgreSQL refuses to run as root.
        if os.getuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(self.directory, nobody.pw_uid, nobody.pw_gid)
            self._as |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        (self.directory / "password").write_text(PASSWORD)
        (self.directory / "password").chmod(0o644)
        initdb = [programs() / "initdb", *INITDB.split(), "--pwfile=password", "-A", "password"]
        subprocess.run([*initdb, "data"], check=True, stdout=subprocess.DEVNULL, **self._as)
        (self.directory / "data/pg_hba.conf").write_text(
            "host all trusted 127.0.0.1/32 trust\nhost all all 127.0.0.1/32 password\n"
        )
        # Bound for good, so that no other program is given the port while the server is down.
        self._reserved = socket.socket()
        self._reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        self._reserved.bind(("127.0.0.1", 0))
        self.port = self._reserved.getsockname()[1]

    def __enter__(self):
        self.start()
        return self

    def __exit__(self, *_):
        self.stop(crash=True)
        self._reserved.close()
        shutil.rmtree(self.directory)

    def start(self):
        """Returns once it takes connections."""
        options = [f"--{key}={value}" for key, value in self.settings.items()]
        command = [programs() / "postgres", "-D", "data", "-p", str(self.port), *options]
        with (self.directory / "log").open("a") as log:
            self.process = subprocess.Popen(command, stdout=log, stderr=log, **self._as)
        while self.process.poll() is None:
            try:
                self.sql("SELECT 1")
                return
            except psycopg.OperationalError:
                time.sleep(0.05)
        raise RuntimeError((self.directory / "log").read_text())

    def stop(self, *, crash=False):
        """With `crash`, nothing is written out, and the next start recovers from the log."""
        self._kept.close()
        if self.process:
            self.process.send_signal(signal.SIGQUIT if crash else signal.SIGINT)
            self.process.wait()
            self.process = None

    def restart(self, *, crash=False):
        self.stop(crash=crash)
        self.start()

    def url(self, database):
        return f"postgresql://wloop:{PASSWORD}@127.0.0.1:{self.port}/{database}"

    def database(self, options=""):
        """The URL of a new, empty database."""
        name = f"store{next(self._numbers)}"
        self.sql(f"CREATE DATABASE {name} {options}")
        return self.url(name)

    def drop(self, url):
        self.sql(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def sql(self, statement, url=None):
        own = self.url("postgres")
        opened = psycopg.connect(url, autocommit=True) if url else self._kept.connection(own)
        with opened as connection:
            cursor = connection.execute(statement)
            return cursor.fetchall() if cursor.description else []
