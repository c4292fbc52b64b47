"""wloop with a part changed: `python altered.py brisk,unguarded ARGS`."""

import sys
from datetime import timedelta

from wloop.cli.entry import main
from wloop.outbox.sending import Sending

BRISK_WINDOW = timedelta(seconds=10)
CHANGES = {
    "brisk": {"_window_end": lambda self: self._clock.now() + BRISK_WINDOW},
    # It never looks for an earlier attempt's post.
    "unguarded": {
        "find_receipt": lambda self: False,
        "_earlier_call_left_nothing": lambda self, force, tell: True,
    },
}

for change in sys.argv.pop(1).split(","):
    for name, method in CHANGES[change].items():
        assert hasattr(Sending, name), f"Sending.{name} has been renamed"
        setattr(Sending, name, method)
main()
