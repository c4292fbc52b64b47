"""Go and Jinja templates over the same data: strict, bounded, and blamed by file and line."""

from wloop.lang.templates.engine import Templates
from wloop.lang.templates.fields import Fields
from wloop.lang.templates.source import Source

__all__ = ["Fields", "Source", "Templates"]
