"""Imported by the process that `crash_at` forks, to do once what each command would do first.

It imports, and parses the bundled profile. It opens no store, so a fork shares none.
"""

import gc
import importlib
import tempfile
from pathlib import Path

from wloop.profile.home import Home
from wloop.services.declared import Declared

for name in (
    "httpcore",
    "sqlalchemy.dialects.sqlite",
    "wloop.cli.app",
    "wloop.services.engine",
    "wloop.services.flows",
    "wloop.store.postgres.server",
    "wloop_plugin_github.connection",
):
    importlib.import_module(name)

with tempfile.TemporaryDirectory() as empty:
    assert Declared(Home(*(Path(empty, name) for name in ("config", "profile", "state")))).workflows

gc.freeze()
